"""Kernels for the arithmetic between convolutions, one value at a time."""

import operator
from collections.abc import Callable
from functools import cache

from numpy.polynomial import Polynomial

from voxroute_backends.toolkit.vocoder.jit import Compiled, Function, Value
from voxroute_backends.toolkit.vocoder.kernel import Source, row_at

# Beyond this, tanh is 1 in fp32. Up to it, so many terms of its continued fraction are enough.
_TANH_LIMIT, _TANH_TERMS = 9.0, 14


def _tanh(x: Value) -> Value:
    """x / (1 + x² / (3 + x² / (5 + ...))), as a ratio of two polynomials in x²."""
    below, above = Polynomial([2 * _TANH_TERMS - 1]), Polynomial([1])
    for odd in range(2 * _TANH_TERMS - 3, 0, -2):
        below, above = below * odd + above * Polynomial([0, 1]), below
    x = x.at_most(_TANH_LIMIT).at_least(-_TANH_LIMIT)
    square = x * x
    top, bottom = (square.polynomial((p.coef / below.coef[0]).tolist()) for p in (above, below))
    return x * top / bottom


OPERATIONS: dict[str, Callable[..., Value]] = {
    "Identity": lambda x: x,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Tanh": _tanh,
    "Sigmoid": lambda x: _tanh(x * 0.5) * 0.5 + 0.5,
}


@cache
def elementwise_kernel(operation: str, operands: int, lanes: int) -> Compiled:
    """Its job is the target, its rows and channels, the pieces and the first row to read, and then
    a `Source` for each operand. Each piece goes from its first row to its last."""
    function = Function("elementwise", 3)
    address, piece, _ = function.arguments
    words = (function.integer_at(address + offset) for offset in range(0, 1024, 8))
    target, rows, channels, pieces, first = (next(words) for _ in range(5))
    sources = [Source(*(next(words) for _ in Source._fields)) for _ in range(operands)]
    start = rows * piece // pieces
    with function.loop(rows * (piece + 1) // pieces - start) as row:
        inputs = [row_at(source, first + start + row) for source in sources]
        output = target.pointer() + (start + row) * channels
        with function.loop(channels, lanes) as channel:
            values = [(each + channel).load(lanes) for each in inputs]
            (output + channel).store(OPERATIONS[operation](*values))
    return function.compile()
