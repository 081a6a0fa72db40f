"""Runs the known model on calibration cases, and keeps the results, which take a while to make."""

import hashlib
from dataclasses import fields, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from voxroute_backends.engine import Resources, StartupError, gain_to_target_db, sample_texts
from voxroute_backends.engines.kokoro.calibrate.cases import Case, fitting_cases, validation_cases
from voxroute_backends.engines.kokoro.calibrate.fit import Observation
from voxroute_backends.engines.kokoro.cut_model import INTEGERS, CutModel
from voxroute_backends.engines.kokoro.files import load_vocabulary, model_path
from voxroute_backends.engines.kokoro.front import Encoding
from voxroute_backends.engines.kokoro.g2p import Tokenizer
from voxroute_backends.engines.kokoro.generator import Rendering, Sentence
from voxroute_backends.engines.kokoro.graphs import KNOWN_MODEL_SHA256
from voxroute_backends.engines.kokoro.predictor import Predictor
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE
from voxroute_backends.engines.kokoro.voices import KokoroVoice, style_for
from voxroute_backends.toolkit.fidelity import level_difference_db, log_mel_distance_db
from voxroute_backends.toolkit.onnx.cache import file_sha256

_MAX_MEAN_DISTANCE_DB, _MAX_DISTANCE_DB, _MAX_LEVEL_ERROR_DB = 1.2, 2.0, 1.5


class Validation(NamedTuple):
    """How far a voice's windowed path is from its exact one, in decibels."""

    mean_distance: float
    worst_distance: float
    worst_level_error: float

    @property
    def passed(self) -> bool:
        limits = _MAX_MEAN_DISTANCE_DB, _MAX_DISTANCE_DB, _MAX_LEVEL_ERROR_DB
        return all(value <= limit for value, limit in zip(self, limits, strict=True))

    def __str__(self) -> str:
        return (
            f"log-mel distance {self.mean_distance:.2f} dB (worst {self.worst_distance:.2f}), "
            f"level within {self.worst_level_error:.2f} dB: {'passed' if self.passed else 'failed'}"
        )


class Calibrator:
    def __init__(
        self, settings: KokoroSettings, resources: Resources, takes: Path | None = None
    ) -> None:
        path = model_path(settings.folder)
        if file_sha256(path) != KNOWN_MODEL_SHA256:
            raise StartupError(f"{path} is not the known model file, so it cannot be calibrated")
        self._model = CutModel(path, resources)
        self._model.hold(INTEGERS)
        self._tokenizer = Tokenizer(load_vocabulary(settings.folder))
        self._takes = takes

    def observe(self, voice: KokoroVoice) -> list[Observation]:
        takes = (self._take(voice, case) for case in fitting_cases(voice))
        return [Observation(s.describe(), exact.means, exact.variances) for s, exact in takes]

    def validate(self, voice: KokoroVoice, predictor: Predictor) -> Validation:
        """On the published durations and pitch, and in integers, which are the further off."""
        distances, levels = [], []
        for case in validation_cases(voice):
            exact = self._take(voice, case)[1].audio
            given = self._encode(voice, self._tokens(case.text, voice.language), case.speed)
            own = self._model.front.in_int8(given.tokens, given.style, given.durations)
            encoding = replace(own, f0=given.f0)
            speech = self._model.speak_windowed(encoding, [(voice, 1.0)], predictor)
            windowed = np.concatenate(list(speech))
            distances.append(log_mel_distance_db(windowed, exact, SAMPLE_RATE))
            levels.append(abs(level_difference_db(windowed, exact)))
        return Validation(fmean(distances), max(distances), max(levels))

    def gain_db(self, voice: KokoroVoice) -> float:
        """On the same English sentence for every voice."""
        english = voice.language if voice.language.startswith("en") else "en-US"
        _, exact = self._take(voice, Case(sample_texts("en").ordinary, 1.0), english)
        return gain_to_target_db(exact.audio, SAMPLE_RATE)

    def _take(
        self, voice: KokoroVoice, case: Case, language: str | None = None
    ) -> tuple[Sentence, Rendering]:
        tokens = self._tokens(case.text, language or voice.language)
        key = hashlib.sha256(repr((voice.digest, tokens, case.speed)).encode()).hexdigest()
        file = self._takes / f"{key}.npz" if self._takes else None
        if file and file.exists():
            with np.load(file) as stored:
                sentence = Sentence(*(stored[field.name] for field in fields(Sentence)))
                return sentence, Rendering(*(stored[name] for name in Rendering._fields))
        sentence = self._model.decode(self._encode(voice, tokens, case.speed))
        exact = self._model.generator.render(sentence)
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_suffix(".partial.npz")
            np.savez(partial, allow_pickle=False, **vars(sentence), **exact._asdict())
            partial.replace(file)
        return sentence, exact

    def _encode(self, voice: KokoroVoice, tokens: list[int], speed: float) -> Encoding:
        return self._model.front.as_published(tokens, style_for([(voice, 1.0)], len(tokens)), speed)

    def _tokens(self, text: str, language: str) -> list[int]:
        (tokens,) = self._tokenizer.tokenize(text, language)
        return tokens
