"""Listens to one call: its speech interrupts, is transcribed, and is answered."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import grpc

from voxroute.v1 import conversation_pb2
from voxroute_core.agent.barge_in import BargeIn, Overlap
from voxroute_core.agent.decoder import Decoder, InputFormat
from voxroute_core.agent.endpointer import Endpointer, Onset, Speech, Thresholds
from voxroute_core.agent.lookahead import Lookahead
from voxroute_core.agent.phrases import Ending, ending_of
from voxroute_core.agent.recognisers import Recogniser
from voxroute_core.agent.replier import Replier, begin_reply
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.agent.transcriber import Recognised, Transcriber
from voxroute_core.agent.vad import VoiceDetector
from voxroute_core.audio.samples import Samples
from voxroute_core.base.errors import field_error
from voxroute_core.conversation.conversation import Conversation

_MAX_WAITING_UTTERANCES = 8
_SLICE_BYTES = 4096
"""A long message is taken in slices, so that it does not hold up other calls."""
_LATE_AUDIO_SECONDS = 1.0
"""How late a message may be before its absence counts as silence."""


@dataclass(eq=False)
class _Utterance:
    lookahead: Lookahead
    overlap: Overlap | None = None
    # Random, so that it differs from those in the history of a resumed call.
    id: str = field(default_factory=lambda: f"utterance-{secrets.token_hex(6)}")


class CallListener:
    """What audio needs is made when the first of it comes, since many calls send none."""

    def __init__(
        self,
        conversation: Conversation,
        listening: conversation_pb2.Listening,
        recogniser: Recogniser,
        replier: Replier | None,
        settings: AgentSettings,
        listened_seconds: float,
    ) -> None:
        self._conversation = conversation
        self._listening = listening
        self._format = InputFormat.parse(listening)
        self._endpointer = Endpointer(settings, Thresholds.parse(listening, settings))
        self._transcriber = Transcriber(recogniser, conversation, settings)
        self._barge_in = BargeIn(conversation)
        self._replier = replier
        self._settings = settings
        self._listened_seconds = listened_seconds
        self._decoder: Decoder | None = None
        self._gap_timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._current: _Utterance | None = None
        """The one that has started and not ended."""
        self._transcribing: deque[asyncio.Task[None]] = deque()
        """One for each utterance that has ended and has no transcript, oldest first."""
        self._unanswered: tuple[float, float] | None = None
        """The milliseconds of endpointing and of recognition, while a reply is due."""

    async def hear(self, data: bytes) -> None:
        if not data:
            return
        self._stop_gap_timer()
        if self._decoder is None:
            self._decoder = Decoder(self._format)
            self._endpointer.seek(self._listened_seconds)
        decoder = self._decoder
        self._listened_seconds += self._format.seconds_of(data)
        self._wait_for_early_result()
        for start in range(0, len(data), _SLICE_BYTES):
            self._detect(decoder.frames(data[start : start + _SLICE_BYTES]))
            while len(self._transcribing) > 1 + _MAX_WAITING_UTTERANCES:
                await asyncio.wait([self._transcribing[0]])
            await self._conversation.events.has_room_to_announce()
            await asyncio.sleep(0)
        self._look_ahead()
        # A caller who sends long messages as they are recorded sends them that far apart.
        self._start_gap_timer(self._format.seconds_of(data))

    def commit(self, request_id: str) -> None:
        earlier = len(self._transcribing)
        self._flush_decoder(request_id)
        self._report(self._endpointer.finish(), request_id)
        if len(self._transcribing) == earlier:
            problem = "there has been no speech since the last utterance"
            code = grpc.StatusCode.FAILED_PRECONDITION
            raise field_error("commit", problem, code=code, reason="NO_UTTERANCE")

    def discard_audio(self) -> None:
        if utterance := self._current:
            utterance.lookahead.cancel()
            self._settle(utterance, interrupts=False)
        self._decoder = self._current = None
        self._endpointer.discard()
        self._answer_if_due()

    def configure(self, listening: conversation_pb2.Listening) -> None:
        """An utterance that is in progress goes on under the new settings."""
        audio_format = InputFormat.parse(listening)
        thresholds = Thresholds.parse(listening, self._settings)
        if audio_format != self._format:
            self._flush_decoder()
        self._listening, self._format = listening, audio_format
        self._endpointer.thresholds = thresholds
        if listening.manual_turns or listening.no_barge_in:
            self._barge_in.give_up()
        self._start_gap_timer(0.0)

    async def transcribed(self) -> None:
        """Returns once the utterances that have ended by now are in the history."""
        if self._transcribing:
            await asyncio.wait([self._transcribing[-1]])

    def answer_when_quiet(self) -> None:
        """Tools have given their results, and their reply must not talk over the caller."""
        self._unanswered = self._unanswered or (0.0, 0.0)
        self._answer_if_due()

    async def finish(self) -> None:
        self._stop_gap_timer()
        if self._listening.manual_turns:
            self.discard_audio()
        self._flush_decoder()
        self._report(self._endpointer.finish())
        while self._tasks:
            await asyncio.wait(self._tasks)

    def hand_over(self, handover: conversation_pb2.GoingAway) -> None:
        handover.listened_seconds = self._listened_seconds

    async def aclose(self) -> None:
        self._stop_gap_timer()
        if self._current:
            self._current.lookahead.cancel()
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    @cached_property
    def _detector(self) -> VoiceDetector:
        return VoiceDetector()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _start_gap_timer(self, message_seconds: float) -> None:
        self._stop_gap_timer()
        if self._current and not self._listening.manual_turns:
            silence_seconds = self._endpointer.thresholds.end_silence_seconds
            wait = message_seconds + _LATE_AUDIO_SECONDS + silence_seconds
            loop = asyncio.get_running_loop()
            self._gap_timer = loop.call_later(wait, self._end_utterance_at_gap, time.monotonic())

    def _stop_gap_timer(self) -> None:
        if self._gap_timer:
            self._gap_timer.cancel()

    def _end_utterance_at_gap(self, last_audio_at: float) -> None:
        """Push-to-talk, a muted microphone and many phone lines send nothing for silence."""
        for speech in self._endpointer.finish():
            silence_seconds = speech.silence_seconds + time.monotonic() - last_audio_at
            self._end(replace(speech, silence_seconds=silence_seconds))

    def _flush_decoder(self, request_id: str = "") -> None:
        if self._decoder:
            self._detect(self._decoder.frames(b"", last=True), request_id)
            self._decoder = None

    def _detect(self, frames: list[Samples], request_id: str = "") -> None:
        for frame in frames:
            is_manual = self._listening.manual_turns
            probability = 0.0 if is_manual else self._detector.speech_probability(frame)
            self._report(self._endpointer.push(frame, probability), request_id)
            if self._current and self._current.overlap:
                self._barge_in.note_length(self._current.overlap, self._endpointer.speech_seconds)

    def _look_ahead(self) -> None:
        """After a whole message, so a recording sent at once makes no needless request."""
        if not (utterance := self._current) or self._transcribing:
            return
        if self._settings.early_recognition:
            utterance.lookahead.recognise_in_lull(self._end_by_words)
        if self._listening.partial_transcripts:
            utterance.lookahead.recognise_part(
                lambda text: self._conversation.announce(
                    conversation_pb2.PartialTranscript(text=text, utterance_id=utterance.id)
                )
            )

    def _wait_for_early_result(self) -> None:
        """The words may prove unfinished, and no reply could begin without them anyway."""
        if self._current and (seconds := self._current.lookahead.silence_while_waiting()):
            thresholds = self._endpointer.thresholds
            seconds = max(seconds, thresholds.end_silence_seconds)
            seconds = min(seconds, thresholds.longest_silence_seconds)
            self._report(self._endpointer.end_after(seconds))

    def _end_by_words(self, said: Recognised | None) -> None:
        thresholds = self._endpointer.thresholds
        seconds = {
            Ending.FINISHED: thresholds.shortest_silence_seconds,
            Ending.UNCLEAR: thresholds.end_silence_seconds,
            Ending.UNFINISHED: thresholds.longest_silence_seconds,
        }[ending_of(said.text, said.language) if said else Ending.UNCLEAR]
        self._report(self._endpointer.end_after(seconds))

    def _report(self, findings: Iterable[Onset | Speech], request_id: str = "") -> None:
        for found in findings:
            if isinstance(found, Onset):
                self._start(found)
            else:
                self._end(found, request_id)

    def _start(self, onset: Onset) -> None:
        self._current = utterance = _Utterance(Lookahead(self._transcriber, self._endpointer))
        if self._listening.manual_turns:
            return
        utterance.overlap = self._barge_in.find_overlap()
        undecided = None if self._listening.no_barge_in else utterance.overlap
        started = conversation_pb2.SpeechStarted(
            at_seconds=onset.at_seconds, utterance_id=utterance.id, overlaps_turn=bool(undecided)
        )
        self._conversation.announce(started)
        if undecided:
            self._barge_in.hold(undecided, self._listening)

    def _settle(self, utterance: _Utterance, *, interrupts: bool) -> None:
        if utterance.overlap:
            self._barge_in.settle(utterance.overlap, interrupts=interrupts)

    def _end(self, speech: Speech, request_id: str = "") -> None:
        utterance, self._current = self._current, None
        assert utterance
        ended = conversation_pb2.SpeechEnded(
            at_seconds=speech.end_seconds, utterance_id=utterance.id
        )
        self._conversation.events.announce(ended, "", request_id)
        previous = self._transcribing[-1] if self._transcribing else None
        early = utterance.lookahead.take(speech)
        self._transcribing.append(self._spawn(self._take(utterance, speech, early, previous)))

    async def _take(
        self,
        utterance: _Utterance,
        speech: Speech,
        early: asyncio.Task[Recognised] | None,
        previous: asyncio.Task[None] | None,
    ) -> None:
        ended_at = time.monotonic()
        if previous:
            await asyncio.wait([previous])
        try:
            said = await (early or self._transcriber.transcribe(speech.samples))
        except Exception as error:
            self._settle(utterance, interrupts=False)
            if turn := begin_reply(self._conversation):
                self._conversation.fail(turn, error)
            self._answer_if_due()
            return
        finally:
            self._transcribing.popleft()
        text = said.text
        is_ignored = bool(utterance.overlap and utterance.overlap.is_ignorable(said))
        self._settle(utterance, interrupts=not is_ignored)
        transcript = conversation_pb2.Transcript(
            is_ignored=is_ignored,
            text=text,
            start_seconds=speech.start_seconds,
            end_seconds=speech.end_seconds,
            recognition_ms=(time.monotonic() - ended_at) * 1000,
            utterance_id=utterance.id,
        )
        self._conversation.announce(transcript)
        if is_ignored:
            self._answer_if_due()
            return
        if said.evident_language:
            self._conversation.language.adopt(said.evident_language, text)
        if self._replier and text:
            self._replier.history.add(text, utterance.id)
        if not self._listening.manual_replies:
            self._unanswered = speech.silence_seconds * 1000, transcript.recognition_ms
        self._answer_if_due()

    def _answer_if_due(self) -> None:
        if self._replier and self._unanswered:
            self._spawn(self._answer(self._replier))

    async def _answer(self, replier: Replier) -> None:
        """In a task of its own, since a reply must not hold up the next transcript."""
        is_speaking = self._current and not self._listening.manual_turns
        if self._unanswered and not (is_speaking or self._transcribing):
            times, self._unanswered = self._unanswered, None
            await replier.answer(*times)
