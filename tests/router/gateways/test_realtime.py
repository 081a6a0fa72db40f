"""The Realtime API on a router with no recogniser and no language model."""

import asyncio

import openai
import pytest
from openai.types.realtime import ClientSecretCreateResponse
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from tests.router.gateways.realtime_client import audio_of, kinds
from tests.support.credentials import ALICE, BOB
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, metric
from voxroute_router.gateways.realtime import items

pytestmark = pytest.mark.fleet

TEXT = "One two three four."
SECONDS = 1.31
"""Four tones, and the silence around a sentence."""


@pytest.fixture
async def start(servers):
    async def started(engine=None, **settings):
        backend = await servers.backend("tone", engine or ToneEngine(times_words=True))
        return await servers.router(backend, **settings)

    return started


async def test_a_response_speaks_the_last_text_item_word_for_word(start, realtime):
    router = await start()
    client = await realtime(router)
    assert (await client.refusal("response.create")).code == "nothing_to_speak"
    await client.write("Not this.")
    await client.write(TEXT)
    await client.write("Nor this.", "system")
    events = await client.respond(metadata={"mine": "1"})
    assert kinds(events) == [
        "response.created",
        "response.output_item.added",
        "conversation.item.added",
        "response.content_part.added",
        "response.output_audio_transcript.delta",
        "response.output_audio.delta",
        "response.output_audio.done",
        "response.output_audio_transcript.done",
        "response.content_part.done",
        "conversation.item.done",
        "response.output_item.done",
        "response.done",
    ]
    response = events[-1].response
    assert (response.status, response.metadata) == ("completed", {"mine": "1"})
    assert response.output[0].content[0].transcript == TEXT
    assert len(audio_of(events)) / 48_000 == pytest.approx(SECONDS, abs=0.02)
    assert await client.truncate(response.output[0].id, 520) == "One two"
    await client.connection.close()

    async def has_ended():
        return await metric(router, "voxroute_active_conversations") == 0

    await eventually(has_ended)


async def test_the_format_and_an_alias_are_set_before_the_first_response(start, realtime):
    engine = ToneEngine(voices={"first": "en-US", "second": "en-US"})
    router = await start(
        engine,
        api_keys={"a": {"key": ALICE, "max_streams": 1}},
        router={"voice_aliases": {"marin": ["tone/second"]}},
    )
    client = await realtime(router, ALICE)
    await client.write(TEXT)
    output = {"format": {"type": "audio/pcmu"}, "voice": "marin"}
    assert (await client.update(audio={"output": output})).audio.output.voice == "marin"
    assert len(audio_of(await client.respond())) / 8000 == pytest.approx(SECONDS, abs=0.02)
    assert {request.voice.text for request in engine.requests} == {"tone/second"}
    await client.update(audio={"output": {**output, "speed": 2}})
    await client.respond()
    assert engine.requests[-1].speed == 2
    late = {"audio": {"output": {"format": {"type": "audio/pcm"}}}}
    assert (await client.refusal("session.update", session=late)).code == "cannot_update_voice"


async def test_what_is_not_supported_is_an_error_and_changes_nothing(start, realtime):
    client = await realtime(await start())
    for session, param in [
        ({"type": "transcription"}, "session.type"),
        ({"output_modalities": ["text"]}, "session.output_modalities"),
        ({"prompt": {"id": "p"}}, "session.prompt"),
        ({"max_output_tokens": 5}, "session.max_output_tokens"),
        ({"tools": [{"type": "mcp", "server_label": "a"}]}, "session.tools.0.type"),
        ({"audio": {"output": {"voice": "nobody"}}}, "session.audio.output.voice"),
        ({"audio": {"output": {"speed": 9}}}, "session.audio.output.speed"),
        ({"audio": {"output": {"format": {"rate": 8000}}}}, "session.audio.output.format"),
        ({"audio": 3}, "session.audio"),
    ]:
        error = await client.refusal("session.update", session={"instructions": "No.", **session})
        assert error.param == param
    image = {"type": "message", "role": "user", "content": [{"type": "input_image"}]}
    assert "content" in (await client.refusal("conversation.item.create", item=image)).param
    assert (await client.refusal("output_audio_buffer.clear")).param == "type"
    assert (await client.refusal("input_audio_buffer.append", audio="é")).param == "audio"
    assert (await client.refusal("input_audio_buffer.append", audio="AAAA")).code == "no_recogniser"
    assert (await client.refusal("response.cancel")).code == "response_cancel_not_active"
    await client.connection.send_raw("[")
    assert "is not JSON" in (await client.next()).error.message
    assert await client.update() == client.session


async def test_the_oldest_items_go_when_there_are_too_many(start, realtime, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEMS", 2)
    client = await realtime(await start())
    for name in "abc":
        await client.write("Hello.", item_id=name)
    deleted = await client.next()
    assert (deleted.type, deleted.item_id) == ("conversation.item.deleted", "a")
    await client.write("a" * items.MAX_TEXT, item_id="d")
    assert [(await client.next()).item_id for _ in "bc"] == ["b", "c"]


async def test_a_secret_carries_its_session(start, realtime, sdk):
    router = await start(api_keys={"a": ALICE})
    make = sdk(router, ALICE).realtime.client_secrets
    audio = {"input": {"turn_detection": None}, "output": {"format": {"type": "audio/pcma"}}}
    session = {"type": "realtime", "instructions": "Be kind.", "audio": audio}
    made = await make.with_raw_response.create(session=session)
    secret = ClientSecretCreateResponse.model_validate_json(made.content).value
    client = await realtime(router, secret)
    assert client.session.instructions == "Be kind."
    assert client.session.audio.input.turn_detection is None
    await client.write(TEXT)
    assert len(audio_of(await client.respond())) / 8000 == pytest.approx(SECONDS, abs=0.02)
    offered = ["realtime", f"openai-insecure-api-key.{secret}"]
    async with connect(f"ws://{router.http_address}/v1/realtime", subprotocols=offered) as page:
        assert page.subprotocol == "realtime"
        assert "Be kind." in await page.recv()
    with pytest.raises(openai.APIStatusError, match="that a secret can carry"):
        await make.create(session={"type": "realtime", "instructions": "a" * 6000})
    with pytest.raises(openai.BadRequestError, match="nobody"):
        await make.create(session={"type": "realtime", "audio": {"output": {"voice": "nobody"}}})
    stranger = await realtime(router, BOB, is_accepted=False)
    assert (await stranger.next()).error.code == "api_key_invalid"


async def test_without_keys_a_secrets_session_is_refused(start, sdk):
    make = sdk(await start()).realtime.client_secrets
    assert (await make.create(session={"type": "realtime", "model": "gpt-realtime"})).value
    with pytest.raises(openai.APIStatusError, match="no API keys"):
        await make.create(session={"type": "realtime", "instructions": "Be kind."})


async def test_a_draining_router_finishes_the_response_and_asks_for_a_reconnection(start, realtime):
    router = await start(ToneEngine(step_seconds=0.05), drain_seconds=30)
    client = await realtime(router)
    await client.write(TEXT)
    await client.send("response.create")
    await client.until("response.created")
    stopping = asyncio.create_task(router.stop())
    assert (await client.until("response.done"))[-1].response.status == "completed"
    with pytest.raises(ConnectionClosed) as closed:
        await client.next()
    assert closed.value.rcvd.code == 1012
    await stopping
