"""Layers whose matrix products are in 8 bits, and what must be measured to write them.

Most of a layer's input is often an offset that is the same for every token, or lies in a few
channels. So before they are rounded, channels are centred, scaled, and mixed with their neighbours
by a rotation. The weights undo all that.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from voxroute_backends.toolkit.onnx.graph import element_types
from voxroute_backends.toolkit.onnx.layers import RUNTIME_DOMAIN, Layers
from voxroute_backends.toolkit.onnx.session import Session, Tensor

_LARGEST = 127
_TINY = 1e-12
# Hadamard's, of 32 channels. It is its own inverse.
_ROTATION = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / 32**0.5).astype(np.float32)


class Spread(NamedTuple):
    """Of each channel of a layer's input."""

    mean: Tensor
    peak: Tensor
    """From the mean."""
    is_rectified: bool


class Observer(Layers):
    """In floats, with the input of each named layer within reach."""

    def __init__(self) -> None:
        super().__init__()
        self._inputs: dict[str, list[str]] = defaultdict(list)
        self._weights: dict[str, str] = {}

    def linear(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        if not name:
            return super().linear(rows, weights, bias)
        self._inputs[name].append(rows)
        if name not in self._weights:  # A repeated layer's are held once.
            self._weights[name] = self.graph.constant(weights)
        return self.add("Gemm", rows, self._weights[name], bias)

    def convolution(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        if name:
            self._inputs[name].append(rows)
        return super().convolution(rows, weights, bias)

    def lstm(self, rows: str, weights: Tensor, recurrent: Tensor, bias: str, name: str) -> str:
        self._inputs[name].append(rows)
        return super().lstm(rows, weights, recurrent, bias, name)

    def repeat(self, times: int, rows: str, layer: Callable[[str], str]) -> str:
        for _ in range(times):
            rows = layer(rows)
        return rows

    def spreads(self, examples: list[dict[str, Tensor]]) -> dict[str, Spread]:
        outputs = {name: self.add("Concat", *rows, axis=0) for name, rows in self._inputs.items()}
        session = Session(self.export(element_types(examples[0]), outputs), threads=1)
        runs = [session.run(**example) for example in examples]
        spreads = {}
        for name in outputs:
            rows = np.concatenate([run[name] for run in runs])
            mean = rows.mean(axis=0)
            spreads[name] = Spread(mean, np.abs(rows - mean).max(axis=0), bool(rows.min() >= 0))
        return spreads


class Int8Layers(Layers):
    """Products that have no spread stay in floats."""

    def __init__(self, spreads: Mapping[str, Spread]) -> None:
        super().__init__()
        self._spreads = spreads

    def linear(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        if name not in self._spreads:
            return super().linear(rows, weights, bias)
        add = self.add
        rows, weights, offset = self._evened(rows, weights, name)
        # The runtime takes one scale for all rows, which would leave the quiet ones few bits.
        peaks = add("Add", add("ReduceMax", add("Abs", rows), np.array([1])), _TINY)
        operands = add("Div", rows, peaks), *_rounded(weights)
        product = add("DynamicQuantizeMatMul", *operands, domain=RUNTIME_DOMAIN)
        return add("Add", add("Mul", product, peaks), bias + offset)

    def convolution(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        if name not in self._spreads:
            return super().convolution(rows, weights, bias)
        outputs, inputs, taps = weights.shape
        padded, weights, offsets = self._evened(
            self.padded(rows, inputs, taps // 2), weights.T, name
        )
        integers, step, zero = self.add_with_outputs(3, "DynamicQuantizeLinear", padded)
        matrix, steps = _rounded(weights.reshape(-1, outputs))
        operands = self.spans(integers, rows, taps), matrix, step, steps, zero, ""
        bias = bias + offsets.sum(axis=0)
        return self.add("MatMulIntegerToFloat", *operands, bias, domain=RUNTIME_DOMAIN)

    def lstm(self, rows: str, weights: Tensor, recurrent: Tensor, bias: str, name: str) -> str:
        rows, evened, offset = self._evened(rows, weights.transpose(0, 2, 1), name)
        bias = self.add("Add", bias, np.concatenate([offset, np.zeros_like(offset)], axis=1))
        (first, first_steps), (second, second_steps) = map(
            _rounded, (evened, recurrent.transpose(0, 2, 1))
        )
        zeros = np.zeros(first_steps.shape, np.int8)
        states = self.add(
            "DynamicQuantizeLSTM",
            *(self.reshape(rows, 0, 1, -1), first, second, bias, "", "", "", ""),
            *(first_steps, zeros, second_steps, zeros),
            direction="bidirectional",
            hidden_size=recurrent.shape[2],
            domain=RUNTIME_DOMAIN,
        )
        return self.add("Flatten", states)

    def _evened(self, rows: str, weights: Tensor, name: str) -> tuple[str, Tensor, Tensor]:
        """The new rows, their weights, and what to add to the product."""
        mean, peak, is_rectified = self._spreads[name]
        strength = np.abs(weights).max(axis=-1).reshape(-1, len(mean)).max(axis=0)
        # A channel that the examples left quiet may be as loud as any in use.
        peak, strength = (np.maximum(v, v.mean() / 2 + _TINY) for v in (peak, strength))
        scale, size = np.sqrt(peak / strength), len(_ROTATION)
        if is_rectified:  # Most of it is zeros, which are not rounded unless they are moved.
            return (
                self.add("Mul", rows, 1 / scale),
                weights * scale[:, None],
                np.zeros_like(mean) @ weights,
            )
        rows = self.add("Mul", self.add("Sub", rows, mean), 1 / scale)
        rows = self.add("MatMul", self.reshape(rows, -1, size), _ROTATION)
        blocks = (weights * scale[:, None]).reshape(-1, size, weights.shape[-1])
        evened = (_ROTATION @ blocks).reshape(weights.shape)
        return self.reshape(rows, -1, len(mean)), evened, mean @ weights


def _rounded(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Integers by input and output, and each output's step."""
    # AVX2 adds the products of neighbouring inputs in 16 bits, so their weights' sum must fit too.
    pairs = weights[..., ::2, :] + weights[..., 1::2, :]
    largest = np.maximum(np.abs(weights).max(axis=-2), np.abs(pairs).max(axis=-2))
    steps = largest / _LARGEST + _TINY
    return np.rint(weights / steps[..., None, :]).astype(np.int8), steps
