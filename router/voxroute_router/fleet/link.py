"""The router's connection to one backend."""

import asyncio
import dataclasses
import itertools
import logging
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Any

import grpc
import numpy as np

from voxroute import VoxrouteError
from voxroute.enums import STATE
from voxroute.errors import translated_errors
from voxroute.tracing import trace_metadata
from voxroute.v1 import backend_pb2, backend_pb2_grpc, router_pb2, speech_pb2
from voxroute_core.audio.samples import RawAudio
from voxroute_core.base.words import RawWordTimes, WordTime
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.ledger import Ledger
from voxroute_core.routing.replica import Replica
from voxroute_core.routing.retries import LostOnTextError
from voxroute_router.fleet.health import Health, probe_segment
from voxroute_router.fleet.reserver import Reserver

# Backends report every second, so this much silence means a frozen process or a cut network.
_SILENCE_SECONDS = 5.0
_RETRY_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Link:
    """Follows a backend's status, and sends it segments."""

    def __init__(
        self,
        address: str,
        open_channel: Callable[[], grpc.aio.Channel],
        metadata: tuple[tuple[str, str], ...],
        quality: Mapping[str, int],
        ledger: Ledger,
        on_state_change: Callable[[], None],
    ) -> None:
        self.replica = self._reported = Replica(
            address, backend_pb2.BACKEND_STATE_DOWN, Catalog(backend_pb2.Capabilities()), {}
        )
        self.probed = asyncio.Event()
        """Set once the backend has answered, or failed to, for the first time."""
        self.instance_id = ""
        """Which process last answered here."""
        self.is_listed = True
        """False while another address stands for the same backend."""
        self._heard_at = self._lost_at = 0.0
        self._error = "not reached yet"
        self._usage: backend_pb2.ProcessUsage | None = None
        self._open_channel = open_channel
        self._metadata = metadata
        self._quality = quality
        self._ledger = ledger
        self._on_state_change = on_state_change
        self._health = Health(address, self._probe, self._refresh)
        self._calls: set[grpc.aio.UnaryStreamCall[Any, Any]] = set()
        self._no_calls = asyncio.Event()
        self._no_calls.set()

    def describe(self, *, with_usage: bool) -> router_pb2.Replica:
        replica, status = self.replica, self.replica.status()
        status.capabilities.CopyFrom(replica.catalog.capabilities)
        error = self._error or self._health.ejected_for
        usage = self._usage if with_usage else None
        return router_pb2.Replica(address=replica.address, status=status, error=error, usage=usage)

    def outlives(self, other: "Link") -> bool:
        """Whether the backend has reported here since `other` lost it."""
        return other._heard_at < other._lost_at < self._heard_at

    def eject(self, cause: str) -> None:
        self._health.eject(cause)

    async def calls_ended(self) -> None:
        await self._no_calls.wait()

    async def follow(self) -> None:
        """Keeps `replica` current until cancelled."""
        try:
            while True:
                # A new channel has the present certificates, and no back-off to wait out.
                async with self._open_channel() as channel:
                    self._synthesize = _one_request_synthesize(channel)
                    self._mark_down(await self._watch(channel))
                    await self.calls_ended()
                await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._health.reset()

    async def speak(
        self, segment: speech_pb2.PreparedSegment
    ) -> AsyncGenerator[RawAudio | RawWordTimes, None]:
        if not self._reported.goes_on:
            raise self._lost(self._error or f"it is {STATE.name(self._reported.state)}")
        request = speech_pb2.SynthesizeRequest(segment=segment)
        call = self._synthesize(request, metadata=(*self._metadata, *trace_metadata()))
        self._calls.add(call)
        self._no_calls.clear()
        reader = _ResponseReader()
        try:
            with translated_errors(self.replica.address):
                async for response in call:
                    if output := reader.output_of(response):
                        yield output
            self._health.count_success()
        except VoxrouteError as error:
            if not error.reason:  # Only the backend's own errors have one.
                on_text = reader.is_taking_up_text and not call.cancelled()
                raise self._lost(self._error or error.message, on_text=on_text) from None
            if error.code is grpc.StatusCode.UNAUTHENTICATED:  # The router's key, not the caller's.
                self._watch_call.cancel()
                raise self._lost("it no longer takes this router's key") from None
            self._health.count_failure(error)
            raise
        finally:
            call.cancel()
            self._calls.discard(call)
            if not self._calls:
                self._no_calls.set()

    async def _probe(self) -> None:
        if segment := probe_segment(self._reported):
            async for _ in self.speak(segment):
                pass

    async def _watch(self, channel: grpc.aio.Channel) -> str:
        """Applies reports until the watch ends, and returns why it did."""
        stub = backend_pb2_grpc.BackendServiceStub(channel)
        request = backend_pb2.WatchRequest(router_id=self._ledger.router_id)
        call = self._watch_call = stub.Watch(request, metadata=self._metadata)
        reserver = Reserver(stub, self._metadata)
        try:
            async with asyncio.timeout(_SILENCE_SECONDS) as silence:
                async for report in call:
                    self.instance_id, self._heard_at = report.instance_id, time.monotonic()
                    self._usage = report.usage
                    self._apply(report.status, reserver.round_trip_ms)
                    self._correct_reservations(reserver, report.status)
                    silence.reschedule(asyncio.get_running_loop().time() + _SILENCE_SECONDS)
        except TimeoutError:
            for speech_call in self._calls:  # They would wait for ever.
                speech_call.cancel()
            return f"no report for {_SILENCE_SECONDS:g} s"
        except asyncio.CancelledError:  # gRPC also raises this for a call that was cancelled.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return "it no longer takes this router's key"
        except grpc.RpcError as failed_call:
            if failed_call.code() is grpc.StatusCode.UNIMPLEMENTED:
                return "it is not a Voxroute backend"
            return failed_call.details() or failed_call.code().name
        finally:
            call.cancel()
            reserver.close()
        return "it shut down"

    def _correct_reservations(self, reserver: Reserver, status: backend_pb2.BackendStatus) -> None:
        # A new call is announced by its first segment, which the backend may yet refuse.
        address = self.replica.address
        if self.is_listed and address not in self._ledger.starting():
            reserver.correct(status, self._ledger.summary(address))

    def _apply(self, status: backend_pb2.BackendStatus, round_trip_ms: float) -> None:
        catalog = self.replica.catalog
        if status.HasField("capabilities"):
            for voice in status.capabilities.voices:
                of_engine = self._quality.get(status.capabilities.engine, voice.quality)
                voice.quality = self._quality.get(voice.id, of_engine)
            catalog = Catalog(status.capabilities)
        replica = Replica(
            self.replica.address,
            status.state,
            catalog,
            costs={cost.profile: cost for cost in status.costs},
            streams=tuple(status.streams),
            warm_voices=frozenset(status.warm_voices),
            reservations=tuple(status.reservations),
            cpu_pools={pool.id: pool.cores for pool in status.cpu_pools if pool.cores > 0},
            round_trip_ms=round_trip_ms,
        )
        if replica.ready and not self._reported.ready:
            logger.info("backend %s (%s) is ready", replica.address, catalog.engine)
        self._reported, self._error = replica, ""
        self._refresh()

    def _mark_down(self, error: str) -> None:
        down = backend_pb2.BACKEND_STATE_DOWN
        if self.replica.state != down or not self.probed.is_set():
            logger.warning("backend %s is down: %s", self.replica.address, error)
            self._lost_at = time.monotonic()
        self._health.reset()  # It comes back through its own warm-up.
        self._reported = dataclasses.replace(
            self._reported, state=down, streams=(), reservations=()
        )
        self._error = error
        self._refresh()

    def _refresh(self) -> None:
        before, self.replica = self.replica.state, self._reported
        if self._health.ejected_for and self.replica.ready:
            self.replica = dataclasses.replace(
                self.replica, state=backend_pb2.BACKEND_STATE_EJECTED
            )
        self.probed.set()
        if self.replica.state != before:
            self._on_state_change()

    def _lost(self, cause: str, *, on_text: bool = False) -> VoxrouteError:
        name = f"{self.replica.address} ({self.replica.catalog.engine})"
        message = f"backend {name} was lost before the speech was complete: {cause}"
        kind = LostOnTextError if on_text else VoxrouteError
        return kind(grpc.StatusCode.UNAVAILABLE, message, "BACKEND_LOST")


def _one_request_synthesize(
    channel: grpc.aio.Channel,
) -> "grpc.aio.UnaryStreamMultiCallable[Any, Any]":
    """The same on the wire, but the request leaves in one operation instead of three."""
    return channel.unary_stream(
        "/voxroute.v1.SpeechService/Synthesize",
        speech_pb2.SynthesizeRequest.SerializeToString,
        speech_pb2.SynthesizeResponse.FromString,
    )


class _ResponseReader:
    def __init__(self) -> None:
        self.is_taking_up_text = False
        """From `started` to the next message."""
        self._gain_db, self._sample_rate = 0.0, 0
        self._word_index = itertools.count()

    def output_of(self, response: speech_pb2.SynthesizeResponse) -> RawAudio | RawWordTimes | None:
        kind = response.WhichOneof("event")
        self.is_taking_up_text = kind == "started"
        if kind == "audio":
            samples = np.frombuffer(response.audio.data, "<f4")
            return RawAudio(samples, self._sample_rate, self._gain_db)
        if kind == "started":
            started = response.started
            self._gain_db, self._sample_rate = started.gain_db, started.format.sample_rate_hz
        elif kind == "failure":
            raise VoxrouteError.from_failure(response.failure)
        elif words := response.word_times.words:
            index = self._word_index
            times = [WordTime(next(index), w.start_seconds, w.end_seconds) for w in words]
            return RawWordTimes(times, words[0].estimated)
        return None
