"""The engines' own output, before trimming, against the stock graphs."""

import json
import subprocess
from contextlib import nullcontext

import numpy as np

from tests.benchmarks.common import SENTENCES, Result
from tests.benchmarks.references import kept
from tests.benchmarks.renderers import Piper
from tests.support.gate import (
    DURATION_LIMITS,
    SOUND_LIMITS,
    FrontErrors,
    SoundErrors,
    stock_durations,
)
from tests.support.stock_graphs import StockPiper
from tests.support.whisper import BUILD
from voxroute_backends.engines.piper.front import RewrittenFront

PIPER_VOICES = [
    "en_US-ljspeech-medium",
    "en_US-ljspeech-high",
    "en_US-john-medium",
    "en_US-bryce-medium",
    "en_US-kristin-medium",
    "en_US-norman-medium",
    "en_GB-cori-high",
]
TEXTS = SENTENCES[:10]
SOUND_TEXTS = TEXTS[:4]
MAX_SAMPLE_DIFFERENCE = 1e-4


def kokoro():
    command = [BUILD.parent / ".venv-languages/bin/python", "-m", "tests.benchmarks.kokoro_gate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as gate:
        yield from (Result(**json.loads(line)) for line in gate.stdout)
    if gate.returncode:
        raise subprocess.CalledProcessError(gate.returncode, command)


def piper(name):
    """Its pitch is not a number of its own, so its sound is given only the stock durations."""
    voice, stock, front, sound = Piper(name), StockPiper(name), FrontErrors(), SoundErrors()
    frontend, model = voice.engine._voices[name]
    is_rewritten = isinstance(model.front, RewrittenFront)
    for text in TEXTS:
        (run,) = frontend.runs(text)
        inputs = frontend.inputs(run, noise_scale=0, noise_w_scale=0)
        expected = kept(stock.path, stock.whole, inputs["input"], inputs["scales"])
        front.add_durations(model.front.encode(inputs).durations, expected["durations"])
        if text in SOUND_TEXTS:
            with stock_durations(model, expected["durations"]) if is_rewritten else nullcontext():
                sound.add(voice.ours(text), expected["audio"], frontend.config.sample_rate)
    return Result(
        f"{voice.title}, {'rewritten' if is_rewritten else 'published'} front, {model.precision}",
        f"durations {front.durations}; {sound}",
        f"{DURATION_LIMITS}. {SOUND_LIMITS}",
        front.durations_pass and sound.passes,
    )


def compare_samples(voice):
    worst = max(np.abs(voice.ours(text) - voice.stock(text)).max() for text in SOUND_TEXTS)
    return Result(
        f"{voice.title} in fp32, largest sample difference",
        f"{worst:.1e}",
        f"{MAX_SAMPLE_DIFFERENCE:.0e}",
        worst <= MAX_SAMPLE_DIFFERENCE,
    )


def run():
    yield from kokoro()
    yield from map(piper, PIPER_VOICES)
    yield compare_samples(Piper(PIPER_VOICES[0], "fp32"))
