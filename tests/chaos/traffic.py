"""Kinds of live traffic that are easy to admit and hard to serve."""

import asyncio
import random
import time
from functools import partial

import voxroute
from tests.chaos.callers import BUDGET_MS, keep_calling, sleep_until, speak
from tests.chaos.cpu import cpu_log
from tests.chaos.verdicts import verdicts
from voxroute.cli.bench.call import time_limit, timed_out
from voxroute.cli.bench.texts import fresh_sentence
from voxroute.cli.bench.turn import TimedTurn
from voxroute.cli.bench.turn_taking import SILENCE_SECONDS, ScriptedTurn, TurnTaker


async def _converse(stack, client, name, starts, script):
    """One conversation from each of those moments. Gives the verdicts."""
    taker = TurnTaker(client, BUDGET_MS)

    async def call(place, start):
        await sleep_until(start)
        await taker.converse(script(random.Random(place)))

    async with cpu_log(stack) as cpu:
        await asyncio.gather(*(call(place, start) for place, start in enumerate(starts)))
    return verdicts(name, taker.turns, cpu, refuses_in_silence=True)


async def greet_then_talk(callers, sentences, stack, client, setup):
    """They arrive a second apart, and nobody goes on until all have greeted."""
    pace, sentences = (0.05, 1) if setup.short else (1, sentences)
    began = time.monotonic()

    def script(chance):
        yield ScriptedTurn(0, "Hello.")
        for _ in range(sentences):
            for_the_others = max(0, began + pace * callers - time.monotonic())
            silence = for_the_others + pace * chance.uniform(*SILENCE_SECONDS)
            yield ScriptedTurn(silence, fresh_sentence())

    name = f"{callers} conversations greet, then take {sentences} turns each"
    starts = [began + pace * place for place in range(callers)]
    for result in await _converse(stack, client, name, starts, script):
        yield result


async def bursts(stack, client, setup):
    """Callers whose turns all come at about the same moment, again and again."""
    callers, rounds, period, spread = 10, 1 if setup.short else 8, 7.5, 0.4
    began = time.monotonic()

    def script(chance):
        yield ScriptedTurn(0, "Hello.")
        for number in range(rounds):
            due = began + 2 + number * period + chance.uniform(0, spread)
            yield ScriptedTurn(max(0, due - time.monotonic()), fresh_sentence())

    name = f"{callers} conversations take each turn within {spread:g} s"
    starts = [began + 0.08 * place for place in range(callers)]
    for result in await _converse(stack, client, name, starts, script):
        yield result


async def paused_streams(stack, client, setup):
    """What follows the pause counts as a second turn, so the pause itself is no gap."""
    callers, (pace, sentences) = 12, (0.1, 1) if setup.short else (1, 3)
    turns, began = [], time.monotonic()

    async def call(place):
        await sleep_until(began + pace * place)
        own, greeted = [TimedTurn(BUDGET_MS)], asyncio.Event()
        text = " ".join(fresh_sentence() for _ in range(sentences))

        async def deltas():
            yield "Hi. "
            yield voxroute.FLUSH
            await greeted.wait()
            await sleep_until(max(began + pace * (callers + 2), time.monotonic() + 2))
            own.append(TimedTurn(BUDGET_MS, opens_call=False, voice=own[0].voice))
            yield text

        options = {"backend": "kokoro", "strict": True, "budget_ms": BUDGET_MS}
        try:
            async with asyncio.timeout(time_limit(text)):
                async for event in client.synthesize(deltas(), **options):
                    # The server's one figure is for the stream's start.
                    own[0 if isinstance(event, voxroute.Finished) else -1].note(event)
                    if isinstance(event, voxroute.Audio):
                        greeted.set()
        except voxroute.VoxrouteError as error:
            own[-1].fail(error)
        except TimeoutError:
            own[-1].fail(timed_out(text))
        turns.extend(own)

    async with cpu_log(stack) as cpu:
        await asyncio.gather(*map(call, range(callers)))
    name = f"{callers} strict Kokoro streams greet, pause and go on"
    for result in verdicts(name, turns, cpu, refuses_in_silence=True):
        yield result


async def real_time_callers(name, budgets_ms, stack, client, setup):
    """Each asks for a sentence as its last one ends, and retries when it is told to."""
    turns, chance, began = [], random.Random(len(budgets_ms)), time.monotonic()
    seconds = setup.duration(45)
    async with cpu_log(stack) as cpu, asyncio.TaskGroup() as callers:
        for budget_ms in budgets_ms:
            call, due = partial(speak, client, turns, budget_ms), chance.uniform(0, seconds / 8)
            callers.create_task(keep_calling(call, began + due, began + seconds))
    for result in verdicts(name, turns, cpu):
        yield result


SCENARIOS = {
    "greet-40": partial(greet_then_talk, 40, 3),
    "greet-10": partial(greet_then_talk, 10, 2),
    "bursts": bursts,
    "paused": paused_streams,
    "callers-20": partial(real_time_callers, "20 real-time callers", [800] * 20),
    "callers-30": partial(real_time_callers, "30 real-time callers", [800] * 30),
}
ON_PIPER_ALONE = {
    "piper-54": partial(
        real_time_callers,
        "Piper alone, 54 real-time callers and one with a 300 ms budget",
        [800] * 54 + [300],
    )
}
