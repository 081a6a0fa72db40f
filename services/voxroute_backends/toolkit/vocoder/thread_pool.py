"""Threads that share the pieces of one kernel call after another.

A window is many calls of under a millisecond, too short to sleep and wake for. So helpers poll
while a window is being computed, offering their core at every turn, and sleep between windows.
"""

import ctypes
import threading
from array import array
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir

from voxroute_backends.toolkit.vocoder.jit import (
    INTEGER,
    Compiled,
    Function,
    Value,
    Variable,
    declare,
)
from voxroute_backends.toolkit.vocoder.rows import address_of, aligned

SCRATCH_FLOATS = 4 << 20
"""For each thread. Only the pages that are used take memory."""


class KernelCall(NamedTuple):
    """`kernel(job, piece, scratch)`, for every piece."""

    kernel: Compiled
    job: list[int]
    pieces: int


class CallList:
    """Calls that are made one after another, without coming back to Python."""

    def __init__(self) -> None:
        self.words = array("q")

    def add(self, kernel: Compiled, job: Sequence[int], pieces: int) -> None:
        self.words.fromlist([kernel.address, pieces, len(job), *job])


class _Scratch(threading.local):
    """A helper that is late for one window may take a piece of the next, so each has its own."""

    def __init__(self) -> None:
        self._memory = aligned(SCRATCH_FLOATS)
        self.address = address_of(self._memory)


_scratch = _Scratch()


class _SharedState(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_int64) for name in ("window", "kernel", "job", "unclaimed", "unfinished")
    )


class ThreadPool:
    """The calling thread and its helpers. One thread at a time may use it."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._state = _SharedState()
        self._helpers = ThreadPoolExecutor(max(1, threads - 1), "voxroute-vocoder")
        self._lead, self._help = _leader(), _helper()

    @contextmanager
    def polling(self) -> Iterator[None]:
        try:
            for _ in range(1, self.threads):
                self._helpers.submit(self._serve, self._state.window)
            yield
        finally:
            self._state.window += 1

    def run(self, calls: KernelCall | CallList) -> None:
        """It waits for no helper to arrive."""
        if isinstance(calls, KernelCall):
            call, calls = calls, CallList()
            calls.add(*call)
        self._lead.call(ctypes.addressof(self._state), _scratch.address, *calls.words.buffer_info())

    def _serve(self, window: int) -> None:
        self._help.call(ctypes.addressof(self._state), _scratch.address, window)


@cache
def _leader() -> Compiled:
    function = Function("lead", 4)
    builder, (state, scratch, first, words) = function.builder, function.arguments
    place = Variable(first)
    with function.until(lambda: first + words * 8 - 1 < place.get()):
        kernel, pieces, size = (function.integer_at(place.get() + 8 * i) for i in range(3))
        job = place.get() + 8 * 3
        place.set(job + size * 8)
        with builder.if_else((function.integer(1) < pieces).raw) as (shared, alone):
            with shared:
                for name, value in {"kernel": kernel, "job": job, "unfinished": pieces}.items():
                    builder.store_atomic(value.raw, _field(state, name), "release", 8)
                builder.store_atomic(pieces.raw, _field(state, "unclaimed"), "release", 8)
                with function.until(lambda: _read(state, "unfinished") < 1):
                    _run_a_piece(function, state, scratch)
            with alone, function.loop(pieces) as piece:
                _call(kernel, job, piece, scratch)
    return function.compile()


@cache
def _helper() -> Compiled:
    function = Function("help", 3)
    state, scratch, window = function.arguments
    with function.until(lambda: window < _read(state, "window")):
        _run_a_piece(function, state, scratch)
    return function.compile()


def _run_a_piece(function: Function, state: Value, scratch: Value) -> None:
    builder, unclaimed = function.builder, _read(state, "unclaimed")
    with builder.if_else((unclaimed < 1).raw) as (idle, busy):
        with idle:
            builder.call(declare(builder, "sched_yield", ir.IntType(32)), [])
        with busy:
            piece, counter = unclaimed - 1, _field(state, "unclaimed")
            claim = builder.cmpxchg(counter, unclaimed.raw, piece.raw, "acquire")
            # Only now is the job read: it cannot change while a claimed piece is unfinished.
            with builder.if_then(builder.extract_value(claim, 1)):
                _call(_read(state, "kernel"), _read(state, "job"), piece, scratch)
                builder.atomic_rmw("sub", _field(state, "unfinished"), INTEGER(1), "release")


def _call(kernel: Value, *arguments: Value) -> None:
    signature = ir.FunctionType(ir.VoidType(), [INTEGER] * len(arguments))
    function = kernel.builder.inttoptr(kernel.raw, signature.as_pointer())
    kernel.builder.call(function, [argument.raw for argument in arguments])


def _field(state: Value, name: str) -> Any:
    return state.builder.inttoptr(
        (state + getattr(_SharedState, name).offset).raw, INTEGER.as_pointer()
    )


def _read(state: Value, name: str) -> Value:
    return Value(state.builder, state.builder.load_atomic(_field(state, name), "acquire", 8))
