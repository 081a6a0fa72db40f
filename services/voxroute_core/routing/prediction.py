"""What a stream can expect from a replica, now and in its later turns."""

import math
from dataclasses import dataclass

from voxroute.v1 import decision_pb2
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Offer
from voxroute_core.routing.load import MAX_UTILIZATION, Load
from voxroute_core.routing.replica import Replica, Surveyed
from voxroute_core.text.excerpts import LONGEST_WHOLE_OPENING, USUAL_OPENING
from voxroute_core.text.length import ORDINARY_LENGTH, spoken_length

# The share of playing streams' work that cannot wait for a new stream's start.
_URGENT = 0.5
_HARDLY_SLOWER = 1.1
# At a mean load of one half, a turn waits this many steps and starts of other turns, at p95.
_TURNS_AHEAD = 1.0
# No one call's budget may keep a replica emptier than this.
_LEAST_TOLERATED_LOAD = 0.5
# The whole sentence must be read well before its opening, of about a second, has played.
_MAX_MS_AFTER_OPENING = 500
# An opening is read twice. Beyond this load, or behind other starts, only to meet a budget.
_MAX_LOAD_FOR_OPENINGS = 0.5


@dataclass(frozen=True, slots=True)
class Work:
    """What is known of a stream's text when it is placed."""

    length: int = ORDINARY_LENGTH
    """Of its first segment."""
    deciding_length: int = ORDINARY_LENGTH
    talk_share: float = 1.0
    takes_turns: bool = False
    is_cut: bool = False
    """The segment goes to the engine as it is."""

    @classmethod
    def opening_with(cls, segment: str, options: SpeechOptions, *, more_may_follow: bool) -> "Work":
        """A stream keeps its voice, so "Hi!" must not decide."""
        length = spoken_length(segment) or ORDINARY_LENGTH
        if options.steady:
            return cls(length, ORDINARY_LENGTH)
        is_chosen_for_more = more_may_follow and not options.admitted
        return cls(length, max(length, ORDINARY_LENGTH) if is_chosen_for_more else length)


@dataclass(frozen=True, slots=True)
class ScoredOffer:
    """An offer that passed the filters, with its prediction. Times are 95th percentiles."""

    surveyed: Surveyed
    offer: Offer
    prediction: decision_pb2.Prediction
    deciding_ms: int
    """What is held against the budget."""
    alone_ms: float
    """The same on an idle replica."""
    later_ms: float
    """For an ordinary sentence at some later time, under the load that is reserved."""
    utilization_now: float
    """With only the streams that are speaking."""
    burdens_others: bool
    """An admitted call would then miss its budget."""
    tolerated_load: float | None
    opening_limit: int
    """The longest first segment that the prediction holds for."""
    opens_early: bool
    """The prediction counts on a long first segment being begun with an excerpt."""
    is_idle: bool

    @property
    def replica(self) -> Replica:
        return self.surveyed.replica

    @property
    def speaks_excerpts(self) -> bool:
        return _speaks_excerpts(self.replica, self.offer)

    @property
    def first_audio_ms(self) -> int:
        return math.ceil(self.prediction.first_audio_ms)

    @property
    def cores(self) -> float:
        """What it takes while it speaks."""
        return self.prediction.real_time_factor * self.replica.cores_per_lane

    def as_candidate(
        self, verdict: decision_pb2.Verdict.ValueType, reason: str
    ) -> decision_pb2.Candidate:
        candidate = candidate_of(self.replica, verdict, reason)
        candidate.voice = self.offer.voice
        candidate.language = self.offer.language
        candidate.quality = self.offer.quality
        candidate.exact = self.offer.exact
        candidate.prediction.CopyFrom(self.prediction)
        return candidate


def candidate_of(
    replica: Replica, verdict: decision_pb2.Verdict.ValueType, reason: str
) -> decision_pb2.Candidate:
    return decision_pb2.Candidate(
        address=replica.address,
        engine=replica.catalog.engine,
        hardware=replica.catalog.capabilities.hardware,
        verdict=verdict,
        reason=reason,
    )


def predict(surveyed: Surveyed, offer: Offer, options: SpeechOptions, work: Work) -> ScoredOffer:
    replica = surveyed.replica
    cost, budget_ms = replica.costs[offer.cost_profile], options.budget_ms
    engine_speed = replica.catalog.engine_speed(options.speed)
    real_time_factor = cost.real_time_factor * options.speed / engine_speed
    is_cold = offer.on_demand and offer.voice not in replica.warm_voices
    prepare_ms = cost.prepare_ms if is_cold else 0.0
    share = _Share.of(surveyed, 0.0 if options.batch else real_time_factor, work.talk_share)
    step_ms, pending_ms, slowdown = _queue(surveyed, share.of_others)
    is_idle = not (step_ms or pending_ms or cost.unsteady) and slowdown < _HARDLY_SLOWER
    idle_factor, busy_factor = surveyed.calibration

    def computing_ms(length: int) -> float:
        return cost.first_audio_base_ms + cost.first_audio_ms_per_unit * length / engine_speed

    # The factors are learnt over all of an engine's replicas, near and far, so not for distance.
    def alone_ms(length: int) -> float:
        return replica.network_ms + computing_ms(length) * idle_factor

    def now_ms(length: int) -> float:
        waited = (step_ms + pending_ms + computing_ms(length)) * slowdown * busy_factor
        return max(alone_ms(length), 0.0 if is_idle else replica.network_ms + waited)

    limit = replica.segment_limit
    whole = min(work.length, limit)
    is_late = bool(budget_ms and now_ms(whole) > budget_ms)
    opens_early = (
        _speaks_excerpts(replica, offer)
        and not (options.batch or work.is_cut)
        and now_ms(whole) * options.speed <= _MAX_MS_AFTER_OPENING
        and (is_late or (share.now <= _MAX_LOAD_FOR_OPENINGS and not pending_ms))
    )
    half = min(limit, replica.catalog.capabilities.max_segment_length // 2)
    if is_late and not opens_early and now_ms(half) <= (budget_ms or 0):
        limit = half

    def first_length(length: int) -> int:
        is_excerpt = opens_early and min(length, limit) > LONGEST_WHOLE_OPENING
        return USUAL_OPENING if is_excerpt else min(length, limit)

    length, deciding_length = first_length(work.length), first_length(work.deciding_length)

    ordinary_ms = alone_ms(min(ORDINARY_LENGTH, limit))
    turn_ms = _TURNS_AHEAD * (cost.longest_step_ms + ordinary_ms - replica.network_ms)
    later_ms = ordinary_ms + turn_ms * _odds(share.of_others)
    deciding_ms, own_ms = now_ms(deciding_length) + prepare_ms, alone_ms(deciding_length)
    tolerated_load = None
    if work.takes_turns and not options.batch:
        if not options.admitted:
            deciding_ms, own_ms = max(deciding_ms, later_ms), max(own_ms, ordinary_ms)
        if budget_ms:
            spare_ms = max(0.0, budget_ms - ordinary_ms)
            tolerated_load = max(_LEAST_TOLERATED_LOAD, spare_ms / max(1, spare_ms + turn_ms))
    return ScoredOffer(
        surveyed,
        offer,
        decision_pb2.Prediction(
            first_audio_ms=now_ms(length) + prepare_ms,
            prepare_ms=prepare_ms,
            queue_ms=now_ms(length) - alone_ms(length),
            real_time_factor=real_time_factor,
            utilization=share.reserved,
        ),
        deciding_ms=math.ceil(round(deciding_ms, 3)),
        alone_ms=own_ms + prepare_ms,
        later_ms=later_ms,
        utilization_now=share.now,
        burdens_others=share.burdens_others,
        tolerated_load=tolerated_load,
        opening_limit=limit,
        opens_early=opens_early,
        is_idle=is_idle,
    )


def _speaks_excerpts(replica: Replica, offer: Offer) -> bool:
    return offer.cost_profile in replica.catalog.excerpt_profiles and not offer.exact


def _queue(surveyed: Surveyed, mean_load: float) -> tuple[float, float, float]:
    """A start waits out the step in progress and the streams that have yet to speak. Both, and the
    start itself, are slowed by playing streams, and by what else runs or may run on the cores."""
    replica = surveyed.replica
    step_ms = pending_ms = busy = 0.0
    for rival in replica.rivals:
        step_ms = max(step_ms, rival.longest_step_ms)
        pending_ms += rival.pending_ms
        busy += rival.utilization
    with_this = max(replica.cores_in_use, replica.cores_per_lane)
    crowding = (
        (pool.in_use - replica.cores_in_use + with_this) / max(pool.cores, with_this)
        for pool in surveyed.shared_cores
    )
    return (
        step_ms,
        pending_ms,
        max([1 + min(mean_load, 1.0), *crowding]) / (1 - _URGENT * min(busy, 1.0)),
    )


def _odds(mean_load: float) -> float:
    """How a queue grows with its load."""
    mean_load = min(mean_load, MAX_UTILIZATION)
    return mean_load / (1 - mean_load)


@dataclass(slots=True)
class _Share:
    """Of a replica's lanes or of its cores, whichever is fuller."""

    reserved: float
    now: float
    of_others: float = 0.0
    """The mean without this call."""
    burdens_others: bool = False

    @classmethod
    def of(cls, surveyed: Surveyed, speaking: float, talk_share: float) -> "_Share":
        replica, share = surveyed.replica, cls(speaking, speaking)
        lanes = replica.catalog.lanes, surveyed.load, replica.busy, replica.tolerated_load, speaking
        # Streams come whole, since a step holds its lane, and on some engines a segment does.
        share.now += sum(rival.utilization for rival in replica.rivals)
        in_cores = speaking * replica.cores_per_lane
        pools = [
            (p.capacity, p.load, p.busy, p.tolerated_load, in_cores) for p in surveyed.shared_cores
        ]
        for size, load, busy, tolerated, own in (lanes, *pools):
            with_this = load + Load.of_call(own, talk_share)
            share.reserved = max(share.reserved, with_this.need / size)
            share.now = max(share.now, (busy + own) / size)
            share.of_others = max(share.of_others, load.mean / size)
            share.burdens_others |= with_this.mean / size > tolerated
        return share
