"""Wyoming, through the package's own client."""

import asyncio
import json
import logging
import re
import socket

import pytest
import uvloop
import yaml
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncClient
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from tests.support.credentials import ALICE, BOB, Authority
from tests.support.fakes import ToneEngine
from tests.support.servers import Servers, eventually, hear, metric
from voxroute.cli.stack import FREE_PORTS, LocalStack
from voxroute_core.base.errors import StartupError
from voxroute_router.gateways.wyoming.connection import MAX_PART_BYTES

pytestmark = pytest.mark.fleet

VOICES = {"anna": "en-US", "bruno": "es"}


class Home:
    def __init__(self, servers, log):
        self._servers, self._log = servers, log
        log.set_level(logging.INFO)
        self.engine = ToneEngine(
            voices=VOICES, traits={"anna": {"display_name": "Anna", "speakers": ["low", "high"]}}
        )

    async def start(self, key="", port=0, **settings):
        self.backend = await self._servers.backend("tone", self.engine)
        wyoming = {"wyoming_port": port, "wyoming_key": key}
        self.router = await self._servers.router(self.backend, router=wyoming, **settings)
        self.port = int(re.findall(r"Wyoming is at tcp://127.0.0.1:(\d+)", self._log.text)[-1])
        return self

    def client(self):
        return AsyncClient.from_uri(f"tcp://127.0.0.1:{self.port}")

    async def ask(self, *messages, until="audio-stop"):
        async with self.client() as client:
            await send(client, *messages)
            return await read(client, until)

    async def has_open(self, count):
        return await metric(self.router, "voxroute_active_conversations") == count


@pytest.fixture
def home(servers, caplog):
    return Home(servers, caplog)


async def send(client, *messages):
    for message in messages:
        await client.write_event(message if isinstance(message, Event) else message.event())


async def read(client, until=None):
    """Up to an event of that type, or to the connection's end."""
    events = []
    while event := await client.read_event():
        events.append(event)
        if event.type == until:
            break
    return events


def kinds(events):
    return list(dict.fromkeys(event.type for event in events))


def pcm(events):
    return b"".join(AudioChunk.from_event(e).audio for e in events if AudioChunk.is_type(e.type))


def code(events):
    assert events[-1].type == "error"
    return events[-1].data["code"]


async def test_it_is_off_by_default(servers, caplog):
    caplog.set_level(logging.INFO)
    await servers.router(await servers.backend("tone", ToneEngine()))
    assert "Wyoming" not in caplog.text


async def test_describe_lists_voices_and_fails_without_any(home):
    await home.start()
    (event,) = await home.ask(Describe(), until="info")
    (program,) = Info.from_event(event).tts
    assert program.installed
    assert program.supports_synthesize_streaming
    assert [(v.name, v.description, v.languages, v.installed) for v in program.voices] == [
        ("tone/anna", "Anna (tone/anna)", ["en-US"], True),
        ("tone/bruno", "tone/bruno", ["es"], True),
    ]
    assert [speaker.name for speaker in program.voices[0].speakers] == ["low", "high"]

    async def has_no_voices():
        return kinds(await home.ask(Describe(), until="info")) == ["error"]

    await home.backend.stop()
    await eventually(has_no_voices)


async def test_a_whole_text_sounds_as_over_grpc_and_the_connection_serves_again(home):
    await home.start(phrase_cache_mb=0)
    expected = b"".join((await hear(home.router.client, "Hello there.")).chunks)
    async with home.client() as client:
        for _ in range(2):
            await send(client, Event("unheard-of"), Synthesize("Hello there."))
            events = await read(client, "audio-stop")
            assert kinds(events) == ["audio-start", "audio-chunk", "audio-stop"]
            assert AudioStart.from_event(events[0]) == AudioStart(24_000, 2, 1)
            assert pcm(events) == expected


async def test_home_assistants_stream_is_spoken_early_and_once(home):
    await home.start()
    voice = SynthesizeVoice(name="tone/anna")
    async with home.client() as client:
        await send(client, SynthesizeStart(voice), SynthesizeChunk("The light is on. The"))
        events = await read(client, "audio-chunk")
        whole = Synthesize("The light is on. The door is shut.", voice)
        await send(client, SynthesizeChunk(" door is shut."), whole, SynthesizeStop())
        events += await read(client, "synthesize-stopped")
        await send(client, Ping("still here"))
        assert [(e.type, e.data) for e in await read(client, "pong")] == [
            ("pong", {"text": "still here"})
        ]
    assert kinds(events) == ["audio-start", "audio-chunk", "audio-stop", "synthesize-stopped"]
    assert [word.strip(".") for word in home.engine.words] == whole.text.replace(".", "").split()


async def test_voice_language_speaker_and_ssml_reach_the_engine(home):
    await home.start()
    await home.ask(Synthesize("Uno.", SynthesizeVoice(language="es_ES")))
    await home.ask(Synthesize("Two.", SynthesizeVoice(name="tone/anna", speaker="high")))
    ssml = {"text": '<speak><sub alias="Three">x</sub>.</speak>', "text_format": "ssml"}
    await home.ask(Event("synthesize", ssml | {"voice": None}))
    spanish, high, marked_up = home.engine.requests
    assert (spanish.voice.text, high.voice.text) == ("tone/bruno", "tone/anna@high")
    assert marked_up.text == "Three."


async def test_a_stream_with_no_text_still_ends(home):
    await home.start()
    events = await home.ask(SynthesizeStart(), SynthesizeStop(), until="synthesize-stopped")
    assert kinds(events) == ["audio-start", "audio-stop", "synthesize-stopped"]


async def test_a_failure_is_named_and_closes_the_connection(home, caplog):
    await home.start()
    cases = {
        "tone/nobody": [Synthesize("Hi.", SynthesizeVoice(name="tone/nobody"))],
        "text: is required": [Event("synthesize")],
        "text: must be a string": [SynthesizeStart(), Event("synthesize-chunk", {"text": 7})],
        "voice: must be an object": [Event("synthesize", {"text": "Hi.", "voice": "anna"})],
        "needs voice.name": [Synthesize("Hi.", SynthesizeVoice(speaker="low"))],
        "must be text or ssml": [Event("synthesize", {"text": "Hi.", "text_format": "html"})],
        "needs a synthesize-start": [SynthesizeChunk("Hi.")],
        "needs the last one's": [SynthesizeStart(), SynthesizeStart()],
        "over the limit": [Synthesize("a" * 3 * MAX_PART_BYTES)],
    }
    for problem, messages in cases.items():
        (event,) = await home.ask(*messages, until=None)
        assert problem in event.data["text"]
    assert "a Wyoming request failed with MESSAGE_TOO_LARGE" in caplog.text
    broken = await home.ask(Synthesize("Now explode please."), until=None)
    assert "audio-stop" not in kinds(broken)
    assert code(broken) == "ENGINE_FAILED"


async def test_bytes_that_are_no_event_are_refused(home):
    await home.start()
    cases = {
        b"GET / HTTP/1.1\r\n": "INVALID_FIELD",
        b"[]\n": "INVALID_FIELD",
        b"{}\n": "INVALID_FIELD",
        b'{"type": "synthesize", "data": 7}\n': "INVALID_FIELD",
        b'{"type": "describe", "data_length": "7"}\n': "INVALID_FIELD",
        json.dumps(Synthesize("\ud83d").event().to_dict()).encode() + b"\n": "INVALID_FIELD",
        b'{"type": "audio-chunk", "payload_length": 99999999999}\n': "MESSAGE_TOO_LARGE",
        b" " * (MAX_PART_BYTES + 1): "MESSAGE_TOO_LARGE",
    }
    for sent, reason in cases.items():
        reader, writer = await asyncio.open_connection("127.0.0.1", home.port)
        writer.write(sent)
        assert code([await async_read_event(reader)]) == reason
        assert await reader.read() == b""
        writer.close()


@pytest.mark.parametrize(
    ("setting", "messages"),
    [
        ("max_first_message_seconds", []),
        ("max_idle_seconds", [Ping()]),
        ("max_idle_seconds", [SynthesizeStart()]),
    ],
)
async def test_a_silent_client_is_dropped(home, setting, messages):
    await home.start(**{setting: 0.2})
    events = await home.ask(*messages, until=None)
    assert code(events) == "IDLE_TOO_LONG"
    assert setting in events[-1].data["text"]


async def test_a_client_that_does_not_read_is_dropped(home):
    await home.start(max_idle_seconds=0.3, phrase_cache_mb=0)
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", home.port))
        request = Synthesize("This sentence is one of very many words. " * 2000)
        deaf.sendall(json.dumps(request.event().to_dict()).encode() + b"\n")
        await eventually(
            lambda: metric(home.router, "voxroute_errors_total", code="DEADLINE_EXCEEDED")
        )
        await eventually(lambda: home.has_open(0))
    assert len(home.engine.words) < 8 * 2000


def test_a_client_that_leaves_frees_its_stream_on_the_servers_own_loop(caplog):
    async def leave(home):
        await home.start()
        for request in SynthesizeStart(), Synthesize("One of very many sentences. " * 2000):
            _, writer = await asyncio.open_connection("127.0.0.1", home.port)
            await async_write_event(request.event(), writer)
            await eventually(lambda: home.has_open(1))
            writer.transport.abort()
            await eventually(lambda: home.has_open(0))
        assert await metric(home.router, "voxroute_errors_total") == 0
        assert pcm(await home.ask(Synthesize("Hello.")))
        assert code(await home.ask(Event("synthesize"), until=None)) == "INVALID_FIELD"

    async def run():
        servers = Servers()
        try:
            await leave(Home(servers, caplog))
        finally:
            await servers.close()

    uvloop.run(run())


async def test_a_drain_closes_the_port_and_lets_speech_end(home):
    await home.start(drain_seconds=60)

    async def is_refused():
        try:
            async with home.client():
                return False
        except ConnectionError:
            return True

    async with home.client() as speaking, home.client() as idle:
        await send(speaking, SynthesizeStart(), SynthesizeChunk("One is first. Two"))
        await read(speaking, "audio-chunk")
        stopping = asyncio.create_task(home.router.stop())
        await eventually(is_refused)
        await send(speaking, SynthesizeChunk(" is last."), SynthesizeStop())
        assert kinds(await read(speaking))[-2:] == ["audio-stop", "synthesize-stopped"]
        assert await read(idle) == []
        await stopping
    assert home.engine.words[-1] == "last."


async def test_it_counts_as_the_named_key(home, tmp_path):
    file = tmp_path / "keys.yaml"
    limited = {"key": ALICE, "max_streams": 1, "max_characters_per_minute": 100}
    file.write_text(yaml.safe_dump({"home": limited, "bob": BOB}))
    await home.start(key="home", api_keys_file=file)
    async with home.client() as client:
        await send(client, SynthesizeStart(), SynthesizeChunk("Hello there. And"))
        await read(client, "audio-chunk")
        assert code(await home.ask(Synthesize("Hi."))) == "STREAM_LIMIT"
        await send(client, SynthesizeStop(), Synthesize("Too long. " * 20))
        assert code(await read(client)) == "CHARACTER_LIMIT"

    async def is_shut_out():
        return kinds(await home.ask(Describe(), until="info")) == ["error"]

    file.write_text(yaml.safe_dump({"bob": BOB}))
    await eventually(is_shut_out)
    assert code(await home.ask(Synthesize("Hi."))) == "API_KEY_INVALID"


@pytest.mark.parametrize(
    ("keys", "certificates", "key", "problem"),
    [
        (True, False, "", "without an API key"),
        (True, False, ALICE, "must be the name of one of the API keys$"),
        (False, False, "home", "has no API keys"),
        (False, True, "", "without a client certificate"),
        (False, True, "home", "without a client certificate"),
        (True, True, "", "without a client certificate"),
    ],
)
async def test_it_opens_no_guarded_router_unasked(home, tmp_path, keys, certificates, key, problem):
    settings = {"api_keys": {"home": ALICE}} if keys else {}
    if certificates:
        authority = Authority(tmp_path)
        settings |= authority.server() | {"client_ca": authority.file}
    with pytest.raises(StartupError, match=problem):
        await home.start(key=key, **settings)


async def test_a_taken_port_is_named(home):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(StartupError, match="choose another with --wyoming-port"),
    ):
        await home.start(port=taken.getsockname()[1])


async def test_the_flag_opens_the_port_but_a_private_stack_does_not(servers, capfd):
    backend = await servers.backend("tone", ToneEngine())
    flags = [*FREE_PORTS, "--wyoming-port=0"]
    for env, opened in ({}, 1), ({"VOXROUTE_STACK_ACCEPTS": ALICE}, 0):
        with LocalStack() as stack:
            await asyncio.to_thread(stack.start_router, [backend.address], flags, env)
        assert capfd.readouterr().err.count("Wyoming is at") == opened
