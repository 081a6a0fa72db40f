"""Has a stream's segments spoken, by another backend when its own fails."""

import asyncio
from collections import deque
from contextlib import aclosing
from dataclasses import replace

from voxroute import VoxrouteError
from voxroute.v1 import config_pb2, decision_pb2, events_pb2, speech_pb2
from voxroute_core.request.options import MAX_SPEED, MIN_SPEED, SpeechOptions
from voxroute_core.stream.assembler import AudioAssembler
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.event_queue import EventSink
from voxroute_core.stream.failover import CAUSES, Failover
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.roles import Role
from voxroute_core.stream.terms import Terms
from voxroute_core.stream.watchdog import Watchdog
from voxroute_core.telemetry.tracing import span
from voxroute_core.text.length import spoken_length
from voxroute_core.text.segments import Segment

# How a new stream with no budget ranks against new streams that have one.
_UNHURRIED_MS = 1000


class SegmentDispatcher:
    _terms: Terms

    def __init__(
        self,
        placement: Placement,
        assembler: AudioAssembler,
        events: EventSink,
        server: ServerContext,
    ) -> None:
        self._placement = placement
        self._assembler = assembler
        self._events = events
        self._server = server

    def switch(self, options: SpeechOptions, role: Role, text_start: int) -> None:
        if chosen := self._placement.switch(options, role):
            at_seconds = self._assembler.seconds
            self._events.put(
                events_pb2.Switched(chosen=chosen, text_start=text_start, at_seconds=at_seconds)
            )

    async def speak(self, segment: Segment, *, more_may_follow: bool) -> None:
        self._terms = self._placement.terms()
        pieces = deque(segment.split_to_fit(self._terms.limit))
        while pieces:
            await self._events.has_room()
            began = self._assembler.seconds
            self._placement.demand.begin_segment()
            self._events.playback.begin_segment()
            try:
                await self._speak_first(pieces, more_may_follow)
            except asyncio.CancelledError:
                self._placement.demand.abandon_segment(self._assembler.seconds - began)
                raise
            self._placement.end_segment(self._assembler.seconds - began)
            self._server.admission.retries.count_success(pieces.popleft().text)
        self._assembler.timeline.end_sentence()

    async def _speak_first(self, pieces: deque[Segment], more_may_follow: bool) -> None:
        """A change of voice cuts the pieces anew."""
        failover, resume_word = Failover(self._placement, self._server), 0
        while True:
            piece, began = pieces[0], self._assembler.seconds
            failover.begin_attempt(piece.text)
            prepared = self._prepared(piece)
            prepared.resume_word = resume_word
            prepared.more_may_follow = more_may_follow or len(pieces) > 1
            try:
                return await self._attempt(piece, prepared, failover)
            except VoxrouteError as error:
                if self._assembler.seconds > began:
                    resume_word = self._assembler.timeline.whole_words(self._assembler.seconds)
                if resume_word >= len(piece.words):
                    if error.reason not in CAUSES:  # Such as babble after the last word.
                        raise
                    return self._assembler.end_early(self._paced(piece))
                failover.move(error, piece.text)
                voice_changed = self._placement.reservation.chosen.offer.voice != prepared.voice
                self._announce_move(error, piece.words[resume_word].source_start, voice_changed)
            # The same voice gets the whole piece, and so the same intonation.
            self._assembler.timeline.rewind(resume_word if voice_changed else 0)
            if voice_changed:
                pieces[0], resume_word = piece.from_word(resume_word), 0
                limit = self._placement.terms().limit
                parts = [part for whole in pieces for part in whole.split_to_fit(limit)]
                pieces.clear()
                pieces.extend(parts)
            await self._events.has_room()

    async def _attempt(
        self, piece: Segment, prepared: speech_pb2.PreparedSegment, failover: Failover
    ) -> None:
        reservation = self._placement.reservation
        watchdog = Watchdog(
            self._placement,
            self._events.playback,
            failover.can_move,
            spoken_length(piece.text),
            resumes=prepared.resume_word > 0,
            is_batch=self._terms.is_batch,
        )
        about = {"voxroute.engine": reservation.engine, "server.address": reservation.address}
        with span("segment", about):
            output = self._server.speaker.speak(reservation.address, prepared)
            async with watchdog.watching(), aclosing(output):
                await self._assembler.play(self._paced(piece), watchdog.watched(output))

    def _announce_move(self, error: VoxrouteError, text_start: int, voice_changed: bool) -> None:
        chosen = self._placement.reservation.chosen
        rerouted = events_pb2.Rerouted(
            cause=error.to_failure(),
            chosen=chosen.as_candidate(decision_pb2.VERDICT_CHOSEN, "took over"),
            voice_changed=voice_changed,
            text_start=text_start,
            at_seconds=self._assembler.seconds,
        )
        self._events.put(rerouted)

    def _speed(self, piece: Segment) -> float:
        return min(max(self._placement.options.speed * piece.rate, MIN_SPEED), MAX_SPEED)

    def _paced(self, piece: Segment) -> Segment:
        """Fast speech has short pauses, or it would not be as fast as was asked."""
        return replace(piece, pause_seconds=piece.pause_seconds / self._speed(piece))

    def _prepared(self, piece: Segment) -> speech_pb2.PreparedSegment:
        placement, playback = self._placement, self._events.playback
        options, reservation = placement.options, placement.reservation
        is_batch = self._terms.is_batch
        if placement.has_spoken:
            needed_in_ms = round(playback.seconds_in_hand() * 1000)
        else:
            # An earlier turn's audio may still be waiting to go out.
            queued_ms = round(playback.queued_seconds * 1000)
            needed_in_ms = max(queued_ms, options.budget_ms or _UNHURRIED_MS)
        return speech_pb2.PreparedSegment(
            router_id=reservation.router_id,
            stream_id=reservation.stream_id,
            text=piece.text,
            words=(
                speech_pb2.SegmentWord(start=word.start, end=word.end, phonemes=word.phonemes)
                for word in piece.words
            ),
            hints=(speech_pb2.PronunciationHint(**hint._asdict()) for hint in piece.hints),
            voice=reservation.chosen.offer.voice,
            language=reservation.chosen.offer.language,
            speed=self._speed(piece),
            exact=reservation.chosen.offer.exact,
            needed_in_ms=min(needed_in_ms, 2**32 - 1),
            priority=config_pb2.PRIORITY_BATCH if is_batch else config_pb2.PRIORITY_LIVE,
            continues_stream=placement.has_spoken,
            admitted=options.admitted or options.resumed,
            reservations=self._server.admission.ledger.summary(reservation.address),
            beside_live_calls=self._terms.beside_live_calls,
            **(options.custom_voice.as_field() if options.custom_voice else {}),
        )
