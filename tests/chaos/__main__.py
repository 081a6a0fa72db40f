"""Puts real processes through conversations, faults and overload."""

import argparse
import gc
import os
from functools import partial

from tests.benchmarks.runner import main
from tests.chaos import (
    bulk,
    conversations,
    delay,
    faults,
    partition,
    predictions,
    rolling,
    router,
    soak,
    traffic,
)
from tests.chaos.callers import Setup, on_stack
from tests.chaos.cluster import on_cluster
from voxroute_core.base.cpus import usable_cpus


def between_machines(short):
    def on_hosts(*parts, engine="piper", replicas=2, threads=1):
        return partial(on_cluster, parts, short, engine, replicas=replicas, threads=threads)

    def mixed(plan):
        return partial(faults.mixed_faults, plan)

    if short:
        return {
            "partition": on_hosts(delay.delay, partition.partitions),
            # The last replica is not given a text that another died on taking up.
            "faults": on_hosts(mixed(faults.SHORT), replicas=3),
        }
    return {
        "delay": on_hosts(delay.delay),
        "partition": on_hosts(partition.partitions),
        "faults": on_hosts(mixed(faults.PIPER), replicas=5),
        "kokoro-faults": on_hosts(mixed(faults.KOKORO), engine="kokoro", threads=2),
    }


def scenarios(setup):
    """Those of a whole run, and all that can be named."""

    def on_default_stack(parts):
        return partial(on_stack, list(parts), setup)

    on_piper = {
        name: partial(on_stack, [part], setup, ["piper"])
        for name, part in traffic.ON_PIPER_ALONE.items()
    }
    whole = {
        "conversations": on_default_stack(conversations.SCENARIOS.values()),
        "traffic": on_default_stack(traffic.SCENARIOS.values()),
        **on_piper,
        "bulk": on_default_stack(bulk.SCENARIOS.values()),
        "predictions": on_default_stack([predictions.predictions]),
        **between_machines(setup.short),
        "rolling": partial(rolling.run, setup.short),
        "router": partial(router.run, setup.short),
        "soak": partial(soak.run, setup.short),
    }
    parts = conversations.SCENARIOS | traffic.SCENARIOS | bulk.SCENARIOS
    named = whole | {name: on_default_stack([part]) for name, part in parts.items()}
    named["router-soak"] = soak.run_on_router
    if setup.short:  # Starting the servers would take longer than the scenarios do.
        whole["conversations"] = on_default_stack([*parts.values(), predictions.predictions])
        del whole["traffic"], whole["bulk"], whole["predictions"]
    return whole, named


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("names", nargs="*", help="scenarios, or parts of them; by default all")
    parser.add_argument("--short", action="store_true", help="run briefly, and judge no timings")
    parser.add_argument("--seconds", type=float, help="hold each load of live speech this long")
    parser.add_argument("--capacity", type=int, help="in conversations, instead of finding it")
    flags = parser.parse_intermixed_args()
    if flags.short:  # On many cores, a backend would outrun the one process that makes its load.
        os.environ["VOXROUTE_THREADS"] = str(min(2, usable_cpus()))
    gc.freeze()  # Or looking through the imported modules would pause every listener.
    whole, named = scenarios(Setup(flags.short, flags.seconds, flags.capacity))
    main(named if flags.names else whole, flags.names, judge_timings=not flags.short)
