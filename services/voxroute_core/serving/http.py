"""An HTTP port, and the probes on it."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import h11
import uvicorn
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from voxroute import VoxrouteError
from voxroute.errors import http_status
from voxroute_core.base.errors import StartupError
from voxroute_core.security.keyring import Keyring

# Longer than the minute for which load balancers keep an idle connection.
_KEEP_ALIVE_SECONDS = 75
MAX_FRAME_BYTES = 16 * 1024 * 1024
"""Of a WebSocket's message, as of a gRPC one."""


def probe_routes(is_ready: Callable[[], bool]) -> list[Route]:
    async def alive(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def ready(_: Request) -> Response:
        return PlainTextResponse("ready\n") if is_ready() else PlainTextResponse("not ready\n", 503)

    return [Route("/healthz", alive), Route("/readyz", ready)]


def behind_keys(app: ASGIApp, keyring: Keyring) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        try:
            scope["user"] = keyring.identify(Headers(scope=scope).get("authorization", ""))
        except VoxrouteError as error:
            answer = PlainTextResponse(
                f"{error.message}\n", http_status(error.code), {"WWW-Authenticate": "Bearer"}
            )
        await answer(scope, receive, send)

    return checked


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the process, which has gRPC to shut down too."""
        yield


def _with_header_timeout(seconds: float) -> type[H11Protocol]:
    """uvicorn times only an idle connection, and any byte stops that timer."""

    class Protocol(H11Protocol):
        _hang_up: asyncio.TimerHandle | None = None
        _is_upgraded = False

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._time_headers(awaited=True)

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            is_between_requests = not self.cycle or self.cycle.response_complete
            self._time_headers(awaited=is_between_requests and not self._is_upgraded)

        def handle_websocket_upgrade(self, event: h11.Request) -> None:
            self._is_upgraded = True
            super().handle_websocket_upgrade(event)

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            self._time_headers(awaited=False)

        def _time_headers(self, *, awaited: bool) -> None:
            if awaited:
                self._hang_up = self._hang_up or self.loop.call_later(seconds, self.transport.close)
            elif self._hang_up:
                self._hang_up.cancel()
                self._hang_up = None

    return Protocol


def listen_on(host: str, port: int, protocol: str, flag: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StartupError(
            f"cannot listen for {protocol} on {host}:{port} ({error.strerror}); "
            f"choose another with {flag}"
        ) from None


@asynccontextmanager
async def serve_http(
    app: ASGIApp,
    host: str,
    port: int,
    flag: str,
    tls: ssl.SSLContext | None,
    header_seconds: float,
    *,
    takes_websockets: bool,
) -> AsyncIterator[int]:
    """Serves the app while the block runs, and gives the port that was bound."""
    listener = listen_on(host, port, "HTTP", flag)
    config = uvicorn.Config(
        app,
        http=_with_header_timeout(header_seconds),
        lifespan="off",
        ws="websockets-sansio" if takes_websockets else "none",
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,  # Audio hardly shrinks, and it would cost the router's core.
        ws_ping_timeout=None,  # A slow reader answers late. The idle limits end a dead one.
        proxy_headers=False,
        log_config=None,
        log_level=logging.WARNING,  # Below that it logs every header and frame.
        access_log=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=1,
    )
    config.load()
    config.ssl = tls
    server = _EmbeddedServer(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield listener.getsockname()[1]
    finally:
        server.should_exit = True
        await serving
