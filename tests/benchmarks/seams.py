"""How a sentence that was begun early sounds, beside the same sentence spoken whole."""

import re
import sys
import time
from statistics import fmean

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

import voxroute
from tests.benchmarks import quality
from tests.benchmarks.common import SENTENCES, UNBROKEN_SENTENCES, Result
from tests.benchmarks.quality import MAX_DNSMOS, MAX_WER_POINTS
from tests.listening.corpus import LINES
from tests.listening.hearing import Score, transcribe
from tests.support.conversations import of_kind
from tests.support.servers import Heard
from voxroute.cli.bench.models import Dnsmos
from voxroute.cli.bench.texts import WORDS_PER_SECOND
from voxroute.cli.stack import DEFAULT_ENGINES, LocalStack

# With the takes of each. Piper's differ from each other by as much as the limits.
VOICES = {"kokoro/af_heart": 1, "piper/en_US-ljspeech-medium": 3}
_SCORED_TOGETHER = 4
_LONG_SENTENCE = re.compile(r"[^.?!]{62,}[.?!]")
TEXTS = [*filter(_LONG_SENTENCE.fullmatch, [*SENTENCES, *quality.SENTENCES, *LINES])]
TEXTS += UNBROKEN_SENTENCES
RATE = 24_000
_FRAME, _HOP = RATE * 30 // 1000, RATE * 5 // 1000
_PERIODS = range(RATE // 400, RATE // 65)
_VOICED_CORRELATION = 0.7
# Each side of a boundary is judged by its nearest voiced frames, if it has some this near.
_NEAREST_FRAMES, _REACH = 4, RATE * 150 // 1000


def voiced_frames(samples):
    """The centre, semitones and decibels of each, by normalised autocorrelation."""
    for start in range(0, len(samples) - _FRAME - _PERIODS.stop, _HOP):
        frame = samples[start : start + _FRAME]
        if (power := np.square(frame).mean()) < 1e-5:
            continue
        later = samples[start + _PERIODS.start : start + _PERIODS.stop + _FRAME - 1]
        shifted = sliding_window_view(later, _FRAME)
        energies = np.einsum("ij,ij->i", shifted, shifted) * power * _FRAME
        likeness = np.einsum("ij,j->i", shifted, frame) / np.sqrt(energies + 1e-12)
        if likeness.max() >= _VOICED_CORRELATION:
            # The first high peak: twice the period correlates as well as the period.
            rising = np.argmax(likeness >= 0.9 * likeness.max())
            period = _PERIODS[rising + np.argmax(likeness[rising : rising + _PERIODS.start // 2])]
            yield start + _FRAME, -12 * np.log2(period), 10 * np.log10(power)


def steps(heard):
    """By word, how far pitch and level move at its start, and whether that is a seam."""
    frames, found = np.array([*voiced_frames(heard.samples.astype(np.float32))]), {}
    for word in [w for event in of_kind(heard.events, voxroute.WordTimes) for w in event.words][1:]:
        offsets = frames[:, 0] - word.start_seconds * RATE
        before = frames[(offsets > -_REACH) & (offsets <= -_FRAME / 2)][-_NEAREST_FRAMES:]
        after = frames[(offsets < _REACH) & (offsets >= _FRAME / 2)][:_NEAREST_FRAMES]
        if len(before) and len(after):
            step = np.abs(np.median(after, axis=0) - np.median(before, axis=0))[1:]
            found[word.text_start] = step, word.follows_seam
    return found


def word_by_word(text):
    for word in re.findall(r"\s*\S+", text):
        yield word
        time.sleep(1 / WORDS_PER_SECOND)


def step_rows(what, takes, wholes):
    at_seams, elsewhere, same_places = [], [], []
    for take, whole in zip(map(steps, takes), wholes, strict=True):
        for place, (step, is_seam) in take.items():
            (at_seams if is_seam else elsewhere).append(step)
            same_places += [whole[place][0]] if is_seam and place in whole else []
    for column, (measure, unit) in enumerate([("pitch", "semitones"), ("level", "dB")]):
        seams, others, whole = (
            np.percentile(np.array(each)[:, column], [50, 90])
            for each in (at_seams, elsewhere, same_places)
        )
        yield Result(
            f"{what}, step in {measure} at {len(at_seams)} seams",
            "{:.1f} {unit} (p90 {:.1f}); at other words {:.1f} ({:.1f}); "
            "at the same words, spoken whole {:.1f} ({:.1f})".format(
                *seams, *others, *whole, unit=unit
            ),
            "a median within the others' p90",
            seams[0] <= others[1],
        )


def judged(takes, texts, dnsmos):
    """Several at a time, which takes both models no longer than one."""
    pairs, scores = [], []
    for start in range(0, len(takes), _SCORED_TOGETHER):
        group = slice(start, start + _SCORED_TOGETHER)
        audio = np.concatenate([take.samples for take in takes[group]], dtype=np.float32)
        pairs.append((" ".join(texts[group]), transcribe(audio)))
        scores.append(dnsmos.score(soxr.resample(audio, RATE, 16_000)))
    return Score.of(pairs), fmean(scores)


def compare(client, voice, dnsmos):
    texts = TEXTS * VOICES[voice]

    def spoken(write, **options):
        print(voice, write.__name__, options, file=sys.stderr, flush=True)
        return [Heard([*client.synthesize(write(t), voice=voice, **options)]) for t in texts]

    wholes = spoken(str, batch=True)
    whole_steps, (whole_score, whole_dnsmos) = [*map(steps, wholes)], judged(wholes, texts, dnsmos)
    for how, write in [("sent at once", str), ("written word by word", word_by_word)]:
        takes, what = spoken(write), f"{voice}, {how}"
        yield from step_rows(what, takes, whole_steps)
        score, mean = judged(takes, texts, dnsmos)
        yield Result(
            f"{what}, DNSMOS over {len(texts)} sentences",
            f"{mean:.3f}; whole {whole_dnsmos:.3f}",
            f"within {MAX_DNSMOS}",
            whole_dnsmos - mean <= MAX_DNSMOS,
        )
        yield Result(
            f"{what}, word errors and words lost of {score.said}",
            f"{score.errors} and {score.lost}; whole {whole_score.errors} and {whole_score.lost}",
            f"within {MAX_WER_POINTS} points",
            100 * (score.word_error_rate - whole_score.word_error_rate) <= MAX_WER_POINTS,
        )


def run():
    dnsmos = Dnsmos()
    with (
        LocalStack(["--log-level=warning"]) as stack,
        voxroute.connect_sync(stack.start(DEFAULT_ENGINES).address) as client,
    ):
        for voice in VOICES:
            yield from compare(client, voice, dnsmos)
