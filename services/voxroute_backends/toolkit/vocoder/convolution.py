"""A convolution's weights in the kernel's order, and how its work is divided."""

import math
from collections.abc import Sequence

import numpy as np

from voxroute_backends.toolkit.onnx.graph import UnsupportedGraphError
from voxroute_backends.toolkit.vocoder import jit
from voxroute_backends.toolkit.vocoder.kernel import (
    ADDENDS,
    ROWS_AT_ONCE,
    Job,
    convolution_kernel,
    scratch_floats,
)
from voxroute_backends.toolkit.vocoder.methods import Method
from voxroute_backends.toolkit.vocoder.products import Precision
from voxroute_backends.toolkit.vocoder.program import Program, Span
from voxroute_backends.toolkit.vocoder.rows import Rows, address_of, aligned, round_up
from voxroute_backends.toolkit.vocoder.thread_pool import SCRATCH_FLOATS
from voxroute_backends.toolkit.vocoder.winograd import MAX_TAPS

# A block's transformed input should stay in a core's first cache, if it has few channels.
_BLOCK_FLOATS = 12_000
# With fewer through each weight, a block waits for its weights to arrive from memory.
_MIN_BLOCK_ROWS = 24
# The work on each channel, beside the mixing, is about that of mixing it with so many more.
_OVERHEAD_CHANNELS = 32

PackedWeights = dict[str, Rows]
"""Of one network's layers, in one precision."""


class Convolution:
    def __init__(
        self,
        weights: Rows,
        bias: Rows,
        dilation: int,
        *,
        tile: int,
        snake: bool,
        precision: Precision,
        packed: PackedWeights,
        name: str,
    ) -> None:
        """`weights` are by output, input and tap. A larger `tile` trades memory for time.

        Their packed form is taken from `packed` if it is there by that name, and else is added.
        """
        self.outputs, self.inputs, taps = weights.shape
        if taps > MAX_TAPS:
            raise UnsupportedGraphError(f"a convolution has {taps} taps, more than {MAX_TAPS}")
        self.reach = (taps - 1) * dilation
        self._dilation = dilation
        method = Method.fastest(weights.shape, tile, precision)
        self._tiling = tiling = method.tiling
        self._kernel = convolution_kernel(method, jit.LANES, snake=snake)
        panel = 2 * jit.LANES
        self._depth, self._width = round_up(self.inputs, jit.LANES), round_up(self.outputs, panel)
        self._panels = self._width // panel
        together = method.runs[-1].products.points_together
        self._at_once, self._least_tiles = ROWS_AT_ONCE // together, _MIN_BLOCK_ROWS // together
        self._block_tiles = max(_BLOCK_FLOATS // (tiling.points * self._depth), self._least_tiles)
        most_tiles = 2 * self._block_tiles
        if scratch_floats(method, self._depth, self._width, dilation, most_tiles) > SCRATCH_FLOATS:
            raise UnsupportedGraphError(f"a convolution of {weights.shape} is too large")

        rows = sum(run.rows_of_weights(self._depth) for run in method.runs)
        key = f"{name} {self._panels}x{rows}x{panel}"
        if key not in packed:
            spare = (0, self._width - self.outputs), (0, self._depth - self.inputs), (0, 0)
            by_panel = np.pad(weights, spare).reshape(-1, panel, self._depth, taps)
            packed[key], to_points = aligned(self._panels, rows, panel), tiling.of_filter()
            for words, by_output in zip(packed[key], by_panel, strict=True):
                by_point = (to_points @ by_output.T.reshape(taps, -1)).astype(np.float32)
                words[:] = method.pack(by_point.reshape(tiling.points, -1, panel))
        self._weights = packed[key]
        self._bias = np.ascontiguousarray(_widened(bias[None], self._width), np.float32)
        self._zeros = np.zeros_like(self._bias)
        self._addresses = address_of(self._weights), address_of(self._bias)
        self._no_addend = 0, 0, 0, address_of(self._zeros), 0
        more = _OVERHEAD_CHANNELS
        self._tile_products = tiling.points * (self._depth + more) * (self._width + more)

    def activation(self, *parameters: Rows | float) -> Rows:
        """The table that `Job.activation` describes."""
        table = np.zeros((4, self._depth), np.float32)
        for row, parameter in zip(table, parameters, strict=False):
            row[: self.inputs] = parameter
        return table

    def fits(self, inputs: Sequence[Span]) -> bool:
        """Whether the kernel can read the source and the addends as they are."""
        return inputs[0].channels == self._depth and all(
            addend.channels == self._width for addend in inputs[1:]
        )

    def fitted(self, source: Rows, *addends: Rows) -> list[Rows]:
        # One channel stands for all, as in any sum.
        full = (rows.repeat(self.outputs, 1) if rows.shape[1] == 1 else rows for rows in addends)
        return [_widened(source, self._depth), *(_widened(rows, self._width) for rows in full)]

    def add_to(
        self,
        program: Program,
        sources: Sequence[Sequence[int]],
        activation: int,
        *,
        zero_rows: int,
        input_rows: int,
        count: int,
    ) -> Span:
        """So many rows of output. `sources` are the input, which is taken to have zeros on either
        side, and the addends. `activation` is the address of that table."""
        output, threads = program.allocate(count, self._width), program.threads
        if count:
            blocks, block_tiles, parts = self._divide(count, threads)
            words = [word for source in sources for word in source]
            words += self._no_addend * (1 + ADDENDS - len(sources))
            products = block_tiles * self._tile_products
            at_once = max(program.products_at_once // products, 1) * threads
            for first in range(0, blocks, at_once):
                job = Job(
                    inputs=self._depth,
                    outputs=self._width,
                    dilation=self._dilation,
                    weights=self._addresses[0],
                    bias=self._addresses[1],
                    activation=activation,
                    zero_rows=zero_rows,
                    input_rows=input_rows,
                    output=output.address,
                    output_rows=count,
                    block_tiles=block_tiles,
                    parts=parts,
                    first_block=first,
                    threads=threads,
                )
                taken = min(at_once, blocks - first)
                program.call(self._kernel, [*job, *words], taken * parts, taken * products)
        return Span(output.buffer, output.address, count, self.outputs, self._width)

    def _divide(self, rows: int, threads: int) -> tuple[int, int, int]:
        """So many blocks of so many tiles, each in so many parts."""
        tiles = round_up(rows, self._tiling.outputs * self._dilation) // self._tiling.outputs
        blocks = -(-tiles // self._block_tiles)
        # Parts repeat the work on the input, so they are for when time alone does not divide.
        if tiles >= self._least_tiles * threads * 3 // 4:
            blocks = round_up(blocks, threads)
        parts = min(-(-threads // blocks), self._panels)
        block_tiles = -(-tiles // blocks)
        # A block that ends among interleaved tiles activates the same rows as the next one does.
        unit = math.lcm(self._at_once, self._dilation)
        is_whole = blocks > threads and unit <= block_tiles * 3 // 2
        block_tiles = round_up(block_tiles, unit if is_whole else self._at_once)
        return -(-tiles // block_tiles), block_tiles, parts


def _widened(rows: Rows, width: int) -> Rows:
    """With zeros up to the width."""
    if rows.shape[1] == width:
        return rows
    widened = np.zeros((len(rows), width), np.float32)
    widened[:, : rows.shape[1]] = rows
    return widened
