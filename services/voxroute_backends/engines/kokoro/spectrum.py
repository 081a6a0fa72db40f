"""The excitation, which is made of the pitch's harmonics, and its spectrum, which the generator
reads beside the features.

Many of the spectrum's phases are decided by rounding, and the generator's output depends on them.
So the fast way to compute it rounds as the published graph does.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxroute_backends.engines.kokoro.graphs import SAMPLES_PER_FRAME, STFT_HOP, STFT_SIZE
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE
from voxroute_backends.toolkit.onnx.graph import Graph
from voxroute_backends.toolkit.onnx.session import Session, Tensor

_VOICED_ABOVE_HZ = 10.0
_AMPLITUDE = 0.1

Columns = Callable[[int, int], Tensor]
"""A sentence's spectrum, from one column up to another."""


class Spectrum:
    def __init__(self, folder: Path) -> None:
        # The transform can use no more threads.
        self._excitation = Session(folder / "excitation.onnx", threads=1, keep_memory=False)
        self._transform = Session(folder / "spectrum.onnx", threads=1, keep_memory=False)
        graph = Graph.load(folder / "excitation.onnx")
        mixing, offset = (node for node in graph.nodes if "/l_linear/" in node.name)
        self._weights = graph.value(mixing.input[1])[:, 0] * np.float32(_AMPLITUDE)
        self._bias = graph.value(offset.input[0])
        # Its answers to impulses hold the errors of its tables, which decide whether the phases of
        # the first and last bins are π or -π.
        impulses = np.eye(STFT_SIZE, dtype=np.float32).reshape(1, -1)
        self._matrix = self._transform.run(excitation=impulses)["complex"][0].T.copy()
        self._unvoiced = self.exact(np.zeros((1, 1), np.float32))(0, 1)[0]

    def exact(self, f0: Tensor) -> Columns:
        signal = self._excitation.run(f0=f0)["excitation"][0]

        def columns(start: int, end: int) -> Tensor:
            spans = sliding_window_view(signal, STFT_SIZE)[::STFT_HOP][start:end]
            # Without a voice the signal is constant, and they repeat.
            is_new = np.concatenate([[True], (spans[1:] != spans[:-1]).any(axis=1)])
            distinct = self._transform.run(excitation=spans[is_new].reshape(1, -1))["spectrum"]
            return distinct[:, :, np.cumsum(is_new) - 1]

        return columns

    def fast(self, f0: Tensor) -> Columns:
        harmonics = np.arange(1, len(self._weights) + 1, dtype=np.float32)[:, None]
        half_turns = f0 * harmonics / SAMPLE_RATE % 1 / 2
        phases = _rounded_sum(half_turns, half_turns).cumsum(axis=1) * (2 * np.pi)
        phases *= SAMPLES_PER_FRAME
        last = f0.size * SAMPLES_PER_FRAME - 1

        def columns(start: int, end: int) -> Tensor:
            padded = np.arange(start * STFT_HOP, (end - 1) * STFT_HOP + STFT_SIZE) - STFT_SIZE // 2
            times = last - np.abs(last - np.abs(padded))  # Mirrored at both ends.
            voiced = f0[0, times // SAMPLES_PER_FRAME] > _VOICED_ABOVE_HZ
            # Not `@`: BLAS would wake its own threads, which then spin against the vocoder's.
            mixed = np.einsum("h,ht->t", self._weights, np.sin(_interpolated(phases, times)))
            spans = sliding_window_view(np.tanh(mixed * voiced + self._bias), STFT_SIZE)
            real, imaginary = np.einsum("pbs,st->pbt", self._matrix, spans[::STFT_HOP].T.copy())
            found = np.concatenate([np.sqrt(real**2 + imaginary**2), np.arctan2(imaginary, real)])
            # All but two bins of a constant signal are nothing but rounding.
            has_voice = voiced[: 1 - STFT_SIZE : STFT_HOP] | voiced[STFT_SIZE - 1 :: STFT_HOP]
            return np.where(has_voice, found, self._unvoiced)[None]

        return columns


def _interpolated(by_frame: Tensor, times: Tensor) -> Tensor:
    """Linearly, between the middles of the frames."""
    last = by_frame.shape[1] - 1
    places = ((times.astype(np.float32) + 0.5) / SAMPLES_PER_FRAME - 0.5).clip(0, last)
    share, frames = places - np.floor(places), places.astype(np.intp)
    before, after = by_frame.take(frames, axis=1), by_frame.take(frames + 1, axis=1, mode="clip")
    return _rounded_sum(before * (1 - share), after * share)


def _rounded_sum(first: Tensor, second: Tensor) -> Tensor:
    """As ONNX Runtime's Resize rounds it. That adds up a cube's corners, and so meets each term
    twice, or four times in the last row. A phase is so large that its last bit is noise at -50 dB.
    """
    total: Tensor = first + second + first + second
    total[-1] = (total[-1] + first[-1] + second[-1] + first[-1] + second[-1]) / 2
    return total / 2
