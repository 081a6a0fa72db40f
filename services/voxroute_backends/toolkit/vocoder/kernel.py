"""The one kernel: `output = convolution(activation(source * scale + shift)) + bias + addends`.

A piece of the work is a block of tiles, and a range of output channels. It goes through all the
stages while it is in one core's cache. A dilated convolution is so many plain ones, interleaved.
"""

from collections.abc import Callable
from functools import cache, reduce
from itertools import product
from operator import add
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from voxroute_backends.toolkit.vocoder.jit import Compiled, Function, Value, Variable
from voxroute_backends.toolkit.vocoder.methods import Method
from voxroute_backends.toolkit.vocoder.products import Fp32, Points, Products
from voxroute_backends.toolkit.vocoder.rows import CACHE_LINE

ROWS_AT_ONCE = 6
"""By two vectors of channels: twelve sums, which leaves four of AVX2's registers to feed them."""
ADDENDS = 2
# sin²(πx) / x², as a polynomial in x², up to x = 1/2.
_FIT = Chebyshev.interpolate(lambda square: (np.pi * np.sinc(np.sqrt(square))) ** 2, 5, [0, 0.25])
_SINE_SQUARED = _FIT.convert(kind=Polynomial).coef.astype(np.float64).tolist()

_Number = TypeVar("_Number", int, Value)


class Source(NamedTuple, Generic[_Number]):
    """Rows left from earlier windows, and then this window's. Strides are in floats."""

    old: _Number
    old_stride: _Number
    old_rows: _Number
    new: _Number
    new_stride: _Number


class Job(NamedTuple, Generic[_Number]):
    """In memory it is followed by a `Source` for the input, and one for each addend."""

    inputs: _Number
    """Channels, in whole vectors."""
    outputs: _Number
    """Channels, in whole panels of two vectors."""
    dilation: _Number
    weights: _Number
    """By panel, point, word of input channels, and channel of the panel."""
    bias: _Number
    activation: _Number
    """Four rows: scale, shift, and either Snake's frequency and size or a leaky slope."""
    zero_rows: _Number
    """Padding before the input."""
    input_rows: _Number
    """After them, the input is padding again."""
    output: _Number
    output_rows: _Number
    block_tiles: _Number
    parts: _Number
    """The pieces that a block's output channels are divided into."""
    first_block: _Number
    """Where this call's pieces start."""
    threads: _Number
    """They take pieces from the last to the first, so each one's next is about so many before."""


def scratch_floats(method: Method, inputs: int, outputs: int, dilation: int, tiles: int) -> int:
    """An upper bound for a block of so many tiles."""
    tiling = method.tiling
    rows = (tiles + 2 * dilation) * tiling.outputs + tiling.taps * dilation
    by_point = (tiles + ROWS_AT_ONCE) * tiling.points * (inputs + 3 * CACHE_LINE)
    return by_point + rows * (max(inputs, outputs) + CACHE_LINE)


@cache
def convolution_kernel(method: Method, lanes: int, *, snake: bool) -> Compiled:
    kernel = _Kernel(method, lanes)
    kernel.activate(snake=snake)
    kernel.transform_input()
    with kernel.function.loop(kernel.panels) as panel:
        kernel.mix_channels(panel)
        kernel.transform_output(panel)
    kernel.write_output()
    return kernel.function.compile()


class _Kernel:
    def __init__(self, method: Method, lanes: int) -> None:
        self.function = function = Function("convolve", 3)
        self._method, tiling = method, method.tiling
        self._tiling = tiling
        self._lanes, self._panel = lanes, 2 * lanes
        address, piece, scratch = function.arguments
        words = (function.integer_at(address + offset) for offset in range(0, 1024, 8))
        self._job = job = Job(*(next(words) for _ in Job._fields))
        self._source, *self._addends = (
            Source(*(next(words) for _ in Source._fields)) for _ in range(1 + ADDENDS)
        )

        part, panels = piece % job.parts, job.outputs // self._panel
        self._first_panel = panels * part // job.parts
        self.panels = panels * (part + 1) // job.parts - self._first_panel

        # A group of rows is as many tiles as the dilation.
        group = job.dilation * tiling.outputs
        all_tiles = (job.output_rows + group - 1) // group * job.dilation
        self._first_tile = (job.first_block + piece // job.parts) * job.block_tiles
        self._tiles = (all_tiles - self._first_tile).at_most(job.block_tiles)
        self._first_row = self._first_tile // job.dilation * group

        # Strides of a power of two would put a tile's rows in the same set of the cache.
        self._input_stride = job.inputs + CACHE_LINE
        self._output_stride = self.panels * self._panel + CACHE_LINE
        self._floats = scratch.pointer()
        """One tile's points, before they become integers."""
        self._values = self._floats + self._input_stride * tiling.points
        self._mixed = self._values + job.block_tiles * tiling.points * self._input_stride
        room = job.block_tiles + (ROWS_AT_ONCE - 1)
        self._rows = self._mixed + room * (tiling.points * self._panel)
        """The activated input, and later the output."""
        self._fetch_rows = self._row_fetcher()

    def _row_fetcher(self) -> Callable[[], None]:
        """What emits a share of the fetches of the rows that are needed after the mixing: the
        output, the addends and the next block's input. Then nothing waits for memory."""
        function, job = self.function, self._job
        rows = job.block_tiles * self._tiling.outputs
        passes = self._tiles * self.panels * self._tiling.points // ROWS_AT_ONCE + 1
        later = self._first_row - job.zero_rows - rows * job.threads
        places = [
            (job.output.pointer() + self._first_row * job.outputs, job.outputs),
            *((_new_row(term, self._first_row), term.new_stride) for term in self._addends),
            (_new_row(self._source, later), self._source.new_stride),
        ]
        paces = [rows * stride // passes for _, stride in places]
        cursors = [Variable(start) for start, _ in places]

        def fetch() -> None:
            for cursor, pace in zip(cursors, paces, strict=True):
                with function.loop(pace, CACHE_LINE) as offset:
                    (cursor.get() + offset).prefetch()
                cursor.set(cursor.get() + pace)

        return fetch

    def activate(self, *, snake: bool) -> None:
        function, job, lanes = self.function, self._job, self._lanes
        rows = self._row_of(self._tiles - 1) + job.dilation * (self._tiling.points - 1) + 1
        with function.loop(rows) as row:
            index, target = (
                self._first_row + row - job.zero_rows,
                self._rows + row * self._input_stride,
            )
            inside = (function.integer(-1) < index) & (index < job.input_rows)
            with function.builder.if_else(inside.raw) as (signal, padding):
                with signal:
                    source = row_at(self._source, index)
                    with function.loop(job.inputs, lanes) as channel:
                        x = (source + channel).load(lanes)
                        (target + channel).store(self._activated(x, channel, snake=snake))
                with padding, function.loop(job.inputs, lanes) as channel:
                    (target + channel).store(function.zeros(lanes))

    def _activated(self, x: Value, channel: Value, *, snake: bool) -> Value:
        def parameter(row: int) -> Value:
            table = self._job.activation.pointer()
            return (table + self._job.inputs * row + channel).load(self._lanes)

        x = x * parameter(0) + parameter(1)
        if not snake:
            return (x < 0).choose(x * parameter(2), x)
        periods = x * parameter(2)
        phase = periods - periods.rounded()
        square = phase * phase
        wave = square.polynomial(_SINE_SQUARED) * square
        return x + wave * parameter(3)

    def transform_input(self) -> None:
        function, points, stride = self.function, self._tiling.points, self._input_stride
        step, channels, runs = self._job.dilation * stride, self._job.inputs, self._method.runs
        with function.loop(self._tiles) as tile:
            source = self._rows + self._row_of(tile) * stride
            words = self._values + tile * points * stride
            floats = words if isinstance(runs[0].products, Fp32) else self._floats
            with function.loop(channels, self._lanes) as channel:
                inputs = [(source + channel + step * i).load(self._lanes) for i in range(points)]
                for point, value in enumerate(self._tiling.of_input(inputs)):
                    (floats + channel + stride * point).store(value)
            for products, span in runs:
                first, count = stride * span.start, function.integer(len(span))
                rows = Points(floats + first, words + first, count, stride, channels, self._lanes)
                products.prepare(function, rows)

    def mix_channels(self, panel: Value) -> None:
        """A matrix product for each point, where nearly all the time goes."""
        function, job, runs = self.function, self._job, self._method.runs
        sizes = [run.rows_of_weights(job.inputs) * self._panel for run in runs]
        weights = job.weights.pointer() + (self._first_panel + panel) * reduce(add, sizes)
        for (products, span), size in zip(runs, sizes, strict=True):
            count = len(span) // products.points_together
            each = size // count
            with function.loop(function.integer(count)) as i:
                point = i * products.points_together + span.start
                self._mix_point(products, point, weights + i * each, each)
            weights += size

    def _mix_point(self, products: Products, point: Value, weights: Value, size: Value) -> None:
        function, job, lanes, width = self.function, self._job, self._lanes, self._panel
        points, together = self._tiling.points, products.points_together
        words, at_once = job.inputs // products.channels_in_a_word, ROWS_AT_ONCE // together
        closing, stride = weights + words * (together * width), self._input_stride * points
        passes = (self._tiles + at_once - 1) // at_once
        # The next point's weights are fetched evenly over the passes through this one's.
        pace, ahead = (passes + width - 1) // passes, Variable(weights + size)
        halves = range(0, width, lanes)
        with function.loop(self._tiles, at_once) as first:
            self._fetch_rows()
            # Past the last tile it is repeated, since stale memory may be slow to multiply.
            tiles = [(first + i).at_most(self._tiles - 1) for i in range(at_once)]
            starts = [self._values + t * stride + point * self._input_stride for t in tiles]
            places = list(product(range(at_once), range(together)))
            rows = [starts[tile] + words * member for tile, member in places]
            initial = [products.start(function, closing + half, lanes, width) for half in halves]
            sums = [[Variable(value) for value in initial] for _ in rows]
            with function.loop(words * together, products.unrolled) as first_word:
                for word in (first_word + i for i in range(products.unrolled)):
                    vectors = [(weights + word * width + half).load(lanes) for half in halves]
                    for row, totals in zip(rows, sums, strict=True):
                        inputs = (row + word).broadcast(lanes)
                        for total, vector in zip(totals, vectors, strict=True):
                            total.set(products.accumulate(total.get(), inputs, vector))
                    for line in range(0, width, CACHE_LINE):
                        (ahead.get() + line).prefetch()
                    ahead.set(ahead.get() + pace)
            target = self._mixed + (first * points + point) * width
            for (tile, member), totals in zip(places, sums, strict=True):
                for half, total in zip(halves, totals, strict=True):
                    mixed = products.finish(total.get(), starts[tile] + job.inputs, closing + half)
                    (target + ((tile * points + member) * width + half)).store(mixed)

    def transform_output(self, panel: Value) -> None:
        function, points, width = self.function, self._tiling.points, self._panel
        step = self._job.dilation * self._output_stride
        with function.loop(self._tiles) as tile:
            source = self._mixed + tile * (points * width)
            target = self._rows + self._row_of(tile) * self._output_stride + panel * width
            with function.loop(function.integer(width), self._lanes) as channel:
                values = [(source + channel + i * width).load(self._lanes) for i in range(points)]
                for i, output in enumerate(self._tiling.of_output(values)):
                    (target + channel + step * i).store(output)

    def write_output(self) -> None:
        function, job, width = self.function, self._job, self._panel
        offset = self._first_panel * width
        with function.loop(self._tiles) as tile:
            start = self._row_of(tile)
            with function.loop(function.integer(self._tiling.outputs)) as i:
                row = start + i * job.dilation
                index = self._first_row + row
                with function.when(index < job.output_rows):
                    source = self._rows + row * self._output_stride
                    terms = [job.bias.pointer(), *(row_at(term, index) for term in self._addends)]
                    terms = [term + offset for term in terms]
                    target = job.output.pointer() + index * job.outputs + offset
                    with function.loop(self.panels * width, width) as channel:
                        total = (source + channel).load(width)
                        for term in terms:
                            total += (term + channel).load(width)
                        (target + channel).store(total)

    def _row_of(self, tile: Value) -> Value:
        """Where one of the block's tiles starts, among the block's rows."""
        tile, dilation = self._first_tile + tile, self._job.dilation
        phase = tile % dilation
        return (tile - phase) * self._tiling.outputs + phase - self._first_row


def row_at(source: Source[Value], index: Value) -> Value:
    old = source.old.pointer() + index * source.old_stride
    return (index < source.old_rows).choose(old, _new_row(source, index))


def _new_row(source: Source[Value], index: Value) -> Value:
    return source.new.pointer() + (index - source.old_rows) * source.new_stride
