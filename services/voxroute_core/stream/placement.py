"""Which replica and voice a call is on, and where it could go instead."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import grpc
from google.protobuf.message import Message

from voxroute import VoxrouteError
from voxroute.v1 import decision_pb2, events_pb2
from voxroute_core.audio.playback import Playback
from voxroute_core.base.languages import primary_language
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.admission import Admission
from voxroute_core.routing.policy import meets_budget
from voxroute_core.routing.prediction import ScoredOffer, Work
from voxroute_core.routing.replica import Replica
from voxroute_core.routing.reservation import Reservation
from voxroute_core.stream.call_voices import CallVoices
from voxroute_core.stream.demand import CallDemand
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.roles import Role
from voxroute_core.stream.terms import Terms, terms_of

# Callers who send a sentence at a time hold no reservation between their calls.
_LIVE_AGAIN_SECONDS = 10.0
# A longer delay before placing was a wait for more text, which no prediction is about.
_TEXT_WORK_SECONDS = 0.1


class Placement:
    """Holds a call's reservation, from its first `place` to its last stream's end or `close`."""

    options: SpeechOptions
    """Those of the present role."""
    role: Role
    reservation: Reservation
    _voices: CallVoices
    _meter: StreamMeter

    def __init__(self, admission: Admission, playback: Playback, *, takes_turns: bool) -> None:
        self.demand = CallDemand(playback, admission.conversations if takes_turns else None)
        self.is_placed = False
        """The present stream has a replica."""
        self.is_admitted = False
        """The call has been promised live speech, so load is no reason to refuse its turns."""
        self._admission = admission
        self._playback = playback
        self._is_reserved = self._tests_prediction = False
        self._placed_at = 0.0

    @property
    def has_spoken(self) -> bool:
        """In the present stream."""
        return self._meter.has_spoken

    @property
    def replica(self) -> Replica | None:
        """As last reported. None if it has left the fleet."""
        return self._admission.replica_of(self.reservation)

    @contextmanager
    def stream(self, meter: StreamMeter, voices: CallVoices) -> Iterator[None]:
        self._meter, self._voices, self.is_placed = meter, voices, False
        before_admission = None if self.is_admitted else voices.snapshot()
        try:
            yield
        except VoxrouteError:
            if before_admission and not meter.has_spoken:  # The backend has the last word.
                self.is_admitted = False
                voices.restore(before_admission)
                self.close()
            raise
        finally:
            self.demand.end_stream()
            if not self.demand.takes_turns:
                self.close()

    def place(
        self, options: SpeechOptions, role: Role, first_segment: str, more_may_follow: bool
    ) -> tuple[events_pb2.Started, list[Message]]:
        """Gives also the events for a change since the last turn. Raises the refusal, if any."""
        voices = self._voices
        held, last_language = voices.held_for(role), voices.last_language
        options = self._options_for(role, options)
        self.demand.begin_stream(self._meter)
        work = Work.opening_with(first_segment, options, more_may_follow=more_may_follow)
        chosen, decision, left = self._choose(options, role, work)
        self._hold(self._admission.reserve(chosen, self.demand, batch=options.batch))
        self.is_placed, self._placed_at = True, time.monotonic()
        self.is_admitted |= not options.batch
        waited = self._placed_at - self._meter.began_at
        self._tests_prediction = waited < _TEXT_WORK_SECONDS and not options.batch
        changes: list[Message] = []
        if last_language and primary_language(last_language) != primary_language(role.language):
            changes.append(events_pb2.Switched(chosen=decision.chosen))
        if held and held != VoiceId.parse(chosen.offer.voice):
            changes.append(_left_voice(held, left, chosen, options))
        return events_pb2.Started(stream_id=self.reservation.stream_id, decision=decision), changes

    def would_speak_excerpts(self, options: SpeechOptions, role: Role, draft: str) -> bool:
        """Of the voice that this role would get now. Nothing is reserved, or refused."""
        if self.is_placed and role == self.role:
            return self.reservation.chosen.speaks_excerpts
        options = self._options_for(role, options)
        work = self._of_call(Work.opening_with(draft, options, more_may_follow=True))
        with self._unreserved() if self._is_reserved else nullcontext():
            best = self._admission.best(options, work, without=())
        return bool(best and best.speaks_excerpts)

    def switch(self, options: SpeechOptions, role: Role) -> decision_pb2.Candidate | None:
        """To another role, within the stream's admission. Gives who speaks, if that has changed."""
        before, tolerated_load = (
            self.reservation.chosen.offer,
            self.reservation.chosen.tolerated_load,
        )
        wanted = self._voices.options_for(role, options, self._admission)
        options = replace(wanted, admitted=True, budget_ms=None)  # That was for the start.
        chosen, decision, _ = self._choose(options, role, Work())
        self.move(replace(chosen, tolerated_load=tolerated_load))  # Its later turns have budgets.
        is_same = (before.voice, before.language) == (chosen.offer.voice, chosen.offer.language)
        return None if is_same else decision.chosen

    def move(self, successor: ScoredOffer) -> None:
        self._hold(self._admission.move(self.reservation, successor))
        self._tests_prediction = False

    def end_segment(self, audio_seconds: float) -> None:
        self.demand.end_segment(audio_seconds)
        meter = self._meter
        if self._tests_prediction and meter.first_audio_seconds and not meter.began_from_cache:
            first_audio_ms = meter.first_audio_seconds * 1000
            self._admission.calibration.observe(self.reservation.chosen, first_audio_ms)
        self._tests_prediction = False

    def close(self) -> None:
        if self._is_reserved:
            self._admission.release(self.reservation)
            self._is_reserved = False

    def terms(self) -> Terms:
        if not (self.has_spoken or self.options.batch):
            chosen = self.reservation.chosen
            is_awaited = self._playback.seconds_in_hand() * 1000 < 2 * chosen.first_audio_ms
            return Terms(chosen.opening_limit, opens_early=chosen.opens_early and is_awaited)
        lately = max(self._placed_at, time.monotonic() - _LIVE_AGAIN_SECONDS)
        with self._unreserved():
            others = self._admission.surroundings(self.reservation)
        others_started = self._admission.last_live_start > lately
        return terms_of(self.reservation, self.demand, others, others_started=others_started)

    def leave_if_not_ready(self, tried: Collection[str]) -> bool:
        """Between segments a change of replica is not heard. Says whether the stream's is up."""
        replica = self.replica
        if replica and replica.ready:
            return True
        if successor := self._same_voice(tried, keeps_place=False):
            self.move(successor)
        return bool(successor or (replica and replica.goes_on))

    def successor(
        self, tried: Collection[str], *, may_change_voice: bool, was_refused: bool = False
    ) -> ScoredOffer | None:
        """A stream that has been let in is not turned away for load because its backend failed."""
        successor = self._same_voice(tried, keeps_place=not was_refused)
        # Nobody has heard a voice that the server chose for a new stream, so it is no loss.
        is_unheard = not (self.has_spoken or self.options.voice)
        if successor or not (self.options.may_change_voice and (may_change_voice or is_unheard)):
            return successor
        return self._best(None, tried, keeps_place=not was_refused)

    def _options_for(self, role: Role, options: SpeechOptions) -> SpeechOptions:
        wanted = self._voices.options_for(role, options, self._admission)
        return replace(wanted, admitted=self.is_admitted)

    def _choose(
        self, options: SpeechOptions, role: Role, work: Work
    ) -> tuple[ScoredOffer, decision_pb2.Decision, ScoredOffer | None]:
        """The last is the offer that it stepped down from. A failure leaves the reservation be."""
        last = self.reservation if self._is_reserved else None
        with self._unreserved() if last else nullcontext():
            result, left = self._admission.place(options, self._of_call(work), last)
        if isinstance(result.outcome, VoxrouteError):
            raise result.outcome
        self.close()
        self.options, self.role = options, role
        return result.outcome, result.decision, left

    def _same_voice(self, tried: Collection[str], *, keeps_place: bool) -> ScoredOffer | None:
        voice = VoiceId.parse(self.reservation.chosen.offer.voice)
        return self._best(voice, tried, keeps_place=keeps_place)

    def _best(
        self, voice: VoiceId | None, tried: Collection[str], *, keeps_place: bool
    ) -> ScoredOffer | None:
        options = replace(
            self.options,
            voice=voice,
            preferred_gender=self.reservation.chosen.offer.gender,
            admitted=keeps_place or self.options.admitted or self.has_spoken,
            strict=self.options.strict and not self.has_spoken,
        )
        with self._unreserved():  # Or it would count twice on shared cores.
            return self._admission.best(options, self._of_call(Work()), tried)

    @contextmanager
    def _unreserved(self) -> Iterator[None]:
        self._admission.release(self.reservation)
        try:
            yield
        finally:
            self._admission.ledger.add(self.reservation)

    def _of_call(self, work: Work) -> Work:
        return replace(work, talk_share=self.demand.talk_share, takes_turns=self.demand.takes_turns)

    def _hold(self, reservation: Reservation) -> None:
        self.reservation, self._is_reserved = reservation, True
        self._voices.hold(self.role, reservation.chosen.offer)
        self._meter.engine = reservation.engine
        if not self.has_spoken:
            self._meter.predicted_ms = reservation.chosen.first_audio_ms
            self._meter.budget_ms = self.options.budget_ms


def _left_voice(
    held: VoiceId, late: ScoredOffer | None, chosen: ScoredOffer, options: SpeechOptions
) -> events_pb2.Rerouted:
    code, reason = grpc.StatusCode.RESOURCE_EXHAUSTED, "OVER_BUDGET"
    if late is None:
        code, reason, problem = grpc.StatusCode.UNAVAILABLE, "NO_BACKEND_READY", "has no backend"
    elif meets_budget(late, options):
        problem = "could not keep ahead of playback"
    else:
        problem = f"would start after {late.deciding_ms} ms, over the {options.budget_ms} ms budget"
    cause = VoxrouteError(code, f"{held.text} {problem}", reason)
    candidate = chosen.as_candidate(decision_pb2.VERDICT_CHOSEN, "took over")
    return events_pb2.Rerouted(cause=cause.to_failure(), chosen=candidate, voice_changed=True)
