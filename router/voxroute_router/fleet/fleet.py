"""The router's backends, as one `Speaker`."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial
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
from voxroute_router.fleet.own_cpu import OwnCpu
from voxroute_router.settings import RouterSettings

_FIRST_PROBE_SECONDS = 1.0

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
        self._links: dict[str, Link] = {}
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
            if probes := [self._start(link.probed.wait()) for link in self._links.values()]:
                await asyncio.wait(probes, timeout=_FIRST_PROBE_SECONDS)
            if self._settings.discover:
                self._start(self._keep_discovering())
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks)

    async def state_change(self) -> None:
        """Returns when a backend has come or gone since the last call."""
        await self._changed.wait()
        self._changed.clear()

    def describe(self, *, with_usage: bool = False) -> list[router_pb2.Replica]:
        return [link.describe(with_usage=with_usage) for link in self._distinct()]

    def replicas(self) -> Sequence[Replica]:
        return [link.replica for link in self._distinct()]

    def own_cores(self, pool: str) -> float:
        own = self._own_cpu
        return own.per_audio_second * self.ledger.speech_rate() if pool in own.pools else 0.0

    def collect(self) -> Iterator[GaugeMetricFamily]:
        meaning = "1 while the backend is in the rotation."
        up = GaugeMetricFamily("voxroute_backend_up", meaning, labels=["address"])
        for replica in self.replicas():
            up.add_metric([replica.address], replica.ready)
        yield up

    def report_stall(self, address: str) -> None:
        if link := self._links.get(address):
            link.eject("it stalled")

    async def speak(
        self, address: str, segment: speech_pb2.PreparedSegment
    ) -> AsyncGenerator[RawAudio | RawWordTimes, None]:
        link, started_at, audio_seconds = self._links.get(address), time.monotonic(), 0.0
        if link is None:
            message = f"backend {address} has left the fleet"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "BACKEND_LOST")
        with self._metrics.queued_segments.track_inprogress():
            async with aclosing(link.speak(segment)) as chunks:
                async for chunk in chunks:
                    audio_seconds += chunk.seconds if isinstance(chunk, RawAudio) else 0
                    yield chunk
        if audio_seconds:
            self._own_cpu.count_audio(audio_seconds)
            factor = (time.monotonic() - started_at) / audio_seconds
            self._metrics.real_time_factor.labels(link.replica.catalog.engine).observe(factor)

    def _distinct(self) -> list[Link]:
        """One link for each backend, however many addresses lead to it."""
        chosen: dict[str, Link] = {}
        for address, link in self._links.items():
            backend = link.instance_id or address
            # Not as soon as the first is down: a dead backend would be tried at each address.
            if backend not in chosen or link.outlives(chosen[backend]):
                chosen[backend] = link
        for address, link in self._links.items():
            link.is_listed = chosen[link.instance_id or address] is link
        return list(chosen.values())

    async def _keep_discovering(self) -> None:
        while True:
            await asyncio.sleep(self._settings.dns_poll_seconds)
            self._match(await self._discovery.backends())

    def _match(self, server_names: Mapping[str, str]) -> None:
        for address in self._links.keys() - server_names.keys():
            logger.info("backend %s has left DNS", address)
            self._start(_retire(self._links.pop(address), self._followers.pop(address)))
            self._changed.set()
        for address, server_name in server_names.items():
            if address not in self._links:
                self._add(address, server_name)

    def _add(self, address: str, server_name: str) -> None:
        connect = partial(open_channel, address, server_name, self._server)
        metadata, quality = key_metadata(self._server), self._settings.quality
        link = Link(address, connect, metadata, quality, self.ledger, self._changed.set)
        self._links[address], self._followers[address] = link, self._start(link.follow())

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


async def _retire(link: Link, follower: asyncio.Task[None]) -> None:
    await link.calls_ended()
    follower.cancel()
