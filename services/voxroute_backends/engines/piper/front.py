"""A Piper voice's front, which sees the whole sentence: as published, or rewritten."""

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


class RewrittenFront:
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


Front = PublishedFront | RewrittenFront


def load_front(folder: Path, threads: int, *, rewritten: bool) -> Front:
    """A voice has no rewritten front if that did not agree with the published one."""
    if rewritten and (path := folder / "front-rewritten.onnx").exists():
        return RewrittenFront(path, threads)
    return PublishedFront(folder / "front.onnx", threads)
