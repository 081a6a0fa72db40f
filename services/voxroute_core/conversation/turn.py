"""One turn: its text on the way in, and its events on the way out."""

import asyncio
import io
from collections import deque

from google.protobuf.message import Message

from voxroute import FLUSH
from voxroute.conversation.progress import Progress
from voxroute.requests import Delta
from voxroute.v1 import conversation_pb2, events_pb2
from voxroute_core.audio.playback import Playback
from voxroute_core.conversation.held_voice import HeldVoice
from voxroute_core.stream.accounting import Usage
from voxroute_core.stream.event_queue import EventQueue
from voxroute_core.stream.sentence_queue import SentenceQueue


class Turn:
    """Text waits here untouched until the turn is spoken, so nothing holds up an interrupt."""

    def __init__(
        self, turn_id: str, voice: HeldVoice, events: EventQueue, *, is_reply: bool
    ) -> None:
        self.id = turn_id
        self.voice = voice
        self.progress = Progress(events.playback)
        self.usage = Usage()
        self.task: asyncio.Task[None] | None = None
        self.has_all_text = False
        self.is_stopped = False
        """It failed or was interrupted, so it takes no more text and gives no more audio."""
        self.is_over = False
        """Its last event has left."""
        self.is_computed = False
        self.is_reply = is_reply
        self.is_interrupted = False
        self.spoke_or_ended = asyncio.Event()
        self._events = events
        self._text = io.StringIO(newline="")
        self._deltas: deque[Delta] = deque()
        self._more = asyncio.Event()
        self._omitted: list[tuple[int, int]] = []

    @property
    def text(self) -> str:
        return self._text.getvalue()

    @property
    def length(self) -> int:
        return self._text.tell()

    @property
    def is_audible(self) -> bool:
        """Its listener has some of it still to hear, as far as the server can tell."""
        progress = self.progress
        playing = not self.is_over or progress.played_seconds() < progress.sent_seconds
        return playing and not self.is_interrupted

    def write(self, delta: Delta) -> None:
        repeats_flush = delta is FLUSH and self._deltas and self._deltas[-1] is FLUSH
        if delta and not repeats_flush:
            self._deltas.append(delta)
            self._text.write("" if delta is FLUSH else delta)
            self._more.set()

    def end(self) -> None:
        self.has_all_text = True
        self._more.set()

    def stop(self) -> None:
        self.is_stopped = True
        self._deltas.clear()
        self.spoke_or_ended.set()
        if self.task:
            self.task.cancel()

    def heard_text(self, *, once_played: bool = False) -> str:
        """What its listener has heard so far, or had when interrupted, less what was left out."""
        plays_on = once_played and not self.is_interrupted
        seconds = self.progress.sent_seconds if plays_on else self.progress.played_seconds()
        return self.without_omissions(self.account(seconds).heard.text)

    def without_omissions(self, heard: str) -> str:
        """`heard` is its text, or the start of it."""
        pieces, position = [], 0
        for start, end in sorted(self._omitted):
            pieces.append(heard[position:start])
            position = max(position, end)
        return "".join(pieces) + heard[position:]

    def account(self, played_seconds: float) -> conversation_pb2.Interrupted:
        return self.progress.account(self.text, played_seconds, is_whole=self.is_computed)

    async def feed(self, sentences: SentenceQueue) -> None:
        try:
            while self._deltas or not self.has_all_text:
                if not self._deltas:
                    self._more.clear()
                    await self._more.wait()
                elif (delta := self._deltas.popleft()) is FLUSH:
                    await sentences.flush()
                else:
                    await sentences.push(delta)
            sentences.close()
        finally:
            sentences.stop_timer()

    # It is the `EventSink` of its own stream.

    @property
    def playback(self) -> Playback:
        return self._events.playback

    async def has_room(self) -> None:
        await self._events.has_room()

    def put(self, event: Message, audio_seconds: float = 0.0) -> None:
        if self.is_stopped:
            return
        match event:
            case events_pb2.WordTimes():
                self.progress.add_words(event)
            case events_pb2.Omitted() if event.kind != events_pb2.OMISSION_KIND_IGNORED_MARKUP:
                self._omitted.append((event.text_start, event.text_end))
            case events_pb2.Audio():
                self.spoke_or_ended.set()
            case events_pb2.Finished():
                self.is_computed = True
                self.spoke_or_ended.set()
        self._events.put(event, audio_seconds, self.id)
