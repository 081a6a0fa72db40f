"""Rewrites wide convolutions to multiply in 8 bits.

ONNX Runtime does that with VNNI, AMX or Arm's dot products where the CPU has them, else with AVX2.
"""

import numpy as np
from onnx import NodeProto

from voxroute_backends.onnx.graph import Graph, attribute

_MIN_CHANNELS = 512
# Seven bits, since AVX2 adds products in pairs in 16 bits, where eight would overflow.
_LARGEST_WEIGHT = 63
_END = np.iinfo(np.int64).max
_TINY = np.array(1e-12, np.float32)


def with_int8_convolutions(graph: Graph) -> Graph:
    """Those of one tap are left: they read tensors that no norm has evened out."""
    result = graph.empty_copy()
    for node in graph.nodes:
        if node.op_type == "Conv" and _gains(graph, node):
            _add_convolution(result, node)
        else:
            result.nodes.append(node)
    return result


def _gains(graph: Graph, node: NodeProto) -> bool:
    outputs, inputs, taps = graph.constants[node.input[1]].dims
    plain = all(attribute(node, name, [1]) == [1] for name in ("strides", "dilations"))
    return bool(plain and taps > 1 and min(outputs, inputs) >= _MIN_CHANNELS)


def _add_convolution(graph: Graph, node: NodeProto) -> None:
    """One matrix product gives every tap's term, and the terms are then shifted and summed."""
    add, integers = graph.add, graph.integers
    weights = graph.value(node.input[1])
    outputs, inputs, taps = weights.shape
    matrix = weights.transpose(1, 2, 0).reshape(inputs, -1)
    steps = np.abs(matrix).max(axis=0) / np.float32(_LARGEST_WEIGHT) + _TINY
    quantised = graph.constant(np.round(matrix / steps).astype(np.int8))

    rows = add("Transpose", [node.input[0]], perm=[0, 2, 1])
    # The runtime takes one scale for the whole tensor, which would leave quiet moments few bits.
    peaks = add("Add", [add("ReduceMax", [add("Abs", [rows]), integers(2)]), graph.constant(_TINY)])
    operands = [add("Div", [rows, peaks]), quantised, graph.constant(steps)]
    terms = add("Mul", [add("DynamicQuantizeMatMul", operands, domain="com.microsoft"), peaks])

    left, right = attribute(node, "pads", [0, 0])
    terms = add("Pad", [terms, integers(0, left, 0, 0, right, 0)])
    shifted = []
    for tap in range(taps):
        starts = integers(tap, tap * outputs)
        ends = integers(tap + 1 - taps or _END, (tap + 1) * outputs)
        shifted.append(add("Slice", [terms, starts, ends, integers(1, 2)]))
    total = add("Sum", [*shifted, *node.input[2:]])
    add("Transpose", [total], node.output[0], perm=[0, 2, 1])
