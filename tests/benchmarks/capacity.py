"""How many conversations and streams one backend serves, by the searches of `voxroute bench`."""

import asyncio
import math
import os
import sys
from dataclasses import replace

import voxroute
from tests.benchmarks.common import Result
from tests.benchmarks.targets import TARGETS
from tests.support.released import RELEASE, released_environment
from voxroute.cli.bench.call import Caller
from voxroute.cli.bench.conversation_load import find_conversations
from voxroute.cli.bench.load import find_capacity
from voxroute.cli.bench.results import BackendResult, Plan
from voxroute.cli.bench.single_calls import Recordings, SingleCalls
from voxroute.cli.stack import LocalStack

PLAN = Plan(
    sentences=3, max_characters=90, max_streams=128, load_seconds=20, max_first_audio_ms=1000
)


def show(step):
    print(step, file=sys.stderr, flush=True)


async def search(address):
    async with voxroute.connect(address) as client:
        chosen = (await client.route(batch=True)).chosen
        caller, found = Caller(client, chosen.voice), BackendResult(chosen.backend)
        single_calls = SingleCalls(caller, PLAN, found, Recordings(), show)
        await single_calls.first_audio()
        await single_calls.lengths()
        await find_conversations(caller, replace(PLAN, load_seconds=60), found, show)
        await find_capacity(caller, PLAN, found, show, start=(found.conversations or 0) // 2)
    if found.errors:
        raise RuntimeError("; ".join(found.errors))
    return found, chosen.real_time_factor


def described(most, levels):
    parts = [str(most)]
    if most:
        parts.append(f"first audio p95 {levels[most].first_audio_ms.p95:.0f} ms")
    if beyond := levels.get(most + 1):
        parts.append(f"at {most + 1}: {beyond.outcome}")
    return "; ".join(parts)


def measure(engine, cores):
    everywhere = os.sched_getaffinity(0)
    with LocalStack(["--log-level=error"]) as stack:
        os.sched_setaffinity(0, sorted(everywhere)[:cores])  # The backend inherits it.
        backend = stack.start_backend(engine)
        os.sched_setaffinity(0, everywhere)
        found, factor = asyncio.run(search(stack.start_router([backend.address]).address))
    what = f"{engine.title()} on {cores} core{'s' * (cores > 1)}"
    # Of two levels of one size, the one that passed is the one that counted.
    held = sorted(found.conversation_load, key=lambda level: level.outcome == "gap_free")
    levels = {level.conversations: level for level in held}
    yield Result(f"{what}, conversations", described(found.conversations, levels))
    most, levels = found.gap_free_streams, {level.streams: level for level in found.load}
    measured = f"{described(most, levels)}; real-time factor {factor:.2f}"
    yield Result(f"{what}, gap-free streams", measured)


def run():
    yield from measure("kokoro", 2)
    yield from measure("piper", 1)
    yield from measure("piper", 2)


def kokoro_streams(environment, start):
    async def search_streams(address):
        async with voxroute.connect(address) as client:
            chosen = (await client.route(batch=True)).chosen
            caller, found = Caller(client, chosen.voice), BackendResult(chosen.backend)
            await SingleCalls(caller, PLAN, found, Recordings(), show).first_audio()
            await find_capacity(caller, PLAN, found, show, start=start)
        if found.errors:
            raise RuntimeError("; ".join(found.errors))
        return found.gap_free_streams, {level.streams: level for level in found.load}

    with LocalStack(["--log-level=error"]) as stack:
        backend = stack.start_backend("kokoro", env=environment)
        router = stack.start_router([backend.address], env=environment)
        return asyncio.run(search_streams(router.address))


def streams_beside_the_release():
    if not (released := released_environment()):
        raise RuntimeError(f"this checkout's history lacks the release, {RELEASE}")
    theirs = kokoro_streams(released, start=6)
    ours = kokoro_streams(None, start=math.ceil(theirs[0] * TARGETS.more_streams))
    yield Result(
        "Kokoro, gap-free streams",
        f"{described(*ours)}. The release: {described(*theirs)}. {ours[0] / theirs[0]:.2f}x",
        f"{TARGETS.more_streams}x {TARGETS.column}",
        ours[0] >= TARGETS.more_streams * theirs[0],
    )
