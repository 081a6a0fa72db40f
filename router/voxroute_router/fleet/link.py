"""The router's connection to one backend."""

import asyncio
import dataclasses
import logging
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

import grpc

from voxroute import VoxrouteError
from voxroute.channels import next_response
from voxroute.enums import STATE
from voxroute.errors import translated_errors
from voxroute.tracing import trace_metadata
from voxroute.v1 import backend_pb2, backend_pb2_grpc, router_pb2, speech_pb2
from voxroute_core.audio.samples import RawAudio
from voxroute_core.base.words import RawWordTimes
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.ledger import Ledger
from voxroute_core.routing.replica import Replica
from voxroute_core.routing.retries import Loss, LostError
from voxroute_router.fleet.health import Health, probe_segment
from voxroute_router.fleet.reserver import Reserver
from voxroute_router.fleet.round_trip import RoundTrip
from voxroute_router.fleet.segment_call import ResponseReader, one_request_synthesize
from voxroute_router.fleet.silence import (
    LOST_SECONDS,
    QUIET_SECONDS,
    next_report_seconds,
    timing_silence,
)

_RETRY_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Link:
    """Follows a backend's status, and sends it segments."""

    def __init__(
        self,
        address: str,
        open_channel: Callable[[], grpc.aio.Channel],
        metadata: tuple[tuple[str, str], ...],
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
        self._loss = Loss()
        """What the end of the present connection is, or will be."""
        self._error = "not reached yet"
        self._usage: backend_pb2.ProcessUsage | None = None
        self._open_channel = open_channel
        self._metadata = metadata
        self._ledger = ledger
        self._on_state_change = on_state_change
        self._health = Health(address, self._probe, self._refresh)
        self._round_trip = RoundTrip(self._refresh)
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
                retry_at = time.monotonic() + _RETRY_SECONDS
                # A new channel has the present certificates, and no back-off to wait out.
                async with self._open_channel() as channel:
                    self._synthesize = one_request_synthesize(channel)
                    self._mark_down(await self._watch(channel))
                    # A call that left just after a reset has connected anew, and needs a watch.
                    while not await self._calls_end_soon():
                        self._mark_down(await self._watch(channel))
                await asyncio.sleep(retry_at - time.monotonic())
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
        reader, responses = ResponseReader(), aiter(call)
        try:
            with translated_errors(self.replica.address):
                while response := await next_response(responses):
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

    async def _calls_end_soon(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_RETRY_SECONDS):  # `wait_for` can swallow a cancellation.
                await self.calls_ended()
        return not self._calls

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
            async with timing_silence(self._mark_quiet) as note_report:
                async for report in call:
                    note_report()
                    self._note_process(report)
                    self._apply(report.status)
                    self._correct_reservations(reserver, report.status)
                    if self._reported.ready:  # One that is loading answers slowly.
                        self._round_trip.measure_on(channel)
        except TimeoutError:
            for speech_call in self._calls:  # They would wait for ever.
                speech_call.cancel()
            return f"no report for {LOST_SECONDS:g} s"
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
            self._round_trip.stop()
        return "it shut down"

    def _note_process(self, report: backend_pb2.WatchResponse) -> None:
        self._heard_at, self._usage = time.monotonic(), report.usage
        if self._reported.state == backend_pb2.BACKEND_STATE_DOWN:  # A connection's first report.
            if report.instance_id and report.instance_id == self.instance_id:
                self._loss.note_return()
            self.instance_id, self._loss = report.instance_id, Loss()

    def _correct_reservations(self, reserver: Reserver, status: backend_pb2.BackendStatus) -> None:
        # A new call is announced by its first segment, which the backend may yet refuse.
        address = self.replica.address
        if self.is_listed and address not in self._ledger.starting():
            reserver.correct(status, self._ledger.summary(address))

    def _apply(self, status: backend_pb2.BackendStatus) -> None:
        catalog = self.replica.catalog
        if status.HasField("capabilities"):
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
            next_report_by=self._heard_at + next_report_seconds(status),
        )
        if replica.ready and not self._reported.ready:
            logger.info("backend %s (%s) is ready", replica.address, catalog.engine)
        self._reported, self._error = replica, ""
        self._refresh()

    def _mark_quiet(self) -> None:
        """It is passed over until its next report."""
        if self._reported.ready:
            self._error = f"no report for {QUIET_SECONDS:g} s"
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
        before, state = self.replica.state, self._reported.state
        if self._reported.ready and (self._error or self._health.ejected_for):
            state = backend_pb2.BACKEND_STATE_EJECTED
        round_trip_ms = self._round_trip.ms
        self.replica = dataclasses.replace(self._reported, state=state, round_trip_ms=round_trip_ms)
        self.probed.set()
        if self.replica.state != before:
            self._on_state_change()

    def _lost(self, cause: str, *, on_text: bool = False) -> VoxrouteError:
        name = f"{self.replica.address} ({self.replica.catalog.engine})"
        message = f"backend {name} was lost before the speech was complete: {cause}"
        return LostError(message, self._loss, on_text=on_text)
