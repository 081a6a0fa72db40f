"""`voxroute router`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from voxroute.v1.router_pb2_grpc import add_RouterServiceServicer_to_server
from voxroute.v1.speech_pb2_grpc import add_SpeechServiceServicer_to_server
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.audio.codecs import load_codecs
from voxroute_core.conversation.listening import Agent
from voxroute_core.serving.process import announce_ready, run_process
from voxroute_core.serving.reloader import following_settings
from voxroute_core.serving.server import Server
from voxroute_core.serving.speech_service import SpeechService
from voxroute_core.settings.edit import Edit
from voxroute_core.settings.loader import SettingsLoader, serves_only_its_stack
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics
from voxroute_router.fleet.channels import check_backend_files
from voxroute_router.fleet.fleet import Fleet
from voxroute_router.fleet.phrase_cache import with_phrase_cache
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.native.api import NativeApi
from voxroute_router.gateways.openai.api import OpenAiApi
from voxroute_router.gateways.openai.voices import VoiceNames
from voxroute_router.gateways.openapi.api import openapi_routes
from voxroute_router.gateways.realtime.api import RealtimeApi
from voxroute_router.gateways.wyoming.listener import serve_wyoming
from voxroute_router.playground.routes import playground_routes
from voxroute_router.router_service import RouterService
from voxroute_router.settings import RouterSettings

NOTICE_SECONDS = 1.0
"""How long a draining router keeps its port, so that health checks hear why it is leaving."""

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running_router(
    settings: ServerSettings,
    router_settings: RouterSettings,
    agent: Agent | None = None,
    loader: SettingsLoader | None = None,
) -> AsyncIterator[Server]:
    """A listening router. It is ready while at least one backend is, and drains at the end. With
    the loader that gave the settings, it follows their file."""
    router_settings.require_backends()
    check_backend_files(settings.fleet)
    metrics = Metrics()
    fleet = Fleet(settings.fleet, router_settings, metrics)
    speech = SpeechService(with_phrase_cache(fleet, settings, metrics), settings, metrics, agent)
    routing = RouterService(fleet, speech.admission, settings, speech.text_scheduler)
    server = Server(settings, metrics)
    server.add_service("SpeechService", add_SpeechServiceServicer_to_server, speech)
    server.add_service("RouterService", add_RouterServiceServicer_to_server, routing)
    gateway = Gateway(speech, server.keyring, settings, router_settings, metrics)
    server.routes += NativeApi(gateway, routing).routes()
    server.routes += RealtimeApi(gateway, VoiceNames(fleet, router_settings)).routes()
    server.routes += openapi_routes(gateway)
    server.routes.append(OpenAiApi(gateway, fleet, router_settings).mount())
    if router_settings.playground:
        server.routes += playground_routes()
    load_codecs()

    async def track_readiness() -> None:
        while True:
            await fleet.state_change()
            await server.set_ready(fleet.ready)

    async def apply(edit: Edit) -> None:
        edit.of(router_settings).require_backends()
        edit.adopt()
        await fleet.match_settings()

    async def send_clients_elsewhere() -> None:
        # Before any call is cut off, since its caller will try again at once.
        await speech.drain.until_no_call(min(NOTICE_SECONDS, settings.listener.drain_seconds / 2))
        gateway.stop_accepting()
        await server.stop_accepting()

    async with (
        fleet.following(),
        server.listening(),
        serve_wyoming(gateway, settings, router_settings),
        following_settings(loader, metrics, apply),
    ):
        await server.set_ready(fleet.ready)
        tracking = asyncio.create_task(track_readiness())
        try:
            yield server
        finally:
            tracking.cancel()
            await server.set_ready(False)
            closing = asyncio.create_task(send_clients_elsewhere())
            try:
                await speech.drain.run(closing.done)  # Until then, another call may come.
            finally:
                closing.cancel()


def run(
    backends: Sequence[str] | None,
    discover: Sequence[str] | None,
    wyoming_port: int | None,
    *,
    config_file: Path | None,
    flags: Mapping[str, object],
    supervised: bool,
) -> int:
    async def serve(loader: SettingsLoader, settings: ServerSettings) -> None:
        own_flags = {"backends": backends, "discover": discover, "wyoming_port": wyoming_port}
        router_settings = loader.section("router", RouterSettings, own_flags)
        is_private = serves_only_its_stack()
        if is_private:  # As for `voxroute say`, which reads a server's settings too.
            router_settings = router_settings.model_copy(update={"wyoming_port": None})
        followed = None if is_private else loader
        async with (
            loaded_agent(loader.section("agent", AgentSettings)) as agent,
            running_router(settings, router_settings, agent, followed) as server,
        ):
            if router_settings.playground:
                scheme = "https" if settings.access.tls_cert else "http"
                logger.info("the playground is at %s://%s/", scheme, server.http_address)
            announce_ready(server)
            await asyncio.Future()

    return run_process("router", serve, config_file=config_file, flags=flags, supervised=supervised)
