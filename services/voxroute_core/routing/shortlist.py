"""Keeps a decision short however large the fleet is."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from voxroute_core.routing.replica import Replica

PER_POOL = 8


def shortlist(replicas: Iterable[Replica], starting: Mapping[str, int]) -> list[Replica]:
    """Of replicas that are alike, only the least loaded can win.

    `starting` counts this server's own new streams by address, which a report may not show yet.
    """

    def load(replica: Replica) -> float:
        return replica.busy + (1 + starting.get(replica.address, 0)) * replica.pace

    pools: dict[Hashable, list[Replica]] = defaultdict(list)
    for replica in replicas:
        pools[replica.pool].append(replica)
    listed = []
    for pool in pools.values():
        if len(pool) > PER_POOL:
            cut = random.randrange(len(pool))  # Or every router would break ties the same way.
            pool = sorted(pool[cut:] + pool[:cut], key=load)[:PER_POOL]
        listed += pool
    return listed
