"""An engine as a `Speaker`."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

import grpc

from voxroute import VoxrouteError
from voxroute.v1 import backend_pb2, speech_pb2
from voxroute_backends.engine import Engine, EngineError, EngineRequest
from voxroute_backends.host.costs import CostModel
from voxroute_backends.host.failures import engine_failures
from voxroute_backends.host.job import Job, Milestone, Output
from voxroute_backends.host.loaded import LoadedEngine, cost_units
from voxroute_backends.host.loads import StreamLoads
from voxroute_backends.host.prepared import check_segment
from voxroute_backends.host.priority import Claim
from voxroute_backends.host.removed_voices import RemovedVoices
from voxroute_backends.host.scheduler import Scheduler
from voxroute_backends.host.voices import require_consent
from voxroute_backends.host.warm_up import warm_up
from voxroute_backends.host.word_timer import WordTimer
from voxroute_core.base.cpus import cpu_pools
from voxroute_core.base.errors import StartupError, busy_error
from voxroute_core.request.custom_voice import parse_custom_voice
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.ledger import Ledger
from voxroute_core.routing.load import MAX_UTILIZATION
from voxroute_core.routing.replica import Replica
from voxroute_core.settings.section import Section
from voxroute_core.settings.server import ServerSettings, VoiceSettings
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.telemetry.tracing import tracer

RECHECK_SECONDS, _MAX_RECHECK_SECONDS = 10.0, 600.0
# Or a very slow engine would spend most of its time, and its neighbours', on measuring itself.
_REST_PER_SECOND_MEASURED = 5
# A direct caller's text, frames and pacing hold the interpreter, which the engine needs too.
_CORES_TO_SERVE = 0.02

logger = logging.getLogger(__name__)


class Host:
    """Loads an engine, queues segments for it, and keeps account of their cost."""

    def __init__(
        self, name: str, engine: Engine[Any], settings: ServerSettings, metrics: Metrics
    ) -> None:
        self.name = name
        self.address = ""
        self.changed = asyncio.Event()
        """Set, and replaced, whenever the status changes."""
        self.withdrawn = self._draining = False
        self.ledger = Ledger()
        """For callers who come without a router."""
        self._cpu_pools = cpu_pools()
        self._engine = engine
        self._settings = settings
        self._metrics = metrics
        self._scheduler = Scheduler()
        self._loading = Catalog(backend_pb2.Capabilities(engine=name))
        self._loaded: LoadedEngine | None = None
        self._removed = RemovedVoices()
        self._costs: dict[str, CostModel] = {}
        self._warm_up_seconds = 0.0
        self.loads = StreamLoads(self._announce_change)
        metrics.queued_segments.set_function(lambda: len(self.loads.queued))

    async def load(self) -> None:
        engine, scheduler = self._engine, self._scheduler
        require_consent(self.name, engine.weights_licence, self._settings.voices)
        capabilities = await scheduler.start(engine.load)
        if capabilities.tuning:
            logger.info("tuned for this machine: %s", capabilities.tuning)
        scheduler.set_lanes(capabilities.concurrency, capabilities.lane_parts)
        await self._offer(
            LoadedEngine(self.name, engine, capabilities, scheduler, self._settings.voices)
        )

    async def reload_voices(self, own: Section, voices: VoiceSettings) -> None:
        """From the engine's section and the top level. If it raises, nothing has changed."""
        assert self._loaded is not None
        before, loaded = self._loaded, await self._loaded.reloaded(own, voices)
        await self._offer(loaded)
        self._removed.update(before, loaded)

    async def _offer(self, loaded: LoadedEngine) -> None:
        try:
            await loaded.preload()
            measured = await self._warm_up(loaded, skip=set(self._costs))
        except EngineError as error:
            raise StartupError(f"warm-up failed: {error}") from None
        self._costs |= measured
        self._loaded = loaded
        self._announce_change()

    async def _warm_up(self, loaded: LoadedEngine, skip: set[str]) -> dict[str, CostModel]:
        began, computed = time.monotonic(), time.process_time()
        measured = await warm_up(loaded, self._scheduler, skip)
        # Waiting for a core does not count, so a machine that was only busy is soon tried again.
        self._warm_up_seconds = min(time.monotonic() - began, time.process_time() - computed)
        return measured

    async def keep_checking_speed(self) -> None:
        """Measures again whatever seemed too slow for live speech, while the engine is idle.

        The machine may only have been busy at warm-up, and refused traffic would never show that.
        A slow spell in live traffic needs no such check, since it is forgotten.
        """
        assert self._loaded is not None
        wait = RECHECK_SECONDS
        while True:
            fast = {n for n, m in self._costs.items() if m.factor_at_warm_up <= MAX_UTILIZATION}
            if slow := self._costs.keys() - fast:
                logger.warning("too slow here for live speech: %s", ", ".join(sorted(slow)))
            await asyncio.sleep(max(wait, _REST_PER_SECOND_MEASURED * self._warm_up_seconds))
            self._removed.forget_unused()
            if slow and not self.loads.queued:
                try:
                    self._costs |= await self._warm_up(self._loaded, skip=fast)
                except (EngineError, StartupError) as error:
                    logger.warning("could not measure again: %s", error)
                self._announce_change()
                wait = min(2 * wait, _MAX_RECHECK_SECONDS)

    def drain(self) -> None:
        """Tells routers, and refuses new streams. Those that it has go on."""
        self._draining = True
        self._announce_change()

    @property
    def is_idle(self) -> bool:
        """No stream is being computed for, or expected back for its next segment."""
        return not self.loads.streams()

    def own_cores(self, pool: str) -> float:
        return _CORES_TO_SERVE * self.ledger.speech_rate()

    def report_stall(self, address: str) -> None:
        """A backend has nowhere else to go."""

    def withdraw(self) -> None:
        """Ends the routers' watches, so that they send nothing more."""
        self.withdrawn = True
        self._announce_change()

    def stop(self) -> None:
        self._scheduler.stop()

    def replicas(self) -> Sequence[Replica]:
        if self._loaded is None:
            return [Replica(self.address, backend_pb2.BACKEND_STATE_LOADING, self._loading, {})]
        voice_cache = self._loaded.voice_cache
        for profile, model in self._costs.items():
            model.forget_slow_spell(time.monotonic())
            model.cost.prepare_ms = voice_cache.prepare_seconds(profile) * 1000
        costs = {profile: model.cost for profile, model in self._costs.items()}
        state = (
            backend_pb2.BACKEND_STATE_DRAINING
            if self._draining
            else backend_pb2.BACKEND_STATE_READY
        )
        warm = [f"{self.name}/{name}" for name in voice_cache.warm_names]
        reservations = [*self.loads.reservations.values(), self.ledger.summary(self.address)]
        catalog, streams = self._loaded.catalog, self.loads.streams()
        return [
            Replica(
                self.address, state, catalog, costs, streams, warm, reservations, self._cpu_pools
            )
        ]

    def engine_for(self, segment: speech_pb2.PreparedSegment) -> LoadedEngine:
        if self._loaded is None:
            message = f"{self.name} is still loading"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "NO_BACKEND_READY")
        return self._removed.engine_with(segment.voice) or self._loaded

    async def speak(
        self, address: str, segment: speech_pb2.PreparedSegment
    ) -> AsyncGenerator[Output, None]:
        async with aclosing(self.compute(segment, is_routed=False)) as outputs:
            async for output in outputs:
                if not isinstance(output, Milestone):
                    yield output

    async def compute(
        self, segment: speech_pb2.PreparedSegment, *, is_routed: bool
    ) -> AsyncGenerator[Output | Milestone, None]:
        """A routed segment is metered here, since its stream is another process's."""
        loaded = self.engine_for(segment)
        custom = parse_custom_voice(segment, "segment", self._settings.voices)
        request = check_segment(segment, custom, loaded.catalog)
        costs, units = self._costs[request.cost_profile], cost_units(request)
        cost = costs.cost_at(request.stretch)
        claim, queued_ns = Claim.of(segment, cost, units, time.monotonic()), time.time_ns()
        if not claim.admitted:
            self._admit(segment, None if claim.batch else cost)
        word_timer = WordTimer(request, costs.expected_speech_seconds(units) / request.stretch)
        meter = self._meter(segment, claim) if is_routed else None
        with self.loads.counting(segment, cost, units) as load, engine_failures(self.name):
            request = await loaded.prepared(request, custom, batch=claim.batch)
            job = loaded.job_for(request, claim, custom)
            job.meter = meter
            self._scheduler.submit(job)
            try:
                async for result in job:
                    if isinstance(result, Milestone):
                        yield result
                        continue
                    if claim.playing and load.pending_ms:
                        load.pending_ms = 0
                        self._announce_change()
                    for output in word_timer.push(result):
                        yield output
            finally:
                claim.cancelled = True
                tracer.start_span("queue", start_time=queued_ns).end(job.started_ns or None)
                if job.started_ns:
                    tracer.start_span("synthesis", start_time=job.started_ns).end()
            for times in word_timer.finish():
                yield times
            self._learn_from(job, request)
        if segment.more_may_follow or request.stop_words:
            self.loads.expect_back(load, claim.deadline)

    def _meter(self, segment: speech_pb2.PreparedSegment, claim: Claim) -> StreamMeter:
        meter = StreamMeter(
            self._metrics,
            claim.playback,
            is_live=not claim.batch,
            has_spoken=segment.continues_stream,
        )
        meter.engine = self.name
        return meter

    def _admit(
        self, segment: speech_pb2.PreparedSegment, live_cost: backend_pb2.Cost | None
    ) -> None:
        """The last word on a new stream. Routers go by reports, which are always a little old."""
        if self._draining:
            message = f"{self.name} is shutting down"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "DRAINING")
        # A stream has one segment here at a time, so turning away new ones bounds the queue.
        if (queued := len(self.loads.queued)) >= self._settings.compute.max_queued_segments:
            error = busy_error(f"{self.name} already has {queued} segments queued", "QUEUE_FULL")
        elif live_cost and not self.loads.has_room(self.replicas()[0], segment, live_cost):
            error = busy_error(f"{self.name} could not keep another stream playing", "NO_CAPACITY")
        else:
            return
        self._metrics.shed.labels(error.reason).inc()
        raise error

    def _learn_from(self, job: Job, request: EngineRequest) -> None:
        measurement = job.measurement
        if measurement.audio_seconds:
            self._costs[request.cost_profile].observe(measurement)
            self._metrics.real_time_factor.labels(self.name).observe(measurement.real_time_factor)

    def _announce_change(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()
