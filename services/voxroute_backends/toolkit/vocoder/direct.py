"""Convolutions over a whole sentence, for layers that are wide and short.

There the weights are most of the memory that is read, and Winograd's method would multiply them.
These functions yield the kernel calls that their caller has to make.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from voxroute_backends.toolkit.onnx.session import Tensor
from voxroute_backends.toolkit.vocoder import direct_kernels as kernels
from voxroute_backends.toolkit.vocoder import jit
from voxroute_backends.toolkit.vocoder.direct_kernels import STRIP, DirectPrecision, Job
from voxroute_backends.toolkit.vocoder.rows import Rows, address_of, aligned, round_up
from voxroute_backends.toolkit.vocoder.thread_pool import KernelCall

# Seven bits, since AVX2 adds products in pairs in 16 bits, where eight would overflow.
_LARGEST_WEIGHT = 63
_TINY = np.float32(1e-30)

_Result = TypeVar("_Result")
Calls = Generator[KernelCall, None, _Result]


class Activation(NamedTuple):
    """A scale and a shift for each channel, perhaps after an instance norm, and a leaky slope."""

    scale: Rows | float = 1.0
    shift: Rows | float = 0.0
    slope: float = 1.0
    normalised: bool = False


def pack(weights: Tensor, precision: DirectPrecision) -> Tensor:
    """From weights by output, input and tap, to an order that suits every CPU."""
    outputs, inputs, taps = weights.shape
    spare = (0, -outputs % (2 * STRIP)), (0, -inputs % STRIP), (0, 0)
    strips = np.pad(weights, spare).reshape(-1, STRIP, round_up(inputs, STRIP), taps)
    strips = np.ascontiguousarray(strips.transpose(0, 3, 2, 1))
    if precision == "fp32":
        return strips
    steps = np.abs(strips).max(axis=2, keepdims=True) / _LARGEST_WEIGHT + _TINY
    rounded = np.rint(strips / steps)
    fours = rounded.reshape(len(strips), taps, -1, 4, STRIP).swapaxes(3, 4)
    words = fours.astype(np.int8, order="C").view(np.int32)[..., 0]
    after = np.concatenate([steps, rounded.sum(axis=2, keepdims=True) * steps], axis=2)
    return np.concatenate([words, after.view(np.int32)], axis=2)


def layer_rows(count: int, channels: int, fill: Rows | float = 0.0) -> Rows:
    """What these functions read and add to. The kernels use the spare memory around it."""
    # A stride of a power of two would put a channel's values in the same set of the cache.
    stride = round_up(channels, 2 * STRIP) + STRIP
    memory = aligned(round_up(count, kernels.rows_at_once(jit.LANES)), stride)
    memory[count:], memory[:count, channels:], memory[:count, :channels] = 0, 0, fill
    return memory[:count, :channels]


def as_layer_rows(rows: Tensor) -> Rows:
    return layer_rows(len(rows), rows.shape[1], rows)


def activated(source: Rows, activation: Activation) -> Calls[Rows]:
    target = layer_rows(*source.shape)
    yield from _activate(source, activation, "fp32", target)
    return target


def convolve(source: Rows, activation: Activation, weights: Tensor, target: Rows) -> Calls[None]:
    """Adds to the target. The activated source is taken to have zeros on either side."""
    strips, taps, words, _ = weights.shape
    in_bytes, count = weights.dtype == np.int32, len(source)
    words -= 2 * in_bytes
    height = round_up(count, kernels.rows_at_once(jit.LANES)) + taps - 1
    padded, before = aligned(height, round_up(words, STRIP) + STRIP), taps // 2
    padded[:before], padded[before + count :] = 0, 0
    yield from _activate(source, activation, "int8" if in_bytes else "fp32", padded[before:])
    bytes_by = kernels.best_byte_products() if in_bytes else None
    job = Job(*_place(padded), count, words, address_of(weights), *_place(target), taps)
    pieces = strips * STRIP // (2 * jit.LANES)
    yield KernelCall(kernels.product_kernel(bytes_by, jit.LANES), list(job), pieces)


def _activate(
    source: Rows, activation: Activation, precision: DirectPrecision, target: Rows
) -> Calls[None]:
    count, channels = source.shape
    words = round_up(channels, STRIP)
    table = np.zeros((3, words), np.float32)
    table[0, :channels], table[1, :channels], table[2], normalised = activation
    job = list(Job(*_place(source), count, words, address_of(table), *_place(target), 0))
    if normalised:
        yield KernelCall(kernels.norm_kernel(), job, words // STRIP)
    pieces = -(-count // kernels.rows_at_once(jit.LANES))
    yield KernelCall(kernels.activation_kernel(precision, jit.LANES), job, pieces)


def _place(rows: Rows) -> tuple[int, int]:
    return address_of(rows), rows.strides[0] // 4
