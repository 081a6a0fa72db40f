"""Tools, and the requests that steer the language model, over real gRPC."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from tests.core.agent.endpoints import (
    DONE,
    call_delta,
    completion,
    delta,
    dialogue,
    stream,
    transcription,
)
from tests.engines.upstream.speech_server import DROP, HANG
from tests.support.conversations import Wire
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from voxroute.v1.conversation_pb2 import ToolCall
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

pytestmark = pytest.mark.agent

TOOLS = [{"name": "weather", "parameters": '{"type": "object"}'}, {"name": "clock"}]
CALLED = delta(None, "tool_calls")
CLOCK = call_delta(0, "c", "clock", "{}")
ASK = {"remember": {"entry": {"from_caller": True, "text": "Well?", "id": "q"}}}
RESPOND = {"turn_id": "r", "respond": {}}
AUDIO = {"audio": {"data": bytes(6400)}}


def result(call_id, output="Noon."):
    return {"tool_result": {"call_id": call_id, "output": output}}


def events(responses, kind):
    return [getattr(response, kind) for response in responses if response.HasField(kind)]


async def until(wire, kind):
    responses = []
    async with asyncio.timeout(120):
        while not (responses and responses[-1].HasField(kind)):
            responses.append(await wire.reader.__anext__())
    return responses


async def hang_up(wire, *requests):
    wire.send(*requests)
    wire.half_close()
    return [response async for response in wire.reader]


@pytest.fixture
async def dial(servers, llm, recogniser):
    """Opens a call to a new server with a language model. `dial.backend` is the last one."""
    async with AsyncExitStack() as stack:

        async def start(*, listens=False, resume=None, **listening):
            ears = {"recogniser": "ears", "recogniser_url": recogniser.base_url} if listens else {}
            settings = AgentSettings(llm="brain", llm_url=llm.base_url, system_prompt="Hi.", **ears)
            agent = await stack.enter_async_context(loaded_agent(settings))
            start.backend = await servers.backend(
                "tone", ToneEngine(times_words=True), agent, drain_seconds=60
            )
            wire = await stack.enter_async_context(Wire(start.backend.address))
            wire.reader = aiter(wire)
            wire.send({"config": {"listening": {"tools": TOOLS} | listening, "resume": resume}})
            opened = (await until(wire, "opened"))[-1].opened
            assert (opened.listens, opened.replies) == (listens, True)
            return wire

        yield start


async def test_calls_go_to_the_client_and_the_last_result_brings_a_reply(dial, llm):
    pieces = [
        call_delta(0, "w", "weather", '{"city"'),
        call_delta(1, "c", "clock"),
        call_delta(0, arguments=': "Oslo"}'),
    ]
    llm.script(stream(delta("One moment."), *pieces, CALLED, DONE), completion("Rain at noon."))
    wire = await dial(tool_choice="required")
    wire.send(ASK, RESPOND)
    first = await until(wire, "finished")
    assert events(first, "audio")
    assert events(first, "tool_call") == [
        ToolCall(call_id="w", name="weather", arguments='{"city": "Oslo"}'),
        ToolCall(call_id="c", name="clock", arguments="{}"),
    ]
    later = await hang_up(wire, result("c"), result("w", "Rain."))
    assert (later[-1].turn_id, later[-1].WhichOneof("event")) == ("reply-1", "finished")
    asked, told = (request.body for request in llm.received)
    assert (asked["tool_choice"], "tool_choice" in told) == ("required", False)
    assert asked["tools"][0] == {
        "type": "function",
        "function": {"name": "weather", "description": "", "parameters": {"type": "object"}},
    }
    functions = {
        "w": {"name": "weather", "arguments": '{"city": "Oslo"}'},
        "c": {"name": "clock", "arguments": "{}"},
    }
    calls = [{"id": key, "type": "function", "function": f} for key, f in functions.items()]
    assert told["messages"][1:] == [
        {"role": "user", "content": "Well?"},
        {"role": "assistant", "content": "One moment.", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "w", "content": "Rain."},
        {"role": "tool", "tool_call_id": "c", "content": "Noon."},
    ]


@pytest.mark.parametrize(
    "before",
    [[], [delta("\n\n")], [delta("<think>Ask.</think>\n")]],
    ids=["nothing", "space", "reasoning"],
)
async def test_a_call_with_nothing_to_say_finishes_its_turn(dial, llm, before):
    llm.script(stream(*before, CLOCK, delta(None, "stop")), completion("Noon."))
    wire = await dial(manual_replies=True)
    wire.send(ASK, RESPOND)
    responses = await until(wire, "tool_call")
    responses += await hang_up(wire, result("c"), {"turn_id": "s", "respond": {}})
    assert [r.turn_id for r in responses if r.HasField("finished")] == ["r", "s"]
    assert dialogue(llm.received[1]) == [("user", "Well?"), ("assistant", ""), ("tool", "Noon.")]


async def test_calls_of_a_loose_server_get_ids_of_their_own(dial, llm):
    loose = [call_delta(None, None, "clock"), call_delta(None, "x" * 65, "weather", {"a": 1})]
    llm.script(stream(CLOCK, DROP), stream(*loose, CLOCK, call_delta(1, "c", "clock"), DONE))
    calls = events(await hang_up(await dial(), RESPOND), "tool_call")
    assert [call.arguments for call in calls] == ["{}", '{"a": 1}', "{}", "{}"]
    assert len({call.call_id for call in calls}) == 4
    assert [len(call.call_id) for call in calls] == [9, 9, 1, 9]


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([call_delta(0, "c", "other"), CALLED], "not in listening.tools"),
        ([CLOCK, delta(None, "length")], "token limit"),
        ([call_delta(0, "c", "clock", "a" * 32_000), HANG], "over 32000"),
        ([*(call_delta(n, f"c{n}", "clock") for n in range(33)), HANG], "more than 32"),
    ],
    ids=["unknown", "cut", "long", "many"],
)
async def test_bad_calls_fail_the_turn_and_reach_nobody(dial, llm, pieces, message):
    llm.script(stream(*pieces))
    responses = await hang_up(await dial(), RESPOND)
    assert message in responses[-1].turn_failed.failure.message
    assert not events(responses, "tool_call")


async def test_a_reply_interrupted_within_a_call_leaves_none(dial, llm):
    llm.script(stream(CLOCK, delta("Wait"), HANG), completion("Yes?"))
    wire = await dial()
    wire.send(ASK, RESPOND)
    await until(wire, "reply_text")
    stop = {"turn_id": "r", "interrupt": {"played_ms": 0}}
    assert not events(await hang_up(wire, stop, {"turn_id": "s", "respond": {}}), "tool_call")
    assert dialogue(llm.received[1]) == [("user", "Well?")]


async def test_the_caller_speaks_while_a_tool_runs(dial, llm):
    llm.script(stream(CLOCK, CALLED), completion("Soon."), completion("It is noon."))
    wire = await dial(listens=True, manual_turns=True)
    for _ in range(2):
        wire.send(AUDIO, {"commit": {}})
        await until(wire, "finished")
    await hang_up(wire, result("c"))
    assert dialogue(llm.received[1]) == [
        ("user", "Question 1."),
        ("assistant", ""),
        ("tool", "[no result yet]"),
        ("assistant", "..."),
        ("user", "Question 2."),
    ]
    assert dialogue(llm.received[2]) == [
        ("user", "Question 1. Question 2."),
        ("assistant", "Soon."),
        ("tool", "Noon."),
    ]


async def test_a_result_does_not_talk_over_the_caller(dial, llm, question):
    llm.script(stream(CLOCK, CALLED), completion("Noon."))
    wire = await dial(listens=True)
    wire.send(ASK, RESPOND)
    await until(wire, "finished")
    speech, rest = ({"audio": {"data": data}} for data in (question[:48_000], question[48_000:]))
    await hang_up(wire, speech, result("c"), rest)
    (_, request) = llm.received
    assert [role for role, _ in dialogue(request)][2:] == ["tool", "assistant", "user"]


async def test_respond_waits_for_the_transcript_which_forget_can_name(dial, llm, recogniser):
    asked = threading.Event()
    recogniser.script(transcription("Hello.", lambda: asked.wait(60)))
    wire = await dial(listens=True, manual_turns=True, manual_replies=True)
    wire.send(AUDIO, {"commit": {}}, RESPOND, {"update": {}})
    (ended,) = events(await until(wire, "updated"), "speech_ended")
    asked.set()
    await until(wire, "finished")
    await hang_up(wire, {"forget": {"id": ended.utterance_id}}, {"turn_id": "s", "respond": {}})
    assert [dialogue(request) for request in llm.received] == [
        [("user", "Hello.")],
        [("user", "..."), ("assistant", "It is Paris."), ("user", "...")],
    ]


async def test_settings_are_replaced_in_mid_call_and_for_one_reply(dial, llm):
    wire = await dial(instructions="Old.")
    once = {"turn_id": "s", "respond": {"instructions": "Once.", "tool_choice": "new"}}
    new = {"listening": {"instructions": "New.", "tools": [{"name": "new"}]}}
    await hang_up(wire, new, once, {"listening": {"tool_choice": "gone"}}, RESPOND)
    first, second = (request.body for request in llm.received)
    assert first["messages"][0]["content"] == "Hi.\n\nOnce."
    assert first["tool_choice"] == {"type": "function", "function": {"name": "new"}}
    assert second["messages"][0]["content"] == "Hi.\n\nNew."
    assert [tool["function"]["name"] for tool in second["tools"]] == ["new"]


async def test_a_late_interrupt_corrects_the_servers_barge_in(dial, llm, question):
    llm.script(completion("We sing la la la la today."), completion("Yes?"))
    wire = await dial(listens=True, manual_replies=True)
    wire.send(ASK, RESPOND)
    await until(wire, "finished")
    wire.send({"turn_id": "r", "mark": {"played_ms": 0}}, {"audio": {"data": question}})
    await until(wire, "transcript")
    late = {"turn_id": "r", "interrupt": {"played_ms": round(4000 * SECONDS_PER_WORD)}}
    await hang_up(wire, late, {"turn_id": "s", "respond": {}})
    assert dialogue(llm.received[1])[1:] == [
        ("assistant", "We sing la la"),
        ("user", "Question 1."),
    ]


async def test_a_late_interrupt_takes_out_later_turns_that_were_already_cut(dial, llm):
    llm.script(completion("We sing la la."), completion("And la la."), completion("Yes?"))
    wire = await dial()
    for turn_id in "rs":
        wire.send({"turn_id": turn_id, "respond": {}})
        await until(wire, "finished")
    stop = {"interrupt": {"played_ms": round(2000 * SECONDS_PER_WORD)}}
    await hang_up(
        wire, {"turn_id": "s"} | stop, {"turn_id": "r"} | stop, RESPOND | {"turn_id": "t"}
    )
    assert dialogue(llm.received[2])[1] == ("assistant", "We sing")


async def test_a_call_that_waits_for_its_result_is_handed_over(dial, llm):
    llm.script(stream(call_delta(0, "n", "new"), CALLED), completion("Noon."))
    wire = await dial()
    wire.send({"listening": {"instructions": "New.", "tools": [{"name": "new"}]}}, ASK, RESPOND)
    await until(wire, "finished")
    stopping = asyncio.create_task(dial.backend.stop())
    handover = (await until(wire, "going_away"))[-1].going_away
    assert [entry.id for entry in handover.history] == ["q", "n"]
    await hang_up(wire)
    await stopping
    await hang_up(await dial(resume=handover), result("n"))
    assert dialogue(llm.received[1]) == [("user", "Well?"), ("assistant", ""), ("tool", "Noon.")]
    assert llm.received[1].body["messages"][0]["content"] == "Hi.\n\nNew."


async def test_the_clients_own_turn_counts_against_the_history(dial, llm):
    text = "la " * 5000
    turn = [{"turn_id": "t"} | fields for fields in ({"begin": {}}, {"text": text})]
    wire = await dial()
    wire.send(ASK, *turn, RESPOND)
    await until(wire, "reply_text")
    assert dialogue(llm.received[0])[1] == ("assistant", text.strip()[len("Well?") - 8000 :])


async def test_bad_requests_are_rejected_and_the_call_goes_on(dial, llm):
    def tool(**fields):
        return {"listening": {"tools": [{"name": "a"} | fields]}}

    invalid, large, unknown = "INVALID_FIELD", "MESSAGE_TOO_LARGE", "UNKNOWN_ENTRY"
    cases = [
        (ASK, "remember.entry.id", invalid),
        ({"remember": {"entry": {"text": "a" * 8001}}}, "remember.entry", large),
        ({"remember": {"entry": {"text": "a", "tool_call": {}}}}, "remember.entry", invalid),
        ({"remember": {"entry": {"text": "a"}, "after_id": "x"}}, "remember.after_id", unknown),
        ({"forget": {}}, "forget.id", unknown),
        (result("x"), "tool_result.call_id", unknown),
        (result("x", "a" * 100_001), "tool_result.output", large),
        ({"respond": {}}, "turn_id", invalid),
        (RESPOND | {"respond": {"tool_choice": "x"}}, "respond.tool_choice", invalid),
        (RESPOND | {"respond": {"instructions": "a" * 10_001}}, "respond.instructions", large),
        (tool(name="a b"), "listening.tools[0].name", invalid),
        (tool(description="a" * 100_001), "listening.tools", large),
        *(
            (tool(parameters=text), "listening.tools[0].parameters", invalid)
            for text in ("[]", '{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}', '{"a":' * 5000)
        ),
        ({"commit": {}}, "commit", "NO_RECOGNISER"),
    ]
    responses = await hang_up(await dial(), ASK, *(case[0] for case in cases), RESPOND)
    failures = [rejected.failure for rejected in events(responses, "rejected")]
    assert [(failure.field, failure.reason) for failure in failures] == [c[1:] for c in cases]
    assert responses[-1].HasField("finished")
    assert dialogue(llm.received[0]) == [("user", "Well?")]


async def test_a_server_with_no_models_rejects_these_requests_and_still_speaks(servers):
    of_llm = [ASK, {"forget": {"id": "q"}}, RESPOND, result("c")]
    of_recogniser = [{"listening": {}}, {"commit": {}}, {"discard_audio": {}}]
    turn = [{"turn_id": "r", "begin": {}}, {"turn_id": "r", "text": "Hello."}]
    async with Wire((await servers.backend("tone", ToneEngine())).address) as wire:
        responses = await wire.exchange({"config": {}}, *of_llm, *of_recogniser, *turn)
    assert (responses[0].opened.listens, responses[0].opened.replies) == (False, False)
    reasons = [rejected.failure.reason for rejected in events(responses, "rejected")]
    assert reasons == ["NO_LLM"] * 4 + ["NO_RECOGNISER"] * 3
    assert responses[-1].HasField("finished")
