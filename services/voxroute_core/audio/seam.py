"""Joins two renderings of a sentence where one takes over from the other."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxroute_core.audio.samples import Samples, silence

SEAM_SECONDS = 0.025
"""How far an excerpt's audio runs on. Half is for the fade, and half is a low voice's period."""


class Seam:
    """Holds back the end of an excerpt, until it is known what follows."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self._length = round(SEAM_SECONDS * sample_rate)
        self._tail = silence(0)

    def push(self, samples: Samples) -> Samples:
        """What can be sent of the excerpt."""
        pending = np.concatenate([self._tail, samples])
        self._tail = pending[-self._length :]
        return pending[: -self._length]

    def join(self, following: Samples) -> tuple[Samples, Samples]:
        """What is still to be sent of the excerpt, and `following` faded in from it.

        The fade starts where the two are most in phase. Elsewhere they could cancel each other.
        """
        size = min(len(self._tail) // 2, len(following))
        if not size:
            return self.fade_out(), following
        head, candidates = following[:size], sliding_window_view(self._tail, size)
        energies = np.einsum("ij,ij->i", candidates, candidates)
        lag = int(np.argmax(np.einsum("ij,j->i", candidates, head) / np.sqrt(energies + 1e-9)))
        share = np.linspace(0, 1, size, dtype=np.float32)
        faded = candidates[lag] * (1 - share) + head * share
        return self._tail[:lag], np.concatenate([faded, following[size:]])

    def fade_out(self) -> Samples:
        """For when nothing follows in time."""
        return self._tail * np.linspace(1, 0, len(self._tail), dtype=np.float32) ** 2
