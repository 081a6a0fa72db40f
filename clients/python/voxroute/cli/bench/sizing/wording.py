"""A sizing in words, for the terminal, the page and the values file."""

from collections.abc import Iterator

from voxroute.cli.bench.results import Report, Size, SizedPool, SizedRouter, Sizing
from voxroute.cli.bench.sizing import arithmetic, chart

_SECONDS_TO_PLAN_BY = 120
_MOST_BACKENDS = 100


def conclusion(report: Report, sizing: Sizing) -> Iterator[str]:
    if not sizing.router:
        yield from sizing.problems
        yield f"No values for {_count(sizing.calls, 'call')} were written"
        return
    chosen, *others = sizing.pools
    yield f"For {_count(sizing.calls, 'call')} at once, with one replica of each spare:"
    yield f"  router: {_needs(sizing.router.size)}"
    yield f"  {chosen.name}: {_pool_needs(chosen)}"
    for pool in others:
        yield f"  or {pool.name} instead, which the values leave disabled: {_pool_needs(pool)}"
    yield from _caveats(report, sizing)
    yield f"Wrote the Helm values to {sizing.values_file}"


def header(report: Report, sizing: Sizing) -> Iterator[str]:
    assert sizing.router
    plan = report.plan
    yield (
        f"Helm values for {_count(sizing.calls, 'call')} at once, from `voxroute bench` "
        f"{report.voxroute_version} against {report.server} at {report.started_at}."
    )
    yield (
        "Method: a call is a conversation in English that speaks about 60% of the time, with a "
        f"budget of {plan.max_first_audio_ms} ms. Each level was held for {plan.load_seconds} s."
    )
    yield from map(_measured_pool, sizing.pools)
    yield _measured_router(sizing.router)
    yield (
        "Margins: one spare replica of each. The memory request is the peak plus "
        f"{arithmetic.MEMORY_HEADROOM:.0%} and {arithmetic.MEMORY_HEADROOM_MIB} MiB, and the limit "
        f"{arithmetic.LIMIT_OVER_REQUEST} times that. A router gets calls for "
        f"{arithmetic.ROUTER_CORES} cores, {arithmetic.MOST_ROUTER_CALLS} at most, and requests "
        f"{arithmetic.ROUTER_CPU_OVER_USE} times the CPU that they use."
    )
    if len(sizing.pools) > 1:
        yield "Each pool is sized for all the calls, so only that with the best voice is enabled."
    yield "Add any other settings that the measured servers had, such as a model or a runtime."
    yield from (f"Note: {line}." for line in _caveats(report, sizing))


def _caveats(report: Report, sizing: Sizing) -> Iterator[str]:
    yield from sizing.problems
    for pool in sizing.pools:
        yield from (f"{pool.name}: {line}" for line in _pool_caveats(report, pool))
    if sizing.router and not sizing.router.measured.cores_per_call:
        yield "router: its CPU use was not measured, since no one router answered throughout"
    if (seconds := report.plan.load_seconds) < _SECONDS_TO_PLAN_BY:
        yield f"Levels of {seconds} s are noisy, so plan by --load-seconds {_SECONDS_TO_PLAN_BY}"


def _pool_caveats(report: Report, pool: SizedPool) -> Iterator[str]:
    replica = pool.measured
    if replica.is_lower_bound:
        yield (
            f"{_count(replica.conversations, 'call')} for a replica is a lower bound, since "
            "--max-streams or the key's limit ended the search, so fewer replicas may do"
        )
    if any(result.streams_before for result in report.backends if result.voice in replica.voices):
        yield "it had other callers too, so fewer replicas may do"
    if pool.size.replicas > _MOST_BACKENDS:
        yield f"routers are untried with over {_MOST_BACKENDS} backends, so use several releases"
    if replica.hardware == "cuda":
        yield "each replica needs a GPU like the measured one, which this run cannot name"
    if names := chart.voices_to_download(replica):
        yield f"the usual image lacks {', '.join(names)}, so Pods download their voices at start"
    if not chart.has_image(replica.engine):
        yield f"the chart has no image for this engine, so set backends.{pool.name}.image"


def _pool_needs(pool: SizedPool) -> str:
    return _needs(pool.size, " or more" if pool.measured.is_lower_bound else "")


def _needs(size: Size, or_more: str = "") -> str:
    return (
        f"{size.replicas} replicas, each with {_count(size.cpu, 'core')} and "
        f"{size.memory_request_mib} MiB for {_count(size.calls, 'call')}{or_more}; in all "
        f"{_count(size.replicas * size.cpu, 'core')} and "
        f"{size.replicas * size.memory_request_mib / 1024:.1f} GiB"
    )


def _measured_pool(pool: SizedPool) -> str:
    replica = pool.measured
    return (
        f"Measured {pool.name}: {_count(replica.replicas, 'replica')} on {replica.description}. "
        f"One had {_count(replica.cores, 'core')} and {_count(replica.threads, 'thread')}, carried "
        f"{_count(replica.conversations, 'call')} in {' or '.join(replica.voices)}, and peaked at "
        f"{replica.peak_memory_mib} MiB."
    )


def _measured_router(router: SizedRouter) -> str:
    cores = router.measured.cores_per_call
    cpu = f", and used {cores:.2%} of a core for each call" if cores else ""
    return f"Measured router: it peaked at {router.measured.peak_memory_mib} MiB{cpu}."


def _count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"
