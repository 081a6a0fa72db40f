"""One of two equal replicas is far away."""

import asyncio
import random
import time

import grpc
import numpy as np

from tests.benchmarks.common import SENTENCES, Result
from tests.chaos.callers import speak
from tests.chaos.partition import seconds_until, timing
from tests.chaos.speech import Speech, completeness
from tests.chaos.verdicts import counted, outcomes
from voxroute.cli.bench.turn import UNHEARD_GAP_MS
from voxroute.requests import route_request
from voxroute.v1.router_pb2_grpc import RouterServiceStub

EACH_WAY_MS, LEARNT_SECONDS = 50, 7
_GENEROUS_MS = 5000
# Long enough for TCP to start slowly again, as between a conversation's turns.
_PAUSE_SECONDS = 2.0
_ARRIVAL_SECONDS = 0.8


async def prediction_for(cluster, backend):
    """From the stub, since the client leaves out `queue_ms`."""
    async with grpc.aio.insecure_channel(cluster.router.address) as channel:
        answer = await RouterServiceStub(channel).Route(route_request(SENTENCES[0], {}))
    return next(c.prediction for c in answer.decision.candidates if c.address == backend.address)


async def first_audio(name, cluster, count):
    turns = []
    for _ in range(count):
        await asyncio.sleep(0 if cluster.short else _PAUSE_SECONDS)
        await speak(cluster.client, turns, _GENEROUS_MS)
    yield outcomes(name, turns)
    pairs = [(t.server_first_audio_ms, t.predicted_first_audio_ms) for t in turns if not t.error]
    took, predicted = np.transpose(pairs)
    late, gaps = np.mean(took > predicted), sum(not turn.is_gap_free for turn in turns)
    yield Result(
        "The same, first audio",
        f"p50 {np.median(took):.0f} ms, p95 {np.quantile(took, 0.95):.0f} ms; predicted "
        f"{np.median(predicted):.0f} ms; {late:.0%} of {len(took)} were slower; {gaps} had a gap",
        "15% slower; 0",
        late <= 0.15 and not gaps,
        timed=True,
    )


async def choices(cluster, near, far, count):
    """Under a budget that only the near one can meet."""
    chosen, verdicts = [], []
    for _ in range(count):
        budget_ms = round((await prediction_for(cluster, near)).first_audio_ms) + EACH_WAY_MS
        decision = await cluster.client.route(SENTENCES[0], budget_ms=budget_ms)
        verdicts += [c.verdict for c in decision.candidates if c.address == far.address]
        speech = await Speech("Who is nearer?").synthesize(cluster.client, budget_ms=budget_ms)
        chosen.append(bool(speech.chosen) and speech.chosen.address == near.address)
    measured = (
        f"{sum(chosen)} of {count} calls went to the near one; "
        f"the far one was over budget {verdicts.count('over_budget')} times"
    )
    return Result("A near and a far replica", measured, "all", all(chosen), timed=True)


async def undisturbed(cluster, streams):
    """Each has a spare, to which a false alarm would move it."""
    sentences = 1 if cluster.short else 2
    speeches = [Speech(" ".join(random.sample(SENTENCES, sentences))) for _ in range(streams)]
    async with asyncio.TaskGroup() as playing:
        for speech in speeches:
            playing.create_task(speech.synthesize(cluster.client))
            await asyncio.sleep(_ARRIVAL_SECONDS)
    yield completeness("Paced streams, with both replicas delayed", speeches)
    moves = [moved.cause.reason for speech in speeches for moved in speech.moves]
    gaps = [round(speech.gap_ms) for speech in speeches if speech.gap_ms >= UNHEARD_GAP_MS]
    measured = f"moved: {counted(moves)}; gaps in ms: {gaps or 'none'}"
    yield Result("The same, disturbed", measured, "none; none", not (moves or gaps), timed=True)


async def learning(cluster, backend):
    async def is_learnt():
        """A prediction has two round trips in it. A wait behind other speech is not those."""
        await asyncio.sleep(0.1)
        prediction = await prediction_for(cluster, backend)
        return prediction.first_audio_ms - prediction.queue_ms > 4 * EACH_WAY_MS

    seconds = await seconds_until(is_learnt, time.monotonic())
    return timing(f"A new delay of {EACH_WAY_MS} ms each way is predicted", seconds, LEARNT_SECONDS)


async def delay(cluster):
    near, far = cluster.backends
    calls = 2 if cluster.short else 30
    async with cluster.with_only(far):
        async for result in first_audio("One replica, with no delay", cluster, calls):
            yield result
    async with far.host.delayed(EACH_WAY_MS):
        yield await learning(cluster, far)
        async with cluster.with_only(far):
            async for result in first_audio("The same replica, delayed", cluster, calls):
                yield result
        yield await choices(cluster, near, far, 2 if cluster.short else 10)
        async with near.host.delayed(EACH_WAY_MS):
            yield await learning(cluster, near)
            async for result in undisturbed(cluster, 3 if cluster.short else 40):
                yield result
