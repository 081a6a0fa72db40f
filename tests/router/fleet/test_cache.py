import asyncio
from types import SimpleNamespace

import pytest

import voxroute
from tests.support.credentials import ALICE, BOB, refusal, spoken
from tests.support.fakes import ToneEngine
from tests.support.recordings import audio_file, tone
from tests.support.servers import eventually, metric
from voxroute.v1 import backend_pb2, speech_pb2
from voxroute_backends.engine import FastPath
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.replica import Replica
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics
from voxroute_router.fleet import phrase_cache as phrase_cache
from voxroute_router.fleet.phrase_cache import with_phrase_cache


async def cached(servers, engine, backend_settings=None, **settings):
    backend = await servers.backend("tone", engine, **backend_settings or {})
    return await servers.router(backend, **settings)


def words(heard):
    return [word for e in heard.events if isinstance(e, voxroute.WordTimes) for word in e.words]


async def test_a_repeated_phrase_is_the_same_and_costs_no_engine_time(servers):
    router = await cached(servers, engine := ToneEngine(times_words=True))
    first, second = await spoken(router), await spoken(router)
    assert len(engine.requests) == 1
    assert b"".join(first.chunks) == b"".join(second.chunks) != b""
    assert words(first) == words(second) != []
    assert await metric(router, "voxroute_phrase_cache_lookups_total", outcome="hit") == 1


async def test_keys_voices_and_speeds_are_kept_apart(servers):
    engine = ToneEngine(voices={"a": "en-US", "b": "en-US"})
    router = await cached(servers, engine, api_keys={"alice": ALICE, "bob": BOB})
    requests = [(ALICE, "a", 1), (BOB, "a", 1), (ALICE, "b", 1), (ALICE, "a", 1.5)]
    for _ in range(2):
        for key, voice, speed in requests:
            await spoken(router, options={"voice": f"tone/{voice}", "speed": speed}, api_key=key)
        assert len(engine.requests) == len(requests)


async def test_exact_speech_leaves_out_the_fast_path_and_is_kept_apart(servers):
    engine = ToneEngine(traits={"tone": {"fast_path": FastPath("fast", 0.25, 4)}})
    router = await cached(servers, engine)
    for exact in 2 * [False, True]:
        heard = await spoken(router, options={"exact": exact})
        assert heard.events[0].decision.chosen.exact == exact
    assert [request.cost_profile for request in engine.requests] == ["fast", "default"]


async def test_clones_and_a_requests_designs_are_not_kept(servers, tmp_path):
    (recording := tmp_path / "anna.wav").write_bytes(audio_file(tone(1, 16_000), 16_000))
    traits = {kind: {"kind": kind} for kind in ("clone", "design")}
    engine = ToneEngine(voices=dict.fromkeys(["tone", *traits], "en-US"), traits=traits)
    router = await cached(servers, engine, {"named_voices": {"tone/anna": {"audio": recording}}})
    for voice in 2 * [{"voice": "tone/anna"}, {"clone": recording.read_bytes()}, {"design": "Low"}]:
        await spoken(router, options={**voice, "batch": True})
    assert len(engine.requests) == 6
    assert await metric(router, "voxroute_phrase_cache_bytes") == 0
    await spoken(router, options={"voice": "tone/tone"})
    assert await metric(router, "voxroute_phrase_cache_bytes") > 0


async def test_a_cached_opening_does_not_get_a_stream_past_the_backends_admission(servers):
    router = await cached(servers, engine := ToneEngine(), {"max_queued_segments": 1})
    await spoken(router, "Hello there.")
    engine.hold()
    filling = asyncio.create_task(spoken(router, "Wait.", {"batch": True}))
    await eventually(lambda: engine.reached == "Wait.")
    events = []

    async def listen():
        async for event in router.client.synthesize("Hello there. Here is more. And more."):
            events.append(event)

    assert (await refusal(asyncio.wait_for(listen(), 30))).reason == "QUEUE_FULL"
    assert not any(isinstance(event, voxroute.Audio) for event in events)
    assert (await spoken(router, "Hello there.")).chunks  # It asks nothing of the backend.
    engine.let_go()
    await filling


@pytest.mark.parametrize(
    ("fields", "is_replayed"),
    [
        ({}, True),
        ({"resume_word": 1}, True),
        ({"clone": {}}, False),
        ({"voice": "tone/anna"}, False),
        ({"voice": "tone/unlisted"}, False),
        ({"more_may_follow": True}, False),
        ({"more_may_follow": True, "continues_stream": True}, True),
        ({"more_may_follow": True, "admitted": True}, True),
        ({"text": "word " * 25}, False),
    ],
)
async def test_which_segments_are_replayed(fields, is_replayed):
    asked = []
    voices = [{"id": "tone/tone"}, {"id": "tone/anna", "cloned": True}]
    catalog = Catalog(backend_pb2.Capabilities(voices=voices))

    class Silent:
        ledger = None

        def replicas(self):
            return [Replica("anywhere", backend_pb2.BACKEND_STATE_READY, catalog, {})]

        async def speak(self, address, segment):
            asked.append(segment)
            for output in ():
                yield output

    cache = with_phrase_cache(Silent(), ServerSettings.of(), Metrics())
    segment = speech_pb2.PreparedSegment(**{"text": "Hi there.", "voice": "tone/tone"} | fields)
    for _ in range(2):
        assert [output async for output in cache.speak("anywhere", segment)] == []
    assert len(asked) == (1 if is_replayed else 2)


async def test_speech_that_failed_or_was_cancelled_is_not_kept(servers):
    router = await cached(servers, engine := ToneEngine())
    engine.hold()
    speech = asyncio.create_task(spoken(router, "Never mind.", {"batch": True}))
    engine.permits.release()
    await eventually(lambda: engine.reached == "mind.")
    speech.cancel()

    async def has_ended():
        return not await metric(router, "voxroute_active_streams")

    await eventually(has_ended)
    engine.let_go()
    await refusal(spoken(router, "Now explode please."))
    assert await metric(router, "voxroute_phrase_cache_bytes") == 0


async def test_the_least_recently_used_goes_first(servers):
    router = await cached(servers, engine := ToneEngine(), phrase_cache_mb=0.4)  # Room for two.
    for text in ("One.", "Two.", "One.", "Three.", "One.", "Two."):
        await spoken(router, text)
    assert engine.words == ["One.", "Two.", "Three.", "Two."]
    assert 0 < await metric(router, "voxroute_phrase_cache_bytes") <= 400_000


async def test_size_zero_turns_it_off(servers):
    router = await cached(servers, engine := ToneEngine(), phrase_cache_mb=0)
    await spoken(router), await spoken(router)
    assert len(engine.requests) == 2


async def test_a_backend_that_returns_with_another_model_is_heard(servers):
    backend = await servers.backend("tone", ToneEngine(amplitude=0.2))
    router = await servers.router(backend)
    old = await spoken(router)

    async def has_voices(count):
        return len(await router.client.voices()) == count

    await backend.stop()
    await eventually(lambda: has_voices(0))
    port = int(backend.address.rpartition(":")[2])
    await servers.backend("tone", engine := ToneEngine(amplitude=0.4), port=port)
    await eventually(lambda: has_voices(1))
    for _ in range(2):
        assert (await spoken(router)).samples.max() == pytest.approx(2 * old.samples.max(), 0.01)
    assert len(engine.requests) == 1


async def test_entries_expire(servers, monkeypatch):
    monkeypatch.setattr(phrase_cache, "LIFETIME_SECONDS", 1e-6)
    router = await cached(servers, engine := ToneEngine())
    await spoken(router), await spoken(router)
    assert len(engine.requests) == 2


@pytest.mark.parametrize(
    ("settings", "is_on"),
    [
        ({"host": "::1"}, True),
        ({"host": "0.0.0.0"}, False),
        ({"host": "0.0.0.0", "api_keys": {"alice": ALICE}}, True),
    ],
)
def test_callers_share_entries_only_on_loopback(settings, is_on):
    speaker = SimpleNamespace(ledger=None)
    cache = with_phrase_cache(speaker, ServerSettings.of(**settings), Metrics())
    assert (cache is not speaker) is is_on
