"""Writes a Piper voice's text encoder and duration predictor anew from its weights.

The export takes over 2,000 nodes. This takes `input` and `noise`, a row for each id, and gives each
id's `mean`, `log_deviation` and `log_length`.
"""

from collections.abc import Iterator
from itertools import count, takewhile

import numpy as np

from voxroute_backends.engines.piper.front import Inputs
from voxroute_backends.toolkit.onnx.graph import FLOAT, Graph, UnsupportedGraphError, element_types
from voxroute_backends.toolkit.onnx.layers import END, RUNTIME_DOMAIN, Layers
from voxroute_backends.toolkit.onnx.session import Tensor

_ENCODER = "enc_p.encoder."
_FLOWS = (7, 5, 3)
_BINS, _BOUND, _SMALLEST = 10, 5.0, 1e-3


def rewritten_front(published: Graph, example: Inputs) -> bytes:
    """`example` is any sentence's inputs."""
    inputs = {name: example[name] for name in ("input", "sid") if name in example}
    types, layers = element_types(inputs) | {"noise": FLOAT}, Layers()
    return layers.export(types, _Writer(published, layers).outputs())


def shuffled(ids: Tensor, random: np.random.RandomState) -> Tensor:
    """The ends stay in place, and so does the padding between phonemes."""
    result = ids.copy()
    random.shuffle(result[0, 2:-2:2])
    return result


class _Writer:
    def __init__(self, published: Graph, layers: Layers) -> None:
        self._published, self._layers, self._add = published, layers, layers.add

    def outputs(self) -> dict[str, str]:
        rows = self._encoded()
        mean, log_deviation = self._layers.split(self._dense(rows, "enc_p.proj"), 2)
        return {"mean": mean, "log_deviation": log_deviation, "log_length": self._log_length(rows)}

    def _encoded(self) -> str:
        layers, add = self._layers, self._add
        table = self._table_of("input")
        rows = add("Gather", table * table.shape[1] ** 0.5, layers.reshape("input", -1))
        band = self._band(rows)
        for index in self._indices(_ENCODER + "norm_layers_1.{}.gamma"):
            attended = self._attention(rows, f"{_ENCODER}attn_layers.{index}.", *band)
            rows = self._norm(add("Add", rows, attended), f"{_ENCODER}norm_layers_1.{index}")
            first, second = (f"{_ENCODER}ffn_layers.{index}.conv_{n}" for n in (1, 2))
            wide = add("Relu", layers.convolution(rows, *self._operands(first)))
            narrow = layers.convolution(wide, *self._operands(second))
            rows = self._norm(add("Add", rows, narrow), f"{_ENCODER}norm_layers_2.{index}")
        return rows

    def _band(self, rows: str) -> tuple[str, str]:
        """For each head and id, the places of its neighbours, and which of them exist."""
        layers, add = self._layers, self._add
        _, width, size = self._value(f"{_ENCODER}attn_layers.0.emb_rel_k").shape
        heads = self._table_of("input").shape[1] // size
        offsets = np.tile(np.arange(width) - width // 2, (heads, 1, 1))
        positions = layers.reshape(layers.positions(rows), -1, 1)
        wanted = add("Add", positions, offsets)
        places = add("Clip", wanted, np.array(0), add("ReduceMax", positions, keepdims=0))
        return places, add("CastLike", add("Equal", places, wanted), 1.0)

    def _attention(self, rows: str, path: str, places: str, exists: str) -> str:
        """With keys and values for the distance to each near neighbour."""
        layers, add = self._layers, self._add
        near_keys, near_values = (self._value(f"{path}emb_rel_{name}")[0] for name in "kv")
        size = near_keys.shape[1]
        parts = [self._operands(f"{path}conv_{name}") for name in "qkv"]
        parts[0] = parts[0][0] * size**-0.5, parts[0][1] * size**-0.5
        weights, bias = map(np.concatenate, zip(*parts, strict=True))
        heads = layers.reshape(layers.convolution(rows, weights, bias), 0, -1, size)
        query, key, value = layers.split(add("Transpose", heads, perm=[1, 0, 2]), 3, axis=0)
        scores = add("FusedMatMul", query, key, transB=1, domain=RUNTIME_DOMAIN)
        near = add("Mul", add("MatMul", query, near_keys.T), exists)
        shares = add(
            "Softmax", add("ScatterElements", scores, places, near, axis=2, reduction="add")
        )
        near = add("Mul", add("GatherElements", shares, places, axis=2), exists)
        mixed = add("Add", add("MatMul", shares, value), add("MatMul", near, near_values))
        return self._dense(add("Flatten", add("Transpose", mixed, perm=[1, 0, 2])), f"{path}conv_o")

    def _log_length(self, rows: str) -> str:
        """Flows turn two channels of noise into it. Each bends one by what the other holds."""
        layers, add = self._layers, self._add
        rows = self._dense(rows, "dp.pre")
        if "dp.cond.weight" in self._published.constants:
            speaker = add("Gather", self._table_of("sid"), "sid")
            rows = add("Add", rows, self._dense(speaker, "dp.cond"))
        text = self._dense(self._separable(rows, "dp.convs."), "dp.proj")
        bent, kept = layers.split("noise", 2)
        for index in _FLOWS:
            path = f"dp.flows.{index}."
            rows = add("Add", self._dense(kept, f"{path}pre"), text)
            shape = self._dense(self._separable(rows, f"{path}convs."), f"{path}proj")
            width = len(self._value(f"{path}pre.bias"))
            bent, kept = kept, self._spline_inverse(bent, shape, width)
        shift = self._value("dp.flows.0.m")[0]
        return add("Mul", add("Sub", kept, shift), self._last_scale())

    def _last_scale(self) -> Tensor:
        """Exports fold its sign into a nameless constant, and some the exponential too."""
        published = self._published
        made_by = {node.output[0]: node for node in published.nodes}
        for node in published.nodes:
            source = made_by.get(node.input[0]) if node.op_type == "Mul" else None
            if source and "dp.flows.0.m" in source.input:
                if (power := made_by.get(node.input[1])) is None:
                    return np.array(self._value(node.input[1])[0])
                return np.array(np.exp(self._value(power.input[0])[0]))
        raise UnsupportedGraphError("its durations are never scaled")

    def _separable(self, rows: str, path: str) -> str:
        layers, add = self._layers, self._add
        for index in self._indices(path + "convs_sep.{}.weight"):
            weights, bias = self._operands(f"{path}convs_sep.{index}")
            before, centre, after = weights[:, 0].T
            reach = 3**index
            padded = layers.padded(rows, len(bias), reach)
            branch = add(
                "Sum",
                add("Mul", layers.slice(padded, 0, -2 * reach, axis=0), before),
                add("Mul", layers.slice(padded, 2 * reach, END, axis=0), after),
                add("Mul", rows, centre),
                bias,
            )
            branch = add("Gelu", self._norm(branch, f"{path}norms_1.{index}"))
            branch = self._dense(branch, f"{path}convs_1x1.{index}")
            rows = add("Add", rows, add("Gelu", self._norm(branch, f"{path}norms_2.{index}")))
        return rows

    def _spline_inverse(self, y: str, shape: str, width: int) -> str:
        """Of a rational quadratic spline, which is the identity beyond its bounds. `shape` has its
        bins' widths and heights, and its slopes between them."""
        layers, add = self._layers, self._add
        sizes = add("Mul", layers.slice(shape, 0, 2 * _BINS), width**-0.5)
        shares = add("Softmax", layers.reshape(sizes, -1, _BINS))
        sums = np.tri(_BINS + 1, _BINS, -1, np.float32).T * 2 * _BOUND
        floors = sums.sum(axis=0) * _SMALLEST - _BOUND
        knots = layers.linear(shares, sums * (1 - _BINS * _SMALLEST), floors)
        knots = layers.reshape(knots, -1, 2 * (_BINS + 1))
        inner = add("Add", add("Softplus", layers.slice(shape, 2 * _BINS, END)), _SMALLEST)
        ones = add("Expand", 1.0, add("Shape", y))
        table = add("Concat", knots, ones, inner, ones, axis=1)

        inside = add("Clip", y, -_BOUND, _BOUND)
        passed = add("GreaterOrEqual", inside, layers.slice(knots, _BINS + 2, -1))
        found = add("ReduceSum", add("CastLike", passed, np.array(0)), np.array([1]))
        ends = (np.arange(3)[:, None] * (_BINS + 1) + [0, 1]).ravel()
        around = add("GatherElements", table, add("Add", found, ends), axis=1)
        left, right, bottom, top, first_slope, last_slope = layers.split(around, len(ends))

        run, rise, risen = (
            add("Sub", right, left),
            add("Sub", top, bottom),
            add("Sub", inside, bottom),
        )
        slope = add("Div", rise, run)
        bend = add("Mul", risen, add("Sum", first_slope, last_slope, add("Mul", slope, -2.0)))
        # The share of the bin solves a·t² + b·t = c.
        b = add("Sub", add("Mul", rise, first_slope), bend)
        a, c = add("Sub", add("Mul", rise, slope), b), add("Mul", slope, risen)
        square = add("Add", add("Mul", b, b), add("Mul", add("Mul", a, c), 4.0))
        share = add("Div", add("Add", c, c), add("Add", b, add("Sqrt", add("Relu", square))))
        return add("Sum", left, add("Mul", share, run), add("Sub", y, inside))

    def _dense(self, rows: str, path: str) -> str:
        return self._layers.convolution(rows, *self._operands(path))

    def _norm(self, rows: str, path: str) -> str:
        scale, shift = self._value(f"{path}.gamma"), self._value(f"{path}.beta")
        return self._add("LayerNormalization", rows, scale, shift)

    def _indices(self, pattern: str) -> Iterator[int]:
        return takewhile(lambda index: pattern.format(index) in self._published.constants, count())

    def _table_of(self, ids: str) -> Tensor:
        """Exports name the tables in different ways."""
        for node in self._published.nodes:
            if node.op_type == "Gather" and node.input[1] == ids:
                return self._value(node.input[0])
        raise UnsupportedGraphError(f"its {ids} is never looked up")

    def _operands(self, path: str) -> tuple[Tensor, Tensor]:
        return self._value(f"{path}.weight"), self._value(f"{path}.bias")

    def _value(self, name: str) -> Tensor:
        if name not in self._published.constants:
            raise UnsupportedGraphError(f"it has no {name}")
        return self._published.value(name)
