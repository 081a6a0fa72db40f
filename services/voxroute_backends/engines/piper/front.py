"""A Piper voice's front, which sees the whole sentence: as published, or rewritten in 8 bits."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxroute_backends.toolkit.onnx.session import Session, Tensor

Inputs = Mapping[str, Tensor]


class Encoding(NamedTuple):
    latent: Tensor
    durations: Tensor
    """Of each id, in frames."""


class PublishedFront:
    def __init__(self, graph: Path | bytes, threads: int) -> None:
        self._session = Session(graph, threads, keep_memory=False)

    def encode(self, inputs: Inputs) -> Encoding:
        outputs = self._session.run(**inputs)
        return Encoding(outputs["latent"], outputs["durations"].ravel().astype(int))


class Int8Front:
    def __init__(self, graph: Path | bytes, threads: int) -> None:
        self._session = Session(graph, threads, keep_memory=False)
        self._random = np.random.default_rng()

    def encode(self, inputs: Inputs, durations: Tensor | None = None) -> Encoding:
        """Given `durations` replace its own, so that its sound can be compared frame by frame."""
        noise_scale, length_scale, noise_w_scale = inputs["scales"]
        given = {**inputs, "noise": self._noise((inputs["input"].size, 2)) * noise_w_scale}
        prior = self._session.run(**{name: given[name] for name in self._session.inputs})
        if durations is None:
            durations = np.ceil(np.exp(prior["log_length"].ravel()) * length_scale).astype(int)
        deviations = (np.exp(prior["log_deviation"]) * noise_scale).repeat(durations, axis=0)
        latent = (
            prior["mean"].repeat(durations, axis=0) + self._noise(deviations.shape) * deviations
        )
        return Encoding(latent.T[None], durations)

    def _noise(self, shape: tuple[int, ...]) -> Tensor:
        return self._random.standard_normal(shape, np.float32)


Front = PublishedFront | Int8Front


def load_front(folder: Path, threads: int, *, in_int8: bool) -> Front:
    """A voice has no front in 8 bits if that did not agree with the published one."""
    if in_int8 and (path := folder / "front-int8.onnx").exists():
        return Int8Front(path, threads)
    return PublishedFront(folder / "front.onnx", threads)
