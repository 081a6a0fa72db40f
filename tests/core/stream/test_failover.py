"""Streams that outlive their backends."""

import asyncio
from dataclasses import replace
from itertools import pairwise

import grpc
import numpy as np
import pytest
from google.rpc import error_details_pb2

import voxroute
from tests.support.conversations import of_kind, until_end
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.proxy import Proxy
from tests.support.servers import Heard, eventually, hear, metric
from voxroute import Audio, Marked, Rerouted, VoxrouteError, WordTimes
from voxroute_core.audio.samples import AUDIBLE

TEXT = "One two three four five six. Seven eight."


@pytest.fixture
async def fleet(servers):
    """Starts each engine behind a proxy, and a router that prefers them in the order given."""
    proxies = []

    async def start(*named_engines):
        for name, engine in named_engines:
            proxies.append(await Proxy.to((await servers.backend(name, engine)).address))
        return await servers.router(*(proxy.address for proxy in proxies)), proxies

    yield start
    for proxy in proxies:
        proxy.cut()


def twins(**options):
    """The second starts more slowly, so the first gets the stream."""
    return [ToneEngine(start_seconds=seconds, **options) for seconds in (0, 0.05)]


async def cut_after(words, fault, client, engine, text=TEXT, *, segment=1, **options):
    """The fault waits for that segment to begin, since a move between two has no event."""
    engine.hold()
    engine.permits.release(words)
    events, heard = client.synthesize(text, **options), Heard([])
    while len(heard.samples) < (words - 0.5) * SECONDS_PER_WORD * 24_000:
        heard.events.append(await anext(events))
    await eventually(lambda: len(engine.requests) >= segment)
    fault()
    heard.events += [event async for event in events]
    return heard


def words_of(heard):
    return [word for event in of_kind(heard.events, WordTimes) for word in event.words]


def spoken_count(heard):
    """The tones' samples are audible but for their zero crossings."""
    sounding = np.convolve(np.abs(heard.samples) >= AUDIBLE, np.ones(9), "same") > 0
    return round(sounding.sum() / 24_000 / SECONDS_PER_WORD, 1)


def assert_continuous(heard):
    words = words_of(heard)
    assert [TEXT[w.text_start : w.text_end] for w in words] == TEXT.replace(".", "").split()
    assert all(a.end_seconds <= b.start_seconds for a, b in pairwise(words))
    assert heard.finished.audio_seconds == pytest.approx(len(heard.samples) / 24_000, abs=1e-3)


@pytest.mark.parametrize("times_words", [True, False])
async def test_each_mark_comes_once_across_a_failover(fleet, times_words):
    first, spare = twins(times_words=times_words)
    router, (proxy, _) = await fleet(("fake", first), ("fake", spare))
    text = " ".join(f'<mark name="{word}"/>{word}' for word in TEXT.split())
    heard = await cut_after(3, proxy.cut, router.client, first, text, voice="fake/tone", ssml=True)
    assert of_kind(heard.events, Rerouted)
    marks = [(mark.name, mark.at_seconds) for mark in of_kind(heard.events, Marked)]
    assert marks == [(word.caption.strip(), word.start_seconds) for word in words_of(heard)]
    assert len(marks) == len(TEXT.split())


@pytest.mark.parametrize(("fault", "cause"), [("cut", "lost"), ("freeze", "stalled")])
async def test_a_replica_takes_over_at_the_first_word_not_sent(fleet, fault, cause):
    first, spare = twins(times_words=True)
    router, (proxy, _) = await fleet(("fake", first), ("fake", spare))
    heard = await cut_after(3, getattr(proxy, fault), router.client, first, voice="fake/tone")
    (moved,) = of_kind(heard.events, Rerouted)
    assert (moved.cause.reason, moved.voice_changed) == (f"BACKEND_{cause.upper()}", False)
    assert (TEXT[moved.text_start :].split()[0], moved.at_seconds) == ("four", pytest.approx(0.76))
    assert [request.text for request in spare.requests] == [TEXT[:28], TEXT[29:]]
    assert spoken_count(heard) == 8
    assert_continuous(heard)
    assert words_of(heard)[3].start_seconds == pytest.approx(moved.at_seconds, abs=0.011)
    assert await metric(router, "voxroute_failovers_total", engine="fake", cause=cause) == 1


async def test_with_estimated_times_the_segment_starts_again(fleet):
    first, spare = twins()
    router, (proxy, _) = await fleet(("fake", first), ("fake", spare))
    heard = await cut_after(3, proxy.cut, router.client, first)
    assert of_kind(heard.events, Rerouted)[0].text_start == 0
    assert spoken_count(heard) == 3 + 8
    assert_continuous(heard)


@pytest.mark.parametrize("options", [{}, {"voice": "fine/tone", "allow_voice_change": True}])
async def test_another_voice_goes_on_where_that_is_allowed(fleet, options):
    fine = ToneEngine(quality=90, times_words=True)
    plain = ToneEngine(sample_rate=16_000, max_segment_length=14)
    router, (proxy, _) = await fleet(("fine", fine), ("plain", plain))
    heard = await cut_after(2, proxy.cut, router.client, fine, **options)
    (moved,) = of_kind(heard.events, Rerouted)
    assert (moved.voice, moved.voice_changed) == ("plain/tone", True)
    assert plain.words == TEXT.split()[2:]
    assert spoken_count(heard) == 8
    assert_continuous(heard)


@pytest.mark.parametrize("options", [{"voice": "fine/tone"}, {"allow_voice_change": False}])
async def test_otherwise_speech_that_was_cut_short_fails(fleet, options):
    fine, plain = ToneEngine(quality=90), ToneEngine()
    router, (proxy, _) = await fleet(("fine", fine), ("plain", plain))
    with pytest.raises(VoxrouteError) as failure:
        await cut_after(2, proxy.cut, router.client, fine, **options)
    assert (failure.value.code, failure.value.reason) == (
        grpc.StatusCode.UNAVAILABLE,
        "BACKEND_LOST",
    )
    assert not plain.requests


async def test_an_engine_that_hangs_is_ejected_and_probed_back(fleet):
    first, spare = twins(times_words=True)
    router, _ = await fleet(("fake", first), ("fake", spare))

    async def state():
        return (await router.client.backends())[0].state

    async def is_back():
        return await state() == "ready"

    heard = await cut_after(1, lambda: None, router.client, first)
    assert (spoken_count(heard), await state()) == (8, "ejected")
    first.let_go()
    await eventually(is_back)
    assert first.words[-1] == "Hello."


async def test_a_call_does_not_hang_with_the_engine_of_its_last_attempt(fleet):
    engines = [ToneEngine() for _ in range(4)]
    router, _ = await fleet(*(("fake", engine) for engine in engines))
    for engine in engines:
        engine.hold()
    with pytest.raises(VoxrouteError) as failure:
        await hear(router.client, "Hi.")
    assert failure.value.reason == "BACKEND_STALLED"
    assert sum(engine.reached == "Hi." for engine in engines) == 3


@pytest.mark.usefixtures("no_phrase_cache")
async def test_an_engine_that_keeps_failing_is_ejected(fleet):
    first, spare = twins()
    router, _ = await fleet(("fake", first), ("fake", spare))
    first.synthesize = lambda _: 1 / 0
    moves = [of_kind((await hear(router.client, "Hi.")).events, Rerouted) for _ in range(4)]
    assert [[m.cause.reason for m in each] for each in moves] == [["ENGINE_FAILED"]] * 3 + [[]]
    assert "3 segments in a row failed" in (await router.client.backends())[0].error


async def test_text_that_kills_backends_is_stopped_at_the_second(fleet):
    engines = [ToneEngine() for _ in range(4)]
    router, proxies = await fleet(*(("fake", engine) for engine in engines))
    for engine in engines:
        engine.hold()

    async def kill_whoever_speaks():
        killed = []
        while True:
            for engine, proxy in zip(engines, proxies, strict=True):
                if engine.reached == "Deadly." and engine not in killed:
                    killed.append(engine)
                    await asyncio.sleep(0.5)  # It reports once more.
                    proxy.cut()
            await asyncio.sleep(0.005)

    killing = asyncio.create_task(kill_whoever_speaks())
    for _ in range(3):
        with pytest.raises(VoxrouteError, match=r"ABORTED: two backends died"):
            await hear(router.client, "Deadly.", batch=True)
    killing.cancel()
    assert sum(bool(engine.requests) for engine in engines) == 2
    for engine in engines:
        engine.let_go()
    assert (await hear(router.client, "Harmless.")).finished.audio_seconds


@pytest.mark.usefixtures("no_phrase_cache")
async def test_retries_of_failures_run_out(fleet):
    router, _ = await fleet(*(("fake", ToneEngine()) for _ in range(5)))
    for _ in range(15):
        with pytest.raises(VoxrouteError):
            await hear(router.client, "explode now", batch=True)
        await hear(router.client, "Fine.", batch=True)
    assert 20 <= await metric(router, "voxroute_failovers_total", cause="failed") <= 22


async def test_a_turn_fails_over_and_the_conversation_keeps_the_new_voice(fleet):
    fine = ToneEngine(quality=90, times_words=True)
    router, (proxy, _) = await fleet(("fine", fine), ("plain", ToneEngine(times_words=True)))
    fine.hold()
    fine.permits.release()
    async with router.client.converse() as call:
        turn = call.say(TEXT)
        await anext(event async for event in call if isinstance(event, Audio))
        proxy.cut()
        assert of_kind(await until_end(call, turn), Rerouted)[0].turn_id == turn
        assert (await call.interrupt(turn, 720)).heard == "One two three"
        events = await until_end(call, call.say("Next."))
    assert of_kind(events, voxroute.Started)[0].voice == "plain/tone"


async def test_a_burst_from_several_routers_does_not_overload_one_replica(servers):
    engines = [ToneEngine(start_seconds=s, step_seconds=0.9 * SECONDS_PER_WORD) for s in (0, 0.05)]
    backends = await asyncio.gather(*(servers.backend("fake", engine) for engine in engines))
    routers = [await servers.router(*backends) for _ in range(3)]
    for engine in engines:
        engine.hold()
    calls = [asyncio.create_task(hear(router.client, "Hi.")) for router in routers]
    (refused,), admitted = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
    error = refused.exception()
    assert error.reason == "NO_CAPACITY"
    retry = error_details_pb2.RetryInfo()
    assert any(detail.Unpack(retry) for detail in error.to_status().details)
    assert retry.retry_delay.ToMilliseconds() == int(error.metadata["retry_after_ms"])
    await eventually(lambda: [len(engine.requests) for engine in engines] == [1, 1])
    assert await metric(backends[0], "voxroute_saturation", engine="fake") == 1
    for engine in engines:
        engine.let_go()
    await asyncio.gather(*admitted)
    assert sum([await metric(r, "voxroute_prediction_error_ratio_count") for r in routers]) == 2


async def test_a_death_after_the_last_word_repeats_nothing(fleet):
    first, spare = twins(times_words=True)
    router, (proxy, _) = await fleet(("fake", first), ("fake", spare))
    speak = first.synthesize

    def never_ending(request):
        yield from speak(request)
        first.permits.acquire(timeout=60)

    first.synthesize = never_ending
    heard = await cut_after(6, proxy.cut, router.client, first)
    assert (spoken_count(heard), spare.words) == (8, ["Seven", "eight."])
    assert_continuous(heard)


async def test_words_that_the_spare_does_not_time_are_still_spoken(fleet):
    first, spare = twins(times_words=True)
    router, (proxy, _) = await fleet(("fake", first), ("fake", spare))
    speak = spare.synthesize
    spare.synthesize = lambda request: speak(replace(request, words=request.words[:2]))
    heard = await cut_after(3, proxy.cut, router.client, first)
    assert spoken_count(heard) == 9  # From the last word that it did time.
    assert_continuous(heard)


async def test_bad_input_does_not_take_the_only_replica_away(fleet):
    engine = ToneEngine()
    router, _ = await fleet(("fake", engine))
    for _ in range(3):
        with pytest.raises(VoxrouteError):
            await hear(router.client, "explode now")
    assert (await hear(router.client, "Fine.")).finished.audio_seconds
