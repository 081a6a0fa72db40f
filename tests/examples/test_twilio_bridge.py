"""The example, between a stand-in for Twilio and a real server with scripted models."""

import asyncio
import sys
from contextlib import asynccontextmanager

import numpy as np
import pytest
from websockets import InvalidStatus
from websockets.asyncio.client import connect

import voxroute
from examples import twilio_bridge
from tests.core.agent.calls import encoded, pause
from tests.core.agent.endpoints import dialogue, transcription
from tests.examples.twilio_stand_in import CALL, FRAME_BYTES, Twilio
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, hear, metric

pytestmark = pytest.mark.agent

URL, TOKEN = "wss://phone.test/stream", "auth-token"
SIGNED = twilio_bridge.signature(TOKEN, URL).decode()
LONG_GREETING = "We are open from nine until five on every weekday. " * 40


@asynccontextmanager
async def phone(client, greeting="", signature=SIGNED):
    async with await twilio_bridge.start_bridge(client, URL, TOKEN, greeting, "127.0.0.1", 0) as on:
        address = f"ws://127.0.0.1:{on.sockets[0].getsockname()[1]}/stream"
        headers = {"x-twilio-signature": signature} if signature else {}
        async with connect(address, additional_headers=headers, proxy=None) as socket:
            twilio = Twilio(socket)
            await twilio.start()
            receiving = asyncio.create_task(twilio.receive())
            yield twilio
        await receiving


@pytest.fixture
def utterance(speech):
    return encoded(np.concatenate([pause(0.5), speech, pause(3)]), "mulaw", 8000)


@pytest.fixture
def marks(monkeypatch):
    """What the bridge tells the server has been played."""
    told, mark = [], voxroute.Conversation.mark

    def record(call, turn_id, played_ms):
        told.append((turn_id, played_ms))
        mark(call, turn_id, played_ms)

    monkeypatch.setattr(voxroute.Conversation, "mark", record)
    return told


async def test_a_greeting_comes_in_frames_and_is_marked_as_it_plays(serve, marks):
    client = await serve()
    expected = (await hear(client, "Hello there.", encoding="mulaw", frame_ms=20)).chunks
    total_ms = 20 * len(expected)
    async with phone(client, "Hello there.") as twilio:
        await eventually(lambda: f"turn-1:{total_ms}" in twilio.buffer)
        assert {len(frame) for frame in twilio.frames} == {FRAME_BYTES}
        assert twilio.frames == expected
        assert marks == []
        await twilio.send("dtmf", {"track": "inbound_track", "digit": "1"})
        await twilio.play(total_ms)
        await eventually(lambda: ("turn-1", total_ms) in marks)
    assert [ms for _, ms in marks] == [*range(100, total_ms, 100), total_ms]


async def test_barge_in_clears_the_line_and_cleared_audio_is_not_marked(
    serve, llm, marks, utterance
):
    async with phone(await serve(), LONG_GREETING) as twilio:
        await eventually(lambda: "turn-1:2000" in twilio.buffer)
        await twilio.play(1000)
        await twilio.say(utterance)
        await eventually(lambda: twilio.clears and "reply-1:100" in twilio.buffer)
        await twilio.play(100)
        await eventually(lambda: ("reply-1", 100) in marks)
    assert marks == [*(("turn-1", ms) for ms in range(100, 1001, 100)), ("reply-1", 100)]
    *_, (_, heard), (role, question) = dialogue(llm.received[0])
    assert LONG_GREETING.startswith(heard)
    assert len("We are open") <= len(heard) < len(LONG_GREETING.strip())
    assert (role, question.startswith("Question")) == ("user", True)


async def test_an_acknowledgement_does_not_clear_the_line(serve, recogniser, speech, monkeypatch):
    handled, events = [], voxroute.Conversation.__aiter__

    async def record(call):
        async for event in events(call):
            yield event
            handled.append(type(event))

    monkeypatch.setattr(voxroute.Conversation, "__aiter__", record)
    recogniser.answer = lambda _: transcription("Mm hmm.")
    async with phone(await serve(), LONG_GREETING) as twilio:
        await eventually(lambda: "turn-1:2000" in twilio.buffer)
        await twilio.say(encoded(np.concatenate([speech[:9600], pause(3)]), "mulaw", 8000))
        await eventually(lambda: voxroute.Transcript in handled)
        await twilio.send("stop", CALL)
        await twilio.socket.wait_closed()
    assert voxroute.SpeechStarted in handled
    assert twilio.clears == 0


async def test_stop_ends_the_conversation(servers, serve, monkeypatch):
    started, start = [], servers.backend

    async def remember(*arguments):
        started.append(await start(*arguments))
        return started[0]

    async def has_open(count):
        return await metric(started[0], "voxroute_active_conversations") == count

    monkeypatch.setattr(servers, "backend", remember)
    async with phone(await serve()) as twilio:
        await eventually(lambda: has_open(1))
        await twilio.send("stop", CALL)
        await twilio.socket.wait_closed()
        await eventually(lambda: has_open(0))


async def test_it_hangs_up_and_says_why_if_the_server_does_not_listen(servers, caplog):
    backend = await servers.backend("tone", ToneEngine())
    with_slash = twilio_bridge.signature(TOKEN, URL + "/").decode()
    async with phone(backend.client, signature=with_slash) as twilio:
        await twilio.socket.wait_closed()
    assert "this server does not listen" in caplog.text


@pytest.mark.parametrize(
    "signature",
    [
        None,
        twilio_bridge.signature("another-token", URL).decode(),
        twilio_bridge.signature(TOKEN, "wss://other.test/stream").decode(),
    ],
)
async def test_a_handshake_that_twilio_did_not_sign_is_refused(signature):
    with pytest.raises(InvalidStatus) as raised:
        async with phone(None, signature=signature):
            pass
    assert raised.value.response.status_code == 403


def test_the_signature_is_that_of_twilios_worked_example():
    signed = (
        "https://mycompany.com/myapp.php?foo=1&bar=2"
        "CallSidCA1234567890ABCDECaller+14158675309Digits1234From+14158675309To+18005551212"
    )
    assert twilio_bridge.signature("12345", signed) == b"RSOYDt4T1cUTdK1PDd93/VVr8B8="


async def test_the_command_needs_the_auth_token_and_listens_on_loopback(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["twilio_bridge.py", URL, "--port", "0"])
    monkeypatch.delenv("TWILIO_AUTH_TOKEN", raising=False)
    with pytest.raises(SystemExit):
        await twilio_bridge.main()
    assert "set TWILIO_AUTH_TOKEN" in capsys.readouterr().err

    listening, start = [], twilio_bridge.start_bridge

    async def remember(*arguments):
        listening.append(await start(*arguments))
        return listening[0]

    monkeypatch.setenv("TWILIO_AUTH_TOKEN", TOKEN)
    monkeypatch.setattr(twilio_bridge, "start_bridge", remember)
    running = asyncio.create_task(twilio_bridge.main())
    await eventually(lambda: listening)
    hosts = [socket.getsockname()[0] for socket in listening[0].sockets]
    running.cancel()
    await asyncio.wait([running])
    assert hosts == ["127.0.0.1"]
