"""Shares one engine among streams, a step at a time, by playback deadline."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from voxroute_backends.engine import AUDIO_IS_URGENT, LANE_IS_DIVIDED, TimedSpeech
from voxroute_backends.host.costs import Measurement
from voxroute_backends.host.job import Job, as_exception
from voxroute_backends.host.lane_table import LaneTable, Turn
from voxroute_backends.host.priority import Claim

ENGINE_THREAD = "voxroute-engine"
# Work that waits out a rest may become urgent with time alone.
_RECONSIDER_SECONDS = 0.1

_T = TypeVar("_T")


class Scheduler:
    """Owns the engine's thread. Some runtimes must load and run on the same one."""

    def __init__(self) -> None:
        self._jobs: dict[Claim, Job] = {}
        self._lanes = LaneTable()
        self._running: dict[Turn, Job] = {}
        self._idle_threads: set[int] = set()
        self._cpu_counted = 0.0
        self._changed = threading.Condition()
        self._stopped = False

    async def start(self, load: Callable[[], _T]) -> _T:
        """Runs `load` on the engine's thread, which then takes jobs."""
        return await _on_new_thread(load, then=partial(self._run_jobs, 0))

    def set_lanes(self, lanes: int, parts: int) -> None:
        """Once, before any job, for an engine that computes several segments side by side."""
        self._lanes = LaneTable(lanes, parts)
        for thread in range(1, lanes * parts):
            _start_thread(partial(self._run_jobs, thread))

    async def call(self, work: Callable[[], _T], expected_seconds: float, *, batch: bool) -> _T:
        """Runs `work` on the engine's thread, ranked as a stream that has yet to speak."""
        results: list[_T] = []

        def once() -> TimedSpeech:
            results.append(work())
            yield from ()

        claim = Claim(start_by=time.monotonic(), batch=batch, step_seconds=expected_seconds)
        job = Job(start=once, sample_rate=0, gain_db=0, measurement=Measurement(0), claim=claim)
        self.submit(job)
        async for _ in job:
            pass
        return results[0]

    async def call_aside(self, work: Callable[[], _T]) -> _T:
        return await _on_new_thread(work)

    def submit(self, job: Job) -> None:
        with self._changed:
            self._jobs[job.claim] = job
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _run_jobs(self, thread: int) -> None:
        with self._changed:
            turn = self._take(thread)
        while turn:
            job, share = self._running[turn], turn.parts / self._lanes.parts
            LANE_IS_DIVIDED.set(share < 1)
            AUDIO_IS_URGENT.set(turn.is_pressed)
            while (goes_on := job.step(share)) and job.claim.exclusive and not self._stopped:
                pass
            with self._changed:
                self._count_cpu()
                del self._running[turn]
                self._lanes.end(turn, list(self._jobs), time.monotonic(), goes_on=goes_on)
                if goes_on:
                    self._jobs[job.claim] = job
                turn = self._take(thread)

    def _take(self, thread: int) -> Turn | None:
        """None once stopped. The caller holds the lock."""
        self._idle_threads.add(thread)
        if self._jobs and thread > min(self._idle_threads):
            self._changed.notify_all()
        while not self._stopped:
            now, timeout = time.monotonic(), None
            # Always the first that is idle, so that the others' memory is not used without need.
            if thread == min(self._idle_threads):
                if turn := self._lanes.begin(list(self._jobs), now):
                    self._count_cpu()
                    self._running[turn] = self._jobs.pop(turn.claim)
                    self._idle_threads.remove(thread)
                    if self._jobs:
                        self._changed.notify_all()
                    return turn
                if self._jobs:
                    rest_end = self._lanes.next_rest_end(now) or math.inf
                    timeout = min(rest_end - now, _RECONSIDER_SECONDS)
            self._changed.wait(timeout)
        return None

    def _count_cpu(self) -> None:
        """An engine's own threads cannot be told apart, so steps pay by their part of a lane."""
        before, self._cpu_counted = self._cpu_counted, time.process_time()
        parts = sum(turn.parts for turn in self._running)
        for turn, job in self._running.items():
            job.measurement.cpu_seconds += (self._cpu_counted - before) * turn.parts / parts


async def _on_new_thread(work: Callable[[], _T], then: Callable[[], None] | None = None) -> _T:
    done: Future[_T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(as_exception(error))
        else:
            if then:
                then()

    _start_thread(run)
    return await asyncio.wrap_future(done)


def _start_thread(run: Callable[[], None]) -> None:
    # A daemon, since neither a download nor a step can be interrupted.
    threading.Thread(target=run, name=ENGINE_THREAD, daemon=True).start()
