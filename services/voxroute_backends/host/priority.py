"""Whose step comes next. Pure functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from voxroute.v1 import backend_pb2, config_pb2, speech_pb2
from voxroute_core.audio.playback import FAR_AHEAD_SECONDS, Playback
from voxroute_core.text.length import ORDINARY_LENGTH

# A stream asks for its next segment when the last has ended. Batch work must not slip in between.
NEXT_SEGMENT_SECONDS = 0.1
# A stream that has just spoken has little in hand, so its next steps cannot wait either.
_STEPS_TO_START = 2
# Steps take twice as long when something else wants the cores, and audio has still to travel.
_MARGIN, _DELIVERY_SECONDS = 2.0, 0.05
# The rest of a sentence is asked for only when its excerpt has ended, and must be in time too.
_EXCERPT_LEAD_SECONDS = 1.5
# An admitted call goes ahead of a new one, but not without end.
_HEAD_START_SECONDS = 0.25
# Beside live calls, batch work takes a third of the time at most. Backends on the same cores
# cannot interrupt each other, and this way most live starts do not meet it at all.
_REST_PER_SECOND = 2.0

_deadline = attrgetter("deadline")


@dataclass(eq=False, kw_only=True)
class Claim:
    """What one segment asks of an engine."""

    playback: Playback = field(default_factory=Playback)
    """Its listener's, going on from what the segment said was in hand."""
    start_by: float = 0.0
    """When a stream that is not playing should speak, on the monotonic clock."""
    playing: bool = False
    """Its listener has audio, so lateness is a gap rather than a slow start."""
    admitted: bool = False
    """It is not a new call's."""
    batch: bool = False
    beside_live_calls: bool = False
    exclusive: bool = False
    """Once started it runs to its end, so to other streams it is all one step."""
    is_excerpt: bool = False
    step_seconds: float = 0.0
    seconds_to_audio: float = 0.0
    """The work that is left before its first audio."""
    cancelled: bool = False

    @classmethod
    def of(
        cls, segment: speech_pb2.PreparedSegment, cost: backend_pb2.Cost, units: float, now: float
    ) -> "Claim":
        needed_in = segment.needed_in_ms / 1000
        # A stream that goes on after a pause must not cut into those that are playing.
        playing = segment.continues_stream and needed_in > 0
        return cls(
            playback=Playback(needed_in if playing else 0.0),
            start_by=now + needed_in,
            playing=playing,
            admitted=segment.admitted or segment.continues_stream,
            batch=segment.priority == config_pb2.PRIORITY_BATCH,
            beside_live_calls=segment.beside_live_calls,
            is_excerpt=segment.HasField("excerpt_end"),
            step_seconds=cost.longest_step_ms * max(1, units / ORDINARY_LENGTH) / 1000,
            seconds_to_audio=(cost.first_audio_base_ms + cost.first_audio_ms_per_unit * units)
            / 1000,
        )

    @property
    def deadline(self) -> float:
        return self.playback.played_out_at if self.playing else self.start_by

    def can_wait(self, now: float) -> bool:
        """It is batch work, whoever asked for it."""
        return self.batch or (self.playing and self.deadline - now >= FAR_AHEAD_SECONDS)

    def count_step(self, seconds: float) -> None:
        self.seconds_to_audio -= seconds

    def count_audio(self, seconds: float) -> None:
        self.playback.queue(seconds)
        self.playback.send(seconds)
        self.playing, self.seconds_to_audio = True, 0.0

    def rest_after(self, step_seconds: float, now: float, goes_on: bool) -> float:
        """For how long no batch work follows that step."""
        if self.can_wait(now):
            return _REST_PER_SECOND * step_seconds if self.beside_live_calls else 0.0
        return 0.0 if goes_on else NEXT_SEGMENT_SECONDS


def next_claim(claims: Sequence[Claim], now: float, *, is_resting: bool = False) -> Claim | None:
    """Playing streams give way to one that has yet to speak, as long as all have the audio in hand
    to sit out its start. Batch work gets what is left."""
    if cancelled := next((claim for claim in claims if claim.cancelled), None):
        return cancelled
    live = [claim for claim in claims if not claim.can_wait(now)]
    playing = sorted((claim for claim in live if claim.playing), key=_deadline)
    waiting = min((claim for claim in live if not claim.playing), key=_urgency, default=None)
    if waiting:
        steps = 1 if waiting.exclusive else _STEPS_TO_START
        if _are_in_time(playing, now + _DELIVERY_SECONDS + _MARGIN * steps * waiting.step_seconds):
            return waiting
    if playing:
        return playing[0]
    return None if is_resting else min(claims, key=_deadline, default=None)


def _urgency(claim: Claim) -> float:
    return claim.deadline - _HEAD_START_SECONDS * claim.admitted


def _are_in_time(playing: Sequence[Claim], start: float) -> bool:
    """Whether each would be, behind the work of those that are due before it."""
    for claim in playing:
        start += _MARGIN * max(claim.step_seconds, claim.seconds_to_audio)
        if claim.deadline - _EXCERPT_LEAD_SECONDS * claim.is_excerpt <= start:
            return False
    return True
