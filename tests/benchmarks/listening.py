"""What Whisper hears of agents' lines, codes and speeds, beside the stock libraries."""

import json
import sys
from importlib.metadata import version

import voxroute
from tests.benchmarks.common import Result
from tests.listening import stock
from tests.listening.corpus import LINES, random_codes
from tests.listening.hearing import WHISPER, Score, characters, transcribe
from tests.support.servers import Heard
from tests.support.text import segments
from tests.support.whisper import BUILD
from voxroute.cli.stack import DEFAULT_ENGINES, LocalStack
from voxroute_backends.commands.pronounce import VoicePhonemes

PIPER = "piper/en_US-ljspeech-medium"
VOICES = ("kokoro/af_heart", "kokoro/am_michael", "kokoro/bf_emma", PIPER)
CODES, MIN_EXACT_CODES = 50, 0.85
SPEEDS, SPEED_LINES, MAX_SPEED_ERROR = (0.5, 0.75, 1.25, 1.5, 2), LINES[::16], 0.05
FOLDER = BUILD / "listening"


def speak(client, text, voice, **options):
    return Heard(list(client.synthesize(text, voice=voice, **options)))


def transcripts(name, lines, hear, *, keep=False):
    """Saved as they come, to be read. With `keep`, a later run goes on from there."""
    path = FOLDER / f"{name.replace('/', '-')}.jsonl"
    FOLDER.mkdir(parents=True, exist_ok=True)
    heard = dict(map(json.loads, path.read_text().splitlines())) if keep and path.exists() else {}
    with path.open("a" if keep else "w", buffering=1) as file:
        for number, line in enumerate(lines, 1):
            if line not in heard:
                heard[line] = hear(line)
                print(json.dumps([line, heard[line]]), file=file)
                print(f"{name}: {number} of {len(lines)}", file=sys.stderr, flush=True)
    return [(line, heard[line]) for line in lines]


def library_of(voice):
    library = stock.LIBRARIES[voice.partition("/")[0]]
    return f"{library}-{version(library)}"


def our_transcripts(client, voice, name, lines):
    def hear(line):
        return transcribe(speak(client, line, voice).samples)

    return transcripts(f"{voice}.{name}", lines, hear)


def stock_transcripts(voice, name, lines, **options):
    def hear(line):
        return transcribe(*stock.speak(voice, line, **options))

    return transcripts(f"{voice}.{name}.{library_of(voice)}.{WHISPER}", lines, hear, keep=True)


def corpus_rows(client, voice):
    library = library_of(voice)
    ours = Score.of(our_transcripts(client, voice, "lines", LINES))
    theirs = Score.of(stock_transcripts(voice, "lines", LINES))
    yield Result(
        f"{voice}, words lost of {ours.said}",
        f"{ours.lost}; {library} {theirs.lost}",
        "no more",
        ours.lost <= theirs.lost,
    )
    yield Result(
        f"{voice}, WER",
        f"{ours.word_error_rate:.2%}; {library} {theirs.word_error_rate:.2%}",
        "no higher",
        ours.errors <= theirs.errors,
    )


def codes_row(client, voice):
    """The stock model gets each character's phonemes, which shows what Whisper can do at best."""
    lines = [f"Your code is {code}." for code in random_codes(CODES)]
    reader = VoicePhonemes(voice, None, None)
    phonemes = [reader.of_segment(*segments(line)) for line in lines]

    def exact(pairs):
        heard = (characters(transcript) for _, transcript in pairs)
        return sum(h[-6:] == characters(line)[-6:] for line, h in zip(lines, heard, strict=True))

    ours = exact(our_transcripts(client, voice, "codes", lines))
    theirs = exact(stock_transcripts(voice, "codes", phonemes, is_phonemes=True))
    return Result(
        f"{voice}, codes heard exactly",
        f"{ours} of {CODES}; {library_of(voice)} on ideal phonemes {theirs}",
        f"{MIN_EXACT_CODES:.0%}",
        ours >= MIN_EXACT_CODES * CODES,
    )


def speed_rows(client, voice):
    usual = None
    for speed in (1, *SPEEDS):
        clips = [speak(client, line, voice, speed=speed) for line in SPEED_LINES]
        seconds = sum(clip.finished.audio_seconds for clip in clips)
        usual = usual or seconds
        score = Score.of(zip(SPEED_LINES, (transcribe(c.samples) for c in clips), strict=True))
        yield Result(
            f"{voice} at speed {speed}",
            f"{usual / seconds:.2f}x; WER {score.word_error_rate:.1%}, {score.lost} lost",
            f"within {MAX_SPEED_ERROR:.0%}",
            abs(usual / seconds / speed - 1) <= MAX_SPEED_ERROR,
        )


def run():
    with LocalStack(["--log-level=warning"]) as stack:
        stack.start(DEFAULT_ENGINES)
        with voxroute.connect_sync(stack.children[-1].address) as client:
            for voice in VOICES:
                yield from corpus_rows(client, voice)
            for voice in (VOICES[0], PIPER):
                yield codes_row(client, voice)
                yield from speed_rows(client, voice)
