"""Every word of a prepared segment gets one time, whatever the engine reports."""

from itertools import groupby, pairwise

import numpy as np
import pytest

import voxroute
from tests.support.engines import words_of
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.servers import raw_call
from voxroute.v1.speech_pb2 import SynthesizeRequest
from voxroute_core.audio.samples import silence
from voxroute_core.base.words import RawWordTimes, Word, WordTime

RATE = 16_000
TEXT = "Seven brown hares raced"
SECOND_OF_SOUND = np.full(RATE, 0.3, np.float32)


@pytest.fixture
def engine():
    return ToneEngine(sample_rate=RATE)


@pytest.fixture
async def backend(servers, engine):
    return await servers.backend("fake", engine)


@pytest.fixture
async def script(servers, engine):
    """Has a backend's engine yield the given outputs, and gives the backend's answer."""
    outputs, tones = [], engine.synthesize
    engine.synthesize = lambda request: (output for output in outputs or tones(request))
    backend = await servers.backend("fake", engine)

    async def play(*scripted):
        outputs[:] = scripted
        return await speak(backend, words_of(TEXT))

    return play


async def speak(backend, words):
    segment = {"text": TEXT, "voice": "fake/tone", "words": [word._asdict() for word in words]}
    responses = await raw_call(backend.address, SynthesizeRequest(segment=segment))
    events = [response.WhichOneof("event") for response in responses]
    return events, [time for response in responses for time in response.word_times.words]


def seconds(times):
    return [(time.start_seconds, time.end_seconds) for time in times]


async def test_times_are_estimated_just_before_the_first_sound(backend, engine):
    words = words_of(TEXT, hares="hɛɹz")
    events, times = await speak(backend, words)
    assert engine.requests[-1].words == words
    assert [kind for kind, _ in groupby(events)][:4] == ["started", "audio", "word_times", "audio"]
    assert [TEXT[time.text_start : time.text_end] for time in times] == TEXT.split()
    assert all(time.estimated for time in times)
    assert times[0].start_seconds == 0.5
    assert times[-1].end_seconds == pytest.approx(0.5 + 4 * SECONDS_PER_WORD, abs=0.1)
    assert all(a.start_seconds < a.end_seconds <= b.start_seconds for a, b in pairwise(times))


async def test_a_segment_in_one_chunk_is_shared_out_over_its_sound(script):
    _, times = await script(np.concatenate([silence(RATE), *[SECOND_OF_SOUND] * 2, silence(RATE)]))
    assert (times[0].start_seconds, times[-1].end_seconds) == pytest.approx((1, 3))


async def test_an_engines_own_times_are_put_in_order(script):
    reported = [WordTime(0, 0, 0.5), WordTime(0, 0, 1), WordTime(2, 0.25, 0.75), WordTime(9, 1, 2)]
    events, times = await script(RawWordTimes(reported), SECOND_OF_SOUND)
    assert events[:3] == ["started", "word_times", "audio"]
    assert seconds(times) == [(0, 0.5), (0.5, 0.5), (0.5, 0.75), (0.75, 0.75)]
    assert [time.estimated for time in times] == [False, False, False, True]


async def test_words_that_make_no_sound_take_no_time(script):
    events, times = await script(silence(0))
    assert events == ["started", "word_times", "finished"]
    assert seconds(times) == [(0, 0)] * 4


async def test_a_segment_without_words_gets_no_times(backend):
    events, _ = await speak(backend, [])
    assert "word_times" not in events


@pytest.mark.parametrize(
    "words",
    [
        [Word(0, len(TEXT) + 1)],
        [Word(2, 2)],
        [Word(0, 5), Word(4, 8)],
        [Word(6, 11), Word(0, 5)],
        [Word(0, 5, "a" * 201)],
    ],
)
async def test_bad_words_never_reach_the_engine(backend, engine, words):
    with pytest.raises(voxroute.VoxrouteError, match="INVALID_ARGUMENT") as raised:
        await speak(backend, words)
    assert (raised.value.field, engine.requests) == ("segment.words", [])
