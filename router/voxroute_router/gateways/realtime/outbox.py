"""Events on their way to the client."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable

from voxroute import VoxrouteError
from voxroute.errors import http_status
from voxroute_router.gateways.realtime.fields import Json, new_id

_PARAMETERS = {
    "config.voice": "session.audio.output.voice",
    "voice": "session.audio.output.voice",
    "remember.entry": "item",
    "remember.entry.tool_result.call_id": "item.call_id",
    "config.speed": "session.audio.output.speed",
    "config.language": "session.audio.input.transcription.language",
}


class RealtimeError(Exception):
    """A refusal that clients recognise by its code."""

    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.param = param


class Outbox:
    """`put` does not wait, so each change sends its events with no other's between them."""

    def __init__(self, send: Callable[[str], Awaitable[None]]) -> None:
        self._send = send
        self._waiting: deque[str] = deque()
        self._sending = asyncio.Lock()

    def put(self, kind: str, /, **fields: object) -> None:
        self._waiting.append(json.dumps({"type": kind, "event_id": new_id("event"), **fields}))

    def put_error(self, error: VoxrouteError | RealtimeError, event_id: object = None) -> None:
        cause = event_id if isinstance(event_id, str) else None
        self.put("error", error={**error_fields(error), "event_id": cause})

    async def flush(self) -> None:
        async with self._sending:
            while self._waiting:
                await self._send(self._waiting.popleft())


def error_fields(error: VoxrouteError | RealtimeError) -> Json:
    if isinstance(error, RealtimeError):
        kind, code, message, param = "invalid_request_error", error.code, str(error), error.param
    else:
        kind = "invalid_request_error" if http_status(error.code) < 500 else "server_error"
        code = error.reason.lower()
        param = _PARAMETERS.get(error.field, error.field.replace("listening.", "session.", 1))
        message = error.message.replace(f"{error.field}: ", f"{param}: ", 1)
    return {"type": kind, "code": code, "message": message, "param": param or None}
