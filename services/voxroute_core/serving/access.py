"""What every gRPC call passes through: its key, that key's limits, and limits on idle time."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, nullcontext
from typing import Any

import grpc

from voxroute.v1.conversation_pb2 import ConverseResponse
from voxroute.v1.speech_pb2 import SynthesizeResponse
from voxroute_core.base.errors import field_error
from voxroute_core.security.caller import current_caller, spend_characters
from voxroute_core.security.keyring import Keyring
from voxroute_core.serving.idle import IdleWatch, WatchedContext, idle_too_long
from voxroute_core.serving.rpc import Context, reported_errors
from voxroute_core.settings.server import LimitSettings
from voxroute_core.telemetry.call_record import name_key, recorded_call
from voxroute_core.telemetry.metrics import Metrics

_HEALTH = "/grpc.health.v1.Health/"
_FOR_CLIENTS = "/voxroute.v1.SpeechService/", "/voxroute.v1.RouterService/"
_SYNTHESIZE = "/voxroute.v1.SpeechService/Synthesize"
_SPEECH_RESPONSES: dict[str, Callable[..., object]] = {
    _SYNTHESIZE: SynthesizeResponse,
    "/voxroute.v1.SpeechService/Converse": ConverseResponse,
}

Requests = AsyncIterator[Any]


class AccessInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self, keyring: Keyring, settings: LimitSettings, metrics: Metrics) -> None:
        self._keyring = keyring
        self._settings = settings
        self._metrics = metrics

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        if (handler := await continuation(handler_call_details)) is None:
            return None

        async def serve(requests: Requests, context: Context) -> Any:
            is_speech = handler_call_details.method in _SPEECH_RESPONSES
            with recorded_call("grpc", self._metrics) if is_speech else nullcontext():
                return await self._serve(handler_call_details, handler, requests, context)

        # On the wire a single request is a stream too. Taken as one, it is read only once the key
        # is checked, and is not waited for without end.
        as_handler: Any = grpc.stream_unary_rpc_method_handler
        if handler.response_streaming:
            as_handler = grpc.stream_stream_rpc_method_handler
        return as_handler(serve, handler.request_deserializer, handler.response_serializer)

    async def _serve(
        self, details: grpc.HandlerCallDetails, handler: Any, requests: Requests, context: Any
    ) -> Any:
        method = details.method
        response_type = _SPEECH_RESPONSES.get(method)
        async with (
            reported_errors(context, self._metrics, response_type),
            AsyncExitStack() as limits,
        ):
            if not method.startswith(_HEALTH):
                header = dict(details.invocation_metadata or ()).get("authorization", "")
                takes_tokens = method.startswith(_FOR_CLIENTS)
                current_caller.set(
                    caller := self._keyring.identify(str(header), takes_tokens=takes_tokens)
                )
                if caller and response_type:
                    name_key(caller.name)
                    limits.enter_context(caller.stream())
            first = await self._first(requests)
            if not handler.request_streaming:
                if first is None:
                    raise field_error("request", "the call ended without one")
                return await _run(handler.unary_unary or handler.unary_stream, first, context)
            requests = _rejoined(first, requests)
            if method == _SYNTHESIZE:  # A conversation keeps its own time, and pays by the turn.
                watch = IdleWatch(self._settings.max_idle_seconds)
                await limits.enter_async_context(watch.enforced())
                requests, context = _metered(requests, watch), WatchedContext(context, watch)
            return await _run(handler.stream_stream or handler.stream_unary, requests, context)

    async def _first(self, requests: Requests) -> Any:
        seconds = self._settings.max_first_message_seconds
        try:
            async with asyncio.timeout(seconds):
                return await anext(requests, None)
        except TimeoutError:
            raise idle_too_long("max_first_message_seconds", seconds) from None


async def _run(behaviour: Callable[..., Any], request: object, context: Context) -> Any:
    result = behaviour(request, context)
    if not inspect.isasyncgen(result):
        return await result
    async with aclosing(result):
        async for response in result:
            await context.write(response)
    return None


async def _rejoined(first: Any, rest: Requests) -> Requests:
    request = first
    while request is not None:
        yield request
        request = await anext(rest, None)


async def _metered(requests: Requests, watch: IdleWatch) -> Requests:
    while (request := await watch.wait_for(anext(requests, None))) is not None:
        spend_characters(len(request.segment.text))  # Other text is paid for as it is read.
        yield request
