"""Turns a convolutional ONNX graph into steps. The graph's tensors are (1, channels, time)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise

import numpy as np
from onnx import NodeProto

from voxroute_backends.toolkit.onnx.graph import Graph, UnsupportedGraphError, attribute
from voxroute_backends.toolkit.vocoder.activation import Activation, Conditions, Norm
from voxroute_backends.toolkit.vocoder.convolution import Convolution, PackedWeights
from voxroute_backends.toolkit.vocoder.elementwise import OPERATIONS
from voxroute_backends.toolkit.vocoder.kernel import ADDENDS
from voxroute_backends.toolkit.vocoder.products import Precision
from voxroute_backends.toolkit.vocoder.rows import Rows
from voxroute_backends.toolkit.vocoder.steps import (
    Channels,
    Convolve,
    Elementwise,
    Fold,
    Reflect,
    RowByRow,
    Step,
    Unfold,
)

SNAKE = "Snake"
"""`x + b * sin²(a * x)`, of inputs `x`, `a` and `b`. ONNX has no such operator."""

_CHANNELS = 1
# Layers with one row a frame have many weights and little to do, so they get smaller tiles.
_TILE_AT_FRAME_RATE, _TILE = 4, 6
_FUNCTIONS: dict[str, Callable[..., Rows]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Exp": np.exp,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tanh": np.tanh,
    "Sigmoid": lambda x: np.tanh(x * 0.5) * 0.5 + 0.5,
}


@dataclass(frozen=True)
class Timing:
    """After n frames of input, a tensor has about `n * rate - lag` rows."""

    rate: int = 1
    lag: int = 0


@dataclass(frozen=True)
class Planned:
    start: Callable[[Conditions], Step]
    inputs: Sequence[str]
    output: str


class Plan:
    def __init__(
        self,
        graph: Graph,
        rates: Mapping[str, int],
        output: str,
        precision: Precision,
        packed: PackedWeights,
    ) -> None:
        """`rates` has the rows in a frame of each input that comes in windows."""
        self.steps: list[Planned] = []
        self.timings = {name: Timing(rate) for name, rate in rates.items()}
        self.vectors: set[str] = set()
        """The tensors that steps read, and that are the same for a whole sentence."""
        self.of_norms: set[str] = set()
        """Those of them that are a norm's scale or shift."""
        norms = (node for node in graph.nodes if node.op_type == "InstanceNormalization")
        self.normalised = {node.input[0]: 0 for node in norms}
        self._graph, self._precision, self._packed = graph, precision, packed
        self._streamed = set().union(*map(graph.descendants, rates))
        self._made_by = {name: node for node in graph.nodes for name in node.output}
        self._readers = Counter(name for node in graph.nodes for name in node.input)
        self._order = {name: index for index, name in enumerate(self._made_by)}
        wanted, chosen = {output}, []
        # From the end, so that whatever a convolution takes over is not planned again.
        for node in reversed(graph.nodes):
            if not wanted.isdisjoint(node.output) and node.output[0] in self._streamed:
                inputs, add_steps = self._choose(node)
                wanted.update(inputs)
                chosen.append(add_steps)
        for add_steps in reversed(chosen):
            add_steps()
        self.steps = _branch_by_branch(self.steps, output)

    def _choose(self, node: NodeProto) -> tuple[Sequence[str], Callable[[], None]]:
        """The tensors that the node's steps read, and what plans those steps."""
        if node.op_type == "Pad":
            return node.input[:1], partial(self._reflection, node)
        if not (found := self._convolution_ending_in(node, ADDENDS)):
            return node.input, partial(self._row_by_row, node)
        convolution, addends = found
        source, activation = convolution.input[0], Activation()
        if convolution.op_type == "ConvTranspose" or _stride(convolution) == 1:
            source, activation = self._activation_before(source)
        plan = self._convolution if convolution.op_type == "Conv" else self._transposed
        inputs = [source, *addends]
        return inputs, partial(plan, convolution, activation, inputs, node.output[0])

    def _convolution_ending_in(
        self, node: NodeProto, most_addends: int
    ) -> tuple[NodeProto, list[str]] | None:
        if node.op_type in ("Conv", "ConvTranspose"):
            return node, []
        if node.op_type != "Add" or not most_addends or not self._streamed.issuperset(node.input):
            return None
        earlier, later = sorted(node.input, key=lambda name: self._order.get(name, -1))
        if later not in self._made_by or self._readers[later] > 1:
            return None
        found = self._convolution_ending_in(self._made_by[later], most_addends - 1)
        return (found[0], [*found[1], earlier]) if found and found[0].op_type == "Conv" else None

    def _activation_before(self, source: str) -> tuple[str, Activation]:
        activation, node = Activation(), self._made_by.get(source)
        if node and node.op_type == "LeakyRelu":
            source, activation = node.input[0], Activation(slope=attribute(node, "alpha", 0.01))
        elif node and node.op_type == SNAKE:
            source, a, b = node.input
            activation = Activation(snake=(self._value(a).ravel(), self._value(b).ravel()))
        node = self._made_by.get(source)
        if node and node.op_type == "InstanceNormalization":
            source, scale, shift = node.input
            self.of_norms |= {scale, shift}
            self.vectors |= self.of_norms
            norm = Norm(source, scale, shift, attribute(node, "epsilon", 1e-5))
            return source, replace(activation, norm=norm)
        if node and node.op_type == "Div" and (divisor := self._scalar(node.input[1])):
            return node.input[0], replace(activation, gain=1 / divisor)
        return source, activation

    def _convolution(
        self, node: NodeProto, activation: Activation, inputs: list[str], output: str
    ) -> None:
        weights, bias, pads = self._parameters(node)
        stride, (dilation,) = _stride(node), attribute(node, "dilations", [1])
        if stride > 1:
            timing = self.timings[inputs[0]]
            if timing.rate % stride or weights.shape[2] % stride or dilation > 1:
                raise UnsupportedGraphError(f"the stride of {node.name} does not divide its kernel")
            folded = f"{output}/folded"
            lag = -((pads[0] - timing.lag) // stride)
            self._add(partial(Fold, stride, pads), inputs[:1], folded, timing.rate // stride, lag)
            by_phase = weights.reshape(*weights.shape[:2], -1, stride).transpose(0, 3, 1, 2)
            weights = by_phase.reshape(len(weights), -1, by_phase.shape[3])
            inputs, pads = [folded, *inputs[1:]], (0, 0)
        self._convolve(weights, bias, dilation, pads, activation, inputs, output)

    def _transposed(
        self, node: NodeProto, activation: Activation, inputs: list[str], output: str
    ) -> None:
        (weights, bias, crops), stride = self._parameters(node), _stride(node)
        overlap, uneven = divmod(weights.shape[2] - stride, stride)
        plain = attribute(node, "dilations", [1]) == [1] and not any(
            attribute(node, "output_padding", [])
        )
        if uneven or crops[1] > overlap * stride or not plain:
            raise UnsupportedGraphError(f"the kernels of {node.name} do not overlap evenly")
        by_phase = weights.reshape(*weights.shape[:2], -1, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
        weights, folded = by_phase.reshape(-1, len(weights), overlap + 1), f"{output}/folded"
        self._convolve(
            weights, np.tile(bias, stride), 1, (overlap, overlap), activation, inputs, folded
        )
        timing = self.timings[folded]
        rate, lag = timing.rate * stride, timing.lag * stride + crops[0]
        self._add(partial(Unfold, stride, crops), [folded], output, rate, lag)

    def _convolve(
        self,
        weights: Rows,
        bias: Rows,
        dilation: int,
        pads: tuple[int, int],
        activation: Activation,
        inputs: list[str],
        output: str,
    ) -> None:
        source, *addends = (self.timings[name] for name in inputs)
        tile = _TILE_AT_FRAME_RATE if source.rate == 1 else _TILE
        layer = Convolution(
            weights,
            bias,
            dilation,
            tile=tile,
            snake=bool(activation.snake),
            precision=self._precision,
            packed=self._packed,
            name=output,
        )
        if activation.norm:
            self.normalised[activation.norm.source] = layer.inputs
        lag = max([source.lag + layer.reach - pads[0], *(addend.lag for addend in addends)])
        start = partial(Convolve, layer, activation, pads, len(addends))
        self._add(start, inputs, output, source.rate, lag)

    def _reflection(self, node: NodeProto) -> None:
        amounts = self._value(node.input[1]).tolist()
        count = max(amounts)
        mirrors_start = amounts == [0, 0, count, 0, 0, 0] and not any(node.input[3:])
        if not mirrors_start or attribute(node, "mode") != b"reflect":
            raise UnsupportedGraphError(f"{node.name} does more than mirror the start")
        timing = self.timings[node.input[0]]
        start = partial(Reflect, count)
        self._add(start, node.input[:1], node.output[0], timing.rate, timing.lag - count)

    def _row_by_row(self, node: NodeProto) -> None:
        if slices := self._slices(node):
            timing = self.timings[node.input[0]]
            for output, chosen in zip(node.output, slices, strict=True):
                start = partial(Channels, chosen)
                self._add(start, node.input[:1], output, timing.rate, timing.lag)
            return
        kind, function = node.op_type, self._function(node)
        streams = [name for name in node.input if name in self._streamed]
        named = [None if name in streams else name for name in node.input]
        self.vectors.update(filter(None, named))
        timing = max((self.timings[name] for name in streams), key=lambda timing: timing.lag)
        step = partial(Elementwise, kind) if kind in OPERATIONS else RowByRow
        self._add(partial(step, function, named), streams, node.output[0], timing.rate, timing.lag)

    def _slices(self, node: NodeProto) -> list[slice]:
        """The channels of each output, if that is all that the node does."""
        if node.op_type == "Identity":
            return [slice(None)]
        if node.op_type == "Split" and attribute(node, "axis") == _CHANNELS:
            sizes = attribute(node, "split") or self._value("".join(node.input[1:])).tolist()
            return [slice(*span) for span in pairwise(accumulate(sizes, initial=0))]
        if node.op_type == "Slice" and any(node.input[3:4]):
            start, end, axes, *step = (self._value(name).tolist() for name in node.input[1:])
            if axes == [_CHANNELS]:
                return [slice(*start, *end, *chain(*step))]
        return []

    def _function(self, node: NodeProto) -> Callable[..., Rows]:
        kind, along_channels = node.op_type, attribute(node, "axis") == _CHANNELS
        if kind in _FUNCTIONS:
            return _FUNCTIONS[kind]
        if kind == "LeakyRelu":
            slope = attribute(node, "alpha", 0.01)
            return lambda x: np.where(x < 0, x * slope, x)
        if kind == "Concat" and along_channels and self._streamed.issuperset(node.input):
            return lambda *parts: np.concatenate(parts, axis=1)
        raise UnsupportedGraphError(f"{kind} {node.name} may need the whole sentence")

    def _add(
        self,
        start: Callable[[Conditions], Step],
        inputs: Sequence[str],
        output: str,
        rate: int,
        lag: int,
    ) -> None:
        self.steps.append(Planned(start, list(inputs), output))
        self.timings[output] = Timing(rate, lag)

    def _parameters(self, node: NodeProto) -> tuple[Rows, Rows, tuple[int, int]]:
        weights = self._value(node.input[1])
        plain = attribute(node, "group", 1) == 1 and attribute(node, "auto_pad") in (
            None,
            b"NOTSET",
        )
        if weights.ndim != 3 or not plain:
            raise UnsupportedGraphError(f"{node.name} is not a plain 1-D convolution")
        outputs = weights.shape[0 if node.op_type == "Conv" else 1]
        bias = self._value(node.input[2]) if node.input[2:] else np.zeros(outputs, np.float32)
        left, right = attribute(node, "pads", [0, 0])
        return weights, bias, (left, right)

    def _scalar(self, name: str) -> float | None:
        is_scalar = name in self._graph.constants and self._value(name).size == 1
        return self._value(name).item() if is_scalar else None

    def _value(self, name: str) -> Rows:
        if name not in self._graph.constants:
            raise UnsupportedGraphError(f"{name} is not a constant")
        return self._graph.value(name)


def _branch_by_branch(steps: Sequence[Planned], output: str) -> list[Planned]:
    """An export takes parallel branches in turns, which holds the tensors of all of them."""
    left, wanted, ordered = {step.output: step for step in steps}, [output], []
    while wanted:
        step = left.get(wanted[-1])
        if step and (missing := [name for name in step.inputs if name in left]):
            wanted.append(missing[-1])
        elif (name := wanted.pop()) in left:
            ordered.append(left.pop(name))
    return ordered


def _stride(node: NodeProto) -> int:
    return int(attribute(node, "strides", [1])[0])
