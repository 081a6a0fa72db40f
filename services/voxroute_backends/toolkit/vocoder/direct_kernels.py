"""The kernels of a direct convolution: a norm's statistics, the activation, and the products.

Sizes are in words, a float's room. In int8 a word holds four channels.
"""

from functools import cache
from typing import Generic, Literal, NamedTuple, TypeVar

from llvmlite import binding as llvm
from llvmlite import ir

from voxroute_backends.toolkit.vocoder import jit
from voxroute_backends.toolkit.vocoder.jit import (
    FLOAT,
    Compiled,
    Function,
    Value,
    Variable,
    declare,
)

DirectPrecision = Literal["fp32", "int8"]
ByteProducts = Literal["fours", "pairs"]
STRIP = 16
"""The outputs whose weights lie side by side, whatever the CPU."""
_EPSILON = 1e-5
_LARGEST_INPUT = 255
# Keeps the step of a row of equal values from being zero.
_TINY = 1e-30
_BYTE, _SHORT, _WORD = ir.IntType(8), ir.IntType(16), ir.IntType(32)

_Number = TypeVar("_Number", int, Value)


class Job(NamedTuple, Generic[_Number]):
    source: _Number
    source_stride: _Number
    rows: _Number
    words: _Number
    """In a row of the source."""
    table: _Number
    """The weights, or three rows: the activation's scale, shift and leaky slope."""
    target: _Number
    target_stride: _Number
    taps: _Number


def rows_at_once(lanes: int) -> int:
    """By two vectors of outputs, they leave enough registers to feed them."""
    return 8 if lanes == 16 else 5


@cache
def best_byte_products() -> ByteProducts:
    """`fours` is one instruction with VNNI. Without it, x86 does better in `pairs`."""
    features = llvm.get_host_cpu_features()
    has_pairs = features.get("avx512bw" if jit.LANES == 16 else "avx2")
    return "pairs" if has_pairs and not jit.MULTIPLIES_BYTES else "fours"


@cache
def norm_kernel() -> Compiled:
    """Makes the table's scale and shift also normalise the source. A piece is a strip."""
    function, job, piece, _ = _begin("normalise")
    first, count = job.source.pointer() + piece * STRIP, Variable(function.zeros(STRIP))
    total, squares = Variable(function.zeros(STRIP)), Variable(function.zeros(STRIP))
    with function.loop(job.rows) as row:
        total.set(total.get() + (first + row * job.source_stride).load(STRIP))
        count.set(count.get() + 1)
    mean = total.get() / count.get()
    with function.loop(job.rows) as row:
        centred = (first + row * job.source_stride).load(STRIP) - mean
        squares.set(centred * centred + squares.get())
    scales = job.table.pointer() + piece * STRIP
    scale = scales.load(STRIP) / (squares.get() / count.get() + _EPSILON).root()
    scales.store(scale)
    (scales + job.words).store((scales + job.words).load(STRIP) - mean * scale)
    return function.compile()


@cache
def activation_kernel(precision: DirectPrecision, lanes: int) -> Compiled:
    """In int8 each row is followed by its own step and lowest value, so that quiet moments are as
    exact as loud ones. A piece is `rows_at_once` rows."""
    function, job, piece, scratch = _begin("activate")
    first = piece * rows_at_once(lanes)
    with function.loop((job.rows - first).at_most(rows_at_once(lanes))) as row:
        source = job.source.pointer() + (first + row) * job.source_stride
        target = job.target.pointer() + (first + row) * job.target_stride
        floats = target if precision == "fp32" else scratch.pointer()
        lowest, highest = Variable(function.zeros(lanes)), Variable(function.zeros(lanes))
        with function.loop(job.words, lanes) as channel:
            table = job.table.pointer() + channel
            scale, shift, slope = ((table + job.words * i).load(lanes) for i in range(3))
            x = (source + channel).load(lanes) * scale + shift
            x = (x < 0).choose(x * slope, x)
            (floats + channel).store(x)
            lowest.set(x.at_most(lowest.get()))
            highest.set(x.at_least(highest.get()))
        if precision == "int8":
            low, after = _reduced("fmin", lowest.get()), target + job.words // 4
            after.store((_reduced("fmax", highest.get()) - low + _TINY) * (1 / _LARGEST_INPUT))
            (after + 1).store(low)
            low, scale = (after + 1).broadcast(lanes), function.zeros(lanes) + 1
            scale /= after.broadcast(lanes)
            with function.loop(job.words, lanes) as channel:
                steps = ((floats + channel).load(lanes) - low) * scale + 0.5
                (target + channel // 4).store(_as_bytes(steps))
    return function.compile()


@cache
def product_kernel(bytes_by: ByteProducts | None, lanes: int) -> Compiled:
    """Adds to the target, in floats if `bytes_by` is None. A piece is two vectors of outputs.

    The weights are by strip, tap, word and output. In int8 a tap's words are followed by each
    output's step, and the sum of its weights.
    """
    function, job, piece, _ = _begin("multiply")
    height = rows_at_once(lanes)
    tap_size = (job.words + (2 if bytes_by else 0)) * STRIP
    outputs = [piece * (2 * lanes) + offset for offset in (0, lanes)]
    firsts = [job.table.pointer() + o // STRIP * job.taps * tap_size + o % STRIP for o in outputs]
    # The next tap's weights are fetched evenly over the passes through this one's.
    passes = (job.rows + height - 1) // height
    pace = (passes + STRIP - 1) // passes
    with function.loop(job.taps) as tap:
        weights, ahead = [first + tap * tap_size for first in firsts], Variable(tap_size)
        with function.loop(job.rows, height) as top:
            rows = [
                job.source.pointer() + (top + tap + i) * job.source_stride for i in range(height)
            ]
            sums = [[Variable(function.zeros(lanes)) for _ in outputs] for _ in rows]
            with function.loop(job.words) as word:
                vectors = [(part + word * STRIP).load(lanes) for part in weights]
                for row, totals in zip(rows, sums, strict=True):
                    inputs = (row + word).broadcast(lanes)
                    for vector, total in zip(vectors, totals, strict=True):
                        total.set(_accumulated(bytes_by, total.get(), inputs, vector))
                for part in weights[: 2 * lanes // STRIP]:
                    (part + ahead.get()).prefetch()
                ahead.set(ahead.get() + pace)
            for i, (row, totals) in enumerate(zip(rows, sums, strict=True)):
                for output, part, total in zip(outputs, weights, totals, strict=True):
                    term = total.get()
                    if bytes_by:
                        step, low = ((row + job.words + j).broadcast(lanes) for j in (0, 1))
                        after = part + job.words * STRIP
                        steps, added = after.load(lanes), (after + STRIP).load(lanes)
                        term = term.from_integers() * step * steps + low * added
                    target = job.target.pointer() + (top + i) * job.target_stride + output
                    target.store(target.load(lanes) + term)
    return function.compile()


def _begin(name: str) -> tuple[Function, Job[Value], Value, Value]:
    function = Function(name, 3)
    address, piece, scratch = function.arguments
    job = Job(*(function.integer_at(address + 8 * i) for i in range(len(Job._fields))))
    return function, job, piece, scratch


def _accumulated(by: ByteProducts | None, total: Value, inputs: Value, weights: Value) -> Value:
    """Each lane of the total gains a product of floats, or four products of bytes."""
    if by is None:
        return inputs * weights + total
    if by == "fours":
        return total.plus_products_of_bytes(inputs, weights)
    builder, lanes = total.builder, total.raw.type.count
    kind, shorts = ir.VectorType(_BYTE, 4 * lanes), ir.VectorType(_SHORT, 2 * lanes)
    name = "llvm.x86.avx512.pmaddubs.w.512" if lanes == 16 else "llvm.x86.avx2.pmadd.ub.sw"
    operands = [builder.bitcast(value.raw, kind) for value in (inputs, weights)]
    pairs = builder.call(declare(builder, name, shorts, kind, kind), operands)
    ones = Value(builder, shorts([1] * (2 * lanes)))
    return total.plus_products_of_pairs(Value(builder, pairs), ones)


def _reduced(operation: str, vector: Value) -> Value:
    """The lanes' least or greatest, in a vector of one."""
    builder, kind = vector.builder, vector.raw.type
    reduce = declare(builder, f"llvm.vector.reduce.{operation}.v{kind.count}f32", FLOAT, kind)
    found = builder.call(reduce, [vector.raw], fastmath=["nnan"])
    return Value(builder, builder.bitcast(found, ir.VectorType(FLOAT, 1)))


def _as_bytes(vector: Value) -> Value:
    """Rounded down."""
    builder, lanes = vector.builder, vector.raw.type.count
    words = builder.fptosi(vector.raw, ir.VectorType(_WORD, lanes))
    return Value(builder, builder.trunc(words, ir.VectorType(_BYTE, lanes)))
