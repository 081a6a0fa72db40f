"""What the watchdog and the meter make of a listener's playback, on a clock that skips."""

import asyncio
from types import SimpleNamespace

import pytest

from voxroute.v1 import backend_pb2
from voxroute_core.audio.playback import Playback
from voxroute_core.routing.catalog import Catalog, Offer
from voxroute_core.routing.replica import Replica
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.watchdog import Watchdog
from voxroute_core.telemetry.metrics import Metrics


def watchdog_on_frozen_replica(playback, round_trip_ms=0):
    capabilities = backend_pb2.Capabilities(max_segment_length=200)
    costs = {"": backend_pb2.Cost(first_audio_base_ms=60)}
    ready = backend_pb2.BACKEND_STATE_READY
    replica = Replica("frozen", ready, Catalog(capabilities), costs, round_trip_ms=round_trip_ms)
    chosen = SimpleNamespace(first_audio_ms=60, offer=Offer("", "", 0, True, ""), replica=replica)
    reservation = SimpleNamespace(chosen=chosen, address="frozen")
    placement = SimpleNamespace(reservation=reservation, replica=replica)
    return Watchdog(placement, playback, lambda _: True, 50, resumes=False, is_batch=False)


async def let_pass(clock, seconds):
    for _ in range(round(seconds * 100)):
        for _ in range(4):  # A timer takes several turns of the loop to end a task.
            await asyncio.sleep(0)
        clock.skip(0.01)


@pytest.mark.parametrize(("in_hand", "noticed_by"), [(0.2, 0.4), (0.8, 0.6), (3, 2.8)])
async def test_a_freeze_is_noticed_as_soon_as_it_matters(clock, in_hand, noticed_by):
    watchdog = watchdog_on_frozen_replica(playback := Playback())

    async def one_chunk():
        clock.skip(0.05)
        yield in_hand
        await asyncio.Future()

    async def listen():
        async with watchdog.watching():
            async for seconds in watchdog.watched(one_chunk()):
                playback.send(seconds)

    listening = asyncio.create_task(listen())
    await let_pass(clock, noticed_by)
    assert listening.exception().reason == "BACKEND_STALLED"


async def test_a_far_backend_is_not_silent_until_it_could_have_answered(clock):
    async def wait():
        async with watchdog_on_frozen_replica(Playback(), round_trip_ms=500).watching():
            await asyncio.Future()

    waiting = asyncio.create_task(wait())
    await let_pass(clock, 1)
    assert not waiting.done()
    await let_pass(clock, 0.9)
    assert waiting.exception().reason == "BACKEND_STALLED"


def test_a_gap_counts_once_though_several_chunks_fill_the_next_frame(clock):
    meter = StreamMeter(Metrics(), playback := Playback(), is_live=True, has_spoken=True)
    meter.engine = "tone"
    for gaps in (1, 2):
        playback.queue(0.1)
        playback.send(0.1)
        clock.skip(1)
        for _ in range(5):
            meter.count_audio(0.02, audible=True)
        assert meter.underruns == gaps
