"""Writes a network's layers as an ONNX graph, with a row for each token or frame.

Exports spell out each layer in dozens of nodes, for any batch and with channels first. These take
a few, and their matrix products can be in 8 bits.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from voxroute_backends.toolkit.onnx.graph import FLOAT, INT64, Graph
from voxroute_backends.toolkit.onnx.session import Tensor

RUNTIME_DOMAIN = "com.microsoft"
END = np.iinfo(np.int64).max
_OPSET = 20


class Layers:
    """In floats. A layer that is given a `name` is one that may be in integers."""

    def __init__(self) -> None:
        self.graph = Graph([], {}, _OPSET)

    def add(self, op_type: str, *inputs: str | float | Tensor, **attributes: Any) -> str:
        """Inputs that are not names become constants."""
        return self.graph.add(op_type, [self._named(value) for value in inputs], **attributes)

    def add_with_outputs(self, count: int, op_type: str, x: str, **attributes: Any) -> list[str]:
        first = self.add(op_type, x, **attributes)
        outputs = self.graph.nodes[-1].output
        outputs.extend(f"{first}_{index}" for index in range(1, count))
        return list(outputs)

    def export(self, inputs: Mapping[str, int], outputs: Mapping[str, str]) -> bytes:
        return self.graph.between({}, outputs).export(inputs, outputs)

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, np.array(shape))

    def slice(self, x: str, start: int, end: int, axis: int = -1) -> str:
        return self.add("Slice", x, *np.array([[start], [end], [axis]]))

    def split(self, x: str, parts: int, axis: int = -1) -> list[str]:
        return self.add_with_outputs(parts, "Split", x, axis=axis, num_outputs=parts)

    def positions(self, rows: str) -> str:
        """0, 1, 2 and so on."""
        count = self.add("Squeeze", self.add("Shape", rows, end=1))
        return self.add("Range", np.array(0), count, np.array(1))

    def linear(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        """`weights` are by input and output."""
        return self.add("Gemm", rows, weights, bias)

    def padded(self, rows: str, channels: int, count: int) -> str:
        """With rows of zeros at both ends. The runtime's own Pad is several times slower."""
        zeros = np.zeros((count, channels), np.float32)
        return self.add("Concat", zeros, rows, zeros, axis=0)

    def spans(self, padded: str, rows: str, taps: int) -> str:
        """For each of `rows`, the padded rows that a convolution reads, end to end."""
        places = self.add("Add", self.reshape(self.positions(rows), -1, 1), np.arange(taps))
        return self.add("Flatten", self.add("Gather", padded, places))

    def convolution(self, rows: str, weights: Tensor, bias: Tensor, name: str = "") -> str:
        """`weights` are by output, input and tap. The length stays."""
        outputs, inputs, taps = weights.shape
        if taps > 1:
            rows = self.spans(self.padded(rows, inputs, taps // 2), rows, taps)
        return self.add("Gemm", rows, weights.T.reshape(-1, outputs), bias)

    def lstm(self, rows: str, weights: Tensor, recurrent: Tensor, bias: str, name: str) -> str:
        """In both directions, with its operands as ONNX has them."""
        states = self.add(
            "LSTM",
            *(self.reshape(rows, 0, 1, -1), weights, recurrent, bias),
            direction="bidirectional",
            hidden_size=recurrent.shape[2],
        )
        return self.add("Flatten", states)

    def repeat(self, times: int, rows: str, layer: Callable[[str], str]) -> str:
        """The same layer again and again, whose weights are then packed and held once."""
        whole, body = self.graph, self.graph.empty_copy()
        turn, going_on, state = (f"{rows}/{name}" for name in ("turn", "going_on", "state"))
        self.graph = body
        outputs = {self.add("Identity", going_on): TensorProto.BOOL, layer(state): FLOAT}
        self.graph = whole
        declare = helper.make_tensor_value_info
        inputs: list[tuple[str, int, list[int] | None]]
        inputs = [(turn, INT64, []), (going_on, TensorProto.BOOL, []), (state, FLOAT, None)]
        loop = helper.make_graph(
            body.nodes,
            "layer",
            [declare(*entry) for entry in inputs],
            [declare(name, kind, None) for name, kind in outputs.items()],
            [value for name, value in body.constants.items() if name not in whole.constants],
        )
        return self.add("Loop", np.array(times), "", rows, body=loop)

    def _named(self, value: str | float | Tensor) -> str:
        if isinstance(value, str):
            return value
        return self.graph.constant(value if isinstance(value, np.ndarray) else np.array(value, "f"))
