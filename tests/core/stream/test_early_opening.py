"""Speech that begins on a sentence's first words."""

import asyncio
import io

import av
import numpy as np
import pytest

import voxroute
from tests.core.stream.test_failover import cut_after, fleet, spoken_count, twins, words_of
from tests.support.conversations import of_kind
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.servers import Heard, eventually, hear, metric
from voxroute import Rerouted
from voxroute_core.stream import assembler

__all__ = ["fleet"]

START = "Your parcel will leave our depot early tomorrow "
TEXT = START + "and should reach the front door before lunch."
WORDS = TEXT.removesuffix(".").split()
NEVER = {"unfinished_wait_ms": 600_000}


@pytest.fixture
def engine():
    return ToneEngine(speaks_excerpts=True, voices={"en": "en-US", "es": "es"})


@pytest.fixture
async def router(servers, engine):
    return await servers.router(await servers.backend("fake", engine), **NEVER)


def asked(engine):
    return [(r.text, r.resume_word, r.stop_words) for r in engine.requests]


def decoded_so_far(heard):
    rate = heard.started.sample_rate
    try:
        with av.open(io.BytesIO(b"".join(heard.chunks))) as file:
            resample = av.AudioResampler("flt", "mono", rate).resample
            frames = [part for frame in file.decode(audio=0) for part in resample(frame)]
    except (av.FFmpegError, IndexError):  # Too little to tell the format by.
        frames = []
    return np.concatenate([np.zeros(0), *(frame.to_ndarray()[0] for frame in frames)])


def check_each_word_once(heard, text=TEXT):
    words = words_of(heard)
    assert [text[word.text_start : word.text_end] for word in words] == WORDS
    assert spoken_count(heard) == pytest.approx(len(WORDS), abs=0.15)  # A fade is a tenth.
    return words


async def test_a_long_sentence_opens_with_its_first_words(router, engine):
    heard = await hear(router.client, TEXT)
    assert asked(engine) == [
        (START.removesuffix(" tomorrow "), 0, range(3, 5)),
        (TEXT, 4, range(0)),
    ]
    words = check_each_word_once(heard)
    assert [word.spoken for word in words if word.follows_seam] == ["our"]
    starts = [word.start_seconds for word in words]
    np.testing.assert_allclose(np.diff(starts), SECONDS_PER_WORD, atol=0.013)
    assert await metric(router, "voxroute_first_text_to_audio_seconds_count", engine="fake") == 1


async def test_behind_another_start_a_long_sentence_is_read_only_once(router, engine):
    engine.hold()
    earlier = asyncio.create_task(hear(router.client, "Hi."))
    await eventually(lambda: engine.reached == "Hi.")
    later = router.client.synthesize(TEXT)
    await anext(later)
    engine.let_go()
    assert [event async for event in later][-1].audio_seconds
    await earlier
    assert asked(engine)[1:] == [(TEXT, 0, range(0))]


async def test_a_short_sentence_that_comes_at_once_stays_whole(router, engine):
    await hear(router.client, text := "It is on its way to you as we speak.")
    assert asked(engine) == [(text, 0, range(0))]


@pytest.mark.parametrize("option", ["batch", "exact"])
async def test_batch_and_exact_speech_keep_whole_sentences(router, engine, option):
    async def deltas():
        yield START
        await asyncio.sleep(0.05)
        yield TEXT.removeprefix(START)

    await hear(router.client, deltas(), **{option: True})
    assert asked(engine) == [(TEXT, 0, range(0))]


async def test_an_engine_without_excerpts_is_not_chosen_before_the_sentence_ends(servers):
    router = await servers.router(await servers.backend("fake", engine := ToneEngine()), **NEVER)
    reserved = []

    async def deltas():
        yield START
        await asyncio.sleep(0.05)
        reserved.append(await metric(router, "voxroute_decisions_total", engine="fake"))
        yield TEXT.removeprefix(START)

    await hear(router.client, deltas())
    assert (asked(engine), any(reserved)) == ([(TEXT, 0, range(0))], False)


async def test_a_writer_that_stalls_is_heard_up_to_a_word_and_then_goes_on(router):
    heard = Heard([])

    async def deltas():
        yield START
        await eventually(lambda: heard.chunks and heard.samples[-1] == 0)  # It has faded out.
        assert [word.spoken for word in words_of(heard)] == WORDS[:4]
        assert np.abs(heard.samples[-24:]).max() < 0.01
        yield TEXT.removeprefix(START)

    async for event in router.client.synthesize(deltas()):
        heard.events.append(event)
    check_each_word_once(heard)


@pytest.mark.parametrize(
    "options",
    [
        {"frame_ms": 120},
        {"sample_rate": 8000},
        {"encoding": "ogg_opus"},
        {"encoding": "mp3", "sample_rate": 8000},
        {"encoding": "aac"},
    ],
)
async def test_no_format_holds_back_the_end_of_the_word_before_a_stall(
    router, monkeypatch, options
):
    monkeypatch.setattr(assembler, "_FADE_MARGIN_SECONDS", 60)
    heard = Heard([])

    def has_faded_out():
        if not heard.chunks:
            return False
        samples = heard.samples if "encoding" not in options else decoded_so_far(heard)
        seconds = len(samples) / heard.started.sample_rate
        return seconds > 4 * SECONDS_PER_WORD and np.abs(samples[-24:]).max() < 0.01

    async def deltas():
        yield START
        await eventually(has_faded_out)
        yield "too."

    async for event in router.client.synthesize(deltas(), **options):
        heard.events.append(event)
    assert [word.spoken for word in words_of(heard)] == [*START.split(), "too"]


async def test_word_times_count_a_fade_while_the_backend_works(router, engine, monkeypatch):
    monkeypatch.setattr(assembler, "_FADE_MARGIN_SECONDS", 0.8)
    heard = Heard([])

    async def deltas():
        yield START
        await eventually(lambda: words_of(heard)[3:] and len(heard.samples) >= 24_000)
        engine.hold()
        yield TEXT.removeprefix(START)
        await eventually(lambda: heard.samples[-1] == 0)
        faded_at.append(len(heard.samples) / 24_000)
        engine.let_go()

    faded_at = []
    async for event in router.client.synthesize(deltas()):
        heard.events.append(event)
    assert words_of(heard)[4].start_seconds == pytest.approx(faded_at[0], abs=1e-3)


async def test_a_long_sentence_goes_on_from_further_drafts(router, engine):
    async def deltas():
        yield START
        await eventually(lambda: engine.requests)
        yield "and should reach the front door "
        await eventually(lambda: len(engine.requests) == 2)
        yield "before lunch."

    words = check_each_word_once(await hear(router.client, deltas()))
    assert [word.spoken for word in words if word.follows_seam] == ["our", "the"]


async def test_a_later_sentence_does_not_leave_the_listener_waiting(router, engine):
    async def deltas():
        yield "Sure. " + START
        await eventually(lambda: len(engine.requests) == 2)
        yield TEXT.removeprefix(START)

    words = words_of(await hear(router.client, deltas()))
    assert [word.spoken for word in words] == ["Sure", *WORDS]


async def test_a_writer_slower_than_speech_is_waited_for(router, engine):
    early = []

    async def deltas():
        yield START[:5]
        await asyncio.sleep(1)
        yield START[5:]
        await asyncio.sleep(0.05)
        early.extend(engine.requests)
        yield TEXT.removeprefix(START)

    await hear(router.client, deltas(), speed=4)
    assert not early


async def test_a_draft_is_spoken_in_its_own_language(router, engine):
    async def deltas():
        yield "Su pedido saldrá mañana de nuestro almacén y llegará "
        await eventually(lambda: engine.requests)
        yield "antes del mediodía."

    await hear(router.client, deltas())
    assert {request.voice.name for request in engine.requests} == {"es"}


async def test_a_draft_of_names_waits_until_its_language_shows(router, engine):
    async def deltas():
        yield "Maria Gonzalez de la Cruz y Ortega Lopez "
        await asyncio.sleep(0.1)
        yield "es la nueva directora de nuestra oficina."

    await hear(router.client, deltas())
    assert {request.voice.name for request in engine.requests} == {"es"}


async def test_a_change_of_language_after_an_excerpt_is_reported_where_it_is_heard(router, engine):
    async def deltas():
        yield "The Lord of the Rings and the Hobbit "
        await eventually(lambda: engine.requests)
        yield "son dos de los libros que más me gustan y que siempre llevo en mis viajes."

    heard = await hear(router.client, deltas())
    (switched,) = of_kind(heard.events, voxroute.Switched)
    assert switched.text_start == next(w.text_start for w in words_of(heard) if w.follows_seam)


async def test_an_interruption_after_a_seam_knows_what_was_heard(router):
    async with router.client.converse() as conversation:
        turn = conversation.say(TEXT)
        async for event in conversation:
            if isinstance(event, voxroute.Finished):
                break
        cut = await conversation.interrupt(turn, played_ms=6 * SECONDS_PER_WORD * 1000)
    assert cut.heard.split() == WORDS[:6]


@pytest.mark.parametrize(("words", "segment"), [(2, 1), (4, 2)], ids=["within", "at_the_seam"])
@pytest.mark.parametrize("spare", [{"speaks_excerpts": True}, {"times_words": True}])
async def test_a_backend_that_dies_in_an_excerpt_loses_no_word(fleet, words, segment, spare):
    first, _ = twins(speaks_excerpts=True)
    # Two, since the last replica is not given a text that another died on taking up.
    spares = [("fake", twins(**spare)[1]) for _ in range(2)]
    router, proxies = await fleet(("fake", first), *spares)
    heard = await cut_after(words, proxies[0].cut, router.client, first, TEXT, segment=segment)
    assert of_kind(heard.events, Rerouted)
    assert [word.spoken for word in words_of(heard)] == WORDS
    assert len(WORDS) <= spoken_count(heard) <= len(WORDS) + 1


async def test_nor_when_another_voice_takes_over(fleet):
    first, other = ToneEngine(speaks_excerpts=True, quality=90), ToneEngine(sample_rate=16_000)
    router, proxies = await fleet(("fake", first), ("other", other))
    heard = await cut_after(2, proxies[0].cut, router.client, first, TEXT)
    assert [word.spoken for word in words_of(heard)] == WORDS
    assert asked(other) == [(TEXT.removeprefix("Your "), 0, range(0))]


async def test_the_sentence_is_cut_to_fit_the_voice_that_takes_over(fleet):
    first, other = ToneEngine(speaks_excerpts=True, quality=90), ToneEngine(max_segment_length=40)
    router, proxies = await fleet(("fake", first), ("other", other))
    heard = await cut_after(2, proxies[0].cut, router.client, first, TEXT)
    assert [word.spoken for word in words_of(heard)] == WORDS


async def test_a_repeated_sentence_comes_wholly_from_the_phrase_cache(servers, engine):
    router = await servers.router(await servers.backend("fake", engine), phrase_cache_mb=10)
    first, second = [await hear(router.client, TEXT) for _ in range(2)]
    assert len(engine.requests) == 2
    np.testing.assert_array_equal(first.samples, second.samples)
