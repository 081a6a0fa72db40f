"""Strikes one backend after another in mid-segment, while many streams play.

Each fault follows the first audio of a new stream, when its listener has least in hand.
"""

import asyncio
import math
import random
import time
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from tests.benchmarks.common import SENTENCES, Result
from tests.chaos.callers import sleep_until
from tests.chaos.speech import Speech, completeness, transcribed
from tests.chaos.strikes import FAULTS, GRACEFUL_STOP, KILL, RESET
from tests.support.servers import eventually
from voxroute.cli.bench.turn import UNHEARD_GAP_MS

# For the faults that a router learns of at once.
_ANNOUNCED_GAP_MS = 300
SEED = 6
_RESTARTS = {KILL, GRACEFUL_STOP}
# A stream that has not been moved by then had all of its segment before the fault.
_MISSED_AFTER_SECONDS = 3
# Some outlast the 5 s after which a router gives up a connection.
_LONG_SHARE, _LONG_SECONDS, _USUAL_SECONDS = 0.04, 6, 0.8
# Too short to be begun on their first words, unlike the other sentences.
_REPLIES = [
    f"{opening}, {rest}."
    for opening in ("Thank you for waiting", "If I understand you", "As far as I can see")
    for rest in (
        "the parcel is on its way to you",
        "your table is ready in the garden",
        "the next train leaves after lunch",
        "we can send someone this evening",
        "the shop is closed for the winter",
        "your payment has already arrived",
    )
]


@dataclass(frozen=True)
class Plan:
    faults: int
    interval_seconds: float
    conversations: int
    other_callers: int
    """They call at times of their own, so also while a fault has yet to be noticed."""
    transcribed: int
    """Of the streams that were hit, the first of each kind of fault in turn."""
    gap_ms: int = 500


PIPER = Plan(1000, 0.7, conversations=6, other_callers=2, transcribed=40)
KOKORO = Plan(40, 3.0, conversations=1, other_callers=0, transcribed=8, gap_ms=800)
SHORT = Plan(len(FAULTS), 1.0, conversations=1, other_callers=1, transcribed=2)


class Run:
    def __init__(self, cluster, plan):
        self.speeches, self.playing_at_strikes = [], []
        self.landed = defaultdict(list)
        """By the kind of fault, the streams that it was aimed at and made leave their backend."""
        self._cluster, self._plan = cluster, plan
        self._chance = random.Random(SEED)
        self._struck = {}
        """The fault of each backend that is not yet back."""
        self._idle_conversations = []
        self._playing = 0
        self._tasks = asyncio.TaskGroup()
        self._is_over = False

    async def run(self):
        plan, client = self._plan, self._cluster.client
        async with AsyncExitStack() as calls:
            for _ in range(plan.conversations):
                conversation = await calls.enter_async_context(client.converse(paced=True))
                self._idle_conversations.append(conversation)
            async with self._tasks:
                for number in range(plan.other_callers):
                    self._tasks.create_task(self._keep_calling(random.Random(SEED + 1 + number)))
                await self._keep_striking()
                self._is_over = True

    async def _keep_striking(self):
        """Every kind comes first, and then the mix, until enough have landed."""
        plan, weights = self._plan, [fault.percent for fault in FAULTS]
        faults = [*FAULTS, *self._chance.choices(FAULTS, weights, k=2 * plan.faults + 10)]
        while faults and self.count_landed < plan.faults:
            await eventually(lambda: len(self._cluster.backends) - len(self._struck) > 1, 120)
            # Two restarts at once would take the cores that the other hosts share with them.
            may_restart = _RESTARTS.isdisjoint(self._struck.values())
            fault = next((f for f in faults if may_restart or f not in _RESTARTS), faults[0])
            faults.remove(fault)
            due = time.monotonic() + plan.interval_seconds
            await self._aim(fault, random.Random(self._chance.random()))
            await sleep_until(due)

    async def _aim(self, fault, chance):
        # A draining backend finishes its segment, so only a stream with more to say must leave it.
        if fault is GRACEFUL_STOP:
            target = Speech(" ".join(chance.sample(SENTENCES, 3)))
        else:
            target = Speech(chance.choice([*SENTENCES, *_REPLIES]))
        self._tasks.create_task(self._play(target, as_turn=chance.random() < 0.5))
        await target.is_heard.wait()
        await asyncio.sleep(chance.uniform(0, 0.04))
        if target.has_moved.is_set():  # An earlier fault has met it, or it was refused.
            return
        if (backend := self._cluster.backend_at(target.chosen.address)) not in self._struck:
            self._struck[backend] = fault
            self._tasks.create_task(self._strike(fault, backend, target, chance))

    async def _strike(self, fault, backend, target, chance):
        self.playing_at_strikes.append(self._playing)
        async with fault.strike(self._cluster, backend):
            if fault is not GRACEFUL_STOP:  # No event tells of a move between segments.
                with suppress(TimeoutError):
                    await asyncio.wait_for(target.has_moved.wait(), _MISSED_AFTER_SECONDS)
            if fault is GRACEFUL_STOP or target.moves or target.listener.error:
                self.landed[fault].append(target)
            if fault.lasts:
                is_long = chance.random() < _LONG_SHARE
                await asyncio.sleep(_LONG_SECONDS if is_long else chance.uniform(0, _USUAL_SECONDS))
        await self._cluster.until_ready(backend)
        del self._struck[backend]

    async def _keep_calling(self, chance):
        while not self._is_over:
            await asyncio.sleep(chance.uniform(0, 1))
            await self._play(Speech(" ".join(chance.sample(SENTENCES, 2))), as_turn=False)

    async def _play(self, speech, *, as_turn):
        self.speeches.append(speech)
        self._playing += 1
        if as_turn and self._idle_conversations:
            conversation = self._idle_conversations.pop(0)
            await speech.take_turn(conversation)
            self._idle_conversations.append(conversation)
        else:
            await speech.synthesize(self._cluster.client)
        self._playing -= 1
        if speech not in self.to_transcribe():
            speech.forget_audio()

    def to_transcribe(self):
        in_turn = chain.from_iterable(zip_longest(*self.landed.values()))
        return list(islice(filter(None, in_turn), self._plan.transcribed))

    @property
    def count_landed(self):
        return sum(map(len, self.landed.values()))


def _gaps(speeches):
    if not (gaps := [speech.gap_ms for speech in speeches]):
        return "no streams", math.inf
    median, p95 = np.quantile(gaps, [0.5, 0.95])
    return f"p50 {median:.0f} ms, p95 {p95:.0f} ms, worst {max(gaps):.0f} ms", p95


def _judged_gaps(name, speeches, target_ms):
    measured, p95 = _gaps(speeches)
    return Result(name, measured, f"p95 {target_ms} ms", p95 < target_ms, timed=True)


async def mixed_faults(plan, cluster):
    run, began = Run(cluster, plan), time.monotonic()
    await run.run()
    landed, minutes = run.count_landed, (time.monotonic() - began) / 60
    yield Result(
        f"Mixed faults on {cluster.backends[0].server.name.title()}",
        f"{landed} of {len(run.playing_at_strikes)} made their stream move, in {minutes:.1f} "
        f"minutes, with a median of {np.median(run.playing_at_strikes):.0f} streams playing",
        str(plan.faults),
        landed >= plan.faults,
    )
    yield completeness("The same, all streams", run.speeches)
    refused = sum(speech.listener.was_refused and not speech.chosen for speech in run.speeches)
    yield Result("The same, new calls refused", str(refused), "0", not refused, timed=True)
    hit = {speech for speech in run.speeches if speech.moves}.union(run.landed[GRACEFUL_STOP])
    yield _judged_gaps(f"Gap of the {len(hit)} streams that were hit", hit, plan.gap_ms)
    announced = [*run.landed[KILL], *run.landed[RESET]]
    yield _judged_gaps("The same, kills and resets", announced, _ANNOUNCED_GAP_MS)
    for fault in FAULTS:
        targets = run.landed[fault]
        yield Result(f"The same, {fault.name} ({len(targets)})", _gaps(targets)[0])
    beside = hit.difference(*run.landed.values())
    yield Result(f"The same, by a fault aimed at another ({len(beside)})", _gaps(beside)[0])
    others = [speech for speech in run.speeches if speech not in hit]
    broken = sum(speech.gap_ms >= UNHEARD_GAP_MS for speech in others)
    yield Result(f"Gap of the other {len(others)}", f"{broken} had one; {_gaps(others)[0]}")
    whole = [speech for speech in run.to_transcribe() if speech.has_audio]
    yield await transcribed("Whisper, on streams that were hit", whole)
