"""Threads that share the pieces of one kernel call after another.

A window is many calls of under a millisecond, too short to sleep and wake for. So helpers poll
while a window is being computed, offering their core at every turn, and sleep between windows.
"""

import ctypes
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from voxroute_backends.toolkit.vocoder.jit import INTEGER, Compiled, Function, Value, declare
from voxroute_backends.toolkit.vocoder.rows import address_of, aligned

SCRATCH_FLOATS = 4 << 20
"""For each thread. Only the pages that are used take memory."""


class KernelCall(NamedTuple):
    """`kernel(job, piece, scratch)`, for every piece."""

    kernel: Compiled
    job: list[int]
    pieces: int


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
        self._helpers = ThreadPoolExecutor(threads, "voxroute-vocoder")
        self._lead, self._help = _leader(), _helper()

    @contextmanager
    def polling(self) -> Iterator[None]:
        try:
            for _ in range(1, self.threads):
                self._helpers.submit(self._serve, self._state.window)
            yield
        finally:
            self._state.window += 1

    def run(self, call: KernelCall) -> None:
        """It waits for no helper to arrive."""
        packed = np.array(call.job, np.int64)
        self._state.kernel, self._state.job = call.kernel.address, address_of(packed)
        self._state.unfinished = call.pieces
        self._lead.call(ctypes.addressof(self._state), _scratch.address, call.pieces)

    def _serve(self, window: int) -> None:
        self._help.call(ctypes.addressof(self._state), _scratch.address, window)


@cache
def _leader() -> Compiled:
    function = Function("lead", 3)
    state, scratch, pieces = function.arguments
    function.builder.atomic_rmw("xchg", _field(state, "unclaimed"), pieces.raw, "release")
    with function.forever():
        with function.when(_read(state, "unfinished") < 1):
            function.builder.ret_void()
        _run_a_piece(function, state, scratch)
    return function.compile()


@cache
def _helper() -> Compiled:
    function = Function("help", 3)
    state, scratch, window = function.arguments
    with function.forever():
        with function.when(window < _read(state, "window")):
            function.builder.ret_void()
        _run_a_piece(function, state, scratch)
    return function.compile()


def _run_a_piece(function: Function, state: Value, scratch: Value) -> None:
    builder, unclaimed = function.builder, _read(state, "unclaimed")
    with builder.if_else((unclaimed < 1).raw) as (idle, busy):
        with idle:
            builder.call(declare(builder, "sched_yield", ir.IntType(32)), [])
        with busy:
            piece = (unclaimed - 1).raw
            claim = builder.cmpxchg(_field(state, "unclaimed"), unclaimed.raw, piece, "acquire")
            # Only now is the job read: it cannot change while a claimed piece is unfinished.
            with builder.if_then(builder.extract_value(claim, 1)):
                signature = ir.FunctionType(ir.VoidType(), [INTEGER] * 3)
                kernel = builder.inttoptr(_read(state, "kernel").raw, signature.as_pointer())
                builder.call(kernel, [_read(state, "job").raw, piece, scratch.raw])
                builder.atomic_rmw("sub", _field(state, "unfinished"), INTEGER(1), "release")


def _field(state: Value, name: str) -> Any:
    return state.builder.inttoptr(
        (state + getattr(_SharedState, name).offset).raw, INTEGER.as_pointer()
    )


def _read(state: Value, name: str) -> Value:
    return Value(state.builder, state.builder.load_atomic(_field(state, name), "acquire", 8))
