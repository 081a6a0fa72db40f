import asyncio
import time

import numpy as np
import pytest

import voxroute
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.servers import eventually, hear, metric, raw_call, until_queued
from voxroute.v1 import config_pb2
from voxroute.v1.speech_pb2 import SynthesizeRequest
from voxroute_core.base.errors import StartupError


def segment(text, **fields):
    return SynthesizeRequest(segment={"text": text, "voice": "fake/tone"} | fields)


@pytest.fixture
def engine():
    return ToneEngine(sample_rate=16_000, step_seconds=0.005)


@pytest.fixture
async def backend(servers, engine):
    return await servers.backend("fake", engine, max_queued_segments=3)


async def queue_up(backend, engine, *segments):
    """Queues the segments behind one that holds the engine."""
    engine.hold()
    calls = []
    for request in (segment("blocker"), *segments):
        calls.append(asyncio.create_task(raw_call(backend.address, request)))
        await until_queued(backend, len(calls))
    return calls


BATCH = {"priority": config_pb2.PRIORITY_BATCH}
ORDERS = {
    "audio in hand gives way to a new stream": (
        segment("late", continues_stream=True, needed_in_ms=15_000),
        segment("soon", needed_in_ms=90_000),
    ),
    "a stream about to run dry outranks a new one": (
        segment("late", needed_in_ms=10_000),
        segment("soon", continues_stream=True, needed_in_ms=1),
    ),
    "the tighter budget goes first": (
        segment("late", needed_in_ms=60_000),
        segment("soon", needed_in_ms=100),
    ),
    "batch work waits for live work": (
        segment("late", **BATCH),
        segment("soon", continues_stream=True, needed_in_ms=15_000),
    ),
}


@pytest.mark.parametrize("segments", ORDERS.values(), ids=ORDERS)
async def test_scheduling_order(backend, engine, segments):
    calls = await queue_up(backend, engine, *segments)
    engine.let_go()
    await asyncio.gather(*calls)
    assert engine.words == ["blocker", "soon", "late"]


async def test_streams_take_turns_inside_their_sentences(backend, engine):
    calls = await queue_up(backend, engine, segment("a a a a"), segment("b b b b"))
    engine.let_go()
    await asyncio.gather(*calls)
    assert "".join(engine.words[1:]) == "abababab"


async def test_a_full_queue_refuses_new_streams_but_not_admitted_ones(backend, engine):
    calls = await queue_up(backend, engine, segment("a"), segment("b"))
    with pytest.raises(voxroute.VoxrouteError, match=r"RESOURCE_EXHAUSTED.*3 segments"):
        await raw_call(backend.address, segment("c"))
    calls.append(
        asyncio.create_task(raw_call(backend.address, segment("d", continues_stream=True)))
    )
    await until_queued(backend, 4)
    engine.let_go()
    await asyncio.gather(*calls)
    assert sorted(engine.words) == ["a", "b", "blocker", "d"]


async def test_a_prepared_segment_gets_the_engines_own_output(backend, engine):
    first, *audio, last = await raw_call(backend.address, segment("One. Two."))
    samples = np.frombuffer(b"".join(response.audio.data for response in audio), "<f4")
    assert first.started.format.sample_rate_hz == 16_000
    assert len(samples) / 16_000 == last.finished.audio_seconds == 1.5 + 2 * SECONDS_PER_WORD
    assert [request.text for request in engine.requests] == ["One. Two."]
    assert await metric(backend, "voxroute_first_audio_seconds_count") == 1


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        (segment("a" * 201), "segment.text"),
        (segment("a", voice="fake/other"), "segment.voice"),
        (segment("a", language="de"), "segment.language"),
        (segment("a", speed=9), "segment.speed"),
        (segment("a", hints=[{"start": 0, "end": 2}]), "segment.hints"),
        (segment("a", hints=[{"start": 0, "end": 1, "british": "a" * 201}]), "segment.hints"),
        (segment("a", reservations={"speech": [{"mean": np.nan}]}), "segment.reservations.speech"),
        (segment("a", stream_id="x" * 65), "segment.stream_id"),
    ],
)
async def test_a_bad_segment_never_reaches_the_engine(backend, engine, bad, field):
    with pytest.raises(voxroute.VoxrouteError) as raised:
        await raw_call(backend.address, bad)
    assert (raised.value.field, engine.requests) == (field, [])


async def test_an_engine_that_says_nothing_never_becomes_ready(servers, engine):
    engine.synthesize = lambda request: (np.zeros(100, np.float32) for _ in range(3))
    with pytest.raises(StartupError, match="said nothing"):
        await servers.backend("fake", engine)


async def test_a_backend_that_was_slow_at_warm_up_recovers_without_traffic(
    clock, servers, monkeypatch
):
    monkeypatch.setattr("voxroute_backends.host.host.RECHECK_SECONDS", 0.5)
    engine = ToneEngine(step_seconds=1.5 * SECONDS_PER_WORD)
    engine.sleep = clock.skip
    backend = await servers.backend("fake", engine)
    engine.sleep = time.sleep
    router = await servers.router(backend)
    assert (await router.client.route()).chosen is None
    engine.step_seconds = 0

    async def admits():
        return (await router.client.route()).chosen

    await eventually(admits)


async def test_a_backend_that_computes_slowly_rests_before_it_measures_again(
    clock, servers, monkeypatch
):
    monkeypatch.setattr(time, "process_time", clock.monotonic)
    engine = ToneEngine(step_seconds=20 * SECONDS_PER_WORD)
    engine.sleep, began = clock.skip, clock.monotonic()
    await servers.backend("fake", engine)
    warm_up_seconds, measured = clock.monotonic() - began, len(engine.requests)
    await asyncio.sleep(0.05)

    clock.skip(4 * warm_up_seconds)
    await asyncio.sleep(0.05)
    assert len(engine.requests) == measured

    clock.skip(2 * warm_up_seconds)
    await eventually(lambda: len(engine.requests) > measured)


async def test_batch_work_does_not_slip_between_a_live_streams_segments(
    backend, engine, monkeypatch
):
    # However slowly a busy machine asks for the next segment, it is in time.
    monkeypatch.setattr("voxroute_backends.host.priority.NEXT_SEGMENT_SECONDS", 2)
    engine.hold()
    batch = asyncio.create_task(raw_call(backend.address, segment("b b b", **BATCH)))
    await eventually(lambda: engine.requests)
    live = asyncio.create_task(hear(backend.client, "One. Two."))
    await until_queued(backend, 2)
    engine.let_go()
    await asyncio.gather(batch, live)
    assert engine.words == ["b", "One.", "Two.", "b", "b"]
