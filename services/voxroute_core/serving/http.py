"""The HTTP port: metrics and probes."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from voxroute import VoxrouteError
from voxroute_core.errors import StartupError
from voxroute_core.metrics import Metrics
from voxroute_core.security.keyring import Keyring

# Longer than the minute for which load balancers keep an idle connection.
_KEEP_ALIVE_SECONDS = 75


def metrics_route(metrics: Metrics) -> Route:
    async def scrape(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return Route("/metrics", scrape)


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
            keyring.identify(Headers(scope=scope).get("authorization", ""))
        except VoxrouteError as error:
            answer = PlainTextResponse(f"{error.message}\n", 401, {"WWW-Authenticate": "Bearer"})
        await answer(scope, receive, send)

    return checked


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the process, which has gRPC to shut down too."""
        yield


@asynccontextmanager
async def serve_http(
    app: ASGIApp, host: str, port: int, flag: str, tls: ssl.SSLContext | None
) -> AsyncIterator[int]:
    """Serves the app while the block runs, and gives the port that was bound."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise StartupError(
            f"cannot listen for HTTP on {host}:{port} ({error.strerror}); "
            f"choose another with {flag}"
        ) from None
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_config=None,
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
