"""Calls that are dropped at random, for a long time, and what the servers hold afterwards."""

import asyncio
import gc
import random
import statistics
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from tests.benchmarks.common import Result
from tests.chaos.common import QUIET, arrivals
from tests.chaos.fickle_callers import any_call
from tests.chaos.synthetic import synthetic_backends
from tests.chaos.verdicts import counted
from tests.support.servers import metric
from voxroute.cli.stack import LocalStack

OPEN_WORK = ("active_streams", "active_conversations", "queued_segments")
REFUSALS = ("NO_CAPACITY", "QUEUE_FULL")
STAGES, FLAT_GROWTH = 6, 0.02


def own_megabytes(child):
    """Without mapped files, whose pages the kernel may take back and so hide a leak."""
    memory = psutil.Process(child.process.pid).memory_info()
    return (memory.rss - memory.shared) / 1e6


def own_threads(process):
    """Without gRPC's pool, which adds a thread whenever its others are all slow to get a core."""
    count = 0
    for name in Path(f"/proc/{process.pid}/task").glob("*/comm"):
        with suppress(FileNotFoundError, ProcessLookupError):  # It has ended meanwhile.
            count += name.read_text() != "event_engine\n"
    return count


async def holdings(child):
    process = psutil.Process(child.process.pid)
    work = sum([await metric(child, f"voxroute_{name}") for name in OPEN_WORK])
    tasks = min([await metric(child, "voxroute_tasks") for _ in range(3)])
    await asyncio.sleep(1)  # For the scrapes' own connections to close.
    counts = {"tasks": tasks, "threads": own_threads(process), "descriptors": process.num_fds()}
    return counts, work


async def measure(stack, calls_per_second, seconds):
    chance = random.Random(9)
    memory = {child.name: [] for child in stack.children}

    async def stage(length):
        call = partial(any_call, stack.children[-1], chance)
        calls = asyncio.create_task(arrivals(call, chance, calls_per_second, length))
        readings = []
        while not calls.done():  # An engine's memory swings by a tenth from call to call.
            readings.append([own_megabytes(child) for child in stack.children])
            await asyncio.wait([calls], timeout=1)
        for child, sizes in zip(stack.children, zip(*readings, strict=True), strict=True):
            memory[child.name].append(statistics.median(sizes))
        return calls.result()

    async def at_rest():
        await asyncio.sleep(5)
        # gRPC keeps a closed channel's connection until its calls are freed. A traceback can hold
        # a cancelled one, and that would count against the server.
        gc.collect()
        return [await holdings(child) for child in stack.children]

    await stage(max(8, seconds / 30))
    early = await at_rest()
    reasons = [reason for _ in range(STAGES) for reason in await stage(seconds / STAGES)]
    late = await at_rest()
    failures = [reason for reason in reasons if reason and reason not in REFUSALS]
    refused = sum(reason in REFUSALS for reason in reasons)
    outcome = f"{len(reasons)} calls, {refused} refused; failed: {counted(failures)}"
    yield Result(f"Soak of {seconds / 60:g} minutes", outcome, "none fails", not failures)
    for child, (counts, _), (late_counts, work) in zip(stack.children, early, late, strict=True):
        changes = ", ".join(f"{n:.0f} to {late_counts[of]:.0f} {of}" for of, n in counts.items())
        yield Result(
            f"The same, what {child.name} holds",
            f"{changes}; {work:.0f} calls left open",
            "no more; 0",
            all(late_counts[of] <= n for of, n in counts.items()) and not work,
        )
        yield flatness(memory[child.name])


def flatness(sizes):
    """Caches and the allocator's pools fill at first, so the second half is judged."""
    growth = sizes[-1] / sizes[STAGES // 2] - 1
    steps = ", ".join(f"{size:.1f}" for size in sizes)
    measured = f"{steps} MB; {growth:+.1%} in the second half"
    is_flat = growth <= FLAT_GROWTH
    return Result("The same, memory", measured, f"{FLAT_GROWTH:.0%}", is_flat, timed=True)


def run(short):
    async def results():
        return [result async for result in measure(stack, 1, 15 if short else 3600)]

    with LocalStack(QUIET) as stack:
        stack.start(["piper"])
        return asyncio.run(results())


def run_on_router():
    """Backends that compute nothing leave the machine free for other work."""

    async def results():
        async with synthetic_backends(2) as addresses:
            with LocalStack(QUIET) as stack:
                await asyncio.to_thread(stack.start_router, addresses)
                return [result async for result in measure(stack, 2, 3600)]

    return asyncio.run(results())
