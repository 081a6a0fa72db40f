"""Real models, through the router, judged by Whisper."""

import re
import threading
from pathlib import Path

import numpy as np
import pytest

import voxroute
from tests.support.conversations import of_kind
from tests.support.servers import Heard
from tests.support.whisper import transcribe, word_error_rate
from voxroute_core.audio.samples import audible_span, gain_to_target_db

SENTENCE = (
    "The library will stay open late this evening, because the students have exams next week."
)
RAMBLING = (
    "we left the village early in the morning and followed the river until we came to an old "
    "stone bridge where a farmer told us that the road ahead was closed so we turned back and "
    "climbed the hill behind the church and from the top we could see the whole valley and the "
    "little train that carries people to the coast and after a long rest we walked home again"
)


@pytest.fixture
def client(server):
    with voxroute.connect_sync(server) as client:
        yield client


def hear(client, text, **options):
    # As batch, so that a slow test machine is not refused.
    return Heard(list(client.synthesize(text, batch=True, **options)))


def test_budgets_from_route_pick_each_engine_and_both_speak_clearly(client):
    predicted = {c.backend: c.first_audio_ms for c in client.route(SENTENCE, batch=True).candidates}
    between = (predicted["piper"] + predicted["kokoro"]) / 2
    for budget_ms, engine in ((between, "piper"), (4 * predicted["kokoro"], "kokoro")):
        heard = hear(client, SENTENCE, budget_ms=budget_ms)
        assert heard.started.backend == engine
        assert word_error_rate(SENTENCE, transcribe(heard.samples)) <= 0.07
        assert len(heard.chunks) > 3
        assert audible_span(heard.samples)[0] < 0.02 * 24_000
        assert abs(gain_to_target_db(heard.samples, 24_000)) < 2.5
        assert np.abs(heard.samples).max() < 1


@pytest.mark.parametrize("engine", ["kokoro", "piper"])
def test_a_sentence_beyond_the_cap_is_spoken_whole(client, engine):
    deltas = re.findall(r".{1,7}", RAMBLING)
    heard = hear(client, deltas, backend=engine)
    assert word_error_rate(RAMBLING, transcribe(heard.samples)) <= 0.06


@pytest.mark.parametrize(
    ("voice", "exact"),
    [
        ("kokoro/am_michael", False),
        ("kokoro/af_heart+af_bella", True),
        ("piper/en_US-ljspeech-medium", False),
    ],
)
def test_speed_changes_the_length_and_not_the_words(client, voice, exact):
    text = "I can help. Please leave your keys at the front desk."
    usual = hear(client, text, voice=voice, exact=exact)
    for speed in (0.5, 1.2, 2):
        heard = hear(client, text, voice=voice, exact=exact, speed=speed)
        rate = usual.finished.audio_seconds / heard.finished.audio_seconds
        assert rate == pytest.approx(speed, rel=0.05)
        assert last_word_starts(heard) * speed == pytest.approx(last_word_starts(usual), abs=0.1)
    assert word_error_rate(text, transcribe(heard.samples)) == 0


def last_word_starts(heard):
    return (
        [e for e in heard.events if isinstance(e, voxroute.WordTimes)][-1].words[-1].start_seconds
    )


@pytest.mark.parametrize("speed", [0.5, 2])
def test_kokoro_streams_inside_the_sentence_at_every_speed(client, speed):
    assert len(hear(client, SENTENCE, voice="kokoro/af_heart", speed=speed).chunks) > 3


@pytest.mark.parametrize("engine", ["kokoro", "piper"])
def test_text_with_nothing_to_pronounce_succeeds(client, engine):
    assert isinstance(hear(client, "... \x00 \u200b", backend=engine).finished, voxroute.Finished)


def test_a_language_picks_a_voice_that_speaks_it(client):
    assert client.route(language="es", batch=True).chosen.voice == "kokoro/ef_dora"
    with pytest.raises(voxroute.VoxrouteError, match="supported: en-GB, en-US, es, fr"):
        hear(client, "Guten Tag.", language="de")


async def test_the_quick_starts_example_runs(server, monkeypatch):
    monkeypatch.setenv("VOXROUTE_SERVER", server)
    page = (Path(__file__).parents[2] / "docs/start/quickstart.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    played = []
    names = {"play": played.append}
    exec(example, names)
    await names["speak"]()
    samples = np.frombuffer(b"".join(played), "<i2") / 32767
    assert word_error_rate("Your table is ready.", transcribe(samples)) == 0


@pytest.mark.parametrize("voice", ["kokoro/af_heart", "piper/en_US-ljspeech-medium"])
def test_a_sentence_that_is_begun_early_is_heard_whole(client, voice):
    start = "The driver who was bringing your parcel this morning "
    rest = "had to turn back at the river because the bridge was closed."
    heard, has_begun = Heard([]), threading.Event()

    def deltas():
        yield start
        assert has_begun.wait(60)
        yield rest

    for event in client.synthesize(deltas(), voice=voice):
        heard.events.append(event)
        if heard.chunks:
            has_begun.set()
    timed = [word for event in of_kind(heard.events, voxroute.WordTimes) for word in event.words]
    assert "".join(word.caption for word in timed).strip() == start + rest
    assert sum(word.follows_seam for word in timed) == 1
    assert word_error_rate(start + rest, transcribe(heard.samples)) == 0
