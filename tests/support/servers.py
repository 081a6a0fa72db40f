"""Servers inside the test's own event loop, and ways to watch them."""

import asyncio
import inspect
import urllib.error
import urllib.request
from contextlib import AsyncExitStack
from dataclasses import dataclass

import grpc
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

import voxroute
from voxroute.errors import translated_errors
from voxroute.v1 import speech_pb2_grpc
from voxroute_backends.commands.backend import running_backend
from voxroute_core.settings.server import ServerSettings
from voxroute_router.main import running_router
from voxroute_router.settings import RouterSettings

SETTINGS = {"port": 0, "http_port": 0, "drain_seconds": 0}


@dataclass
class Running:
    address: str
    http_address: str
    admin_address: str
    client: voxroute.Client
    resources: AsyncExitStack

    async def stop(self):
        await self.resources.aclose()


class Servers:
    """Starts real gRPC servers on free loopback ports, and stops them in reverse."""

    def __init__(self):
        self._running, self._engines = [], []

    async def backend(self, name, engine, agent=None, **settings):
        self._engines.append(engine)
        running = await self.start(running_backend(name, engine, _settings(settings), agent))
        if hasattr(engine, "forget"):
            engine.forget()
        return running

    async def router(self, *backends, quality=None, agent=None, router=None, **settings):
        """`router` has more settings of that section."""
        addresses = [getattr(backend, "address", backend) for backend in backends]
        router_settings = RouterSettings(backends=addresses, quality=quality or {}, **router or {})
        return await self.start(running_router(_settings(settings), router_settings, agent))

    async def close(self):
        for engine in self._engines:
            if hasattr(engine, "let_go"):
                engine.let_go()
        for running in reversed(self._running):
            await running.stop()

    async def start(self, starting):
        resources = AsyncExitStack()
        server = await resources.enter_async_context(starting)
        client = await resources.enter_async_context(voxroute.connect(server.address))
        addresses = server.address, server.http_address, server.admin_address
        self._running.append(Running(*addresses, client, resources))
        return self._running[-1]


def _settings(overrides):
    return ServerSettings.of(**SETTINGS | overrides)


@dataclass
class Heard:
    events: list

    @property
    def started(self):
        return next(e for e in self.events if isinstance(e, voxroute.Started))

    @property
    def finished(self):
        return self.events[-1]

    @property
    def chunks(self):
        return [e.pcm for e in self.events if isinstance(e, voxroute.Audio)]

    @property
    def samples(self):
        return np.frombuffer(b"".join(self.chunks), "<i2").astype(np.float32) / 32767


async def hear(client, text, **options):
    return Heard([event async for event in client.synthesize(text, **options)])


async def raw_call(address, *requests):
    """Sends these very messages, and returns the responses."""
    async with grpc.aio.insecure_channel(address) as channel:
        with translated_errors(address):
            call = speech_pb2_grpc.SpeechServiceStub(channel).Synthesize(iter(requests))
            responses = []
            async for response in call:
                if response.HasField("failure"):
                    assert await call.code() is not grpc.StatusCode.OK
                    raise voxroute.VoxrouteError.from_failure(response.failure)
                responses.append(response)
            return responses


async def eventually(condition, seconds=30):
    """Waits for a condition, which may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if await result if inspect.isawaitable(result) else result:
                return
            await asyncio.sleep(0.01)


def http_get(address, path):
    try:
        with urllib.request.urlopen(f"http://{address}{path}", timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


async def metric(server, name, **labels):
    """The sum of a metric's samples that have these labels, from a real scrape."""
    _, page = await asyncio.to_thread(http_get, server.admin_address, "/metrics")
    samples = [s for family in text_string_to_metric_families(page) for s in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


async def until_queued(server, segments):
    async def has_so_many():
        return await metric(server, "voxroute_queued_segments") == segments

    await eventually(has_so_many)
