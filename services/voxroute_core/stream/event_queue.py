"""A call's events, waiting for the caller to read them."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Container, Coroutine
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, NamedTuple, Protocol

from google.protobuf.message import Message

from voxroute_core.audio.playback import Playback

_MAX_UNREAD_NOTICES = 256
# How long a call that has failed waits for a caller that does not read.
_LAST_READ_SECONDS = 5.0
_TIMER_RESOLUTION_SECONDS = 0.001

Work = Coroutine[Any, Any, None]


class QueuedEvent(NamedTuple):
    event: Message
    audio_seconds: float = 0.0
    turn_id: str = ""
    request_id: str = ""

    def as_field_of(self, response_type: Any) -> dict[str, Any]:
        return {_event_fields(response_type)[self.event.DESCRIPTOR.name]: self.event}


@cache
def _event_fields(response_type: Any) -> dict[str, str]:
    fields = response_type.DESCRIPTOR.oneofs_by_name["event"].fields
    return {field.message_type.name: field.name for field in fields}


class EventSink(Protocol):
    """Where one text's events go: the call's queue, or a turn's share of one."""

    @property
    def playback(self) -> Playback: ...

    def put(self, event: Message, audio_seconds: float = 0.0) -> None: ...

    async def has_room(self) -> None: ...


class EventQueue:
    """Holds at most the lead plus one segment, since no segment starts without `has_room`."""

    def __init__(self, lead_seconds: float, pacing_lead_seconds: float | None = None) -> None:
        self.playback = Playback()
        self._lead_seconds = lead_seconds
        self._pacing_lead_seconds = pacing_lead_seconds
        self._queue: deque[QueuedEvent] = deque()
        self._notices: deque[QueuedEvent] = deque()
        self._closed = False
        self._error: Exception | None = None
        self._written, self._read = asyncio.Event(), asyncio.Event()

    def put(self, event: Message, audio_seconds: float = 0.0, turn_id: str = "") -> None:
        if not self._closed:
            if audio_seconds:
                self.playback.queue(audio_seconds)
            self._queue.append(QueuedEvent(event, audio_seconds, turn_id))
            self._written.set()

    def announce(self, event: Message, turn_id: str = "", request_id: str = "") -> None:
        """Goes ahead of all that was `put`."""
        if not self._closed:
            self._notices.append(QueuedEvent(event, 0.0, turn_id, request_id))
            self._written.set()

    def drop(self, turn_ids: Container[str] | None = None) -> None:
        """What was `put` for these turns, or for all."""
        kept: deque[QueuedEvent] = deque()
        for queued in self._queue:
            if turn_ids is None or queued.turn_id in turn_ids:
                self.playback.unqueue(queued.audio_seconds)
            else:
                kept.append(queued)
        self._queue = kept
        self._read.set()
        self._written.set()

    def pause(self) -> None:
        """Audio waits, with what was `put` after it, and the listener's clock stops."""
        if not self._closed:
            self.playback.pause()

    def resume(self) -> None:
        self.playback.resume()
        self._written.set()

    def close(self, error: Exception | None = None) -> None:
        """Ends the call after what is already here, with an error or without."""
        if not self._closed:
            self._closed, self._error = True, error
            self.resume()

    @asynccontextmanager
    async def filled_by(self, main: Work, *others: Work) -> AsyncIterator[None]:
        """Runs them while the block does. It closes when `main` ends, or when any fails."""

        def stop() -> None:
            for task in tasks:
                task.remove_done_callback(on_end)
                task.cancel()

        def on_end(task: asyncio.Task[None]) -> None:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, Exception) and not self._closed and not ended:
                self.close(error)
                stop()
                grace = self.playback.queued_seconds + _LAST_READ_SECONDS
                patience.reschedule(asyncio.get_running_loop().time() + grace)
            elif task is tasks[0]:
                self.close()

        tasks, ended = [asyncio.create_task(work) for work in (main, *others)], False
        for task in tasks:
            task.add_done_callback(on_end)
        try:
            async with asyncio.timeout(None) as patience:
                yield
        except TimeoutError as timeout:
            raise self._error or timeout from None
        finally:
            ended = True
            stop()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def has_room(self) -> None:
        while self.playback.queued_seconds > self._lead_seconds:
            self._read.clear()
            await self._read.wait()

    async def has_room_to_announce(self) -> None:
        while len(self._notices) > _MAX_UNREAD_NOTICES:
            self._read.clear()
            await self._read.wait()

    async def __aiter__(self) -> AsyncIterator[QueuedEvent]:
        while self._notices or self._queue or not self._closed:
            if self._notices:
                yield self._notices.popleft()
            elif not self._queue or (self.playback.is_paused and self._queue[0].audio_seconds):
                await self._next_change()
            elif (wait := self._seconds_until_due()) > _TIMER_RESOLUTION_SECONDS:
                await self._next_change(wait)
            else:
                yield self._take()
            self._read.set()
        if self._error:
            raise self._error

    def _seconds_until_due(self) -> float:
        if self._pacing_lead_seconds is None or not self._queue[0].audio_seconds:
            return 0.0
        return self.playback.seconds_in_player() - self._pacing_lead_seconds

    def _take(self) -> QueuedEvent:
        queued = self._queue.popleft()
        if queued.audio_seconds:
            self.playback.send(queued.audio_seconds)
        return queued

    async def _next_change(self, seconds: float | None = None) -> None:
        self._written.clear()
        timer = seconds and asyncio.get_running_loop().call_later(seconds, self._written.set)
        try:
            await self._written.wait()
        finally:
            if timer:
                timer.cancel()
