"""The numbers that channels are mixed in: floats, or integers at two or four times the rate.

Everything before and after the mixing is in floats. Sizes are in words, a float's room.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from voxroute_backends.toolkit.vocoder.jit import MULTIPLIES_BYTES, Function, Value, Variable
from voxroute_backends.toolkit.vocoder.rows import Rows

Precision = Literal["fp32", "int16", "int8"]
"""The fewest bits that a layer may use. Each takes the fastest method that this allows."""
FASTEST_INTEGERS: Literal["int8", "int16"] = "int8" if MULTIPLIES_BYTES else "int16"

# A sum of products is at most the product of the two vectors' lengths, which is below 2³¹.
_INPUT_LENGTH, _WEIGHTS_LENGTH = 32_700, 65_000
_LARGEST_BYTE, _BYTE_OFFSET = 127, 128
# Added to a small number, it leaves that number, rounded, in the float's lowest bits.
_ROUNDER = 1.5 * 2**23
# Keeps the step of a vector of zeros from being zero.
_TINY = 1e-30


@dataclass(frozen=True)
class Points:
    """A tile's input: a row of channels for each point, with room after it for a step."""

    floats: Value
    words: Value
    """Where the same rows go as integers."""
    count: Value
    stride: Value
    channels: Value
    lanes: int


@dataclass(frozen=True)
class Fp32:
    # Sixteen would magnify rounding threefold, and this is the exact path.
    most_points = 14
    points_together = 1
    channels_in_a_word = 1
    closing_rows = 0
    """After a point's weights."""
    unrolled = 4

    def pack(self, weights: Rows) -> Rows:
        """From a panel's weights by point, input and output, to their words."""
        return weights

    def prepare(self, function: Function, rows: Points) -> None:
        """Turns a tile's input into words."""

    def start(self, function: Function, closing_rows: Value, lanes: int, width: int) -> Value:
        return function.zeros(lanes)

    def accumulate(self, total: Value, inputs: Value, weights: Value) -> Value:
        return inputs * weights + total

    def finish(self, total: Value, input_step: Value, closing_rows: Value) -> Value:
        return total


class _Integers:
    """Each tile's input at each point has its own step, as have each output's weights there. So
    quiet moments are as exact as loud ones."""

    # Or LLVM reorders the sums, and runs out of AVX2's registers.
    unrolled = 1

    def finish(self, total: Value, input_step: Value, closing_rows: Value) -> Value:
        lanes = total.raw.type.count
        return total.from_integers() * input_step.broadcast(lanes) * closing_rows.load(lanes)


@dataclass(frozen=True)
class Int16(_Integers):
    most_points = 16
    points_together = 1
    channels_in_a_word = 2
    closing_rows = 1

    def pack(self, weights: Rows) -> Rows:
        by_length = np.linalg.norm(weights, axis=1, keepdims=True) / _WEIGHTS_LENGTH
        by_peak = np.abs(weights).max(axis=1, keepdims=True) / np.iinfo(np.int16).max
        steps = np.maximum(by_length, by_peak) + _TINY
        words = _in_words(np.rint(weights / steps).astype(np.int16), self.channels_in_a_word)
        return np.concatenate([words, steps], axis=1, dtype=np.float32)

    def prepare(self, function: Function, rows: Points) -> None:
        lanes = rows.lanes
        # Two loops, so that no point waits for its own square root.
        with function.loop(rows.count * rows.stride, rows.stride) as row:
            squares = Variable(function.zeros(lanes))
            with function.loop(rows.channels, lanes) as channel:
                x = (rows.floats + row + channel).load(lanes)
                squares.set(x * x + squares.get())
            step = (squares.get().total() + _TINY).root() * (1 / _INPUT_LENGTH)
            (rows.words + row + rows.channels).store(step)
        with function.loop(rows.count * rows.stride, rows.stride) as row:
            floats, words = rows.floats + row, rows.words + row
            scale = (function.zeros(lanes) + 1) / (words + rows.channels).broadcast(lanes)
            with function.loop(rows.channels, lanes) as channel:
                rounded = (floats + channel).load(lanes) * scale + _ROUNDER
                (words + channel // 2).store(rounded.lowest_bits(16))

    def start(self, function: Function, closing_rows: Value, lanes: int, width: int) -> Value:
        return function.zeros(lanes)

    def accumulate(self, total: Value, inputs: Value, weights: Value) -> Value:
        return total.plus_products_of_pairs(inputs, weights)


@dataclass(frozen=True)
class Int8Pairs(_Integers):
    """For two points `a` and `b` that turn into `a * C + b * S` and `b * C - a * S`.

    The input is laid out as `a, b, -a` and the weights as `C, S`. So both are one plain product
    with the same weights, and the second starts one point's words further on.
    """

    points_together = 2
    channels_in_a_word = 4
    closing_rows = 2
    """The steps, and what makes up for the offset of the input, which must be unsigned."""

    def pack(self, weights: Rows) -> Rows:
        pairs = weights.reshape(len(weights) // 2, -1, weights.shape[2])
        steps = np.abs(pairs).max(axis=1, keepdims=True) / _LARGEST_BYTE + _TINY
        rounded = np.rint(pairs / steps)
        offsets = (rounded.sum(axis=1, keepdims=True) * -_BYTE_OFFSET).astype(np.int32)
        words = _in_words(rounded.astype(np.int8), self.channels_in_a_word)
        return np.concatenate([words, steps, offsets.view(np.float32)], axis=1, dtype=np.float32)

    def prepare(self, function: Function, rows: Points) -> None:
        lanes, size = rows.lanes, rows.channels // self.channels_in_a_word
        with function.loop(rows.count * rows.stride, rows.stride * 2) as row:
            floats, peak = rows.floats + row, Variable(function.zeros(lanes))
            with function.loop(rows.channels, lanes) as channel:
                a, b = (floats + channel).load(lanes), (floats + rows.stride + channel).load(lanes)
                peak.set(peak.get().at_least(abs(a).at_least(abs(b))))
            step = peak.get().largest() * (1 / _LARGEST_BYTE) + _TINY
            (rows.words + row + rows.channels).store(step)
        with function.loop(rows.count * rows.stride, rows.stride * 2) as row:
            floats, words = rows.floats + row, rows.words + row
            scale = (function.zeros(lanes) + 1) / (words + rows.channels).broadcast(lanes)
            opposite = scale * -1
            with function.loop(rows.channels, lanes) as channel:
                a, b = (floats + channel).load(lanes), (floats + rows.stride + channel).load(lanes)
                for i, x in enumerate([a * scale, b * scale, a * opposite]):
                    rounded = x + (_ROUNDER + _BYTE_OFFSET)
                    (words + size * i + channel // 4).store(rounded.lowest_bits(8))

    def start(self, function: Function, closing_rows: Value, lanes: int, width: int) -> Value:
        return (closing_rows + width).load(lanes)

    def accumulate(self, total: Value, inputs: Value, weights: Value) -> Value:
        return total.plus_products_of_bytes(inputs, weights)


Products = Fp32 | Int16 | Int8Pairs


def _in_words(integers: NDArray[np.integer], count: int) -> Rows:
    """With so many inputs' weights side by side."""
    parts = [integers[:, first::count] for first in range(count)]
    return np.stack(parts, axis=-1).view(np.float32)[..., 0]
