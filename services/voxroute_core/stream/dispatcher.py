"""Has a stream's segments spoken, by another backend when its own fails."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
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
from voxroute_core.text.excerpts import Draft, opening_of, words_before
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
        self.said_until = 0
        """In the caller's text, how far excerpts have taken a sentence that is not finished."""

    def switch(self, options: SpeechOptions, role: Role, text_start: int) -> None:
        if chosen := self._placement.switch(options, role):
            at_seconds, text_start = self._assembler.seconds, max(text_start, self.said_until)
            self._events.put(
                events_pb2.Switched(chosen=chosen, text_start=text_start, at_seconds=at_seconds)
            )

    async def speak(self, segment: Segment, *, more_may_follow: bool) -> None:
        self._terms = self._placement.terms()
        pieces = deque(segment.split_to_fit(self._terms.limit))
        if self._terms.opens_early and (opening := opening_of(pieces[0])):
            voice = self._voice
            await self._speak_excerpt(opening, more_may_follow or len(pieces) > 1)
            if self._voice != voice:
                pieces = deque(segment.split_to_fit(self._placement.terms().limit))
        while pieces:
            if words_before(pieces[0], self.said_until) < len(pieces[0].words):
                async with self._on_record():
                    await self._speak_first(pieces, more_may_follow)
                self._server.admission.retries.count_success(pieces[0].text)
                self.said_until = 0
            pieces.popleft()
        self._assembler.timeline.end_sentence()

    async def speak_draft(self, draft: Draft) -> None:
        self._terms = self._placement.terms()
        if excerpt := draft.excerpt(self.said_until, self._terms.limit):
            await self._speak_excerpt(excerpt, more_may_follow=True)

    @property
    def _voice(self) -> str:
        return self._placement.reservation.chosen.offer.voice

    @asynccontextmanager
    async def _on_record(self) -> AsyncIterator[None]:
        """Counts the speech towards the call's demand."""
        await self._events.has_room()
        began = self._assembler.seconds
        self._placement.demand.begin_segment()
        self._events.playback.begin_segment()
        try:
            yield
        except asyncio.CancelledError:
            self._placement.demand.abandon_segment(self._assembler.seconds - began)
            raise
        self._placement.end_segment(self._assembler.seconds - began)

    async def _speak_excerpt(self, excerpt: Segment, more_may_follow: bool) -> None:
        """If a backend that cannot do this takes over, the whole sentence makes up the rest."""
        failover, timeline = Failover(self._placement, self._server), self._assembler.timeline
        said = words_before(excerpt, self.said_until)
        timeline.skip(said)
        async with self._on_record():
            while said < excerpt.stops[-1]:
                await failover.begin_attempt(excerpt.text)
                chosen, began = self._placement.reservation.chosen, self._assembler.seconds
                is_too_long = spoken_length(excerpt.text) > chosen.replica.segment_limit
                if is_too_long or not chosen.speaks_excerpts:
                    break
                prepared = self._prepared(excerpt, said, more_may_follow)
                try:
                    await self._attempt(excerpt, prepared, failover)
                except VoxrouteError as error:
                    said = self._whole_words(said, began)
                    await self._move(failover, error, excerpt, prepared.resume_word, said)
                    timeline.rewind(0)
                else:
                    said = timeline.placed
                    self._server.admission.retries.count_success(excerpt.text)
                    self._assembler.await_seam()
                    break
        timeline.rewind(said)
        self.said_until = excerpt.words[said].source_start if said else 0

    async def _speak_first(self, pieces: deque[Segment], more_may_follow: bool) -> None:
        """A change of voice cuts the pieces anew."""
        failover, timeline = Failover(self._placement, self._server), self._assembler.timeline
        said = words_before(pieces[0], self.said_until)
        if said and not self._placement.reservation.chosen.speaks_excerpts:
            pieces[0], said = pieces[0].from_word(said), 0
        timeline.skip(said)
        while True:
            piece, began = pieces[0], self._assembler.seconds
            await failover.begin_attempt(piece.text)
            prepared = self._prepared(piece, said, more_may_follow or len(pieces) > 1)
            try:
                return await self._attempt(piece, prepared, failover)
            except VoxrouteError as error:
                said = self._whole_words(said, began)
                if said >= len(piece.words):
                    if error.reason not in CAUSES:  # Such as babble after the last word.
                        raise
                    return self._assembler.end_early(self._paced(piece))
                voice_changed = await self._move(failover, error, piece, prepared.resume_word, said)
            # The same voice gets the whole piece, and so the same intonation.
            timeline.rewind(said if voice_changed else 0)
            if voice_changed:
                pieces[0], said = piece.from_word(said), 0
                limit = self._placement.terms().limit
                parts = [part for whole in pieces for part in whole.split_to_fit(limit)]
                pieces.clear()
                pieces.extend(parts)
            await self._events.has_room()

    def _whole_words(self, said: int, began: float) -> int:
        """After an attempt that failed, which began with so many said."""
        sent = self._assembler.seconds
        return max(said, self._assembler.timeline.whole_words(sent)) if sent > began else said

    async def _attempt(
        self, piece: Segment, prepared: speech_pb2.PreparedSegment, failover: Failover
    ) -> None:
        reservation = self._placement.reservation
        watchdog = Watchdog(
            self._placement,
            self._events.playback,
            failover.should_leave,
            spoken_length(piece.text),
            resumes=prepared.resume_word > 0,
            is_batch=self._terms.is_batch,
        )
        about = {"voxroute.engine": reservation.engine, "server.address": reservation.address}
        with span("segment", about):
            output = self._server.speaker.speak(reservation.address, prepared)
            async with watchdog.watching(), aclosing(output):
                watched, resumes = watchdog.watched(output), prepared.resume_word > 0
                await self._assembler.play(self._paced(piece), watched, resumes=resumes)

    async def _move(
        self, failover: Failover, error: VoxrouteError, piece: Segment, said_before: int, said: int
    ) -> bool:
        """Says whether the voice has changed."""
        voice = self._voice
        await failover.move(error, piece.text, got_further=said > said_before)
        chosen = self._placement.reservation.chosen
        rerouted = events_pb2.Rerouted(
            cause=error.to_failure(),
            chosen=chosen.as_candidate(decision_pb2.VERDICT_CHOSEN, "took over"),
            voice_changed=chosen.offer.voice != voice,
            text_start=piece.words[said].source_start,
            at_seconds=self._assembler.seconds,
        )
        self._events.put(rerouted)
        return rerouted.voice_changed

    def _speed(self, piece: Segment) -> float:
        return min(max(self._placement.options.speed * piece.rate, MIN_SPEED), MAX_SPEED)

    def _paced(self, piece: Segment) -> Segment:
        """Fast speech has short pauses, or it would not be as fast as was asked."""
        return replace(piece, pause_seconds=piece.pause_seconds / self._speed(piece))

    def _prepared(
        self, piece: Segment, said: int, more_may_follow: bool
    ) -> speech_pb2.PreparedSegment:
        placement, playback = self._placement, self._events.playback
        options, reservation = placement.options, placement.reservation
        is_batch = self._terms.is_batch
        if placement.has_spoken:
            needed_in_ms = round(playback.seconds_in_hand() * 1000)
        else:
            # An earlier turn's audio may still be waiting to go out.
            queued_ms = round(playback.queued_seconds * 1000)
            needed_in_ms = max(queued_ms, options.budget_ms or _UNHURRIED_MS)
        end = None
        if stops := piece.stops:
            end = speech_pb2.ExcerptEnd(earliest=max(stops.start, said + 1), latest=stops[-1])
        return speech_pb2.PreparedSegment(
            router_id=reservation.router_id,
            stream_id=reservation.stream_id,
            text=piece.text,
            words=(
                speech_pb2.SegmentWord(start=word.start, end=word.end, phonemes=word.phonemes)
                for word in piece.words
            ),
            hints=(speech_pb2.PronunciationHint(**hint._asdict()) for hint in piece.hints),
            resume_word=said,
            excerpt_end=end,
            more_may_follow=more_may_follow,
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
