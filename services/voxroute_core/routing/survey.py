"""The replicas as the server that decides sees them."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence

from voxroute_core.routing.calibration import Calibration
from voxroute_core.routing.load import Load
from voxroute_core.routing.replica import Replica, SharedCores, Surveyed
from voxroute_core.routing.speaker import Speaker

# Backends cannot give way to each other's urgent steps, so together they need more slack.
_USABLE_WHEN_CONTENDED = 0.85


def survey(
    reports: Sequence[Replica], speaker: Speaker, calibration: Calibration
) -> list[Surveyed]:
    """These reports, with what the server knows first-hand and from the others.

    A report is always a little old. Uncorrected, a burst would all pick the replica that was idle
    a moment ago, and a stream that has just ended would still stand in the way.
    """
    fleet, ledger = speaker.replicas(), speaker.ledger
    sizes = {pool: cores for report in reports for pool, cores in report.cpu_pools.items()}
    neighbours = (r for r in fleet if not sizes.keys().isdisjoint(r.cpu_pools) and r.goes_on)
    by_address = {report.address: report for report in (*neighbours, *reports)}
    known = {address: ledger.applied_to(report) for address, report in by_address.items()}
    members = defaultdict(list)
    for replica in known.values():
        for pool in replica.cpu_pools:
            members[pool].append(replica)
    shared = {
        pool: _shared(pool, cores, members[pool], speaker.own_cores(pool))
        for pool, cores in sizes.items()
    }
    displaced, now = _displaced(fleet, speaker), time.monotonic()
    return [
        Surveyed(
            known[report.address],
            shared_cores=[shared[pool] for pool in report.cpu_pools],
            displaced=displaced[report.address],
            calibration=calibration.of(report.catalog.engine),
            is_overdue=now > report.next_report_by,
        )
        for report in reports
    ]


def _shared(pool: str, cores: float, members: Sequence[Replica], own_cores: float) -> SharedCores:
    flat_out = sum(m.catalog.lanes * m.cores_per_lane for m in members)
    is_contended = (len(members) > 1 or own_cores > 0) and flat_out + 1 > cores
    if is_contended:  # A stream's threads wait for each other, so one that is kept off idles all.
        own_cores *= max(1.0, *(m.cores_per_lane for m in members))
    own = Load(mean=own_cores, peak=own_cores)
    return SharedCores(
        pool,
        cores,
        capacity=cores * _USABLE_WHEN_CONTENDED if is_contended else cores,
        load=sum((m.load.priced(m.cores_per_lane) for m in members), own),
        busy=own_cores + sum(m.busy * m.cores_per_lane for m in members),
        in_use=sum(m.cores_in_use for m in members),
        tolerated_load=min(m.tolerated_load for m in members),
    )


def _displaced(fleet: Sequence[Replica], speaker: Speaker) -> dict[str, Load]:
    """By address. Silent calls move only at their next turn, and new ones must leave them room."""
    ready = [replica for replica in fleet if replica.ready]
    loads: dict[str, Load] = defaultdict(Load)
    for engine, audio in speaker.ledger.outside({replica.address for replica in ready}):
        takers = [replica for replica in ready if replica.catalog.engine == engine] or ready
        for taker in takers:
            n = len(takers)
            part = Load(
                math.ceil(audio.calls / n), audio.mean / n, audio.variance / n, audio.peak / n
            )
            loads[taker.address] += part.priced(taker.pace)
    return loads
