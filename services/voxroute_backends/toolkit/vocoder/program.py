"""A window's kernel calls, written down first and then made together.

Each kernel empties the core's cache, so Python between two of them runs several times slower than
it does here. It would also keep the other threads waiting.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxroute_backends.toolkit.vocoder import jit
from voxroute_backends.toolkit.vocoder.elementwise import elementwise_kernel
from voxroute_backends.toolkit.vocoder.rows import CACHE_LINE, Rows, address_of, round_up
from voxroute_backends.toolkit.vocoder.thread_pool import CallList

# For each thread in one list of calls, which cannot be interrupted: a few milliseconds.
_PRODUCTS_AT_ONCE = 400_000_000
# Fewer values are not worth sharing among threads.
_LEAST_SHARED = 50_000


class Buffer:
    __slots__ = ("address", "memory", "tensors")

    def __init__(self, memory: Rows) -> None:
        self.memory, self.address = memory, address_of(memory)
        self.tensors = 0
        """Those in it that a step has yet to read."""


class Span(NamedTuple):
    """Where a tensor's rows are, or will be once the program has run. The stride is in floats."""

    buffer: Buffer
    address: int
    rows: int
    channels: int
    stride: int

    @classmethod
    def of(cls, rows: Rows) -> "Span":
        buffer, (count, channels) = Buffer(np.ascontiguousarray(rows, np.float32)), rows.shape
        return cls(buffer, buffer.address, count, channels, channels)

    @classmethod
    def within(cls, buffer: Buffer, rows: int, channels: int) -> "Span":
        return cls(buffer, round_up(buffer.address, 4 * CACHE_LINE), rows, channels, channels)

    def between(self, start: int, end: int) -> "Span":
        return self._replace(address=self.address + 4 * start * self.stride, rows=end - start)

    def values(self) -> Rows:
        shape, offset = (self.rows, self.channels), self.address - self.buffer.address
        if not self.rows:
            return np.empty(shape, np.float32)
        return np.ndarray(shape, np.float32, self.buffer.memory, offset, (4 * self.stride, 4))


class Program:
    """Calls run in order, so a tensor may take the memory of one whose last reader came earlier."""

    def __init__(self, threads: int) -> None:
        self.threads, self.products_at_once = threads, _PRODUCTS_AT_ONCE
        self._reset()

    def _reset(self) -> None:
        self._lists, self._products = [CallList()], 0
        self._own: set[Buffer] = set()
        self._free: defaultdict[int, list[Buffer]] = defaultdict(list)
        self._held: list[Buffer] = []

    def allocate(self, rows: int, channels: int) -> Span:
        # In a few sizes, so that layers whose lengths differ a little can share.
        size = rows * channels + CACHE_LINE
        size = round_up(size, 1 << (size.bit_length() - 4))
        if free := self._free[size]:
            buffer = free.pop()
        else:
            self._own.add(buffer := Buffer(np.empty(size, np.float32)))
        return Span.within(buffer, rows, channels)

    def release(self, buffer: Buffer) -> None:
        """No later call reads it."""
        if buffer in self._own:
            self._free[buffer.memory.size].append(buffer)
        else:
            self._held.append(buffer)

    def call(self, kernel: jit.Compiled, job: Sequence[int], pieces: int, products: int) -> None:
        if self._products >= self.products_at_once * self.threads:
            self._lists.append(CallList())
            self._products = 0
        self._lists[-1].add(kernel, job, pieces)
        self._products += products

    def compute(
        self, operation: str, sources: Sequence[Sequence[int]], target: Span, first_row: int = 0
    ) -> None:
        """A copy is one piece, so its rows may move towards the start of their own buffer."""
        _, address, rows, channels, _ = target
        if rows:
            kernel = elementwise_kernel(operation, len(sources), math.gcd(channels, jit.LANES))
            is_shared = operation != "Identity" and rows * channels > _LEAST_SHARED
            pieces = 2 * self.threads if is_shared else 1
            job = [address, rows, channels, pieces, first_row]
            for source in sources:
                job += source
            self.call(kernel, job, pieces, 0)

    def run(self) -> Iterator[CallList]:
        """Yields the calls so far, for the caller to make. Their buffers are not used again."""
        yield from (calls for calls in self._lists if calls.words)
        self._reset()


class Backlog:
    """An input's rows that are left from earlier windows. The next window's are not joined to
    them, since copying a window costs a good part of convolving it."""

    def __init__(self) -> None:
        self.rows, self._address, self._room = 0, 0, 0
        self._buffer: Buffer | None = None

    def before(self, new: Span) -> tuple[int, int, int, int, int]:
        """As a kernel's `Source`."""
        return self._address, new.channels, self.rows, new.address, new.stride

    def keep_rest(self, program: Program, new: Span, used: int) -> None:
        source, self.rows = self.before(new), self.rows + new.rows - used
        if self.rows > self._room:
            if self._buffer:
                program.release(self._buffer)
            self._buffer = Buffer(np.empty(self.rows * new.channels + CACHE_LINE, np.float32))
            self._room = self.rows
        if self._buffer:
            rest = Span.within(self._buffer, self.rows, new.channels)
            self._address = rest.address
            program.compute("Identity", [source], rest, used)
