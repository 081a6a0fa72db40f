"""A vocoder's tensors: a row of channels for each step in time."""

import math

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
CACHE_LINE = 16
"""In floats."""


def aligned(*shape: int) -> Rows:
    """Uninitialised, and starting on a cache line."""
    size = math.prod(shape)
    memory = np.empty(size + CACHE_LINE, np.float32)
    start = -(address_of(memory) // 4) % CACHE_LINE
    return memory[start : start + size].reshape(shape)


def address_of(array: NDArray[np.generic]) -> int:
    return array.ctypes.data


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


class Queue:
    """Rows that wait to be used: those left from earlier windows, and then this window's."""

    def __init__(self) -> None:
        self.old: Rows = np.empty((0, 0), np.float32)
        self.new = self.old

    def __len__(self) -> int:
        return len(self.old) + len(self.new)

    def take(self, count: int) -> Rows:
        taken = self._between(0, count)
        self.drop(count)
        return taken

    def drop(self, count: int) -> None:
        """Makes room for `new` to be set again, and lets go of the window's memory."""
        self.old = self._between(count, len(self)).copy()
        self.new = self.old[:0]

    def _between(self, start: int, end: int) -> Rows:
        split = len(self.old)
        if start >= split:
            return self.new[start - split : end - split]
        return np.concatenate([self.old[start:end], self.new[: max(end - split, 0)]])
