"""Joins two renderings of a sentence where one takes over from the other."""

from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxroute_core.audio.samples import Samples, silence
from voxroute_core.base.words import WordTime

SEAM_SECONDS = 0.025
"""How far an excerpt's audio runs on. Half is for the fade, and half is a low voice's period."""
# A word's sound begins up to 50 ms before its time, so a seam goes early in the gap before it.
_SHARE_OF_GAP = 1 / 3


def boundary_before(word: int, times: Collection[WordTime]) -> float | None:
    """Where one rendering stops and the next starts. None if no word from there on is timed."""
    start = min((time.start_seconds for time in times if time.word >= word), default=None)
    if start is None:
        return None
    end = max((time.end_seconds for time in times if time.word < word), default=start)
    return min(start, end + (start - end) * _SHARE_OF_GAP)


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
        """For when nothing follows in time. It is short, since what it says will be said again."""
        half = len(self._tail) // 2
        return self._tail[:half] * np.linspace(1, 0, half, dtype=np.float32) ** 2
