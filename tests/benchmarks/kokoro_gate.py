"""Kokoro's windowed path through the gate, each voice in its own language.

It needs the environment with Japanese and Chinese, and so is a program. It prints a result a line,
as JSON, for the voices that are named, or for all.
"""

import json
import sys
from dataclasses import asdict
from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.benchmarks.common import Result
from tests.benchmarks.references import kept
from tests.support.engines import chunks_of, resources
from tests.support.gate import (
    DURATION_LIMITS,
    PITCH_LIMITS,
    SOUND_LIMITS,
    FrontErrors,
    SoundErrors,
    stock_timing_and_pitch,
)
from tests.support.stock_graphs import StockKokoro
from voxroute_backends.engines.kokoro.calibrate.cases import _sentences
from voxroute_backends.engines.kokoro.engine import KokoroEngine
from voxroute_backends.engines.kokoro.front import needs_precise_timing
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE
from voxroute_backends.engines.kokoro.voices import style_for
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.settings.loader import SettingsLoader

PUBLISHED_VOICES = 54
BLENDS = ["af_heart:2+af_bella", "af_heart+am_michael", "am_onyx:9+bf_alice"]
FRONT_TOKENS = 1000  # With fewer, 99.9% would mean all.
PASSAGE_TOKENS, SOUND_TEXTS = 80, 3


class Speaker:
    """A voice, or a blend, which speaks its first voice's language."""

    def __init__(self, name, voices):
        self.id = f"kokoro/{name}"
        self.blend = [(voices[part], share) for part, share in VoiceId.parse(self.id).weights]
        first = self.blend[0][0]
        self.language, self.lines, self.turn = (
            first.language,
            _sentences(first),
            int(first.digest, 16),
        )


class Gate:
    def __init__(self):
        self.engine = KokoroEngine(SettingsLoader().section("kokoro", KokoroSettings), resources())
        self.names = [voice.name for voice in self.engine.load().voices if voice.fast_path]
        self._stock = StockKokoro()

    def front(self, voice):
        errors, model = FrontErrors(), self.engine._model
        for tokens, style in self._passages(voice):
            stock = kept(self._stock.path, self._stock.front, tokens, style)
            if model.front_precision == "int8":
                encode = partial(model.front.in_int8, precise=needs_precise_timing(voice.blend))
                ours = encode(tokens, style)
                errors.add_durations(ours.durations, stock["durations"])
                ours = encode(tokens, style, stock["durations"])
            else:
                ours = model.front.as_published(tokens, style)
                errors.add_durations(ours.durations, stock["durations"])
            errors.add_pitch(ours.f0, stock["f0"])
        return errors

    def sound(self, voice):
        """On a short, a middling and a long text that the predictor was not fitted on."""
        errors, texts = SoundErrors(), voice.lines[-1]
        stride = len(texts) // SOUND_TEXTS
        for text in texts[voice.turn % stride :: stride][:SOUND_TEXTS]:
            stock = kept(self._stock.path, self._stock.whole, *self._inputs(voice, text))
            options = {"profile": "windowed", "language": voice.language}
            with stock_timing_and_pitch(self.engine, SimpleNamespace(**stock)):
                chunks = chunks_of(self.engine, text, voice.id, **options)
            errors.add(np.concatenate(chunks), stock["audio"].ravel(), SAMPLE_RATE)
        return errors

    def _passages(self, voice):
        """Short lines are joined, since in them a single frame is more than 2%. The front was
        fitted on no text, so all of a language's lines serve."""
        lines, text, found = [line for block in voice.lines for line in block], "", []
        while lines and sum(len(tokens) for tokens, _ in found) < FRONT_TOKENS:
            text = f"{text} {lines.pop()}".strip()
            tokens, style = self._inputs(voice, text)
            if len(tokens) >= PASSAGE_TOKENS:
                found.append((tokens, style))
                text = ""
        return found

    def _inputs(self, voice, text):
        (tokens,) = self.engine._tokenizer.tokenize(text, voice.language)
        return tokens, style_for(voice.blend, len(tokens))


def run(names):
    gate, passed = Gate(), 0
    for name in names or gate.names + BLENDS:
        voice = Speaker(name, gate.engine._voices)
        front, sound = gate.front(voice), gate.sound(voice)
        met = bool(front.durations_pass and front.pitch_passes and sound.passes)
        passed += met and name not in BLENDS
        yield Result(
            f"Kokoro {name}",
            f"durations {front.durations}; pitch {front.pitch}; {sound}",
            f"{DURATION_LIMITS}. {PITCH_LIMITS}. {SOUND_LIMITS}",
            met,
        )
    wanted, model = len(set(names) - set(BLENDS)) if names else PUBLISHED_VOICES, gate.engine._model
    what = f"Kokoro voices that pass, with the front in {model.front_precision} and {model.tuning}"
    yield Result(what, str(passed), str(wanted), passed >= wanted)


if __name__ == "__main__":
    for result in run(sys.argv[1:]):
        print(json.dumps(asdict(result)), flush=True)
