"""Speaks a call's turns in order, and stops them when told to."""

import asyncio
import copy
import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import closing
from dataclasses import replace

from google.protobuf.message import Message

from voxroute import VoxrouteError
from voxroute.requests import Delta
from voxroute.v1 import conversation_pb2, events_pb2
from voxroute_core.base.errors import field_error, for_caller, too_large
from voxroute_core.base.languages import primary_language
from voxroute_core.conversation.held_voice import HeldVoice
from voxroute_core.conversation.resume import check_resume
from voxroute_core.conversation.turn import Turn
from voxroute_core.conversation.turn_registry import MAX_OPEN_TEXT, TurnRegistry
from voxroute_core.request.options import SpeechOptions
from voxroute_core.security.caller import spend_characters
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.event_queue import EventQueue, QueuedEvent
from voxroute_core.stream.pipeline import run_stream
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.telemetry.call_record import current_record
from voxroute_core.text.language_tracker import LanguageTracker


class Conversation:
    """No method that changes it waits, so it is never seen half changed."""

    def __init__(
        self, options: SpeechOptions, resume: conversation_pb2.GoingAway, server: ServerContext
    ) -> None:
        check_resume(resume)
        self.events = EventQueue(server.limits.lead_seconds, options.pacing_lead_seconds)
        self.registry = TurnRegistry()
        self.on_turn: Callable[[Turn], None] | None = None
        """Is told of each turn as it begins."""
        self._server = server
        self._record = current_record()
        self._voice = HeldVoice.resumed(options, resume)
        self._updates = copy.deepcopy(resume.update)
        self._waiting: deque[Turn] = deque()
        self._changed = asyncio.Event()
        self._placement = Placement(server.admission, self.events.playback, takes_turns=True)
        self._closing = False
        self._open_text = 0
        self._last_reply = resume.last_reply
        self._held: Turn | None = None
        self._was_told_of_hold = False

    @property
    def options(self) -> SpeechOptions:
        """Those of the next turn to begin."""
        return self._voice.options

    @property
    def language(self) -> LanguageTracker:
        """What the text and the caller's speech have been in."""
        return self._voice.voices.tracker

    @property
    def audible_turn(self) -> Turn | None:
        """What the caller is hearing, or is about to."""
        return next((turn for turn in self.registry.turns.values() if turn.is_audible), None)

    def speakable_languages(self) -> set[str]:
        """The primary subtags of those that the next turn could be in."""
        options, admission = self.options, self._server.admission
        if options.language:
            return {primary_language(options.language)}
        if options.voice:
            return set(map(primary_language, admission.languages_of(options)))
        return admission.languages(options)

    def handover(self) -> conversation_pb2.GoingAway:
        voice, language = self._voice.held
        return conversation_pb2.GoingAway(
            voice=voice, language=language, update=self._updates, last_reply=self._last_reply
        )

    def begin(self, turn_id: str, *, is_reply: bool = False) -> Turn:
        turn = Turn(turn_id, self._voice, self.events, is_reply=is_reply)
        self.registry.add(turn)
        self._record.turns += 1
        self._waiting.append(turn)
        self._changed.set()
        if self.on_turn:
            self.on_turn(turn)
        return turn

    def begin_reply(self) -> Turn:
        """A turn of the server's own."""
        self._last_reply += 1
        while (turn_id := f"reply-{self._last_reply}") in self.registry:
            self._last_reply += 1
        return self.begin(turn_id, is_reply=True)

    def write(self, turn: Turn, delta: Delta) -> None:
        if turn.is_stopped:  # The writer may not have heard yet.
            return
        if turn.has_all_text:
            raise field_error("turn_id", "the turn's text has already ended", reason="TURN_ENDED")
        length = len(delta) if isinstance(delta, str) else 0
        if self._open_text + length > MAX_OPEN_TEXT:
            problem = f"open turns would hold more than the limit of {MAX_OPEN_TEXT} code points"
            self.fail(turn, too_large("text", problem))
            return
        try:
            spend_characters(length)
        except VoxrouteError as error:
            self.fail(turn, error)
            return
        self._open_text += length
        turn.write(delta)

    def update(self, update: conversation_pb2.Update) -> None:
        voice = self._voice.updated(update)
        self._server.admission.refuse_impossible(voice.options)
        self._voice = voice
        self._updates.MergeFrom(update)

    def fail(self, turn: Turn, cause: Exception) -> None:
        """Ends the turn with an error, after the audio that it already has."""
        if not (turn.is_stopped or turn.is_computed):
            error = for_caller(cause)
            self._server.metrics.errors.labels(error.code.name).inc()
            self._record.fail_turn(error)
            turn.put(conversation_pb2.TurnFailed(failure=error.to_failure()))
            self._stop(turn)

    def mark(self, turn: Turn, played_seconds: float) -> None:
        for earlier in itertools.takewhile(lambda t: t is not turn, self.registry.turns.values()):
            earlier.progress.mark(earlier.progress.sent_seconds)
        turn.progress.mark(played_seconds)

    def interrupt(self, turn: Turn, played_seconds: float | None, request_id: str = "") -> None:
        # A repeated interrupt must not drop the turns that were begun in answer to the first.
        later_turns = [] if turn.is_interrupted else self.registry.after(turn)
        dropped = [later for later in later_turns if not later.is_interrupted]
        stated = played_seconds is not None
        for later in later_turns:
            if stated and later.is_interrupted:  # A barge-in took playback to be further on.
                later.progress.freeze(0.0)
        if played_seconds is None:
            played_seconds = turn.progress.played_seconds()
            dropped = [later for later in dropped if later.is_audible]
        self.events.drop({t.id for t in [turn, *dropped]})
        moved_on = not (stated or turn.is_audible)
        for later in dropped:
            self.announce(
                self._cut(later, later.progress.played_seconds() if moved_on else 0.0), later
            )
        answer = self._cut(turn, played_seconds)
        answer.dropped_turn_ids.extend(later.id for later in dropped)
        self.events.announce(answer, turn.id, request_id)
        if not any(t.is_audible and t.progress.sent_seconds for t in self.registry.turns.values()):
            self.events.playback.stop()
        if self._held and self._held.is_interrupted:
            self.release()

    def barge_in(self) -> None:
        if turn := self.audible_turn:
            self.interrupt(turn, None)

    def hold(self, turn: Turn, *, tells_caller: bool) -> None:
        """No audio leaves, and none counts as played, until it is released or interrupted."""
        if not self._held:
            self._held, self._was_told_of_hold = turn, tells_caller
            self.events.pause()
            if tells_caller:
                self.announce(conversation_pb2.Paused(), turn)

    def release(self) -> None:
        if turn := self._held:
            self._held = None
            self.events.resume()
            if self._was_told_of_hold and not turn.is_interrupted:
                self.announce(conversation_pb2.Resumed(), turn)

    def announce(self, event: Message, turn: Turn | None = None) -> None:
        """Sends an event ahead of any audio that waits."""
        self.events.announce(event, turn.id if turn else "")

    def close(self) -> None:
        """No more text will come. `run` returns once what there is has been computed."""
        for turn in self.registry.open_turns:
            turn.end()
        self._closing = True
        self._changed.set()

    async def run(self) -> None:
        with closing(self._placement):
            while self._waiting or not self._closing:
                if not self._waiting:
                    self._changed.clear()
                    await self._changed.wait()
                    continue
                turn = self._waiting.popleft()
                async with asyncio.TaskGroup() as group:  # Stopping a task spares this one.
                    turn.task = group.create_task(self._speak(turn))
                turn.task = None

    async def outgoing(self) -> AsyncIterator[QueuedEvent]:
        async for queued in self.events:
            if turn := self.registry.turns.get(queued.turn_id):
                turn.usage.add_sent(queued)
                match queued.event:
                    case events_pb2.Audio():
                        turn.progress.add_audio(queued.audio_seconds)
                    case events_pb2.Finished():
                        self._count_end(turn, "finished")
                    case conversation_pb2.TurnFailed():
                        self._count_end(turn, "failed")
            yield queued

    async def _speak(self, turn: Turn) -> None:
        await self.events.has_room()
        try:
            options, voices = turn.voice.options, turn.voice.voices
            ssml = options.ssml and not turn.is_reply  # The server's language model writes none.
            lexicon = options.lexicon.over(self._server.text.indexed_lexicon)  # It reloads.
            options = replace(options, ssml=ssml, lexicon=lexicon)
            sentences = SentenceQueue(options, self._server.text, self._server.text_scheduler)
            async with asyncio.TaskGroup() as group:
                group.create_task(turn.feed(sentences))
                group.create_task(
                    run_stream(
                        options, sentences, self._placement, voices, turn, turn.usage, self._server
                    )
                )
        except* Exception as failures:
            self.fail(turn, failures.exceptions[0])

    def _cut(self, turn: Turn, played_seconds: float) -> conversation_pb2.Interrupted:
        answer = turn.account(played_seconds)
        turn.is_interrupted = True
        turn.progress.freeze(played_seconds)
        self._stop(turn)
        self._count_end(turn, "interrupted")
        return answer

    def _stop(self, turn: Turn) -> None:
        turn.stop()
        if turn in self._waiting:
            self._waiting.remove(turn)

    def _count_end(self, turn: Turn, outcome: str) -> None:
        if not turn.is_over:
            turn.is_over = True
            self._open_text -= turn.length
            self._server.metrics.turns.labels(outcome).inc()
