"""What one replica and one router had and carried, from a run and the router's reports."""

import math
from collections import Counter
from collections.abc import Sequence

from voxroute.cli.bench import summary
from voxroute.cli.bench.results import BackendResult, MeasuredReplica, MeasuredRouter
from voxroute.enums import HARDWARE
from voxroute.v1.backend_pb2 import BACKEND_STATE_EJECTED, BACKEND_STATE_READY, ProcessUsage
from voxroute.v1.router_pb2 import ListBackendsResponse, Replica


class CannotSizeError(Exception):
    """Its message says why."""


def replicas_of(result: BackendResult, fleet: ListBackendsResponse) -> list[Replica]:
    """Those that its calls go to. One that the load got ejected still counts."""
    return [
        replica
        for replica in fleet.backends
        if replica.status.state in (BACKEND_STATE_READY, BACKEND_STATE_EJECTED)
        and replica.status.capabilities.engine == result.backend
        and HARDWARE.name(replica.status.capabilities.hardware) == result.hardware
    ]


def check_sizable(result: BackendResult, replicas: Sequence[Replica]) -> None:
    if result.backend == "upstream":
        raise CannotSizeError("its capacity is that of another server, which replicas would share")
    if result.hardware not in ("cpu", "cuda"):
        raise CannotSizeError(f"the chart has no Pods for the hardware {result.hardware}")
    threads = sorted({replica.usage.engine_threads for replica in replicas})
    if 0 in threads:
        raise CannotSizeError("it is too old to report its CPU and memory")
    if len(threads) > 1:
        raise CannotSizeError(
            f"its replicas have from {threads[0]} to {threads[-1]} threads, "
            "so what one carries is not known"
        )


def measured_replica(
    results: Sequence[BackendResult], before: ListBackendsResponse, after: ListBackendsResponse
) -> MeasuredReplica:
    """The results are those of one pool's voices."""
    first = results[0]
    replicas = replicas_of(first, after)
    if not replicas or _processes(replicas) != _processes(replicas_of(first, before)):
        raise CannotSizeError("its replicas changed during the run")
    check_sizable(first, replicas)
    fewest = min(map(_passed, results))
    slowest = [result for result in results if result.conversations == fewest]
    loaded = (voice.id for replica in replicas for voice in replica.status.capabilities.voices)
    return MeasuredReplica(
        engine=first.backend,
        hardware=first.hardware,
        description=" and ".join(sorted(set(map(_description, replicas)))),
        replicas=len(replicas),
        threads=replicas[0].usage.engine_threads,
        cores=round(_cores(replicas), 2),
        peak_memory_mib=max(_peak_mib(replica.usage) for replica in replicas),
        voices=[result.voice for result in results],
        loaded_voices=list(dict.fromkeys(loaded)),
        # With fewer conversations than replicas, some replica still carried a whole one.
        conversations=max(1, fewest // len(replicas)),
        is_lower_bound=all(summary.is_lower_bound(r.conversation_load) for r in slowest),
    )


def measured_router(results: Sequence[BackendResult], usage: ProcessUsage) -> MeasuredRouter:
    """Its CPU is from the largest level that passed, where its idle work counts for least."""
    levels = (level for result in results for level in result.conversation_load)
    timed = [level for level in levels if level.outcome == "gap_free" and level.router_cores]
    largest = max(timed, key=lambda level: level.conversations, default=None)
    return MeasuredRouter(
        peak_memory_mib=_peak_mib(usage), cores_per_call=largest.router_cores if largest else None
    )


def _passed(result: BackendResult) -> int:
    if result.conversations is None:
        raise CannotSizeError(f"the conversations of {result.voice} could not be measured")
    if not result.conversations:
        why = summary.OUTCOMES[result.conversation_load[0].outcome]
        raise CannotSizeError(f"not even one conversation of {result.voice} passed: {why}")
    return result.conversations


def _cores(replicas: Sequence[Replica]) -> float:
    """One for each thread, unless the machine or a CPU limit left fewer for each replica."""
    sharing = Counter(pool.id for replica in replicas for pool in replica.status.cpu_pools)

    def had(replica: Replica) -> float:
        shares = (pool.cores / sharing[pool.id] for pool in replica.status.cpu_pools)
        return min([replica.usage.engine_threads, *shares])

    return max(map(had, replicas))


def _processes(replicas: Sequence[Replica]) -> list[str]:
    return sorted(replica.usage.id for replica in replicas)


def _description(replica: Replica) -> str:
    capabilities = replica.status.capabilities
    how = ", ".join(filter(None, [capabilities.runtime, capabilities.tuning]))
    return f"{replica.usage.processor} ({how})"


def _peak_mib(usage: ProcessUsage) -> int:
    return math.ceil(usage.peak_memory_bytes / 2**20)
