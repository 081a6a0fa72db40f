"""Which lane a step runs on, and whether it has all of it. Pure, but for the table's own state."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voxroute_backends.host.priority import Claim, next_claim

# Paced streams are computed in bursts, so a crowd that has just gone will be back.
_CROWD_SECONDS = 1.0
# With less in hand, a stream is better served soon than cheaply.
_URGENT_SECONDS = 0.5


@dataclass(eq=False)
class _Lane:
    turns: list["Turn"] = field(default_factory=list)
    rests_until: float = 0.0


@dataclass(frozen=True, eq=False)
class Turn:
    """One step's hold on a lane."""

    claim: Claim
    lane: _Lane
    parts: int
    began: float
    is_pressed: bool
    """Some stream was urgent then, perhaps this one."""


class LaneTable:
    """A step's threads wait for each other, so a lane does more as parts that each take a step.
    It is divided only when there is a stream for every part, so none gets less than its share.

    It is whole while any stream is urgent: beside another's start, that one would run dry.
    """

    def __init__(self, lanes: int = 1, parts: int = 1) -> None:
        self.parts = parts
        self._lanes = [_Lane() for _ in range(lanes)]
        self._crowded_until = 0.0

    def begin(self, waiting: Sequence[Claim], now: float) -> Turn | None:
        """The next step, if there is room for it."""
        is_pressed = any(_is_urgent(claim, now) for claim in self._present(waiting))
        for lane in sorted(self._lanes, key=self._free, reverse=True):
            free = self._free(lane)
            if is_pressed and free < self.parts:
                continue
            serves_live = any(not turn.claim.can_wait(now) for turn in lane.turns)
            is_resting = serves_live or now < lane.rests_until
            if free and (claim := next_claim(waiting, now, is_resting=is_resting)):
                divides = not is_pressed and self._should_divide(claim, waiting, now)
                is_whole = free == self.parts and not divides
                parts = self.parts if is_whole else 1
                lane.turns.append(Turn(claim, lane, parts, now, is_pressed))
                return lane.turns[-1]
        return None

    def end(self, turn: Turn, waiting: Sequence[Claim], now: float, *, goes_on: bool) -> None:
        claim, lane = turn.claim, turn.lane
        if goes_on and self._is_crowd([c for c in self._present(waiting) if not c.can_wait(now)]):
            self._crowded_until = now + _CROWD_SECONDS
        lane.turns.remove(turn)
        rest = claim.rest_after(now - turn.began, now, goes_on)
        lane.rests_until = max(lane.rests_until, now + rest)

    def next_rest_end(self, now: float) -> float | None:
        return min((e.rests_until for e in self._lanes if e.rests_until > now), default=None)

    def _should_divide(self, claim: Claim, waiting: Sequence[Claim], now: float) -> bool:
        present = self._present(waiting)
        if claim.can_wait(now):
            return self._is_crowd(present)
        live = [other for other in present if not other.can_wait(now)]
        return self._is_crowd(live) or now < self._crowded_until

    def _present(self, waiting: Sequence[Claim]) -> list[Claim]:
        running = (turn.claim for lane in self._lanes for turn in lane.turns)
        return [claim for claim in (*waiting, *running) if not claim.cancelled]

    def _is_crowd(self, claims: Sequence[Claim]) -> bool:
        return len(claims) >= len(self._lanes) * self.parts

    def _free(self, lane: _Lane) -> int:
        return self.parts - sum(turn.parts for turn in lane.turns)


def _is_urgent(claim: Claim, now: float) -> bool:
    is_short = not claim.playing or claim.deadline - now < _URGENT_SECONDS
    return is_short and not claim.can_wait(now)
