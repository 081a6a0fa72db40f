"""A stream's text, from deltas to sentences that wait their turn."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial

from voxroute_core.request.options import SpeechOptions
from voxroute_core.settings.server import TextSettings
from voxroute_core.stream.text_scheduler import ORDINARY_COST, Allowance, TextScheduler
from voxroute_core.text.excerpts import LOOK_AHEAD, MIN_WORDS
from voxroute_core.text.frontend import Frontend, Item, reading_cost, slices
from voxroute_core.text.sentence import Pause, Sentence

# Beyond either the server stops reading, and flow control holds the sender back.
_MAX_WAITING_ITEMS, _MAX_WAITING_LENGTH = 1000, 400_000
# A long text is read at once only this far ahead of its speech: about a minute, and at most two.
_NEEDED_SOON_LENGTH, _NEEDED_SOON_COST = 1000, 2000
_LONG_DELTA = ORDINARY_COST // 2
# Twice the pace of speech. After a slower writer, speech would keep stopping in mid-sentence.
_MIN_CHARACTERS_PER_SECOND = 30
# Text that was sent all at once has had its end within this.
_BURST_SECONDS = 0.02


class SentenceQueue:
    """Takes text on one side and yields sentences, pauses and omissions on the other.

    Its timer runs only between deltas, so text that comes without pauses never meets it.
    """

    def __init__(
        self,
        options: SpeechOptions,
        settings: TextSettings,
        scheduler: TextScheduler,
        *,
        is_spoken: bool = True,
    ) -> None:
        self._scheduler = scheduler
        self.is_spoken = is_spoken
        self._is_live = is_spoken and not options.batch
        self._stream = object()  # Not `self`, which the scheduler would keep with all its text.
        self._reading = Allowance(scheduler, self._stream, is_live=self._is_live)
        self.verbalizing = Allowance(scheduler, self._stream, is_live=self._is_live)
        """Apart from that for reading, which could use it all up on text far ahead."""
        self._frontend = Frontend(
            language=options.language, ssml=options.ssml, pauses=options.pauses
        )
        self._settings = settings
        self._items: deque[Item] = deque()
        self._waiting_length = 0
        self._progressed, self._taken = asyncio.Event(), asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._closed = False
        self._was_urged = False
        """Some wait has already been cut short or sat out, so there is to be no other."""
        self._opening_wait_ms = min(settings.sentence_wait_ms, (options.budget_ms or math.inf) / 4)
        self._min_pace = _MIN_CHARACTERS_PER_SECOND * options.speed
        self._sentence_began_at: float | None = None
        self._draft_length = 0
        """Of the pending sentence's last draft."""
        self.first_text_at: float | None = None
        """When the first text came that was more than white space."""
        self.first_segment_at: float | None = None
        self.characters = 0
        """The code points that it has taken."""

    @property
    def more_may_follow(self) -> bool:
        return not self._closed or any(isinstance(item, Sentence | Pause) for item in self._items)

    async def opening(self, *, may_wait: bool) -> str:
        """The text to tell the language by. "Hola." is too little, so it waits briefly for more."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._opening_wait_ms / 1000):
                while may_wait and not (self._frontend.knows_opening or self._was_urged):
                    self._progressed.clear()
                    await self._progressed.wait()
        return self._frontend.opening

    async def push(self, delta: str, pay: Callable[[int], Awaitable[None]] | None = None) -> None:
        """`pay` is awaited for each slice, with the timer stopped, so no wait cuts a sentence."""
        if not delta:
            await self._reading.run(0, lambda: None)  # Its message was work too.
            return
        self.stop_timer()
        if self.first_text_at is None and not delta.isspace():
            self.first_text_at = time.monotonic()
        if len(delta) > _LONG_DELTA:
            self._reading.lower_to(_NEEDED_SOON_COST)
        for text in slices(delta):
            if pay:
                await pay(len(text))
            self.characters += len(text)
            read = partial(self._frontend.push_slice, text)
            self._release(await self._reading.run(reading_cost(text), read))
            while (
                len(self._items) > _MAX_WAITING_ITEMS or self._waiting_length > _MAX_WAITING_LENGTH
            ):
                self._taken.clear()
                await self._taken.wait()
        if self._frontend.is_waiting:
            self._sentence_began_at = self._sentence_began_at or time.monotonic()
            self._progressed.set()
        self._start_timer()

    async def flush(self) -> None:
        self.stop_timer()
        self._release(await self._reading.run(0, self._frontend.flush))
        self._was_urged = True

    def notice_speech(self) -> None:
        """A sentence has gone to be spoken, so a listener is waiting for the next ones."""
        if self._is_live:
            self._scheduler.notice_speech(self._stream)
        self.verbalizing.raise_to(ORDINARY_COST)
        if self._waiting_length < _NEEDED_SOON_LENGTH:
            self._reading.raise_to(_NEEDED_SOON_COST)

    def close(self, *, cut_short: bool = False) -> None:
        """Text that was cut short may leave markup open."""
        self.stop_timer()
        self._release(self._frontend.flush() if cut_short else self._frontend.close())
        self._closed = self._was_urged = True

    def stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def notice_draft_spoken(self) -> None:
        self.first_segment_at = self.first_segment_at or time.monotonic()
        self.notice_speech()

    def __aiter__(self) -> AsyncIterator[Item]:
        return self.items(lambda: math.inf)

    async def items(self, seconds_until_draft: Callable[[], float]) -> AsyncIterator[Item]:
        """While one is due, it also yields drafts of the sentence that it is waiting for."""
        while self._items or not self._closed:
            if self._items:
                self._taken.set()
                self._waiting_length -= _held_length(self._items[0])
                yield self._items.popleft()
                continue
            wait = max(seconds_until_draft(), self._seconds_until_end_is_overdue())
            if wait <= 0 and (draft := self._new_draft()):
                yield draft
            else:
                self._progressed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait if 0 < wait < math.inf else None):
                        await self._progressed.wait()

    def _seconds_until_end_is_overdue(self) -> float:
        if self._sentence_began_at is None or self._frontend.looks_finished:
            return math.inf
        return self._sentence_began_at + _BURST_SECONDS - time.monotonic()

    def _new_draft(self) -> Sentence | None:
        draft, now = self._frontend.draft(), time.monotonic()
        if draft.text.count(" ") < MIN_WORDS + LOOK_AHEAD or len(draft.text) <= self._draft_length:
            return None
        seconds = now - (self._sentence_began_at or now)
        if not self._draft_length and len(draft.text) < self._min_pace * seconds:
            return None
        self._draft_length = len(draft.text)
        return draft

    def _start_timer(self) -> None:
        frontend, settings = self._frontend, self._settings
        if not frontend.is_waiting:
            return
        release: Callable[[], list[Item]] = frontend.flush
        finished = frontend.looks_finished
        wait_ms = settings.sentence_wait_ms if finished else settings.unfinished_wait_ms
        seconds = wait_ms / 1000
        if self.first_segment_at is None and not finished and frontend.has_clause:
            assert self.first_text_at is not None
            due = self.first_text_at + settings.first_clause_wait_ms / 1000 - time.monotonic()
            if due < seconds:
                release, seconds = self._first_clause, due
        self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer, release)

    def _first_clause(self) -> list[Item]:
        """None, if a draft has opened the stream meanwhile."""
        return [] if self.first_segment_at else self._frontend.release_clause()

    def _on_timer(self, release: Callable[[], list[Item]]) -> None:
        self._was_urged = True
        self._release(release())
        self._start_timer()

    def _release(self, items: list[Item]) -> None:
        if any(isinstance(item, Sentence) for item in items):
            self.first_segment_at = self.first_segment_at or time.monotonic()
            self._sentence_began_at, self._draft_length = None, 0
        self._items.extend(items)
        self._waiting_length += sum(map(_held_length, items))
        self._progressed.set()


def _held_length(item: Item) -> int:
    """With its overrides, each of which is one character of its text however long it is."""
    if not isinstance(item, Sentence):
        return 0
    overrides = item.overrides.values()
    return len(item.text) + sum(len(o.written + o.spoken + o.phonemes) for o in overrides)
