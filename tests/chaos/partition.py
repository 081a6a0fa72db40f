"""A link drops every packet in mid-speech, and later heals."""

import asyncio
import time
from contextlib import suppress

from tests.benchmarks.common import SENTENCES, Result
from tests.chaos.callers import sleep_until
from tests.chaos.speech import Speech, completeness
from tests.chaos.verdicts import counted
from tests.support.servers import eventually, metric

NOTICED_SECONDS, BACK_SECONDS, FREED_SECONDS = 2, 5, 30
_PATIENCE_SECONDS = 90


async def seconds_until(condition, since):
    """Infinite if it never holds."""
    with suppress(TimeoutError):
        await eventually(condition, _PATIENCE_SECONDS)
        return time.monotonic() - since
    return float("inf")


def timing(name, seconds, target):
    """Never is a miss on a machine of any speed."""
    is_timed = seconds < float("inf")
    return Result(name, f"after {seconds:.1f} s", f"{target} s", seconds <= target, timed=is_timed)


async def takes_a_call(cluster, backend):
    async with cluster.with_only(backend):
        speech = await Speech("Hello again.").synthesize(cluster.client)
    return not (speech.listener.error or speech.moves) and speech.chosen.address == backend.address


async def in_mid_speech(cluster, seconds):
    client, speech = cluster.client, Speech(" ".join(SENTENCES[:2]))
    playing = asyncio.create_task(speech.synthesize(client))
    await speech.is_heard.wait()
    backend = cluster.backend_at(speech.chosen.address)
    port, new_calls = backend.address.rpartition(":")[2], []

    async def is_back():
        return await cluster.state_of(backend) == "ready"

    async def is_free():
        """Of its segment, and of the watch that holds the router's reservations."""
        await asyncio.sleep(0.2)
        connections = await backend.host.connections(port)
        is_still_in_use = connections == old_connections and await is_back()
        if connections & old_connections and not is_still_in_use:
            return False
        gauges = "voxroute_queued_segments", "voxroute_active_streams"
        return not any([await metric(backend.server, gauge) for gauge in gauges])

    async with backend.host.dropping():
        cut_at = time.monotonic()
        old_connections = await backend.host.connections(port)
        await speech.has_moved.wait()
        freeing = asyncio.create_task(seconds_until(is_free, cut_at))
        for number in range(min(seconds, 8)):
            new_calls.append(asyncio.create_task(Speech("Who is calling?").synthesize(client)))
            await sleep_until(cut_at + number + 1)
        await sleep_until(cut_at + seconds)
    back = await seconds_until(is_back, time.monotonic())
    calls = await asyncio.gather(*new_calls)
    await playing
    yield completeness(f"A partition of {seconds} s in mid-speech", [speech, *calls])
    reasons = counted(moved.cause.reason for moved in speech.moves)
    measured = f"moved: {reasons}; a gap of {speech.gap_ms:.0f} ms"
    yield Result("The same, its stream", measured, "moved", bool(speech.moves))
    misled = sum(bool(call.chosen) and call.chosen.address == backend.address for call in calls)
    yield Result("The same, new calls sent into it", f"{misled} of {len(calls)}", "0", not misled)
    yield timing("From the cut, the backend holds nothing of it", await freeing, FREED_SECONDS)
    yield timing("Once healed, the backend is ready", back, BACK_SECONDS)
    speaks = await takes_a_call(cluster, backend)
    yield Result("Once healed, it takes a call", "yes" if speaks else "no", "yes", speaks)


async def while_idle(cluster):
    """No stream is there to stall, and the backend is the one that the next call would get."""
    client = cluster.client
    backend = cluster.backend_at((await client.route()).chosen.address)

    async def is_passed_over():
        return await cluster.state_of(backend) != "ready"

    async with backend.host.dropping():
        noticed = await seconds_until(is_passed_over, time.monotonic())
    await cluster.until_ready(backend)
    return timing("A partition of an idle backend keeps new calls away", noticed, NOTICED_SECONDS)


async def partitions(cluster):
    yield await while_idle(cluster)
    # Within the router's patience, beyond it, and until TCP's own waits have grown long.
    for seconds in [6] if cluster.short else [2, 8, 70]:
        async for result in in_mid_speech(cluster, seconds):
            yield result
