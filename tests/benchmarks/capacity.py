"""How many callers one backend can speak to at once, none of them ever silent."""

import asyncio
import os
import random
import time

import numpy as np

import voxroute
from tests.benchmarks.common import SENTENCES, Result
from tests.chaos.common import QUIET, Listener
from tests.chaos.overload import UNHEARD_GAP_SECONDS
from voxroute.stack import FREE_PORTS, LocalStack
from voxroute_core.routing.replica import MAX_UTILIZATION

SECONDS = 25
SENTENCE_SECONDS = 5.5
MAX_FIRST_AUDIO_MS = 1000


async def hold_calls(client, callers):
    """Each caller asks for its next sentence as the last one ends, in a stream of its own."""
    chance, end, heard = random.Random(callers), time.monotonic() + SECONDS, []

    async def call():
        await asyncio.sleep(chance.uniform(0, SENTENCE_SECONDS))
        while time.monotonic() < end:
            listener = await Listener().follow(client.synthesize(chance.choice(SENTENCES)))
            heard.append(listener)
            await asyncio.sleep((listener.runs_dry_at or end) - time.monotonic())

    await asyncio.gather(*(call() for _ in range(callers)))
    return heard


async def most_callers(address):
    """Counts down from as many as the router would admit."""
    async with voxroute.connect(address) as client:
        factor = (await client.route(batch=True)).chosen.real_time_factor
        for callers in range(int(MAX_UTILIZATION / factor), 0, -1):
            heard = await hold_calls(client, callers)
            if any(h.error or h.longest_gap >= UNHEARD_GAP_SECONDS for h in heard):
                continue
            p95 = np.quantile([h.first_audio_ms for h in heard], 0.95)
            if p95 <= MAX_FIRST_AUDIO_MS:
                return f"{callers}; first audio p95 {p95:.0f} ms; real-time factor {factor:.2f}"
    return f"none; real-time factor {factor:.2f}"


def measure(engine, cores):
    everywhere = os.sched_getaffinity(0)
    with LocalStack(QUIET) as stack:
        os.sched_setaffinity(0, sorted(everywhere)[:cores])  # The backend inherits it.
        backend = stack.start_backend(engine, FREE_PORTS)
        os.sched_setaffinity(0, everywhere)
        found = asyncio.run(most_callers(stack.start_router([backend.address]).address))
    what = f"{engine.title()} on {cores} core{'s' * (cores > 1)}, gap-free streams"
    return Result(what, found, "", True)


def run():
    return [measure("piper", 1), measure("piper", 2), measure("kokoro", 2)]
