"""Predicts the generator's norm statistics before the generator has run."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from voxroute_backends.engines.kokoro.calibration import Centre
from voxroute_backends.engines.kokoro.voices import Blend, KokoroVoice
from voxroute_backends.toolkit.onnx.session import Tensor
from voxroute_backends.toolkit.vocoder.activation import Moments

_LEAKY_SLOPE = 0.1
_VOICED_ABOVE_HZ = 10.0
_GENERATOR_STYLE = slice(0, 128)
_BIN_OCTAVES = 0.25
_PITCH_BINS = np.arange(5.5, 9, _BIN_OCTAVES)  # From 45 to 430 Hz.
PROSODY = slice(0, 3 + len(_PITCH_BINS))
"""The part of a description that is about pitch and length."""
_USUAL_LENGTHS = slice(10, 60)
_STEPS_PER_UNIT = 32
MAX_BLEND_SPREAD = 1.4 * _STEPS_PER_UNIT**2
"""The error of a mixed centre grows with the spread. Blends were seen to fail from 1.7 on."""
_BY_VOICE = ("voice_digests", "code_centres", "statistic_centres")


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


def blend_position(voice: KokoroVoice) -> bytes:
    """Its style as the generator sees it. Empty for a voice that is far from all published ones."""
    steps = np.round(voice.styles[_USUAL_LENGTHS, _GENERATOR_STYLE].mean(axis=0) * _STEPS_PER_UNIT)
    return (steps + 128).astype(np.uint8).tobytes() if np.abs(steps).max() < 128 else b""


def likeness(points: Tensor, landmarks: Tensor) -> Tensor:
    """A Gaussian kernel, by point and landmark."""
    products = _times(points, landmarks.T)
    squares = np.square(points).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.asarray(np.exp(2 * products - squares))


def _times(rows: Tensor, matrix: Tensor) -> Tensor:
    """Not `@`: BLAS would wake its own threads, which then spin against the vocoder's."""
    return np.asarray(np.einsum("...i,ij->...j", rows, matrix, dtype=np.float32))


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Maps a sentence's description to a short code, and that to the means and log variances,
    around a centre for each voice. The code is linear in the description, and in its likeness to
    the sentences that were fitted on."""

    voice_digests: Tensor
    """The voices that passed validation. A file that only shares a voice's name did not."""
    code_centres: Tensor
    statistic_centres: Tensor
    description_mean: Tensor
    description_scale: Tensor
    encoder: Tensor
    projection: Tensor
    """To the space of the landmarks."""
    landmarks: Tensor
    landmark_codes: Tensor
    decoder: Tensor
    """In 8 bits, since it is most of the file."""
    statistic_scale: Tensor

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            arrays = {field.name: stored[field.name] for field in fields(cls)}
        halved = {name: a.astype(np.float32) for name, a in arrays.items() if a.dtype == np.float16}
        return cls(**arrays | halved)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **vars(self))

    def covers(self, voice: KokoroVoice) -> bool:
        return voice.digest in self.voice_digests

    def fits(self, centre: Centre) -> bool:
        shapes = centre.descriptions.shape[1:], centre.statistics.shape
        return shapes == (self.description_mean.shape, self.statistic_scale.shape)

    def only(self, digests: Collection[str]) -> Self:
        kept = np.isin(self.voice_digests, list(digests))
        return replace(self, **{name: getattr(self, name)[kept] for name in _BY_VOICE})

    def with_voice(self, digest: str, centre: Centre) -> Self:
        """The map also serves voices that it was not fitted on, given their own centre."""
        row = digest, self._codes(centre.descriptions).mean(axis=0), centre.statistics
        rows = zip(_BY_VOICE, row, strict=True)
        return replace(
            self, **{name: np.concatenate([[new], getattr(self, name)]) for name, new in rows}
        )

    def predict(self, blend: Blend, description: Tensor) -> Moments:
        """A blend's centre is taken to be the mixture of its voices' centres."""
        rows = [self.voice_digests.tolist().index(voice.digest) for voice, _ in blend]
        shares = np.array([share for _, share in blend], np.float32)
        code = self._codes(description[None])[0] - _times(shares, self.code_centres[rows])
        departure = _times(code, self.decoder) * self.statistic_scale
        means, log_variances = np.split(_times(shares, self.statistic_centres[rows]) + departure, 2)
        return Moments(means, np.exp(log_variances))

    def _codes(self, descriptions: Tensor) -> Tensor:
        scaled = (descriptions - self.description_mean) / self.description_scale
        near = likeness(_times(scaled, self.projection), self.landmarks.astype(np.float32))
        return np.asarray(_times(scaled, self.encoder) + _times(near, self.landmark_codes))
