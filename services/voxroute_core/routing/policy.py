"""Picks the best voice that fits a budget. Pure functions over a snapshot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import grpc

from voxroute import VoxrouteError
from voxroute.v1 import decision_pb2
from voxroute_core.base.errors import busy_error, field_error, retry_time
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Mismatch, Offer
from voxroute_core.routing.filters import no_offer_error, offers_of
from voxroute_core.routing.load import MAX_UTILIZATION
from voxroute_core.routing.prediction import ScoredOffer, Work, candidate_of, predict
from voxroute_core.routing.replica import Surveyed

# An admitted call moves only beyond this share, since costs waver and it cannot move back.
_OVERCOMMITTED = 1.2
# Load may make a new call twice as late as an idle replica would. A single stream may also be three
# times over its budget, as long as that is still sooner than a retry.
_MAX_SLOWDOWN, _MAX_LATENESS, _RETRY_MS = 2, 3, 500
_UNSTATED_BUDGET_MS = 5000
# Beyond this share of contended cores, new calls take the lighter voice, so that more of them fit.
_SHARE_FOR_COSTLY_VOICES = 0.45
_MUCH_LESS = 0.7


@dataclass(frozen=True, slots=True)
class RoutingResult:
    """A decision, with either the offer that speaks or the error that refuses."""

    decision: decision_pb2.Decision
    outcome: ScoredOffer | VoxrouteError


def keeps_ahead(scored: ScoredOffer, options: SpeechOptions) -> bool:
    if options.batch:
        return True
    if scored.utilization_now > MAX_UTILIZATION:
        return False
    if options.admitted or options.resumed:
        return scored.prediction.utilization <= _OVERCOMMITTED
    return scored.prediction.utilization <= MAX_UTILIZATION and not scored.burdens_others


def meets_budget(scored: ScoredOffer, options: SpeechOptions) -> bool:
    return options.budget_ms is None or scored.deciding_ms <= options.budget_ms


def fits(scored: ScoredOffer, options: SpeechOptions) -> bool:
    return keeps_ahead(scored, options) and meets_budget(scored, options)


def decide(options: SpeechOptions, work: Work, replicas: Sequence[Surveyed]) -> RoutingResult:
    """Raises if no replica passes the filters."""
    scored_offers, dropped = _filter_and_predict(options, work, replicas, last_resort=False)
    if not scored_offers:
        scored_offers, dropped = _filter_and_predict(options, work, replicas, last_resort=True)
    if not scored_offers:
        raise no_offer_error(options, [surveyed.replica for surveyed in replicas])
    if result := _keeping_gender(options, work, scored_offers, dropped):
        return result
    return _result(options, work, scored_offers, dropped)


def _keeping_gender(
    options: SpeechOptions,
    work: Work,
    scored_offers: Sequence[ScoredOffer],
    dropped: Sequence[decision_pb2.Candidate],
) -> RoutingResult | None:
    """A choice that passes over the other gender, unless that would refuse the request."""
    if not (options.gender_before_budget and options.preferred_gender):
        return None
    kept, others = [], []
    for scored in scored_offers:
        if scored.offer.gender and scored.offer.gender != options.preferred_gender:
            others.append(scored.as_candidate(decision_pb2.VERDICT_OUTRANKED, "another gender"))
        else:
            kept.append(scored)
    if not any(scored.offer.gender for scored in kept):
        return None
    result = _result(options, work, kept, [*others, *dropped])
    return result if isinstance(result.outcome, ScoredOffer) else None


def step_down(
    held: ScoredOffer, options: SpeechOptions, work: Work, replicas: Sequence[Surveyed]
) -> RoutingResult | None:
    """The best faster voice, if it does clearly better. Only ever going down rules out flapping."""
    scored_offers, dropped = _filter_and_predict(options, work, replicas, last_resort=False)
    faster = [
        scored
        for scored in scored_offers
        if scored.alone_ms < _MUCH_LESS * held.alone_ms
        and (fits(scored, options) or _does_less_badly(scored, held, options))
    ]
    return _result(options, work, faster, dropped) if faster else None


def _does_less_badly(scored: ScoredOffer, held: ScoredOffer, options: SpeechOptions) -> bool:
    if keeps_ahead(held, options):
        return keeps_ahead(scored, options) and scored.deciding_ms < _MUCH_LESS * held.deciding_ms
    return scored.prediction.utilization < held.prediction.utilization


def _filter_and_predict(
    options: SpeechOptions, work: Work, replicas: Sequence[Surveyed], *, last_resort: bool
) -> tuple[list[ScoredOffer], list[decision_pb2.Candidate]]:
    scored_offers: list[ScoredOffer] = []
    dropped = []
    for surveyed in replicas:
        offers = offers_of(surveyed.replica, options, last_resort)
        if isinstance(offers, Mismatch):
            dropped.append(candidate_of(surveyed.replica, offers.verdict, offers.reason))
        else:
            scored_offers += (predict(surveyed, offer, options, work) for offer in offers)
    return scored_offers, dropped


def _result(
    options: SpeechOptions,
    work: Work,
    scored_offers: Sequence[ScoredOffer],
    dropped: Sequence[decision_pb2.Candidate],
) -> RoutingResult:
    ranked = sorted(scored_offers, key=partial(_preference, options))
    outcome, explanation = _pick(options, work, ranked)
    decision = decision_pb2.Decision(
        explanation=explanation,
        over_budget=options.budget_ms is not None and not any(fits(s, options) for s in ranked),
    )
    for scored in ranked:
        candidate = _judged(options, scored, outcome)
        decision.candidates.append(candidate)
        if scored is outcome:
            decision.chosen.CopyFrom(candidate)
    decision.candidates.extend(dropped)
    return RoutingResult(decision, outcome)


def _preference(options: SpeechOptions, scored: ScoredOffer) -> tuple[float, ...]:
    """The right accent, likeness to the last voice, quality and the caller's preference. Then,
    among replicas of one voice, signs of life and headroom."""
    offer, waits_ms = scored.offer, scored.prediction.first_audio_ms + scored.later_ms
    other_gender = options.preferred_gender not in (0, offer.gender)
    other_engine = options.preferred_engine not in ("", scored.replica.catalog.engine)
    unlike = other_gender, other_engine
    voice = not offer.right_region, *unlike, -offer.quality, offer.preference
    return *voice, scored.surveyed.is_overdue, waits_ms


def _pick(
    options: SpeechOptions, work: Work, ranked: Sequence[ScoredOffer]
) -> tuple[ScoredOffer | VoxrouteError, str]:
    viable = [scored for scored in ranked if keeps_ahead(scored, options)]
    if not viable and options.admitted:
        viable = [min(ranked, key=lambda scored: scored.prediction.utilization)]
    if not viable:
        at_speed = f" at speed {options.speed:g}" if options.speed > 1 else ""
        message = (
            f"no backend can keep ahead of playback{at_speed}: each is busy, or too slow on its "
            "hardware; retry, or ask for batch priority"
        )
        return busy_error(message, "NO_CAPACITY"), message
    bearable = [scored for scored in viable if _is_bearable(scored, options, work)]
    fitting = [scored for scored in bearable if meets_budget(scored, options)]
    if best := next((s for s in fitting if not _crowds_out(s, fitting, options)), None):
        if options.budget_ms is not None:
            limit = f"within {options.budget_ms} ms (predicted {best.deciding_ms} ms)"
        else:
            limit = "available" if options.batch else "that keeps ahead of playback"
        if best is not fitting[0]:
            limit += " and leaves room for more calls"
        return best, f"{best.offer.voice} is the best voice {limit}"
    fastest = min(bearable or viable, key=lambda scored: scored.deciding_ms)
    explanation = (
        f"nothing is predicted to start within {options.budget_ms or _UNSTATED_BUDGET_MS} ms; "
        f"the fastest is {fastest.offer.voice} at {fastest.deciding_ms} ms"
    )
    if options.strict and options.budget_ms:
        could_pass = any(scored.alone_ms <= options.budget_ms for scored in ranked)
        refusal = field_error(
            "config.routing.budget_ms",
            explanation,
            code=grpc.StatusCode.RESOURCE_EXHAUSTED,
            reason="OVER_BUDGET",
            metadata={"best_first_audio_ms": str(fastest.deciding_ms)}
            | (retry_time() if could_pass else {}),
        )
        return refusal, explanation
    if bearable:
        return fastest, explanation
    return busy_error(f"{explanation}, because of other calls", "NO_CAPACITY"), explanation


def _is_bearable(scored: ScoredOffer, options: SpeechOptions, work: Work) -> bool:
    """Lateness that a retry could cure has a bound. A conversation would meet it in every turn."""
    if options.admitted or options.batch:
        return True
    budget_ms = options.budget_ms or _UNSTATED_BUDGET_MS
    late_ms = 0 if work.takes_turns else min(_MAX_LATENESS * budget_ms, _RETRY_MS)
    return scored.deciding_ms <= max(budget_ms, late_ms, math.ceil(_MAX_SLOWDOWN * scored.alone_ms))


def _crowds_out(scored: ScoredOffer, rivals: Sequence[ScoredOffer], options: SpeechOptions) -> bool:
    contended = {pool.id for pool in scored.surveyed.shared_cores if pool.capacity < pool.cores}
    return not (options.admitted or options.batch) and any(
        rival.cores < _MUCH_LESS * scored.cores
        and rival.prediction.utilization > _SHARE_FOR_COSTLY_VOICES
        and rival.offer.right_region >= scored.offer.right_region
        and not contended.isdisjoint(rival.replica.cpu_pools)
        for rival in rivals
    )


def _judged(
    options: SpeechOptions, scored: ScoredOffer, outcome: ScoredOffer | VoxrouteError
) -> decision_pb2.Candidate:
    if scored is outcome:
        verdict = decision_pb2.VERDICT_CHOSEN
        reason = "best fit" if meets_budget(scored, options) else "fastest, but late"
    elif not keeps_ahead(scored, options):
        verdict = decision_pb2.VERDICT_TOO_SLOW
        needed = max(scored.prediction.utilization, scored.utilization_now)
        reason = f"would need {needed:.0%} of its time to keep ahead"
        if needed <= MAX_UTILIZATION:
            reason = "would make the calls that it has miss their budgets"
    elif not meets_budget(scored, options) or not isinstance(outcome, ScoredOffer):
        verdict = decision_pb2.VERDICT_OVER_BUDGET
        budget_ms = options.budget_ms or _UNSTATED_BUDGET_MS
        reason = f"{scored.deciding_ms} ms is over the {budget_ms} ms budget"
    else:
        verdict, reason = (
            decision_pb2.VERDICT_OUTRANKED,
            _lost_on(scored.offer, outcome.offer, options),
        )
    return scored.as_candidate(verdict, reason)


def _lost_on(loser: Offer, winner: Offer, options: SpeechOptions) -> str:
    if loser.right_region != winner.right_region:
        return "another region's accent"
    if loser.quality < winner.quality:
        return "lower quality"
    if loser.quality > winner.quality:
        return (
            "less like the last voice" if options.preferred_engine else "needs more of a busy CPU"
        )
    return "a later choice" if loser.preference > winner.preference else "no more headroom"
