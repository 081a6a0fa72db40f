"""The Realtime API on a router that listens and replies."""

# The imported fixtures are named again as arguments.
# ruff: noqa: F811

import httpx
import numpy as np
import pytest

from tests.core.agent.calls import encoded, pause
from tests.core.agent.conftest import llm, recogniser, speech  # noqa: F401
from tests.core.agent.endpoints import (
    DONE,
    call_delta,
    completion,
    delta,
    dialogue,
    stream,
    transcription,
)
from tests.engines.upstream.speech_server import HANG, Reply
from tests.router.gateways.realtime_client import kinds
from tests.support.credentials import ALICE
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

pytestmark = pytest.mark.agent

TRANSCRIBED = "conversation.item.input_audio_transcription.completed"
WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object"}}


@pytest.fixture
async def agent(recogniser, llm):
    urls = {"recogniser_url": recogniser.base_url, "llm_url": llm.base_url}
    async with loaded_agent(AgentSettings(recogniser="ears", llm="brain", **urls)) as loaded:
        yield loaded


@pytest.fixture
async def client(agent, servers, realtime):
    backend = await servers.backend("tone", ToneEngine(times_words=True))
    connected = await realtime(await servers.router(backend, agent=agent))
    await connected.update(audio={"input": {"transcription": {"model": "whisper-1"}}})
    return connected


async def say(client, samples, encoding="pcm_s16le", rate=24_000):
    for piece in (pause(0.5), samples, pause(2)):
        await client.append(encoded(piece, encoding, rate))


async def test_a_spoken_question_gets_a_response(client, llm, speech):
    await client.update(
        instructions="Be kind.", audio={"input": {"format": {"type": "audio/pcmu"}}}
    )
    await say(client, speech, "mulaw", 8000)
    events = await client.until("response.done")
    assert kinds(events)[:7] == [
        "input_audio_buffer.speech_started",
        "input_audio_buffer.speech_stopped",
        "input_audio_buffer.committed",
        "conversation.item.added",
        TRANSCRIBED,
        "conversation.item.done",
        "response.created",
    ]
    assert events[0].audio_start_ms == pytest.approx(500, abs=150)
    assert events[0].item_id == events[4].item_id
    assert events[-1].response.output[0].content[0].transcript == "It is Paris."
    system, user = (message["content"] for message in llm.received[0].body["messages"])
    assert system.endswith("Be kind.")
    assert user == events[4].transcript


async def test_manual_turns_hear_only_what_is_committed(client, llm, speech):
    await client.update(audio={"input": {"turn_detection": None}})
    await say(client, speech)
    await client.send("input_audio_buffer.clear")
    assert (await client.next()).type == "input_audio_buffer.cleared"
    error = await client.refusal("input_audio_buffer.commit")
    assert error.code == "input_audio_buffer_commit_empty"
    await say(client, speech)
    await client.send("input_audio_buffer.commit")
    events = await client.respond()
    assert events[0].type == "input_audio_buffer.committed"
    assert [dialogue(request) for request in llm.received] == [[("user", "Question 1.")]]


async def test_text_that_follows_a_commit_follows_its_transcript(client, llm, speech):
    await client.update(audio={"input": {"turn_detection": None}})
    await say(client, speech)
    await client.send("input_audio_buffer.commit")
    await client.write("Typed.")
    await client.respond()
    assert dialogue(llm.received[0]) == [("user", "Question 1. Typed.")]


async def test_a_token_for_speech_only_is_told_why_it_is_not_heard(agent, servers, realtime):
    backend = await servers.backend("tone", ToneEngine())
    router = await servers.router(backend, agent=agent, api_keys={"a": ALICE})
    async with httpx.AsyncClient(headers={"authorization": f"Bearer {ALICE}"}) as http:
        url = f"http://{router.http_address}/v1/tokens"
        token = (await http.post(url, json={"speech_only": True})).json()["token"]
    client = await realtime(router, token)
    error = await client.refusal("input_audio_buffer.append", audio="AAAA")
    assert error.code == "token_too_narrow"


async def test_truncation_cuts_what_the_model_is_told(client, llm):
    llm.script(*(completion("One two three four.") for _ in range(3)))
    spoken = []
    for question in ("First?", "Second?"):
        await client.write(question)
        spoken.append((await client.respond())[-1].response.output[0].id)
    assert await client.truncate(spoken[0], 270) == "One"
    assert await client.truncate(spoken[1], 520) == "One two"
    assert [await client.truncate(item, 9000) for item in spoken] == ["One", "One two"]
    await client.write("Third?")
    await client.respond()
    said = [text for _, text in dialogue(llm.received[-1])]
    assert said == ["First?", "One", "Second?", "One two", "Third?"]


async def test_items_are_placed_deleted_and_kept_through_a_change_of_voice(client, llm):
    await client.write("Last.", item_id="last")
    await client.write("First.", item_id="first", previous_item_id="root")
    await client.write("Wrong.", item_id="wrong")
    await client.update(audio={"output": {"voice": "marin"}})
    added, _ = await client.write("Middle.", "assistant", previous_item_id="first")
    assert added.previous_item_id == "first"
    await client.send("conversation.item.delete", item_id="wrong")
    assert (await client.next()).type == "conversation.item.deleted"
    await client.respond()
    assert [text for _, text in dialogue(llm.received[0])] == ["First.", "Middle.", "Last."]


async def test_a_model_with_no_recogniser_answers_text(servers, realtime, llm):
    async with loaded_agent(AgentSettings(llm="brain", llm_url=llm.base_url)) as writer:
        backend = await servers.backend("tone", ToneEngine())
        client = await realtime(await servers.router(backend, agent=writer))
        await client.update(instructions="Be kind.")
        await client.write("Hello?")
        assert (await client.respond())[-1].response.status == "completed"
    assert llm.received[0].body["messages"][0]["content"].endswith("Be kind.")


async def test_a_function_is_called_and_its_output_is_answered(client, llm):
    calling = stream(call_delta(0, "c1", "weather", "{}"), delta(None, "tool_calls"), DONE)
    llm.script(calling, completion("Sunny."))
    await client.write("Weather?")
    (call,) = (await client.respond(tools=[WEATHER]))[-1].response.output
    assert (call.type, call.name, call.arguments) == ("function_call", "weather", "{}")
    output = {"type": "function_call_output", "call_id": "other", "output": "sun"}
    assert (await client.refusal("conversation.item.create", item=output)).param == "item.call_id"
    await client.send("conversation.item.create", item=output | {"call_id": call.call_id})
    assert (await client.respond())[-1].response.output[0].content[0].transcript == "Sunny."
    first, second = (request.body for request in llm.received)
    assert first["tools"][0]["function"]["name"] == "weather"
    assert "tools" not in second
    assert dialogue(llm.received[1])[-1] == ("tool", "sun")


async def begin_endless_response(client, llm):
    llm.script(stream(delta("One two three four. Five "), HANG), completion("Yes."))
    await client.write("Count.")
    await client.send("response.create")
    await client.until("response.output_audio.delta")


async def test_speech_interrupts_a_response(client, llm, speech):
    await begin_endless_response(client, llm)
    error = await client.refusal("response.create")
    assert error.code == "conversation_already_has_active_response"
    await say(client, speech)
    events = await client.until("response.done")
    assert "input_audio_buffer.speech_started" in kinds(events)
    assert events[-1].response.status_details.reason == "turn_detected"
    assert (await client.until("response.done"))[-1].response.status == "completed"


async def test_an_acknowledgement_gives_no_event(client, llm, recogniser, speech):
    """Both utterances are short, so only their words tell them apart."""
    recogniser.script(transcription("Mm hmm."), transcription("Stop."))
    await begin_endless_response(client, llm)
    twice = np.concatenate([pause(0.5), speech[:9000], pause(2)] * 2)
    await client.append(encoded(twice, rate=24_000))
    events = await client.until(TRANSCRIBED)
    (started,) = (e for e in events if e.type == "input_audio_buffer.speech_started")
    (committed,) = (e for e in events if e.type == "input_audio_buffer.committed")
    assert started.audio_start_ms > 3000
    assert (events[-1].item_id, events[-1].transcript) == (committed.item_id, "Stop.")
    assert kinds(events).index(started.type) < kinds(events).index("response.done")


async def test_a_cancelled_response_stops_the_model(client, llm):
    await begin_endless_response(client, llm)
    await client.send("response.cancel")
    response = (await client.until("response.done"))[-1].response
    assert response.status_details.reason == "client_cancelled"
    assert response.output[0].status == "incomplete"
    await eventually(llm.hung_up.is_set)


async def test_failures_of_the_recogniser_and_the_model_leave_the_session_open(
    client, llm, recogniser, speech
):
    recogniser.answer = llm.answer = lambda _: Reply([b"no"], status=400)
    await say(client, speech)
    events = await client.until("conversation.item.input_audio_transcription.failed")
    assert events[-1].item_id == events[0].item_id
    await client.write("Hello?")
    response = (await client.respond())[-1].response
    assert (response.status, response.status_details.error.code) == ("failed", "llm_failed")
