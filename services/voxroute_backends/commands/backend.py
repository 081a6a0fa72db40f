"""`voxroute backend`."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from copy import copy
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from voxroute.v1.backend_pb2_grpc import add_BackendServiceServicer_to_server
from voxroute.v1.speech_pb2_grpc import add_SpeechServiceServicer_to_server
from voxroute_backends.engine import Engine, Resources
from voxroute_backends.host.host import Host
from voxroute_backends.host.scheduler import ENGINE_THREAD
from voxroute_backends.host.services import BackendService, BackendSpeechService
from voxroute_backends.toolkit.extras import extra_needed
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.base.cpus import usable_cpus
from voxroute_core.base.errors import StartupError
from voxroute_core.conversation.listening import Agent
from voxroute_core.security.outbound import disable_library_telemetry
from voxroute_core.serving.process import announce_ready, run_process
from voxroute_core.serving.reloader import following_settings
from voxroute_core.serving.server import Server
from voxroute_core.settings.edit import Edit
from voxroute_core.settings.loader import ENGINE_ENTRY_POINTS, SettingsLoader
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running_backend(
    name: str,
    engine: Engine[Any],
    settings: ServerSettings,
    agent: Agent | None = None,
    loader: SettingsLoader | None = None,
) -> AsyncIterator[Server]:
    """A backend that has loaded and warmed up. Until then it listens, and says it is not ready.
    With the loader that gave the settings, it follows their file."""
    metrics = Metrics()
    host = Host(name, engine, settings, metrics)
    server = Server(settings, metrics)
    speech = BackendSpeechService(host, settings, metrics, agent)
    server.add_service("SpeechService", add_SpeechServiceServicer_to_server, speech)
    reports = BackendService(host, _engine_threads(settings))
    server.add_service("BackendService", add_BackendServiceServicer_to_server, reports)
    # An engine keeps the settings that it loaded, for as long as it has segments.
    own, engine.settings = engine.settings, copy(engine.settings)

    async def apply(edit: Edit) -> None:
        if edit.changed_files or (edit.of(own), edit.of(settings.voices)) != (own, settings.voices):
            with extra_needed(name):
                await host.reload_voices(edit.of(own), edit.of(settings.voices))
        edit.adopt()

    try:
        async with server.listening():
            host.address, began = server.address, time.monotonic()
            with extra_needed(name):
                await host.load()
            logger.info("loaded and warmed up in %.1f s", time.monotonic() - began)
            await server.set_ready(True)
            checking = asyncio.create_task(host.keep_checking_speed())
            try:
                async with following_settings(loader, metrics, apply):
                    yield server
            finally:
                checking.cancel()
                await server.set_ready(False)
                host.drain()
                try:
                    await speech.drain.run(lambda: host.is_idle)
                finally:
                    host.withdraw()
    finally:
        host.stop()


def create_engine(name: str, loader: SettingsLoader, settings: ServerSettings) -> Engine[Any]:
    engine_type = engine_class(name)
    resources = Resources(
        threads=_engine_threads(settings),
        threads_per_stream=settings.compute.threads_per_stream,
        cache_dir=settings.compute.cache_dir,
    )
    return engine_type(loader.section(name, engine_type.settings_type), resources)


def _engine_threads(settings: ServerSettings) -> int:
    return settings.compute.threads or usable_cpus()


def engine_class(name: str) -> type[Engine[Any]]:
    installed = entry_points(group=ENGINE_ENTRY_POINTS)
    if name not in installed.names:
        raise StartupError(f"no such engine; choose from {', '.join(sorted(installed.names))}")
    with extra_needed(name):
        engine_type: type[Engine[Any]] = installed[name].load()
    return engine_type


def run(
    name: str, *, config_file: Path | None, flags: Mapping[str, object], supervised: bool
) -> int:
    async def serve(loader: SettingsLoader, settings: ServerSettings) -> None:
        engine = create_engine(name, loader, settings)
        async with (
            loaded_agent(loader.section("agent", AgentSettings)) as agent,
            running_backend(name, engine, settings, agent, loader) as server,
        ):
            announce_ready(server)
            await asyncio.Future()

    disable_library_telemetry()
    status = run_process(name, serve, config_file=config_file, flags=flags, supervised=supervised)
    return leave_engine_threads(status)


def leave_engine_threads(status: int) -> int:
    """Gives the status back, or exits with it at once if an engine's thread still runs."""
    if any(thread.name == ENGINE_THREAD for thread in threading.enumerate()):
        # Finalising the interpreter under a thread in native code aborts the process.
        sys.stderr.flush()
        os._exit(status)
    return status
