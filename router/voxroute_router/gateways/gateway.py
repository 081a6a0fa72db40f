"""What every API request passes through, as gRPC calls pass through `AccessInterceptor`."""

import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import grpc
from cachetools import LRUCache
from opentelemetry import trace
from starlette.datastructures import Headers

from voxroute import VoxrouteError
from voxroute.errors import http_status
from voxroute.v1.conversation_pb2 import ConverseRequest
from voxroute_core.base.errors import for_caller
from voxroute_core.request.options import SpeechOptions
from voxroute_core.security.caller import Caller, current_caller, spend_characters
from voxroute_core.security.keyring import Keyring
from voxroute_core.security.tokens import Grant, current_grant, not_granted
from voxroute_core.serving.converse_call import Respond
from voxroute_core.serving.speech_service import Adjust, SpeechService, Write
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.call_record import (
    Protocol,
    count_failure,
    name_key,
    recorded_call,
)
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.telemetry.tracing import mark_failed
from voxroute_router.gateways.origins import (
    AllowedOrigins,
    refuse_other_names,
    refuse_other_origins,
)
from voxroute_router.settings import RouterSettings

_STATUS_BY_REASON = {"MESSAGE_TOO_LARGE": 413}
_CONNECTIONS_REMEMBERED = 10_000
_NOT_NEEDED = "not-needed"
"""The token of a router without keys, so that an application runs there unchanged."""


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
        self.limits = settings.limits
        self.allowed_origins = AllowedOrigins(router_settings)
        self.socket_paths: set[str] = set()
        self._keyring = keyring
        self._settings = settings
        self._metrics = metrics
        self._own_hosts = None if settings.access.authenticates else router_settings.browser_hosts
        self._is_accepting = True
        self._connected_at: LRUCache[object, float] = LRUCache(_CONNECTIONS_REMEMBERED)

    def stop_accepting(self) -> None:
        """The port stays open for the probes, so a drain would otherwise never end."""
        self._is_accepting = False

    def recorded_call(self, protocol: Protocol) -> AbstractContextManager[None]:
        return recorded_call(protocol, self._metrics)

    def admit(self, authorization: str) -> None:
        """Makes the holder of a key or token the present caller."""
        current_caller.set(_named(self._keyring.identify(authorization, takes_tokens=True)))
        if not self._is_accepting:
            self.speech.drain.refuse_if_begun()

    @contextmanager
    def acting_as(self, key_name: str) -> Iterator[None]:
        """For a protocol that has no keys. On a router that has none either, it does nothing."""
        has_keys = self._settings.access.requires_keys
        before = current_caller.set(_named(self._keyring.named(key_name)) if has_keys else None)
        try:
            yield
        finally:
            current_caller.reset(before)

    def refuse_other_origins(self, headers: Headers) -> None:
        if headers.get("origin") not in self.allowed_origins:
            refuse_other_origins(headers, self._own_hosts)

    def refuse_other_names(self, headers: Headers) -> None:
        """For a GET whose answer is private. From its own origin, a page sends no `Origin`."""
        if "origin" not in headers:
            refuse_other_names(f"//{headers.get('host', '')}", self._own_hosts)

    async def speak(self, options: SpeechOptions, text: str, write: Write) -> None:
        """Within the limits of the caller's key."""
        caller = current_caller.get()
        with caller.stream() if caller else nullcontext():
            spend_characters(len(text))
            await self.speech.speak(options, text, write)

    async def converse(
        self, requests: AsyncIterator[ConverseRequest], write: Respond, adjust: Adjust | None = None
    ) -> None:
        """One `Converse` call, within the limits of the caller's key."""
        caller = current_caller.get()
        with caller.stream() if caller else nullcontext():
            await self.speech.converse(requests, write, adjust)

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

    def report(self, cause: Exception) -> VoxrouteError:
        """Counts a request's failure, and gives what its caller may be told."""
        error = for_caller(cause)
        count_failure(error, self._metrics)
        mark_failed(trace.get_current_span(), error.reason)
        return error

    def should_close(self, connection: object) -> bool:
        """After this response, so that its client connects anew, perhaps to another router."""
        now = time.monotonic()
        age = now - self._connected_at.setdefault(connection, now)
        max_age = self._settings.listener.max_connection_age_seconds or math.inf
        if closes := age > max_age or self.speech.drain.begun.is_set():
            del self._connected_at[connection]
        return closes


def _named(caller: Caller | None) -> Caller | None:
    if caller:
        name_key(caller.name)
    return caller


def status_of(error: VoxrouteError) -> int:
    return _STATUS_BY_REASON.get(error.reason) or http_status(error.code)
