"""Predicts the generator's norm statistics before the generator has run."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from voxroute_backends.kokoro.calibration import Centre
from voxroute_backends.kokoro.voices import KokoroVoice
from voxroute_backends.onnx.session import Tensor
from voxroute_backends.vocoder.activation import Moments

MIN_SPEED, MAX_SPEED = 0.75, 1.5
"""The speeds that a voice is validated over."""

_LEAKY_SLOPE = 0.1
_VOICED_ABOVE_HZ = 10.0
_GENERATOR_STYLE = slice(0, 128)
_BIN_OCTAVES = 0.25
_PITCH_BINS = np.arange(5.5, 9, _BIN_OCTAVES)  # From 45 to 430 Hz.
PROSODY = slice(0, 3 + len(_PITCH_BINS))
"""The part of a description that is about pitch and length."""
_BY_VOICE = ("voice_digests", "description_centres", "statistic_centres")
_HALVED = ("statistic_centres", "decoder")
"""Stored in 16 bits."""


def predictor_path(model_sha256: str) -> Path:
    return Path(__file__).with_name(f"predictor-{model_sha256[:16]}.npz")


def describe_sentence(features: Tensor, f0: Tensor, style: Tensor) -> Tensor:
    """What the statistics are predicted from."""
    activated = np.maximum(features[0], features[0] * np.float32(_LEAKY_SLOPE))
    voiced = f0 > _VOICED_ABOVE_HZ
    # The excitation's spectrum follows the pitch, so its statistics follow the time at each.
    octaves = np.log2(f0[voiced])
    nearness = np.maximum(0, 1 - np.abs(octaves - _PITCH_BINS[:, None]) / _BIN_OCTAVES)
    prosody = [voiced.mean(), (f0 * voiced).mean(), 1 / f0.size, *nearness.sum(axis=1) / f0.size]
    parts = [prosody, activated.mean(axis=1), activated.std(axis=1), style[0, _GENERATOR_STYLE]]
    return np.concatenate(parts, dtype=np.float32)


@dataclass(frozen=True)
class Predictor:
    """A low-rank linear map from a sentence's description to the means and log variances, around
    a centre for each voice."""

    voice_digests: Tensor
    """The voices that passed validation. A file that only shares a voice's name did not."""
    description_centres: Tensor
    statistic_centres: Tensor
    encoder: Tensor
    decoder: Tensor

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            arrays = {field.name: stored[field.name] for field in fields(cls)}
        return cls(**arrays | {name: arrays[name].astype(np.float32) for name in _HALVED})

    def save(self, path: Path) -> None:
        arrays = vars(self) | {name: getattr(self, name).astype(np.float16) for name in _HALVED}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    def covers(self, voice: KokoroVoice) -> bool:
        return voice.digest in self.voice_digests

    def only(self, digests: Collection[str]) -> Self:
        kept = np.isin(self.voice_digests, list(digests))
        return replace(self, **{name: getattr(self, name)[kept] for name in _BY_VOICE})

    def with_voice(self, digest: str, centre: Centre) -> Self:
        """The map serves voices that it was not fitted on, given their own centre."""
        rows = zip(_BY_VOICE, (digest, *centre), strict=True)
        return replace(
            self, **{name: np.concatenate([[row], getattr(self, name)]) for name, row in rows}
        )

    def predict(self, voice: KokoroVoice, description: Tensor) -> Moments:
        row = self.voice_digests.tolist().index(voice.digest)
        # Not `@`: BLAS would wake its own threads, which then spin against the vocoder's.
        code = np.einsum("i,ij->j", description - self.description_centres[row], self.encoder)
        statistics = self.statistic_centres[row] + np.einsum("i,ij->j", code, self.decoder)
        means, log_variances = np.split(statistics, 2)
        return Moments(means, np.exp(log_variances))
