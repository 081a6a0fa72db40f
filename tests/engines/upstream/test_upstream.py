import asyncio
import logging
import socket
import struct
import threading

import numpy as np
import pytest

import voxroute
from tests.engines.upstream.speech_server import DROP, HANG, Reply, speech_server
from tests.support.engines import reloading, resources, samples_of
from tests.support.servers import Servers, hear
from voxroute_backends.engine import (
    BusyError,
    EngineError,
    EngineRequest,
    UnavailableError,
    UnspeakableError,
)
from voxroute_backends.engines.upstream.engine import UpstreamEngine
from voxroute_backends.engines.upstream.reply import ReplyDecoder
from voxroute_backends.engines.upstream.settings import UpstreamSettings
from voxroute_core.base.errors import StartupError
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.settings.loader import SettingsLoader

TEXT, KEY = "My zebra is private.", "sk-made-up-for-tests"


def tone(rate=24_000):
    return (8000 * np.sin(2 * np.pi * 220 * np.arange(2 * rate) / rate)).astype("<i2")


PCM, SAMPLES = tone().tobytes(), tone() / 32_768


def wav(pcm, rate=24_000, *, size=None, channels=1, bits=16):
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, channels, rate, 2 * rate, 2, bits)
    data = struct.pack("<4sI", b"data", len(pcm) if size is None else size)
    return b"RIFF\xff\xff\xff\xffWAVE" + form + b"LIST\3\0\0\0abc\0" + data + pcm


@pytest.fixture
def server():
    with speech_server(lambda _: Reply([PCM])) as running:
        yield running


def engine_for(base_url, **settings):
    given = {"base_url": base_url, "api_key": KEY, "voices": {"ann": {"languages": ["en"]}}}
    return UpstreamEngine(UpstreamSettings(**given | settings), resources())


def say(base_url, speed=1.0, **settings):
    engine = engine_for(base_url, **settings)
    engine.load()
    return samples_of(engine, TEXT, "upstream/ann", speed=speed)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_on_this_machine_is_not_called_through_a_proxy(server, monkeypatch, host):
    with speech_server(lambda _: Reply([PCM])) as proxy:
        monkeypatch.setenv("http_proxy", proxy.base_url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        say(server.base_url.replace("127.0.0.1", host))
    assert (len(server.received), len(proxy.received)) == (1, 0)


def test_the_request_carries_what_the_operator_declared(server):
    voice = {"languages": ["de"], "upstream_name": "a+b(2)", "extra_body": {"language": "German"}}
    extra = {"stream": True, "language": "Auto"}
    say(server.base_url + "/?v=2", 1.5, model="tts", voices={"ann": voice}, extra_body=extra)
    (request,) = server.received
    assert request.path == "/v1/audio/speech?v=2"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.body == {
        "input": TEXT,
        "voice": "a+b(2)",
        "model": "tts",
        "response_format": "pcm",
        "speed": 1.5,
        "stream": True,
        "language": "German",
    }


def test_nothing_undeclared_is_sent_or_claimed(server):
    say(server.base_url, api_key=None)
    assert server.received[0].body.keys() == {"input", "voice", "response_format"}
    assert "Authorization" not in server.received[0].headers
    capabilities = engine_for(server.base_url).load()
    assert (capabilities.hardware, capabilities.speed_range) == (None, (1, 1))


@pytest.mark.parametrize(
    "body",
    [PCM, wav(PCM), wav(PCM, size=0), wav(PCM, size=0xFFFFFFFF), wav(PCM) + b"LIST\1\0\0\0a"],
    ids=["pcm", "wav", "wav of size 0", "endless wav", "wav with a trailer"],
)
@pytest.mark.parametrize("size", [3, 4097])
def test_pieces_may_end_anywhere(body, size):
    decoder = ReplyDecoder(None, 24_000)
    parts = [decoder.feed(body[at : at + size]) for at in range(0, len(body), size)]
    assert np.array_equal(np.concatenate([*parts, decoder.finish()]), SAMPLES)


@pytest.mark.parametrize(
    "reply",
    [
        Reply([wav(tone(16_000).tobytes(), 16_000)]),
        Reply([tone(16_000).tobytes()], headers={"Content-Type": "audio/pcm; rate=16000"}),
    ],
)
def test_a_reply_that_states_its_rate_keeps_its_pitch_and_length(server, reply):
    server.script(reply)
    assert say(server.base_url)[200:-200] == pytest.approx(SAMPLES[200:-200], abs=0.002)


def refusal(status, **headers):
    return Reply([f'{{"error": "{TEXT} {KEY}"}}'.encode()], status, {"X-Why": TEXT} | headers)


FAULTS = {
    "429": (refusal(429), BusyError, "HTTP 429"),
    "429 for long": (refusal(429, **{"Retry-After": "30"}), BusyError, "HTTP 429"),
    "401": (refusal(401), EngineError, "upstream.api_key"),
    "403": (refusal(403), EngineError, "upstream.api_key"),
    "404": (refusal(404), EngineError, "upstream.base_url"),
    "400": (refusal(400), UnspeakableError, "HTTP 400"),
    "503": (refusal(503), UnavailableError, "HTTP 503"),
    "redirect": (refusal(307, Location="/elsewhere"), EngineError, "redirects"),
    "json": (refusal(200, **{"Content-Type": "application/json"}), EngineError, "sent JSON"),
    "unlabelled json": (refusal(200), EngineError, "sent JSON"),
    "mp3": (Reply([PCM], headers={"Content-Type": "audio/mpeg"}), EngineError, "sent MP3"),
    "mislabelled mp3": (Reply([b"ID3\4" + PCM]), EngineError, "sent MP3"),
    "stereo": (Reply([wav(PCM, channels=2)]), EngineError, "2-channel WAV"),
    "float": (Reply([wav(PCM, bits=32)]), EngineError, "32-bit"),
    "no rate": (Reply([wav(PCM, 0)]), EngineError, "0 Hz"),
    "dropped": (Reply([PCM, DROP]), UnavailableError, "cut off"),
    "short of its length": (
        Reply([PCM], headers={"Content-Length": str(2 * len(PCM))}, chunked=False),
        UnavailableError,
        "cut off",
    ),
    "half a sample": (Reply([PCM[:-1]]), UnavailableError, "cut off"),
    "short wav": (Reply([wav(PCM)[:-100]]), UnavailableError, "cut off"),
    "half a header": (Reply([wav(PCM)[:30]]), UnavailableError, "cut off"),
    "empty": (Reply([]), EngineError, "too short"),
    "a blip": (Reply([PCM[:2000]]), EngineError, "too short"),
    "unframed": (Reply([PCM], chunked=False), EngineError, "neither a length"),
}


@pytest.mark.parametrize(("reply", "kind", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named_without_the_text_or_the_key(server, caplog, reply, kind, message):
    caplog.set_level(logging.DEBUG)
    server.script(reply)
    with pytest.raises(EngineError, match=message) as failed:
        say(server.base_url)
    assert failed.type is kind
    assert len(server.received) == 1
    assert not any(secret in f"{failed.value} {caplog.text}" for secret in ("zebra", KEY))


@pytest.mark.parametrize(
    ("setback", "kind"),
    [(refusal(429, **{"Retry-After": "0"}), BusyError), (DROP, UnavailableError)],
)
def test_a_brief_setback_is_retried_once(server, setback, kind):
    server.script(setback, Reply([PCM]), setback, setback)
    assert np.array_equal(say(server.base_url), SAMPLES)
    with pytest.raises(kind):
        say(server.base_url)
    assert len(server.received) == 4


@pytest.mark.parametrize(
    ("reply", "limit", "message"),
    [
        (HANG, "first_audio", "no audio within 0.5 s"),
        (Reply([wav(b""), HANG]), "first_audio", "no audio within 0.5 s"),
        (Reply([PCM, HANG]), "stall", "stalled for 0.5 s"),
    ],
)
def test_a_silent_server_is_given_up(server, reply, limit, message):
    server.script(reply)
    with pytest.raises(UnavailableError, match=message):
        say(server.base_url, **{f"{limit}_timeout_seconds": 0.5})
    assert server.hung_up.wait(30)


def test_a_port_that_refuses_or_never_finishes_connecting():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=r"cannot connect.*refused"):
            say(f"http://{address}")
        own.listen()
        with pytest.raises(UnavailableError, match=r"cannot connect to the server in 0\.2 s"):
            say(f"https://{address}", connect_timeout_seconds=0.2)


@pytest.mark.parametrize("reply", [HANG, Reply([PCM, HANG])], ids=["waiting", "speaking"])
def test_closing_hangs_up(server, reply):
    server.script(reply)
    engine = engine_for(server.base_url, first_audio_timeout_seconds=99, stall_timeout_seconds=99)
    engine.load()
    voice = VoiceId.parse("upstream/ann")
    speech = engine.synthesize(
        EngineRequest(text=TEXT, voice=voice, language="en", speed=1, cost_profile="")
    )
    while not len(next(speech)) and not (reply == HANG and server.received):
        pass
    assert not server.hung_up.is_set()
    speech.close()
    assert server.hung_up.wait(30)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("{}", "set upstream.base_url"),
        ("{base_url: 'ftp://HOST'}", "set upstream.base_url"),
        ("{base_url: 'http://me:KEY@HOST'}", "no credentials"),
        ("{base_url: 'http://HOST', api_key: KEY}", "upstream.voices is empty"),
        ("{base_url: 'http://HOST', api_key: KEYé}", "upstream.api_key has characters"),
        ("{api_key: KEY, voices: {a/b: {languages: [en]}}}", "upstream_name"),
        ("{api_key: KEY, extra_body: {input: x}}", "sends itself"),
    ],
)
def test_bad_settings_fail_at_start_without_the_key(server, tmp_path, settings, message):
    file = tmp_path / "voxroute.yaml"
    host = f"127.0.0.1:{server.server_port}"
    file.write_text("upstream: " + settings.replace("KEY", KEY).replace("HOST", host))
    loader = SettingsLoader(file)
    with pytest.raises(StartupError, match=message) as failed:
        UpstreamEngine(loader.section("upstream", UpstreamSettings), resources()).load()
    assert KEY not in str(failed.value)


@pytest.fixture
async def servers():
    started = Servers()
    yield started
    await started.close()


async def test_a_wrong_key_fails_at_start(server, servers):
    server.script(refusal(401))
    with pytest.raises(StartupError, match=r"upstream\.api_key"):
        await servers.backend("upstream", engine_for(server.base_url))


async def test_non_commercial_voices_need_consent(server, servers):
    with pytest.raises(StartupError, match="non-commercial"):
        await servers.backend("upstream", engine_for(server.base_url, non_commercial=True))


async def test_callers_are_served_side_by_side_and_told_when_it_is_busy(server, servers):
    backend = await servers.backend("upstream", engine_for(server.base_url, concurrency=3))
    all_three_are_open = threading.Barrier(3, timeout=15)
    server.script(*[Reply([all_three_are_open.wait, PCM])] * 3, refusal(429))
    async with voxroute.connect(backend.address) as client:
        heard = await asyncio.gather(*(hear(client, TEXT, batch=True) for _ in range(3)))
        assert all(len(each.samples) > 24_000 for each in heard)
        with pytest.raises(voxroute.VoxrouteError) as refused:
            await hear(client, TEXT, batch=True)
    assert refused.value.reason == "ENGINE_BUSY"


async def test_a_voice_that_is_declared_later_is_taken_up(server):
    async with reloading("upstream", engine_for(server.base_url)) as reload_and_say:
        bob = {"languages": ["en"], "upstream_name": "robert"}
        assert (await reload_and_say("bob", voices={"bob": bob})).any()
    assert server.received[-1].body["voice"] == "robert"
