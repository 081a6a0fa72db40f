"""What every API request passes through, as gRPC calls pass through `AccessInterceptor`."""

import asyncio
import math
import re
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import contextmanager, nullcontext, suppress
from contextvars import Context
from functools import cache

import grpc
from cachetools import LRUCache
from opentelemetry import trace
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute, compile_path
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose, WebSocketDisconnect, WebSocketState

from voxroute import VoxrouteError
from voxroute.errors import http_status
from voxroute.tracing import REQUEST_ID_KEY, request_id
from voxroute.v1.conversation_pb2 import ConverseRequest
from voxroute_core.base.errors import field_error, for_caller, quoted
from voxroute_core.request.options import SpeechOptions
from voxroute_core.security.caller import current_caller, spend_characters
from voxroute_core.security.keyring import Keyring
from voxroute_core.security.tokens import Grant, current_grant, not_granted
from voxroute_core.serving.converse_call import Respond
from voxroute_core.serving.speech_service import Adjust, SpeechService, Write
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.telemetry.tracing import mark_failed, server_span
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.origins import refuse_other_names, refuse_other_origins
from voxroute_router.gateways.sockets import Socket, authorization_of
from voxroute_router.settings import RouterSettings

Endpoints = Mapping[str, Callable[[Exchange], Awaitable[None]]]
"""By method and path, such as `GET /v1/models/{id}`."""
ErrorBody = Callable[[VoxrouteError, int], object]

_STATUS_BY_REASON = {"MESSAGE_TOO_LARGE": 413}
_CONNECTIONS_REMEMBERED = 10_000
_NOT_NEEDED = "not-needed"
"""The token of a router without keys, so that an application runs there unchanged."""
_CLOSE_CODES_FROM = 4000
"""A WebSocket that fails is closed with this plus the HTTP status."""
_FAREWELL_SECONDS = 5.0


class Gateway:
    def __init__(
        self,
        speech: SpeechService,
        keyring: Keyring,
        settings: ServerSettings,
        router_settings: RouterSettings,
        metrics: Metrics,
    ) -> None:
        self.speech = speech
        self._keyring = keyring
        self._settings = settings
        self._metrics = metrics
        self._own_hosts = None if settings.access.authenticates else router_settings.browser_hosts
        self._allowed_origins = router_settings.allowed_origins
        self._is_accepting = True
        self._socket_paths: set[str] = set()
        self._connected_at: LRUCache[object, float] = LRUCache(_CONNECTIONS_REMEMBERED)

    def stop_accepting(self) -> None:
        """The port stays open for the probes, so a drain would otherwise never end."""
        self._is_accepting = False

    def app(self, endpoints: Endpoints, error_body: ErrorBody) -> ASGIApp:
        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "websocket":
                await WebSocketClose()(scope, receive, send)
                return
            request = Request(scope, receive)
            exchange = Exchange(
                request, send, self._settings.limits, lambda: self._headers(request)
            )
            # A connection's next request can inherit the last one's context: its key and trace.
            await asyncio.create_task(
                self._serve(exchange, endpoints, error_body), context=Context()
            )

        return CORSMiddleware(
            serve,
            allow_origins=self._allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["*"],
        )

    def routes(self, endpoints: Endpoints, error_body: ErrorBody) -> list[BaseRoute]:
        app = self.app(endpoints, error_body)
        return [Route(path, app) for path in dict.fromkeys(e.split()[1] for e in endpoints)]

    def socket_route(
        self,
        path: str,
        serve: Callable[[Socket], Awaitable[None]],
        *,
        subprotocols: Collection[str] = (),
        tell: Callable[[Socket, VoxrouteError], Awaitable[None]] | None = None,
    ) -> BaseRoute:
        """`tell` sends the error that ends a call, since a page cannot read a refused handshake."""

        async def answer(websocket: WebSocket) -> None:
            offered = (name for name in websocket.scope["subprotocols"] if name in subprotocols)
            socket = Socket(websocket, next(offered, None), self._settings.limits)
            await asyncio.create_task(self._serve_socket(socket, serve, tell), context=Context())

        self._socket_paths.add(path)
        return WebSocketRoute(path, answer)

    async def converse(
        self, requests: AsyncIterator[ConverseRequest], write: Respond, adjust: Adjust | None = None
    ) -> None:
        """One `Converse` call, within the limits of the caller's key."""
        caller = current_caller.get()
        with caller.stream() if caller else nullcontext():
            await self.speech.converse(requests, write, adjust)

    @contextmanager
    def acting_as(self, key_name: str) -> Iterator[None]:
        """For a protocol that has no keys. On a router that has none either, it does nothing."""
        has_keys = self._settings.access.requires_keys
        before = current_caller.set(self._keyring.named(key_name) if has_keys else None)
        try:
            yield
        finally:
            current_caller.reset(before)

    def issue_token(self, ttl_seconds: int, grant: Grant | None = None) -> tuple[str, int]:
        """For the caller's key. Gives also the Unix time at which it expires."""
        grant = grant or Grant()
        if current_grant():
            raise not_granted("make tokens")
        if caller := current_caller.get():
            return self._keyring.signer_of(caller).issue(ttl_seconds, grant)
        if grant != Grant():
            message = "this server has no API keys, so a token cannot carry limits or settings"
            raise VoxrouteError(grpc.StatusCode.FAILED_PRECONDITION, message, "NO_KEYS")
        return _NOT_NEEDED, int(time.time()) + ttl_seconds

    async def speak(self, options: SpeechOptions, text: str, write: Write) -> None:
        """Within the limits of the caller's key."""
        caller = current_caller.get()
        with caller.stream() if caller else nullcontext():
            spend_characters(len(text))
            await self.speech.speak(options, text, write)

    def report(self, cause: Exception) -> VoxrouteError:
        """Counts a request's failure, and gives what its caller may be told."""
        error = for_caller(cause)
        self._metrics.errors.labels(error.code.name).inc()
        mark_failed(trace.get_current_span(), error.reason)
        return error

    async def _serve(self, exchange: Exchange, endpoints: Endpoints, error_body: ErrorBody) -> None:
        request = exchange.request
        asked = f"{request.method} {request.scope['path']}"
        route, request.scope["path_params"] = _match(asked, endpoints)
        with server_span(route or "HTTP", request.headers, {}) as span:
            try:
                self._refuse_other_origins(request.headers)
                if (path := request.scope["path"]) in self._socket_paths:
                    problem = f"{path} is a WebSocket; any proxy on the way must pass on upgrades"
                    raise field_error("upgrade", problem)
                self._admit(request.headers.get("authorization", ""))
                if route is None:
                    message = f"there is no {quoted(asked)}; there are {', '.join(endpoints)}"
                    raise VoxrouteError(grpc.StatusCode.NOT_FOUND, message, "UNKNOWN_URL")
                await endpoints[route](exchange)
            except ClientDisconnect:
                pass
            except Exception as cause:
                error = self.report(cause)
                if exchange.status is None:
                    await exchange.respond(error_response(error, error_body))
            if exchange.status:
                span.set_attribute("http.response.status_code", exchange.status)

    async def _serve_socket(
        self,
        socket: Socket,
        serve: Callable[[Socket], Awaitable[None]],
        tell: Callable[[Socket, VoxrouteError], Awaitable[None]] | None,
    ) -> None:
        websocket = socket.websocket
        with (
            server_span(f"GET {websocket.scope['path']}", websocket.headers, {}),
            suppress(WebSocketDisconnect, TimeoutError),
        ):
            try:
                self._refuse_other_origins(websocket.headers)
                await websocket.accept(
                    socket.subprotocol, [(REQUEST_ID_KEY.encode(), request_id.get().encode())]
                )
                self._admit(authorization_of(websocket))
                async with socket.while_open():
                    await serve(socket)
                await socket.close()
            except WebSocketDisconnect:
                pass
            except Exception as cause:
                error = self.report(cause)
                status = _status_of(error)
                if websocket.application_state is WebSocketState.CONNECTING:
                    await websocket.send_denial_response(PlainTextResponse(error.message, status))
                elif websocket.application_state is WebSocketState.CONNECTED:
                    async with asyncio.timeout(_FAREWELL_SECONDS):
                        if tell:
                            await tell(socket, error)
                        await socket.close(_CLOSE_CODES_FROM + status, error.reason)

    def refuse_other_names(self, headers: Headers) -> None:
        """For a GET whose answer is private. From its own origin, a page sends no `Origin`."""
        if "origin" not in headers:
            refuse_other_names(f"//{headers.get('host', '')}", self._own_hosts)

    def _refuse_other_origins(self, headers: Headers) -> None:
        if headers.get("origin") not in self._allowed_origins:
            refuse_other_origins(headers, self._own_hosts)

    def _admit(self, authorization: str) -> None:
        current_caller.set(self._keyring.identify(authorization, takes_tokens=True))
        if not self._is_accepting:
            self.speech.drain.refuse_if_begun()

    def _headers(self, request: Request) -> dict[str, str]:
        headers = {
            REQUEST_ID_KEY: request_id.get(),
            "cache-control": "no-store",
            "x-content-type-options": "nosniff",
        }
        now, max_age = (
            time.monotonic(),
            self._settings.listener.max_connection_age_seconds or math.inf,
        )
        age = now - self._connected_at.setdefault(request.client, now)
        if age > max_age or self.speech.drain.begun.is_set():
            del self._connected_at[request.client]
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


def _status_of(error: VoxrouteError) -> int:
    return _STATUS_BY_REASON.get(error.reason) or http_status(error.code)


def error_response(error: VoxrouteError, error_body: ErrorBody) -> JSONResponse:
    status = _status_of(error)
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    if wait_ms := error.metadata.get("retry_after_ms"):
        headers |= {"retry-after-ms": wait_ms, "retry-after": str(math.ceil(int(wait_ms) / 1000))}
    elif error.reason == "OVER_BUDGET":  # No backend could meet it even when idle.
        headers["x-should-retry"] = "false"
    return JSONResponse(error_body(error, status), status, headers)
