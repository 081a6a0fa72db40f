"""Convolution by the Hartley transform, a Fourier transform in real numbers.

A filter mixes each frequency only with its negative. That takes a few more multiplications than
Winograd's method. But it does not magnify rounding, so they can be made in 8 bits.

The points are the lowest and the highest frequency, and then the others in pairs of both signs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxroute_backends.toolkit.vocoder.jit import Value

_POINTS = 32
_FREQUENCIES = (0, _POINTS // 2, *(sign * f for f in range(1, _POINTS // 2) for sign in (-1, 1)))


@dataclass(frozen=True)
class HartleyTiling:
    taps: int
    points = _POINTS

    @property
    def outputs(self) -> int:
        return self.points + 1 - self.taps

    def of_filter(self) -> NDArray[np.float64]:
        """The matrix from taps to points. A pair has the cosine's weight, and then the sine's."""
        frequencies = np.array(_FREQUENCIES)[:, None]
        angles = 2 * np.pi / self.points * frequencies * np.arange(self.taps)
        is_sine = (frequencies > 0) & (frequencies < self.points // 2)
        return np.asarray(np.where(is_sine, np.sin(angles), np.cos(angles)) / self.points)

    def of_input(self, inputs: Sequence[Value]) -> list[Value]:
        """Emits the value at each point."""
        spectrum = _transform(inputs)
        return [spectrum[frequency] for frequency in _FREQUENCIES]

    def of_output(self, values: Sequence[Value]) -> list[Value]:
        """Emits each output, from the mixed value at each point. The rest have wrapped around."""
        at = {f % self.points: value for f, value in zip(_FREQUENCIES, values, strict=True)}
        return _transform([at[frequency] for frequency in sorted(at)])[: self.outputs]


def _transform(values: Sequence[Value]) -> list[Value]:
    """It is its own inverse, but for a factor."""
    if len(values) == 1:
        return list(values)
    even, odd = _transform(values[::2]), _transform(values[1::2])
    lower, upper = [], []
    for k, base in enumerate(even):
        angle = math.pi * k / len(even)
        if 2 * k % len(even) == 0:
            lower.append(base + odd[k])
            upper.append(base - odd[k])
        else:  # With the cosine taken out, each line is one instruction.
            turned = odd[-k] * math.tan(angle) + odd[k]
            lower.append(turned * math.cos(angle) + base)
            upper.append(turned * -math.cos(angle) + base)
    return lower + upper
