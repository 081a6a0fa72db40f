"""Rewrites a convolutional graph so that it runs window by window.

Each convolution keeps the end of its input as state for the next window, and holds back the
outputs that need samples yet to come. So the windows join to exactly the whole graph's output,
and no context is computed twice. A tensor's *lag* is how many columns it is held back by. It
follows from the graph's own kernels, and where two branches meet the earlier one waits.

Tensors are shaped (1, channels, time). `windows.py` runs the result.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from onnx import NodeProto

from voxroute_backends.onnx.graph import (
    FLOAT,
    INT64,
    Graph,
    UnsupportedGraphError,
    attribute,
    element_types,
    with_inputs,
)
from voxroute_backends.onnx.session import Session, Tensor
from voxroute_backends.onnx.windows import AUDIO, FIRST, LAST, LAYOUT, NEXT
from voxroute_backends.onnx.winograd import with_fast_convolutions

_TIME = 2
_END = np.iinfo(np.int64).max
_COLUMN_BY_COLUMN = {
    *("Add", "Sub", "Mul", "Div", "Pow", "Neg", "Exp", "Sin", "Cos", "Tanh", "Sigmoid"),
    *("Identity", "LeakyRelu", "BatchNormalization", "Concat", "Slice", "Split"),
}


@dataclass(frozen=True)
class Timing:
    """After n frames of input, a tensor has `n * rate - lag` columns."""

    rate: int = 1
    lag: int = 0


def make_streaming(
    graph: Graph,
    streamed: Mapping[str, Timing],
    example: Mapping[str, Tensor],
    *,
    fast_convolutions: bool = False,
) -> bytes:
    """The streaming form of a graph whose output is `AUDIO`.

    `streamed` names the inputs that come in windows. `example` has a value for every input.
    """
    tensors = [name for node in graph.nodes for name in node.output]
    probe = Session(graph.export(element_types(example), tensors), threads=1, keep_memory=False)
    rewriter = _Rewriter(graph, streamed, {**example, **probe.run(**example)})
    for node in graph.nodes:
        rewriter.rewrite(node)
    timings, states = rewriter.timings, rewriter.states
    layout = {
        "states": states,
        "samples_per_frame": timings[AUDIO].rate,
        # Every convolution must get at least one column out of the first window.
        "lookahead_frames": max(math.ceil((t.lag + 1) / t.rate) for t in timings.values()),
    }
    inputs = element_types(example) | {FIRST: INT64, LAST: INT64} | dict.fromkeys(states, FLOAT)
    outputs = [AUDIO, *(NEXT + name for name in states)]
    needed = rewriter.result.between({}, {name: name for name in outputs})
    if fast_convolutions:
        needed = with_fast_convolutions(needed)
    return needed.export(inputs, outputs, {LAYOUT: json.dumps(layout)})


class _Rewriter:
    def __init__(
        self, graph: Graph, streamed: Mapping[str, Timing], values: Mapping[str, Tensor]
    ) -> None:
        self.result = graph.empty_copy()
        self.timings = dict(streamed)
        self.states: dict[str, tuple[int, int]] = {}
        """Each state's channels, and how many columns of zeros it starts with."""
        self._values = values
        self._activations = {n.output[0]: n for n in graph.nodes if n.op_type == "LeakyRelu"}
        self._histories: dict[tuple[str, int], str] = {}
        """Padded copies, by their source and the lag of their middle."""

    def rewrite(self, node: NodeProto) -> None:
        if self.timings.keys().isdisjoint(node.input):
            self.result.nodes.append(node)
            return
        if node.op_type == "Conv":
            timing = self._convolution(node)
        elif node.op_type == "ConvTranspose":
            timing = self._transposed_convolution(node)
        elif node.op_type == "Pad":
            timing = self._left_padding(node)
        elif node.op_type in _COLUMN_BY_COLUMN:
            timing = self._column_by_column(node)
        else:
            raise UnsupportedGraphError(f"{node.op_type} {node.name} may need the whole sentence")
        self.timings.update(dict.fromkeys(node.output, timing))

    def _convolution(self, node: NodeProto) -> Timing:
        source, kernel, stride, (left, right) = self._geometry(node)
        timing = self.timings[source]
        span = (kernel - 1) * attribute(node, "dilations", [1])[0] + 1
        if span == stride == 1 and not left + right:
            self.result.nodes.append(node)
            return timing
        if timing.rate % stride or span <= stride:
            raise UnsupportedGraphError(f"the stride of {node.name} does not divide a frame")
        steps, spare = divmod(left - timing.lag - span, stride)
        # The history goes before the activation, where a residual branch can share it.
        activation = self._activations.get(source)
        source = activation.input[0] if activation else source
        padded = self._with_history(source, left, right, keep=span - stride + spare)
        if stride == 1 and left == right > 0:
            self._histories[source, right] = padded
        if activation:
            padded = self.result.add("LeakyRelu", [padded], alpha=attribute(activation, "alpha"))
        self._add_like(node, padded, node.output[0], pads=[0, 0])
        return Timing(timing.rate // stride, -steps - 1)

    def _transposed_convolution(self, node: NodeProto) -> Timing:
        source, kernel, stride, (left, right) = self._geometry(node)
        plain = attribute(node, "dilations", [1]) == [1] and not any(
            attribute(node, "output_padding", [])
        )
        if kernel % stride or kernel == stride or not plain:
            raise UnsupportedGraphError(f"the kernels of {node.name} do not overlap evenly")
        overlap = kernel // stride - 1
        padded = self._with_history(source, overlap, overlap, keep=overlap)
        # Only columns that all their kernels have been added to; then the original's own crop.
        whole = self._add_like(node, padded, "", pads=[kernel - stride] * 2)
        start = self._when(FIRST, left)
        length = self._columns(whole)
        end = self.result.add("Sub", [length, self._when(LAST, right)])
        self._slice(whole, start, end, node.output[0])
        timing = self.timings[source]
        return Timing(timing.rate * stride, timing.lag * stride + left)

    def _left_padding(self, node: NodeProto) -> Timing:
        source, pads = node.input[:2]
        amounts = self._value(pads).tolist()
        if amounts[:_TIME] + amounts[_TIME + 1 :] != [0] * 5:
            raise UnsupportedGraphError(f"{node.name} pads more than the start")
        at_first = self.result.add("Mul", [pads, FIRST])
        self.result.nodes.append(with_inputs(node, {pads: at_first}))
        timing = self.timings[source]
        return replace(timing, lag=timing.lag - amounts[_TIME])

    def _column_by_column(self, node: NodeProto) -> Timing:
        streams = [name for name in node.input if name in self.timings]
        self._check_leaves_time_alone(node, streams)
        latest = max(streams, key=lambda name: self.timings[name].lag)
        waits = {
            name: self._delayed(name, like=latest)
            for name in streams
            if self.timings[name].lag < self.timings[latest].lag
        }
        self.result.nodes.append(with_inputs(node, waits))
        return self.timings[latest]

    def _check_leaves_time_alone(self, node: NodeProto, streams: list[str]) -> None:
        shapes = [self._values[name].shape for name in [*streams, *node.output]]
        same_length = len({shape[_TIME:] for shape in shapes}) == 1
        if node.op_type == "Slice":
            start, end, *rest = (self._value(name).tolist() for name in node.input[1:])
            # Exports are full of slices that take everything.
            fits = rest[:1] == [[1]] or (start, end, rest[1:]) == ([0], [_END], [[1]])
        elif node.op_type in ("Concat", "Split", "BatchNormalization"):
            fits = attribute(node, "axis", 1) == 1
        else:
            others = [self._value(name) for name in node.input if name not in streams]
            fits = all(value.shape[-1:] in ((), (1,)) for value in others)
        if not (same_length and fits):
            raise UnsupportedGraphError(f"{node.op_type} {node.name} works along time")

    def _with_history(self, source: str, left: int, right: int, *, keep: int) -> str:
        """The source behind its last `keep` columns, with zeros at the sentence's two ends."""
        state = self._new_state(source, left)
        zeros = self.result.constant(np.zeros((1, self.states[state][0], right), np.float32))
        tail = self._slice(zeros, self.result.integers(0), self._when(LAST, right))
        padded = self.result.add("Concat", [state, source, tail], axis=_TIME)
        self._slice(padded, self.result.integers(-keep), self.result.integers(_END), NEXT + state)
        return padded

    def _delayed(self, source: str, *, like: str) -> str:
        """As many columns of the source as `like` has. The rest wait for the next window."""
        delay = self.timings[like].lag - self.timings[source].lag
        if padded := self._histories.get((source, delay)):
            return self._slice(padded, self.result.integers(delay), self.result.integers(-delay))
        state = self._new_state(source, 0)
        queued = self.result.add("Concat", [state, source], axis=_TIME)
        ready = self._columns(like)
        self._slice(queued, ready, self.result.integers(_END), NEXT + state)
        return self._slice(queued, self.result.integers(0), ready)

    def _new_state(self, source: str, columns: int) -> str:
        name = f"state_{len(self.states)}"
        self.states[name] = self._values[source].shape[1], columns
        return name

    def _geometry(self, node: NodeProto) -> tuple[str, int, int, list[int]]:
        source, weights = node.input[:2]
        shape = self._value(weights).shape
        if len(shape) != 3 or attribute(node, "auto_pad", b"NOTSET") != b"NOTSET":
            raise UnsupportedGraphError(f"{node.name} is not a plainly padded 1-D convolution")
        return (
            source,
            shape[-1],
            attribute(node, "strides", [1])[0],
            attribute(node, "pads", [0, 0]),
        )

    def _add_like(self, node: NodeProto, source: str, output: str, *, pads: list[int]) -> str:
        attributes = {item.name: attribute(node, item.name) for item in node.attribute}
        inputs = [source, *node.input[1:]]
        return self.result.add(node.op_type, inputs, output, **attributes | {"pads": pads})

    def _when(self, flag: str, amount: int) -> str:
        return self.result.add("Mul", [flag, self.result.integers(amount)])

    def _columns(self, source: str) -> str:
        shape = self.result.add("Shape", [source])
        return self.result.add("Gather", [shape, self.result.integers(_TIME)])

    def _slice(self, source: str, start: str, end: str, output: str = "") -> str:
        return self.result.add("Slice", [source, start, end, self.result.integers(_TIME)], output)

    def _value(self, name: str) -> Tensor:
        return self._values[name] if name in self._values else self.result.value(name)
