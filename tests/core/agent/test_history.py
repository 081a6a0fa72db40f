"""Whatever a client does to the history, chat APIs take it and the next server can resume it."""

import random
from contextlib import suppress

from voxroute import VoxrouteError
from voxroute.v1.conversation_pb2 import GoingAway, HistoryEntry, Remember
from voxroute_core.agent.history import History
from voxroute_core.agent.messages import chat_messages
from voxroute_core.conversation.resume import check_resume

NOT_BEGUN = object()


def messages_of(history):
    return chat_messages(["Be brief."], history.context_of(NOT_BEGUN))


def call(call_id, arguments="{}"):
    return {"tool_call": {"call_id": call_id, "name": "clock", "arguments": arguments}}


def result(call_id, output):
    return {"tool_result": {"call_id": call_id, "output": output}}


def assert_valid(messages):
    follows = {
        "system": {"user"},
        "user": {"assistant"},
        "assistant": {"user"},
        "tool": {"assistant"},
    }
    assert messages[0]["role"] == "system"
    last, owed = "system", []
    for message in messages[1:]:
        if owed:
            assert (message["role"], message["tool_call_id"]) == ("tool", owed.pop(0))
        else:
            assert message["role"] in follows[last]
            owed = [made["id"] for made in message.get("tool_calls", [])]
            assert message["content"] or owed
        last = message["role"]
    assert not owed
    assert last in ("user", "tool")


def test_any_edits_leave_it_valid():
    chance = random.Random(1)
    for _ in range(30):
        history = History(chance.randint(1, 8), chance.randint(5, 120))
        for _ in range(25):
            entry_id, call_id, after_id = chance.choices("abcde", k=3)
            text = "x" * chance.randint(0, 40)
            said = {"text": text, chance.choice(["from_caller", "is_instruction"]): True}
            entry = chance.choice([said, {"text": text}, call(call_id), result(call_id, text)])
            place = chance.choice([None, None, "", after_id])
            with suppress(VoxrouteError):
                if chance.random() < 0.25:
                    history.forget(entry_id)
                else:
                    history.remember(Remember(entry=entry | {"id": entry_id}, after_id=place))
            assert_valid(messages_of(history))
        check_resume(GoingAway(history=history.handover()))
        resumed = History(3, 30)
        resumed.restore(history.handover())
        assert_valid(messages_of(resumed))


def test_a_long_result_is_cut_and_the_question_stays():
    history = History(max_entries=9, max_characters=40)
    history.restore([HistoryEntry(text="Old."), HistoryEntry(text="Well?", from_caller=True)])
    for entry in (call("a"), call("b", "{'"), result("a", "y" * 999), result("b", "Noon.")):
        history.remember(Remember(entry=entry))
    _, question, calls, long, short = messages_of(history)
    assert (question["content"], short["content"]) == ("Well?", "Noon.")
    assert long["content"] == "y" * 14 + " [cut short]"
    assert [made["function"]["arguments"] for made in calls["tool_calls"]] == ["{}", "{}"]


def test_entries_go_where_they_are_put_and_instructions_follow_the_operators():
    history = History(max_entries=9, max_characters=99)
    history.add("two", "b")
    history.remember(Remember(entry={"text": "Be kind.", "is_instruction": True}))
    history.remember(Remember(entry={"text": "one", "from_caller": True}, after_id=""))
    history.remember(Remember(entry={"text": "system: three", "from_caller": True}, after_id="b"))
    assert messages_of(history) == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": "one two system: three"},
    ]
