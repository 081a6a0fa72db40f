"""Backends that are well, behind links that are not."""

import asyncio

import numpy as np
import pytest

from tests.core.stream.test_failover import cut_after, spoken_count
from tests.support.conversations import of_kind, until_end
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.proxy import Proxy
from tests.support.servers import Heard, eventually, hear, raw_call
from voxroute import Rerouted, Started
from voxroute.v1.backend_pb2_grpc import BackendServiceStub
from voxroute.v1.speech_pb2 import PreparedSegment, SynthesizeRequest
from voxroute_core.routing import retries
from voxroute_router.fleet import round_trip, segment_call, silence

pytestmark = pytest.mark.usefixtures("no_phrase_cache")

TEXT = "One two three four five six."


@pytest.fixture
async def pair(servers):
    """Gives a router's client, and each engine with its link. The router prefers the first."""
    links = []

    async def start(second_starts_after=0.05, **options):
        engines = [ToneEngine(start_seconds=s, **options) for s in (0, second_starts_after)]
        backends = await asyncio.gather(*(servers.backend("tone", engine) for engine in engines))
        links.extend([await Proxy.to(backend.address) for backend in backends])
        router = await servers.router(*links)
        return router.client, *zip(engines, links, strict=True)

    yield start
    for link in links:
        link.cut()


async def until_states(client, *states):
    async def has_them():
        return tuple(backend.state for backend in await client.backends()) == states

    await eventually(has_them)


async def test_a_segment_outlasts_any_number_of_resets_while_it_gets_further(pair):
    client, *replicas = await pair(times_words=True)
    for engine, _ in replicas:
        engine.hold()
    events, heard = client.synthesize(TEXT, batch=True), Heard([])
    for said in range(1, 5):
        engine, link = replicas[(said - 1) % 2]
        engine.permits.release(said + (said > 2))  # The abandoned attempt waits for one too.
        while len(heard.samples) < (said - 0.5) * SECONDS_PER_WORD * 24_000:
            heard.events.append(await anext(events))
        await eventually(lambda engine=engine, said=said: engine.reached == TEXT.split()[said])
        await until_states(client, "ready", "ready")
        link.reset()
    for engine, _ in replicas:
        engine.let_go()
    heard.events += [event async for event in events]
    resumed = [TEXT[moved.text_start :].split()[0] for moved in of_kind(heard.events, Rerouted)]
    assert resumed == ["two", "three", "four", "five"]
    assert (await hear(client, TEXT)).finished.audio_seconds  # It was not taken for deadly.


async def test_a_reset_of_the_only_backends_connection_does_not_end_a_call(servers, monkeypatch):
    monkeypatch.setattr(retries, "_RECONNECT_SECONDS", 30)
    engine = ToneEngine(times_words=True)
    link = await Proxy.to((await servers.backend("tone", engine)).address)
    client = (await servers.router(link)).client

    def reset():
        link.reset()
        engine.let_go()

    heard = await cut_after(2, reset, client, engine, TEXT)
    link.cut()
    assert [moved.cause.reason for moved in of_kind(heard.events, Rerouted)] == ["BACKEND_LOST"]
    assert spoken_count(heard) == len(TEXT.split())


async def test_a_reset_as_a_text_is_taken_up_costs_no_caller_of_that_text(pair, monkeypatch):
    monkeypatch.setattr(retries, "_RECONNECT_SECONDS", 30)
    always = property(lambda _: True, lambda *_: None)  # Really, that is a few milliseconds.
    monkeypatch.setattr(segment_call.ResponseReader, "is_taking_up_text", always, raising=False)
    client, (engine, link), _ = await pair()
    engine.hold()
    first = asyncio.create_task(hear(client, TEXT, batch=True))
    await eventually(lambda: engine.reached == "One")
    link.is_open.clear()
    link.reset()
    await until_states(client, "down", "ready")
    second = asyncio.create_task(hear(client, TEXT, batch=True))
    await asyncio.wait([second], timeout=0.2)
    engine.let_go()
    link.is_open.set()
    heard = await asyncio.gather(first, second)
    assert [spoken_count(each) for each in heard] == [len(TEXT.split())] * 2


async def test_a_backend_is_watched_again_while_a_call_outlasts_its_watch(pair, monkeypatch):
    watches = []

    def keep_watches(stub, channel, begin=BackendServiceStub.__init__):
        begin(stub, channel)
        watch = stub.Watch
        stub.Watch = lambda *a, **k: watches.append(watch(*a, **k)) or watches[-1]

    monkeypatch.setattr(BackendServiceStub, "__init__", keep_watches)
    client, (engine, _), _ = await pair()
    engine.hold()
    speaking = asyncio.create_task(hear(client, TEXT, batch=True))
    await eventually(lambda: engine.reached == "One")
    for watch in watches:
        watch.cancel()
    await eventually(lambda: len(watches) == 4)
    await until_states(client, "ready", "ready")
    engine.let_go()
    assert not of_kind((await speaking).events, Rerouted)


async def test_a_stream_that_has_yet_to_speak_is_not_refused_by_its_spare(clock, servers):
    first, spare = ToneEngine(), ToneEngine(step_seconds=2 * SECONDS_PER_WORD)
    spare.sleep = clock.skip
    link = await Proxy.to((await servers.backend("tone", first)).address)
    client = (await servers.router(link, await servers.backend("tone", spare))).client
    first.hold()
    speech = client.synthesize("Hi.")
    await anext(speech)
    link.cut()
    assert [event async for event in speech][-1].audio_seconds
    assert spare.words == ["Hi."]
    assert (await client.route("Hi.")).chosen is None  # A new call would be.


async def test_a_quiet_backend_is_passed_over_until_its_next_report(clock, pair):
    client, (first, link), _ = await pair()
    link.is_open.clear()

    async def is_passed_over():
        clock.skip(0.1)
        return (await client.backends())[0].state != "ready"

    await eventually(is_passed_over)
    quiet, _ = await client.backends()
    assert (quiet.state, quiet.error) == ("ejected", "no report for 1.5 s")
    link.is_open.set()
    await until_states(client, "ready", "ready")
    assert not first.requests  # It needed no probe.


async def test_a_turn_leaves_a_backend_that_has_missed_a_report(clock, pair, monkeypatch):
    monkeypatch.setattr(silence, "_IDLE_REPORT_SECONDS", 5)
    monkeypatch.setattr(silence, "QUIET_SECONDS", 3600)  # So it is never ejected.
    client, (_, link), (_, other) = await pair()
    async with client.converse() as call:
        await until_end(call, call.say("Hi."))
        link.is_open.clear()

        async def is_second_choice():
            clock.skip(0.5)
            return (await client.route("Hi.")).chosen.address == other.address

        await eventually(is_second_choice)
        events = await until_end(call, call.say("Again."))
    assert of_kind(events, Started)[0].decision.chosen.address == other.address


async def test_a_router_that_was_held_up_does_not_lose_its_backends(clock, pair, caplog):
    client, *_ = await pair()
    clock.skip(60)
    assert (await hear(client, "Hi.")).finished.audio_seconds
    assert "is down" not in caplog.text


async def test_the_prediction_follows_the_round_trip(pair, monkeypatch):
    monkeypatch.setattr(round_trip, "_INTERVAL_SECONDS", 0.05)
    client, (_, link), _ = await pair(0)

    async def predicted_ms():
        candidates = (await client.route("Hi.")).candidates
        return next(c.first_audio_ms for c in candidates if c.address == link.address)

    async def includes_the_delay():
        return await predicted_ms() >= 240

    async def has_forgotten_it():
        return await predicted_ms() < 120

    async def prefers_the_other():
        return (await client.route("Hi.")).chosen.address != link.address

    await eventually(has_forgotten_it)
    link.delay_seconds = 0.06
    await eventually(includes_the_delay)
    await eventually(prefers_the_other)
    link.delay_seconds = 0
    await eventually(has_forgotten_it)


@pytest.mark.parametrize(("in_hand_ms", "seconds"), [(0, [0.25, 0.25, 0.5, 1]), (5000, [2])])
async def test_a_message_has_no_more_audio_than_the_listener_has(servers, in_hand_ms, seconds):
    engine = ToneEngine()
    backend = await servers.backend("tone", engine)
    engine.synthesize = lambda _: (np.full(48_000, 0.3, np.float32) for _ in range(1))
    segment = PreparedSegment(
        text="Hi.", voice="tone/tone", continues_stream=True, needed_in_ms=in_hand_ms
    )
    responses = await raw_call(backend.address, SynthesizeRequest(segment=segment))
    assert [len(r.audio.data) / 96_000 for r in responses if r.HasField("audio")] == seconds
