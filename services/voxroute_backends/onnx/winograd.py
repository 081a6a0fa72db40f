"""Computes wide convolutions with a third of the multiplications, by Winograd's method.

A tile of `m` outputs of a `k`-tap filter is a product of two polynomials, which their values at
`m + k - 1` points decide. So the channels are mixed once for each point, not `m * k` times. The
result is the same up to rounding, which grows with the number of points.
"""

import numpy as np
from onnx import NodeProto

from voxroute_backends.onnx.graph import Graph, attribute
from voxroute_backends.onnx.session import Tensor

_TILE = 6
# Signs and reciprocals in pairs keep the rounding small. Infinity is the last point.
_POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2, 4, -4, 1 / 4, -1 / 4, 4 / 3, -4 / 3, 3 / 4, -3 / 4)
# Below this many products for each output, moving the data costs more than it saves.
_MIN_PRODUCTS = 384


def with_fast_convolutions(graph: Graph) -> Graph:
    """Replaces the 1-D convolutions that gain by it."""
    result = graph.empty_copy()
    for node in graph.nodes:
        if _gains(graph, node):
            _add_convolution(result, node)
        else:
            result.nodes.append(node)
    return result


def _gains(graph: Graph, node: NodeProto) -> bool:
    if node.op_type != "Conv" or node.input[1] not in graph.constants:
        return False
    outputs, inputs, *taps = graph.constants[node.input[1]].dims
    return bool(
        len(taps) == 1
        and 1 < taps[0] <= len(_POINTS) + 2 - _TILE
        and min(outputs, inputs) * taps[0] >= _MIN_PRODUCTS
        and attribute(node, "strides", [1]) == [1]
        and attribute(node, "group", 1) == 1
        and attribute(node, "auto_pad", b"NOTSET") == b"NOTSET"
    )


def _transforms(taps: int) -> tuple[Tensor, Tensor, Tensor]:
    """The matrices for the filter, the input and the output, in `out @ (filter * input)`."""
    points = np.array(_POINTS[: _TILE + taps - 2])

    def evaluation(terms: int) -> Tensor:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    interpolation = np.linalg.inv(evaluation(_TILE + taps - 1))
    return evaluation(taps), interpolation.T, evaluation(_TILE).T


def _add_convolution(graph: Graph, node: NodeProto) -> None:
    """Time goes first here, so that tiles are gathered a row of channels at a time."""
    add, integers = graph.add, graph.integers
    weights = graph.value(node.input[1])
    (outputs, inputs, taps), (dilation,) = weights.shape, attribute(node, "dilations", [1])
    of_filter, of_input, of_output = _transforms(taps)
    points = len(of_input)

    def floats(value: Tensor) -> str:
        return graph.constant(np.ascontiguousarray(value, np.float32))

    def combined(matrix: Tensor, rows: str, *shape: int) -> str:
        flat = add("Reshape", [rows, integers(matrix.shape[1], -1)])
        return add("Reshape", [add("MatMul", [floats(matrix), flat]), integers(*shape)])

    rows = add("Transpose", [add("Reshape", [node.input[0], integers(inputs, -1)])])
    left, right = attribute(node, "pads", [0, 0])
    if left or right:
        rows = add("Pad", [rows, integers(left, 0, right, 0)])
    sources, order = _add_tiling(graph, rows, taps, dilation)
    values = combined(of_input, add("Gather", [rows, sources]), points, -1, inputs)
    mixed = add("MatMul", [values, floats(np.einsum("pk,oik->pio", of_filter, weights))])
    rows = add("Gather", [combined(of_output, mixed, -1, outputs), order])
    result = add("Transpose", [rows])
    if len(node.input) > 2:
        result = add("Add", [result, add("Reshape", [node.input[2], integers(-1, 1)])])
    add("Reshape", [result, integers(1, outputs, -1)], node.output[0])


def _add_tiling(graph: Graph, rows: str, taps: int, dilation: int) -> tuple[str, str]:
    """The input row of each point of each tile, and the tiles' row for each output in time.

    A dilated convolution is so many plain ones, interleaved.
    """
    add = graph.add

    def scalar(value: int) -> str:
        return graph.constant(np.array(value, np.int64))

    length = add("Gather", [add("Shape", [rows]), scalar(0)])
    count = add("Sub", [length, scalar((taps - 1) * dilation)])
    block = _TILE * dilation
    starts = add("Range", [scalar(0), count, scalar(block)])
    offsets = np.arange(_TILE + taps - 1)[:, None, None] * dilation + np.arange(dilation)
    sources = add("Reshape", [starts, graph.integers(-1, 1)])
    sources = add("Add", [sources, graph.constant(offsets.astype(np.int64))])
    # The last tile runs over the end. What it reads there goes only to outputs that are dropped.
    sources = add("Min", [sources, add("Sub", [length, scalar(1)])])

    tiles = add("Mul", [add("Size", [starts]), scalar(dilation)])
    places = add("Range", [scalar(0), add("Mul", [tiles, scalar(_TILE)]), scalar(1)])
    places = add("Reshape", [places, graph.integers(_TILE, -1, dilation)])
    order = add("Reshape", [add("Transpose", [places], perm=[1, 0, 2]), graph.integers(-1)])
    return sources, add(
        "Slice", [order, graph.integers(0), add("Reshape", [count, graph.integers(1)])]
    )
