"""Tools, replies on request and manual turns, through the SDK."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

import voxroute
from tests.clients.test_going_away import rollout  # noqa: F401
from tests.core.agent.calls import hang_up, only, until
from tests.core.agent.conftest import llm, question, recogniser, speech  # noqa: F401
from tests.core.agent.endpoints import (
    DONE,
    call_delta,
    completion,
    delta,
    dialogue,
    stream,
    transcription,
)
from tests.core.agent.test_turn_taking import STORY, audio
from tests.support.conversations import until_end
from tests.support.fakes import ToneEngine
from tests.support.released import RELEASE, released_environment
from voxroute import Finished, Listening, ReplyText, Tool, ToolCall, Transcript, VoxrouteError
from voxroute.cli.stack import LocalStack
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

pytestmark = pytest.mark.agent

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = Tool("weather", "Today's.", SCHEMA)


@pytest.fixture
async def agent(recogniser, llm):  # noqa: F811
    ears = {"recogniser": "ears", "recogniser_url": recogniser.base_url}
    async with loaded_agent(AgentSettings(**ears, llm="brain", llm_url=llm.base_url)) as agent:
        yield agent


@pytest.fixture
async def converse(rollout, agent):  # noqa: F811
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(voxroute.connect(await rollout.start(agent=agent)))
        yield lambda **fields: client.converse(listening=Listening(**fields), batch=True)


async def test_a_tools_result_goes_to_the_next_server(converse, rollout, agent, llm):  # noqa: F811
    asking = stream(call_delta(0, "c1", "weather", '{"city": "Oslo"}'), delta(None, "stop"), DONE)
    llm.answer = lambda _: asking if len(llm.received) == 1 else completion("It is cold.")
    async with converse() as call:
        await call.set_listening(Listening(tools=[WEATHER]))
        await call.remember("Never mind.", entry_id="slip")
        await call.remember("Is it cold?")
        await call.forget("slip")
        turn = call.respond()
        events = await until_end(call, turn)
        assert only(ToolCall, events) == [ToolCall(turn, "c1", "weather", '{"city": "Oslo"}')]
        await rollout.replace(agent=agent)
        await call.send_tool_result("c1", {"celsius": -3})
        events = await until(call, Finished)
    assert [piece.text for piece in only(ReplyText, events)] == ["It is cold."]
    first, second = llm.received
    assert dialogue(first) == [("user", "Is it cold?")]
    assert second.body["tools"][0]["function"]["parameters"] == SCHEMA
    result = second.body["messages"][-1]
    assert (result["tool_call_id"], json.loads(result["content"])) == ("c1", {"celsius": -3})


async def test_a_manual_utterance_is_not_cut_by_a_move(converse, rollout, agent, llm, question):  # noqa: F811
    async with converse(manual_turns=True, manual_replies=True) as call:
        call.send_audio(question[:32_000])
        await call.update()
        await rollout.drain(agent=agent)
        await call.update()  # Its answer comes behind the warning.
        call.send_audio(question[32_000:])
        committing = asyncio.create_task(call.commit())
        await asyncio.sleep(0)
        call.send_audio(question)  # A microphone that stays on must not hold the old call.
        first = await committing
        await rollout.stopping[-1]
        second = await call.commit()
        call.respond()
        events = await hang_up(call)
    assert first.at_seconds == pytest.approx(len(question) / 32_000, abs=0.05)
    assert [t.utterance_id for t in only(Transcript, events)] == [
        first.utterance_id,
        second.utterance_id,
    ]
    (asked,) = llm.received
    assert " ".join(text for _, text in dialogue(asked)) == "Question 1. Question 2."


async def test_an_acknowledgement_pauses_a_turn(converse, recogniser, monkeypatch):  # noqa: F811
    monkeypatch.setattr(
        "voxroute_core.agent.vad.VoiceDetector.speech_probability",
        lambda _, frame: 0.8 * float(abs(frame).mean() > 0.1),
    )
    recogniser.script(transcription("Mm-hmm."))
    async with converse(can_pause=True) as call:
        turn = call.say(STORY)
        await until(call, voxroute.Audio)
        call.send_audio(audio(0.4, 0.6)["audio"]["data"])
        events = await hang_up(call)
    outcomes = only(voxroute.Paused | voxroute.Resumed | voxroute.Interrupted, events)
    assert outcomes == [voxroute.Paused(turn), voxroute.Resumed(turn)]
    assert [transcript.is_ignored for transcript in only(Transcript, events)] == [True]


async def test_a_released_server_is_named_as_too_old(servers, recogniser):  # noqa: F811
    if not (released := released_environment()):
        pytest.skip(f"this clone does not have {RELEASE}")
    ears = {"VOXROUTE_AGENT_RECOGNISER": "a", "VOXROUTE_AGENT_RECOGNISER_URL": recogniser.base_url}
    backend = await servers.backend("tone", ToneEngine())
    with LocalStack(["--log-level=warning"]) as stack:
        server = await asyncio.to_thread(stack.start_router, [backend.address], env=released | ears)
        async with voxroute.connect(server.address) as client:
            with pytest.raises(VoxrouteError, match="too old for tools, manual_turns;"):
                async with client.converse(listening=Listening(tools=[WEATHER], manual_turns=True)):
                    pass
            async with client.converse(listening=Listening(can_pause=True)) as call:
                with pytest.raises(VoxrouteError, match="too old for commit;"):
                    await call.commit()
                turn = call.respond()
                (rejected,) = await hang_up(call)
    assert (rejected.turn_id, rejected.error.reason) == (turn, "SERVER_TOO_OLD")
    assert "respond" in rejected.error.message
