"""How a stream's next sentence is sent, given the other calls that it could hold up."""

from typing import NamedTuple

from voxroute_core.routing.load import Load
from voxroute_core.routing.replica import Surveyed
from voxroute_core.routing.reservation import Reservation
from voxroute_core.stream.demand import CallDemand
from voxroute_core.text.length import ORDINARY_LENGTH

# What a live start can afford to wait for a step of batch work, whose text is cut to fit.
_AFFORDABLE_STEP_MS, _SHORTEST_LIMIT = 150, 40


class Terms(NamedTuple):
    limit: int
    """The longest segment."""
    is_batch: bool = False
    beside_live_calls: bool = False
    opens_early: bool = False
    """If it is long, it is begun with an excerpt."""


def terms_of(
    reservation: Reservation, demand: CallDemand, others: Surveyed, *, others_started: bool
) -> Terms:
    """`others` has every call but this one."""
    chosen, limit = reservation.chosen, others.replica.segment_limit
    loads = others.load, *(pool.load for pool in others.shared_cores)
    beside_live_calls = others_started or any(load.calls for load in loads)
    if beside_live_calls and (reservation.batch or demand.is_far_ahead):
        step_ms = max(1.0, chosen.replica.costs[chosen.offer.cost_profile].longest_step_ms)
        affordable = round(ORDINARY_LENGTH * _AFFORDABLE_STEP_MS / step_ms)
        limit = min(limit, max(_SHORTEST_LIMIT, affordable))
    # Calls that were admitted to the room that it gave up come first.
    with_this = others.load + Load.of_call(chosen.prediction.real_time_factor)
    has_lost_room = demand.has_been_far_ahead and with_this.need > chosen.replica.catalog.lanes
    return Terms(limit, reservation.batch or has_lost_room, beside_live_calls)
