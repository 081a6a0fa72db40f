"""Divides a backend's threads between speeding up one stream and serving several at once."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

from voxroute_backends.engine import LANE_IS_DIVIDED, Resources
from voxroute_backends.toolkit.vocoder.jit import VECTOR_UNIT
from voxroute_backends.toolkit.vocoder.thread_pool import ThreadPool

# More threads for a stream may hold the cores for this much longer, in all, than one does.
_MAX_WASTE = 1.4
# A second thread nearly halves the time to first audio, which is worth more than it wastes.
_LEAST_THREADS = 2
_TRIES = 5


class _Pools(threading.local):
    def __init__(self) -> None:
        self.by_size: dict[int, ThreadPool] = {}


class Lanes:
    """So many streams are computed at once, each by so many threads. Under load the host divides
    a lane into `parts`, which are halves where they can be."""

    def __init__(self, count: int, threads: int) -> None:
        self.count, self.threads = count, threads
        self.parts = next((n for n in range(2, threads) if threads % n == 0), threads)
        self._of_thread = _Pools()

    @classmethod
    def measured(cls, resources: Resources, window: Callable[[ThreadPool], object]) -> Self:
        """`window` computes a typical one."""
        cost = partial(_core_seconds, window)
        threads = resources.threads_per_stream or threads_per_stream(resources.threads, cost)
        threads = min(threads, resources.threads)
        return cls(resources.threads // threads, threads)

    def pool(self) -> ThreadPool:
        """The calling thread's, for the step that it is in."""
        threads = self.threads // self.parts if LANE_IS_DIVIDED.get() else self.threads
        pools = self._of_thread.by_size
        if threads not in pools:
            pools[threads] = ThreadPool(threads)
        return pools[threads]

    def describe(self, precisions: Iterable[str]) -> str:
        numbers = "+".join(dict.fromkeys(precisions))
        return f"{VECTOR_UNIT} {numbers}, {self.count} x {self.threads} threads"


def threads_per_stream(total: int, core_seconds: Callable[[int], float]) -> int:
    """The most that waste little, among the numbers that leave few threads idle."""
    least = min(total, _LEAST_THREADS)
    chosen, *larger = (n for n in range(least, total + 1) if total % n <= total // 5)
    limit = _MAX_WASTE * core_seconds(1) if larger else 0
    for threads in larger:
        if core_seconds(threads) > limit:
            break
        chosen = threads
    return chosen


def _core_seconds(window: Callable[[ThreadPool], object], threads: int) -> float:
    """By the clock, since threads that get no core on a busy machine cost no CPU time either."""
    pool, times = ThreadPool(threads), []
    for _ in range(_TRIES):
        began = time.perf_counter()
        window(pool)
        times.append(time.perf_counter() - began)
    return min(times) * threads
