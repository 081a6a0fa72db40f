"""Whisper's word errors and DNSMOS, for our engines and the stock graphs."""

import hashlib
import json
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import soxr

from tests.benchmarks.common import Result
from tests.benchmarks.renderers import Kokoro, Piper
from tests.support.whisper import BUILD, model_folder
from voxroute.cli.bench.models import Dnsmos, Whisper
from voxroute.cli.bench.quality import word_error_rate
from voxroute_backends.toolkit.onnx.cache import file_sha256
from voxroute_core.audio.samples import audible_span

# Kokoro's predictor was neither fitted nor validated on them.
SENTENCES = Path(__file__).with_name("quality_sentences.txt").read_text().splitlines()
# Both models take as long over one sentence as over several.
GROUPS = [SENTENCES[start : start + 5] for start in range(0, len(SENTENCES), 5)]
WHISPER = "whisper-base"
MAX_WER_POINTS, MAX_DNSMOS = 0.5, 0.05


class Scorer:
    def __init__(self):
        self._whisper, self._dnsmos = Whisper(str(model_folder(WHISPER))), Dnsmos()

    def scores(self, label, speak, sample_rate, done=0):
        """For each group after the first `done`. No caller hears the silence at the ends."""
        for number, group in enumerate(GROUPS[done:], done + 1):
            clips = (clip[slice(*audible_span(clip))] for clip in map(speak, group))
            joined = np.concatenate([np.pad(clip, (0, sample_rate * 3 // 10)) for clip in clips])
            audio = soxr.resample(joined, sample_rate, 16_000)
            heard, dnsmos = self._whisper.transcribe(audio), self._dnsmos.score(audio)
            print(f"{label}: {number} of {len(GROUPS)}", file=sys.stderr, flush=True)
            yield {"text": " ".join(group), "heard": heard, "dnsmos": dnsmos}


def stock_scores(voice, scorer):
    """Kept after every group, so a run that is stopped goes on from there."""
    key = "\n".join([file_sha256(voice.model), WHISPER, *map(" ".join, GROUPS)])
    path = BUILD / "quality" / f"{voice.name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = json.loads(path.read_bytes()) if path.exists() else []
    for score in scorer.scores(f"{voice.title}, stock", voice.stock, voice.sample_rate, len(kept)):
        kept.append(score)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(kept, indent=1))
        partial.replace(path)
    return kept


def compare(voice, scorer):
    theirs = stock_scores(voice, scorer)
    ours = list(scorer.scores(voice.title, voice.ours, voice.sample_rate))
    wer, stock_wer = (
        100 * word_error_rate([(score["text"], score["heard"]) for score in scores])
        for scores in (ours, theirs)
    )
    dnsmos, stock_dnsmos = (fmean(score["dnsmos"] for score in scores) for scores in (ours, theirs))
    yield Result(
        f"{voice.title}, Whisper WER",
        f"{wer:.2f}%; stock {stock_wer:.2f}%, over {len(SENTENCES)} sentences",
        f"within {MAX_WER_POINTS} points",
        abs(wer - stock_wer) <= MAX_WER_POINTS,
    )
    yield Result(
        f"{voice.title}, DNSMOS",
        f"{dnsmos:.3f}; stock {stock_dnsmos:.3f}",
        f"within {MAX_DNSMOS}",
        abs(dnsmos - stock_dnsmos) <= MAX_DNSMOS,
    )


def run():
    scorer = Scorer()
    yield from compare(Kokoro("af_heart"), scorer)
    yield from compare(Piper("en_US-ljspeech-medium"), scorer)
