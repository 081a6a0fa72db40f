"""Six live callers, alone and then beside work that nobody is listening to."""

import asyncio
import json
import random
import socket
import time
from contextlib import ExitStack
from functools import partial

import voxroute
from tests.benchmarks.common import Result
from tests.chaos.callers import BUDGET_MS, keep_calling, speak
from tests.chaos.cpu import cpu_log
from tests.chaos.verdicts import counted, outcomes, verdicts
from voxroute.cli.bench.results import Percentiles
from voxroute.cli.bench.texts import fresh_text

LIVE_CALLERS = {"kokoro": 2, "piper": 4}
LONG_TEXT_CHARACTERS = 20_000


async def unread_mp3(router, notes):
    """Bare sockets, since an HTTP client would read ahead."""
    loop, (host, _, port) = asyncio.get_running_loop(), router.http_address.rpartition(":")
    with ExitStack() as closing:
        connections = [closing.enter_context(socket.socket()) for _ in range(3)]
        for connection in connections:
            request = {"input": fresh_text(LONG_TEXT_CHARACTERS), "voice": "kokoro/af_heart"}
            body = json.dumps(request | {"response_format": "mp3"})
            head = f"POST /v1/audio/speech HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(body)}"
            connection.setblocking(False)
            await loop.sock_connect(connection, (host, int(port)))
            await loop.sock_sendall(connection, f"{head}\r\n\r\n{body}".encode())
        try:
            await asyncio.Future()
        finally:
            notes.extend(map(_status, connections))


def _status(connection):
    try:
        return f"status {connection.recv(12)[-3:].decode()}:"
    except OSError:
        return "unanswered:"


async def angle_brackets(router, notes):
    """Twenty at once, again and again, so that the load lasts as long as the live calls do."""

    async def request(client):
        notes.append("sent:")
        await _read(client.synthesize("<" * 999_000), notes)

    async with voxroute.connect(router.address) as client:
        while True:
            await asyncio.gather(asyncio.sleep(5), *(request(client) for _ in range(20)))


async def blended_batch(router, notes):
    options = {"voice": "kokoro/af_heart:2+af_bella", "batch": True, "exact": True}
    async with voxroute.connect(router.address) as client:
        while True:
            await _read(client.synthesize(fresh_text(LONG_TEXT_CHARACTERS), **options), notes)
            await asyncio.sleep(1)


async def _read(events, notes):
    try:
        async for event in events:
            if isinstance(event, voxroute.WordTimes):
                notes.extend(["words spoken:"] * len(event.words))
        notes.append("finished:")
    except voxroute.VoxrouteError as error:
        notes.append(f"{error.reason or error.code.name}:")


async def live_calls(client, seconds):
    """Their turns, by engine."""
    turns, began = {engine: [] for engine in LIVE_CALLERS}, time.monotonic()
    async with asyncio.TaskGroup() as callers:
        for engine, count in LIVE_CALLERS.items():
            for place in range(count):
                chance = random.Random(f"{engine} {place}")
                call = partial(speak, client, turns[engine], BUDGET_MS, backend=engine)
                due, pause = chance.uniform(0, seconds / 8), partial(chance.uniform, 0, 2)
                callers.create_task(keep_calling(call, began + due, began + seconds, pause))
    return turns


def compared(engine, alone, beside):
    name = f"The same, first audio on {engine.title()}"
    times = [[turn.first_audio_ms for turn in ts if turn.first_audio_ms] for ts in (alone, beside)]
    refused = [sum(turn.was_refused for turn in turns) for turns in (alone, beside)]
    calls = (
        f"{len(times[1])} heard and {refused[1]} refused; alone {len(times[0])} and {refused[0]}"
    )
    if not all(times):
        yield Result(name, calls, "1.5x", met=False, timed=True)
        return
    for figure in ("p50", "p95"):
        usual, now = (getattr(Percentiles.of(values), figure) for values in times)
        measured = f"{now / usual:.2f}x: {now:.0f} ms, alone {usual:.0f} ms; {calls}"
        yield Result(f"{name}, {figure}", measured, "1.5x", now <= 1.5 * usual, timed=True)


async def beside(name, load, stack, client, setup):
    seconds, notes = setup.duration(40), []
    alone = await live_calls(client, 0.5 if setup.short else seconds)
    async with cpu_log(stack) as cpu, asyncio.TaskGroup() as tasks:
        loading = tasks.create_task(load(stack.children[-1], notes))
        await asyncio.sleep(0.5)
        loaded = await live_calls(client, seconds)
        loading.cancel()
    yield outcomes("Six live callers alone", [turn for ts in alone.values() for turn in ts])
    turns = [turn for ts in loaded.values() for turn in ts]
    for result in verdicts(f"Six live callers beside {name}", turns, cpu):
        yield result
    for engine in LIVE_CALLERS:
        for result in compared(engine, alone[engine], loaded[engine]):
            yield result
    yield Result("The same, what became of the load", counted(notes))


SCENARIOS = {
    "unread": partial(beside, "three long MP3s that are never read", unread_mp3),
    "brackets": partial(beside, "20 requests of 999,000 `<`", angle_brackets),
    "blend": partial(beside, "a batch job on Kokoro's exact path", blended_batch),
}
