"""The holder of an API key, and what it has used of its limits."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import grpc

from voxroute import VoxrouteError

# Batch work leaves the rest of an allowance to the key's live calls.
_BATCH_SHARE = 0.9
_MAX_NAP_SECONDS = 1.0


class Caller:
    """Counts within this process only. A limit of None is no limit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.max_streams: int | None = None
        self.max_characters_per_minute: int | None = None
        self.reads_all_usage = False
        self._streams = 0
        self._characters = 0.0
        """A leaky bucket: it holds a minute's allowance, and empties in a minute."""
        self._leaked_at = time.monotonic()

    @contextmanager
    def stream(self) -> Iterator[None]:
        if self.max_streams is not None and self._streams >= self.max_streams:
            message = f"the API key {self.name} is at its limit of {self.max_streams} open streams"
            raise VoxrouteError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, "STREAM_LIMIT")
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1

    def spend(self, characters: int) -> None:
        """Takes all of them or none."""
        limit = self.max_characters_per_minute
        if limit is None or not characters:
            return
        self._leak(limit)
        excess = self._characters + characters - limit
        if excess <= 0:
            self._characters += characters
            return
        message = f"the API key {self.name} is limited to {limit} characters a minute"
        metadata = {}
        if characters > limit:
            message += f", and this text needs {characters} at once"
        else:
            metadata["retry_after_ms"] = str(math.ceil(excess * 60_000 / limit))
        code = grpc.StatusCode.RESOURCE_EXHAUSTED
        raise VoxrouteError(code, message, "CHARACTER_LIMIT", metadata=metadata)

    async def spend_in_time(self, characters: float) -> None:
        """Takes them as the allowance refills, however many they are."""
        while limit := self.max_characters_per_minute:  # A reload of the keys may change it.
            self._leak(limit)
            taken = min(characters, max(0.0, limit * _BATCH_SHARE - self._characters))
            self._characters += taken
            characters -= taken
            if characters <= 0:
                return
            await asyncio.sleep(min(characters * 60 / limit, _MAX_NAP_SECONDS))

    def _leak(self, limit: int) -> None:
        now = time.monotonic()
        self._characters = max(0.0, self._characters - (now - self._leaked_at) * limit / 60)
        self._leaked_at = now


current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)
"""Whose speech this task serves. None in other calls, and on a server without keys."""


def spend_characters(count: int) -> None:
    """Raises `VoxrouteError` if they would take the present call's key over its limit."""
    if caller := current_caller.get():
        caller.spend(count)


async def wait_for_characters(count: int) -> None:
    """For batch work, which waits for its key's allowance instead of being refused."""
    if caller := current_caller.get():
        await caller.spend_in_time(count)
