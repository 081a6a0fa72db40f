"""The router's backends, as one `Speaker`."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from voxroute import VoxrouteError
from voxroute.v1 import router_pb2, speech_pb2
from voxroute_core.audio.samples import RawAudio
from voxroute_core.base.words import RawWordTimes
from voxroute_core.routing.ledger import Ledger
from voxroute_core.routing.replica import Replica
from voxroute_core.settings.server import FleetSettings
from voxroute_core.telemetry.metrics import Metrics
from voxroute_router.fleet.channels import key_metadata, open_channel
from voxroute_router.fleet.discovery import Discovery
from voxroute_router.fleet.link import Link
from voxroute_router.fleet.member import Member
from voxroute_router.fleet.own_cpu import OwnCpu
from voxroute_router.settings import RouterSettings

_FIRST_PROBE_SECONDS = 1.0
_LEAVING_POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Fleet(Collector):
    def __init__(self, server: FleetSettings, settings: RouterSettings, metrics: Metrics) -> None:
        self.ledger = Ledger()
        self._own_cpu = OwnCpu()
        self._server = server
        self._settings = settings
        self._metrics = metrics
        self._discovery = Discovery(settings, metrics)
        self._changed = asyncio.Event()
        self._members: dict[str, Member] = {}
        self._server_names: dict[str, str] = {}
        self._static = set(settings.backends)
        """Those of the list, and those that have left it but still have calls."""
        self._followers: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        metrics.registry.register(self)

    @property
    def ready(self) -> bool:
        return any(replica.ready for replica in self.replicas())

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Follows every backend while the block runs. It starts once each has had a chance to
        answer, so that the first request does not see half the fleet."""
        try:
            self._match(await self._discovery.backends())
            await self._first_probes()
            if self._settings.discover:
                self._start(self._keep_discovering())
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks)

    async def match_settings(self) -> None:
        """After a reload. New backends get a chance to answer before the old ones leave."""
        self._static.update(self._settings.backends)
        self._match(self._discovery.last_known())
        await self._first_probes()
        known = self._discovery.last_known()
        for address, member in self._members.items():
            if address not in known and not member.is_leaving:
                logger.info("backend %s has left router.backends", address)
                self._start(self._remove_when_unused(address, member))
            member.configure(self._settings.quality, is_leaving=address not in known)
        self._static -= known.keys() - self._settings.backends
        self._changed.set()

    async def state_change(self) -> None:
        """Returns when a backend has come or gone since the last call."""
        await self._changed.wait()
        self._changed.clear()

    def describe(self, *, with_usage: bool = False) -> list[router_pb2.Replica]:
        return [member.describe(with_usage=with_usage) for member in self._distinct()]

    def replicas(self) -> Sequence[Replica]:
        return [member.replica for member in self._distinct()]

    def own_cores(self, pool: str) -> float:
        own = self._own_cpu
        return own.per_audio_second * self.ledger.speech_rate() if pool in own.pools else 0.0

    def collect(self) -> Iterator[GaugeMetricFamily]:
        meaning = "1 while the backend is in the rotation."
        up = GaugeMetricFamily("voxroute_backend_up", meaning, labels=["address"])
        for member in self._distinct():
            if not member.is_leaving:
                up.add_metric([member.replica.address], member.replica.ready)
        yield up

    def report_stall(self, address: str) -> None:
        if member := self._members.get(address):
            member.link.eject("it stalled")

    async def speak(
        self, address: str, segment: speech_pb2.PreparedSegment
    ) -> AsyncGenerator[RawAudio | RawWordTimes, None]:
        member, started_at, audio_seconds = self._members.get(address), time.monotonic(), 0.0
        if member is None:
            message = f"backend {address} has left the fleet"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "BACKEND_LOST")
        with self._metrics.queued_segments.track_inprogress():
            async with aclosing(member.link.speak(segment)) as chunks:
                async for chunk in chunks:
                    audio_seconds += chunk.seconds if isinstance(chunk, RawAudio) else 0
                    yield chunk
        if audio_seconds:
            self._own_cpu.count_audio(audio_seconds)
            factor = (time.monotonic() - started_at) / audio_seconds
            self._metrics.real_time_factor.labels(member.replica.catalog.engine).observe(factor)

    def _distinct(self) -> list[Member]:
        """One for each backend, however many addresses lead to it."""
        chosen: dict[str, Member] = {}
        for address, member in self._members.items():
            first = chosen.setdefault(backend := member.link.instance_id or address, member)
            # Not as soon as the first is down: a dead backend would be tried at each address.
            if member.link.outlives(first.link) or (first.is_leaving and not member.is_leaving):
                chosen[backend] = member
        for address, member in self._members.items():
            member.link.is_listed = chosen[member.link.instance_id or address] is member
        return list(chosen.values())

    async def _first_probes(self) -> None:
        if probes := [self._start(member.link.probed.wait()) for member in self._members.values()]:
            await asyncio.wait(probes, timeout=_FIRST_PROBE_SECONDS)

    async def _keep_discovering(self) -> None:
        while True:
            await asyncio.sleep(self._settings.dns_poll_seconds)
            self._match(await self._discovery.backends())

    async def _remove_when_unused(self, address: str, member: Member) -> None:
        """A stream whose voice no other backend has needs this one to its end."""
        while member.is_leaving and self._members.get(address) is member:
            if not (member.replica.goes_on and self.ledger.has_calls_on(address)):
                self._remove(address)
            await asyncio.sleep(_LEAVING_POLL_SECONDS)

    def _match(self, server_names: Mapping[str, str]) -> None:
        for address in self._members.keys() - server_names.keys() - self._static:
            logger.info("backend %s has left DNS", address)
            self._remove(address)
        self._server_names.update(server_names)
        for address in server_names:
            if member := self._members.get(address):
                member.configure(self._settings.quality, is_leaving=False)
            else:
                self._add(address)

    def _add(self, address: str) -> None:
        name = self._server_names[address]

        def connect() -> grpc.aio.Channel:
            return open_channel(address, self._server_names.get(address, name), self._server)

        link = Link(address, connect, key_metadata(self._server), self.ledger, self._changed.set)
        self._members[address] = Member(link, self._settings.quality)
        self._followers[address] = self._start(link.follow())

    def _remove(self, address: str) -> None:
        self._start(_retire(self._members.pop(address).link, self._followers.pop(address)))
        del self._server_names[address]
        self._static.discard(address)
        self._changed.set()

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


async def _retire(link: Link, follower: asyncio.Task[None]) -> None:
    await link.calls_ended()
    follower.cancel()
