"""One server's listeners: gRPC with health and reflection, and HTTP."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from ssl import SSLContext
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount
from starlette.types import ASGIApp

from voxroute.channels import is_loopback
from voxroute_core.base.errors import StartupError
from voxroute_core.security.keyring import Keyring
from voxroute_core.security.tls import ServerTls
from voxroute_core.serving.access import AccessInterceptor
from voxroute_core.serving.http import behind_keys, probe_routes, serve_http
from voxroute_core.serving.scrape import metrics_route
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry import tracing
from voxroute_core.telemetry.metrics import Metrics

# Well above the limit on a message's text, so that most oversized messages are refused by name.
MAX_MESSAGE_BYTES = 16 * 1024 * 1024
_STOP_GRACE_SECONDS = 1.0
_ARRIVAL_SECONDS = 0.1
"""For calls that were on their way when the port closed."""

logger = logging.getLogger(__name__)


class Server:
    """Not ready until told so."""

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.routes: list[BaseRoute] = []
        """They check keys themselves. With any, the HTTP port is served beside an admin port."""
        self._settings, self._listener = settings, settings.listener
        self._metrics = metrics
        self.keyring = Keyring(settings.access)
        cert, key = settings.access.tls_cert, settings.access.tls_key
        self._tls = ServerTls(cert, key, settings.access.client_ca) if cert and key else None
        self._grpc = grpc.aio.server(
            interceptors=[
                *tracing.interceptors(),
                AccessInterceptor(self.keyring, settings.limits, metrics),
            ],
            options=[
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
                # gRPC would grow its window to many megabytes of text that nobody is reading yet.
                ("grpc.http2.bdp_probe", 0),
                ("grpc.http2.lookahead_bytes", 2 * 1024 * 1024),
                # With port reuse, a second server would silently take half the first one's calls.
                ("grpc.so_reuseport", 0),
                # Pings find callers that have vanished, and callers may ping as often.
                ("grpc.keepalive_time_ms", 30_000),
                ("grpc.http2.max_pings_without_data", 0),
                ("grpc.http2.min_ping_interval_without_data_ms", 5000),
                *_age_options(self._listener.max_connection_age_seconds),
            ],
        )
        self._health = health.aio.HealthServicer()
        self._services: list[str] = []
        self._ready = False
        self._grpc_stop: asyncio.Task[None] | None = None
        self.address = ""
        self.http_address = ""
        self.admin_address = ""
        """Where the metrics are."""

    def add_service(
        self, name: str, register: Callable[[Any, grpc.aio.Server], None], servicer: object
    ) -> None:
        register(servicer, self._grpc)
        self._services.append(f"voxroute.v1.{name}")

    async def set_ready(self, ready: bool) -> None:
        self._ready = ready
        statuses = health_pb2.HealthCheckResponse
        for service in ["", *self._services]:
            await self._health.set(service, statuses.SERVING if ready else statuses.NOT_SERVING)

    async def stop_accepting(self) -> None:
        """Closes the gRPC port and sends GOAWAY, so clients connect elsewhere. Open calls go on."""
        # It lasts as long as they do, or until the stop in `listening` ends them.
        self._grpc_stop = asyncio.create_task(self._grpc.stop(math.inf))
        await asyncio.wait([self._grpc_stop], timeout=_ARRIVAL_SECONDS)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        host, port = self._listener.host, self._listener.port
        host = f"[{host}]" if ":" in host else host
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        reflection.enable_server_reflection(
            [*self._services, health.SERVICE_NAME, reflection.SERVICE_NAME], self._grpc
        )
        await self.set_ready(False)
        try:
            self.address = f"{host}:{self._bind_grpc(f'{host}:{port}')}"
        except RuntimeError:
            raise StartupError(
                f"cannot listen for gRPC on {host}:{port}: the port is taken or the "
                "host is not this machine's; choose another with --port or --host"
            ) from None
        warn_if_exposed(self._settings)
        await self._grpc.start()
        try:
            async with AsyncExitStack() as serving:
                await self._serve_http(serving, host)
                yield
        finally:
            await self.set_ready(False)
            await self._grpc.stop(_STOP_GRACE_SECONDS)
            if self._grpc_stop:
                await self._grpc_stop

    def _bind_grpc(self, address: str) -> int:
        if self._tls:
            return self._grpc.add_secure_port(address, self._tls.grpc_credentials())
        return self._grpc.add_insecure_port(address)

    async def _serve_http(self, serving: AsyncExitStack, host: str) -> None:
        header_seconds = self._settings.limits.max_first_message_seconds

        async def listen(app: ASGIApp, port: int, flag: str, tls: SSLContext | None) -> str:
            listener = serve_http(
                app,
                self._listener.host,
                port,
                flag,
                tls,
                header_seconds,
                takes_websockets=bool(self.routes),
            )
            return f"{host}:{await serving.enter_async_context(listener)}"

        probes = probe_routes(lambda: self._ready)
        scrape = metrics_route(self._metrics, self.keyring)
        if self._listener.admin_port is not None:  # For scrapers that have no credentials.
            admin = Starlette(routes=[*probes, scrape])
            self.admin_address = await listen(
                admin, self._listener.admin_port, "--admin-port", None
            )
        if self._listener.admin_port is None or self.routes:
            rest = Starlette(routes=[] if self.admin_address else [scrape])
            guarded = Mount("", behind_keys(rest, self.keyring))
            app = Starlette(routes=[*probes, *self.routes, guarded])
            tls = self._tls.http_context() if self._tls else None
            self.http_address = await listen(app, self._listener.http_port, "--http-port", tls)
        self.http_address = self.http_address or self.admin_address
        self.admin_address = self.admin_address or self.http_address


def _age_options(seconds: float | None) -> list[tuple[str, int]]:
    """The grace is left without end, so that no call is cut."""
    return [("grpc.max_connection_age_ms", round(seconds * 1000))] if seconds else []


def warn_if_exposed(settings: ServerSettings) -> None:
    if not (is_loopback(settings.listener.host) or settings.access.authenticates):
        logger.warning(
            "listening on %s without API keys: anyone who can reach this server can use it; "
            "set api_keys, api_keys_file or client_ca",
            settings.listener.host,
        )
