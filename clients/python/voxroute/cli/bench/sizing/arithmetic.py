"""From what one process carried and used to the Pods that so many calls need."""

import math

from voxroute.cli.bench.results import MeasuredReplica, MeasuredRouter, Size

SPARES = 1
# A first start takes up to 200 MiB more, and a router's phrase cache may have yet to fill.
MEMORY_HEADROOM, MEMORY_HEADROOM_MIB = 0.25, 128
LIMIT_OVER_REQUEST = 2
_MEMORY_STEP_MIB = 64
# A router is one event loop, where calls wait for each other long before it fills a core.
ROUTER_CORES = 0.5
MOST_ROUTER_CALLS = 150
# Its share of a busy node goes by its request, and its work comes in bursts.
ROUTER_CPU_OVER_USE, _LEAST_ROUTER_CPU = 2, 0.25


def pool_size(replica: MeasuredReplica, calls: int) -> Size:
    return _size(calls, replica.conversations, replica.cores, replica.peak_memory_mib)


def router_size(router: MeasuredRouter, calls: int) -> Size:
    cores_per_call = router.cores_per_call or ROUTER_CORES / MOST_ROUTER_CALLS
    carried = max(1, min(round(ROUTER_CORES / cores_per_call), MOST_ROUTER_CALLS))
    busiest = math.ceil(calls / math.ceil(calls / carried))
    cpu = max(ROUTER_CPU_OVER_USE * busiest * cores_per_call, _LEAST_ROUTER_CPU)
    return _size(calls, carried, cpu, router.peak_memory_mib)


def _size(calls: int, carried: int, cpu: float, peak_memory_mib: int) -> Size:
    needed_mib = peak_memory_mib * (1 + MEMORY_HEADROOM) + MEMORY_HEADROOM_MIB
    request_mib = math.ceil(needed_mib / _MEMORY_STEP_MIB) * _MEMORY_STEP_MIB
    return Size(
        replicas=math.ceil(calls / carried) + SPARES,
        calls=carried,
        cpu=round(cpu, 2),
        memory_request_mib=request_mib,
        memory_limit_mib=LIMIT_OVER_REQUEST * request_mib,
    )
