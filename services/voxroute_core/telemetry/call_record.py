"""What one call used and how it went: the usage counters, and the `call_finished` log record."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import grpc
from prometheus_client import Counter

from voxroute import VoxrouteError
from voxroute.tracing import request_id
from voxroute_core.telemetry.logs import log_event
from voxroute_core.telemetry.metrics import Metrics

Protocol = Literal["grpc", "http", "websocket", "realtime", "wyoming"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """How long one stream took to be heard, and what bears on that."""

    first_audio_ms: int | None = None
    predicted_ms: int | None = None
    budget_ms: int | None = None
    text_wait_ms: int | None = None
    """Before that, for enough text to speak."""
    backend: str | None = None


class CallRecord:
    """It holds nothing that a caller wrote, and no secret."""

    def __init__(self, protocol: Protocol, metrics: Metrics) -> None:
        self.key = ""
        """Its name. Empty on a server without keys, and for a call whose key was not accepted."""
        self.voice: str | None = None
        self.language: str | None = None
        self.failovers = self.underruns = self.turns = self.failed_turns = 0
        self.budget_missed = False
        self.is_complete = False
        """No speech was left to send. Without this or a failure, its client has cut it short."""
        self.is_part_of_another = False
        """It is a segment of a call that a router records."""
        self._protocol = protocol
        self._metrics = metrics
        self._began_at = time.monotonic()
        self._characters, self._audio_seconds = 0, 0.0
        self._slowest = Start()
        self._failure: grpc.StatusCode | None = None
        self._reason = ""

    def count_characters(self, count: int) -> None:
        self._characters += count
        self._metrics.key_characters.labels(self.key).inc(count)

    def count_audio(self, seconds: float) -> None:
        if seconds:
            self._audio_seconds += seconds
            self._audio_counter.inc(seconds)

    def add_start(self, start: Start) -> None:
        self._slowest = max(start, self._slowest, key=lambda one: one.first_audio_ms or 0)

    def fail(self, error: VoxrouteError) -> None:
        self._failure, self._reason = error.code, error.reason

    def fail_turn(self, error: VoxrouteError) -> None:
        self.failed_turns += 1
        self._reason = error.reason

    def log(self) -> None:
        ending = grpc.StatusCode.OK if self.is_complete else grpc.StatusCode.CANCELLED
        fields = {
            "request_id": request_id.get(),
            "key": self.key,
            "protocol": self._protocol,
            "status": (self._failure or ending).name,
            "reason": self._reason or None,
            "voice": self.voice,
            "language": self.language,
            "characters": self._characters,
            "audio_seconds": round(self._audio_seconds, 6),
            "call_seconds": round(time.monotonic() - self._began_at, 3),
            "turns": self.turns,
            "failed_turns": self.failed_turns,
            **vars(self._slowest),
            "budget_missed": self.budget_missed,
            "underruns": self.underruns,
            "failovers": self.failovers,
        }
        log_event(logger, "call_finished", fields)

    @cached_property
    def _audio_counter(self) -> Counter:
        return self._metrics.key_audio_seconds.labels(self.key)


_current: ContextVar[CallRecord] = ContextVar("current_record")


def current_record() -> CallRecord:
    """Of the call that this task serves."""
    return _current.get()


@contextmanager
def recorded_call(protocol: Protocol, metrics: Metrics) -> Iterator[None]:
    """Each protocol opens this before it checks anything, so that refusals have a record too."""
    record = CallRecord(protocol, metrics)
    _current.set(record)  # Each call runs in a task of its own.
    try:
        yield
    finally:
        if not record.is_part_of_another:
            record.log()


def name_key(name: str) -> None:
    """Requests that are not for speech have no record, and are not affected."""
    if record := _current.get(None):
        record.key = name


def count_failure(error: VoxrouteError, metrics: Metrics) -> None:
    """Of a call, or of any other request."""
    metrics.errors.labels(error.code.name).inc()
    if record := _current.get(None):
        record.fail(error)
