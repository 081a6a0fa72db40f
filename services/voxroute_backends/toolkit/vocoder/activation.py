"""What is done to a convolution's input, which the kernel does as it reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxroute_backends.toolkit.vocoder.rows import Rows

_ROWS_AT_ONCE = 512


class Moments(NamedTuple):
    """Of each channel, over a whole sentence."""

    mean: Rows
    variance: Rows


@dataclass(frozen=True)
class Conditions:
    """What holds for a whole sentence."""

    vectors: Mapping[str, Rows]
    """Values for each channel, by tensor name."""
    moments: dict[str, Moments]
    """By the name of a tensor that is normalised. Those that are missing are measured, and added,
    for which the sentence must come in one window."""


@dataclass(frozen=True)
class Norm:
    source: str
    scale: str
    shift: str
    epsilon: float


@dataclass(frozen=True)
class Activation:
    """A gain or an instance norm, and then a leaky slope or Snake."""

    gain: float = 1.0
    norm: Norm | None = None
    slope: float = 1.0
    snake: tuple[Rows, Rows] | None = None
    """The `a` and `b` of `x + b * sin²(a * x)`."""

    def must_measure(self, conditions: Conditions) -> bool:
        return self.norm is not None and self.norm.source not in conditions.moments

    def parameters(self, conditions: Conditions, rows: Rows) -> tuple[Rows | float, ...]:
        """In the order of `Job.activation`."""
        curve = (self.snake[0] / np.float32(np.pi), self.snake[1]) if self.snake else (self.slope,)
        if not (norm := self.norm):
            return self.gain, 0.0, *curve
        if self.must_measure(conditions):
            conditions.moments[norm.source] = _measured(rows)
        mean, variance = conditions.moments[norm.source]
        scale = conditions.vectors[norm.scale] / np.sqrt(variance + np.float32(norm.epsilon))
        return scale, conditions.vectors[norm.shift] - mean * scale, *curve


def _measured(rows: Rows) -> Moments:
    """Block by block, which stays in the cache and keeps the sums' rounding small."""
    total, squares = np.zeros((2, rows.shape[1]))
    guess = rows[:: len(rows) // _ROWS_AT_ONCE + 1].mean(axis=0)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE] - guess
        total += np.einsum("tc->c", block)
        squares += np.einsum("tc,tc->c", block, block)
    error = total / len(rows)
    variance = np.maximum(squares / len(rows) - error**2, 0)
    return Moments((guess + error).astype(np.float32), variance.astype(np.float32))
