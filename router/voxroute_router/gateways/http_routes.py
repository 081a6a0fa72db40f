"""Takes HTTP requests through the gateway to their endpoints."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import nullcontext
from contextvars import Context
from functools import cache, partial

import grpc
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route, compile_path
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from voxroute import VoxrouteError
from voxroute.tracing import REQUEST_ID_KEY, request_id
from voxroute_core.base.errors import field_error, quoted
from voxroute_core.telemetry.tracing import server_span
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.gateway import Gateway, status_of

Endpoints = Mapping[str, Callable[[Exchange], Awaitable[None]]]
"""By method and path, such as `GET /v1/models/{id}`."""
ErrorBody = Callable[[VoxrouteError, int], object]


def http_routes(gateway: Gateway, endpoints: Endpoints, error_body: ErrorBody) -> list[BaseRoute]:
    app = http_app(gateway, endpoints, error_body)
    return [Route(path, app) for path in dict.fromkeys(e.split()[1] for e in endpoints)]


def http_app(
    gateway: Gateway, endpoints: Endpoints, error_body: ErrorBody, speaking: Collection[str] = ()
) -> ASGIApp:
    """A request to one of the `speaking` endpoints is a call, and has a record."""

    async def answer(exchange: Exchange) -> None:
        request = exchange.request
        asked = f"{request.method} {request.scope['path']}"
        route, request.scope["path_params"] = _match(asked, endpoints)
        with (
            server_span(route or "HTTP", request.headers, {}) as span,
            gateway.recorded_call("http") if route in speaking else nullcontext(),
        ):
            try:
                _admit(gateway, request)
                if route is None:
                    message = f"there is no {quoted(asked)}; there are {', '.join(endpoints)}"
                    raise VoxrouteError(grpc.StatusCode.NOT_FOUND, message, "UNKNOWN_URL")
                await endpoints[route](exchange)
            except ClientDisconnect:
                pass
            except Exception as cause:
                error = gateway.report(cause)
                if exchange.status is None:
                    await exchange.respond(error_response(error, error_body))
            if exchange.status:
                span.set_attribute("http.response.status_code", exchange.status)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
            return
        request = Request(scope, receive)
        exchange = Exchange(request, send, gateway.limits, partial(_headers, gateway, request))
        # A connection's next request can inherit the last one's context: its key and trace.
        await asyncio.create_task(answer(exchange), context=Context())

    return CORSMiddleware(
        serve,
        allow_origins=gateway.allowed_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["*"],
    )


def error_response(error: VoxrouteError, error_body: ErrorBody) -> JSONResponse:
    status = status_of(error)
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    if wait_ms := error.metadata.get("retry_after_ms"):
        headers |= {"retry-after-ms": wait_ms, "retry-after": str(math.ceil(int(wait_ms) / 1000))}
    elif error.reason == "OVER_BUDGET":  # No backend could meet it even when idle.
        headers["x-should-retry"] = "false"
    return JSONResponse(error_body(error, status), status, headers)


def _admit(gateway: Gateway, request: Request) -> None:
    gateway.refuse_other_origins(request.headers)
    if (path := request.scope["path"]) in gateway.socket_paths:
        problem = f"{path} is a WebSocket; any proxy on the way must pass on upgrades"
        raise field_error("upgrade", problem)
    gateway.admit(request.headers.get("authorization", ""))


def _headers(gateway: Gateway, request: Request) -> dict[str, str]:
    headers = {
        REQUEST_ID_KEY: request_id.get(),
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
    }
    if gateway.should_close(request.client):
        headers["connection"] = "close"
    return headers


def _match(asked: str, routes: Iterable[str]) -> tuple[str | None, dict[str, str]]:
    for route in routes:
        if found := _pattern(route).fullmatch(asked):
            return route, found.groupdict()
    return None, {}


@cache
def _pattern(route: str) -> re.Pattern[str]:
    method, path = route.split()
    return re.compile(f"{method} {compile_path(path)[0].pattern.removeprefix('^')}")
