"""A history as chat messages, in an order that strict APIs and chat templates take."""

from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

from voxroute.v1.conversation_pb2 import HistoryEntry, ToolCall
from voxroute_core.agent.prompt import json_object
from voxroute_core.agent.tool_round import ToolRound

_NOTHING_SAID = "..."
"""Stands for a side that was silent. It has no words, which would suggest a language."""
_NO_RESULT = "[no result yet]"


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[list[JsonValue]]
    tool_call_id: NotRequired[str]


def chat_messages(
    prompts: Iterable[str], items: Iterable[HistoryEntry | ToolRound]
) -> list[ChatMessage]:
    """One system message at most comes first. Then the caller and the model alternate, each call
    is followed by a result, and the last message is never the model's."""
    system = [prompt for prompt in prompts if prompt]
    messages: list[ChatMessage] = []
    for item in items:
        if isinstance(item, ToolRound):
            _say(messages, "assistant", "")
            messages[-1]["tool_calls"] = [_call(call.tool_call) for call in item.calls.values()]
            for call_id in item.calls:
                result = item.results.get(call_id)
                output = _NO_RESULT if result is None else result.tool_result.output
                messages.append(ChatMessage(role="tool", tool_call_id=call_id, content=output))
        elif item.is_instruction:
            system.append(item.text)
        else:
            _say(messages, "user" if item.from_caller else "assistant", item.text)
    if not messages or messages[-1]["role"] == "assistant":
        _say(messages, "user", _NOTHING_SAID)
    if system:
        messages.insert(0, ChatMessage(role="system", content="\n\n".join(system)))
    return messages


def _say(messages: list[ChatMessage], role: Literal["user", "assistant"], text: str) -> None:
    last_role = messages[-1]["role"] if messages else None
    if last_role == role:
        messages[-1]["content"] += f" {text}" if text else ""
        return
    if (last_role, role) == (None, "assistant"):
        messages.append(ChatMessage(role="user", content=_NOTHING_SAID))
    elif (last_role, role) == ("tool", "user"):
        messages.append(ChatMessage(role="assistant", content=_NOTHING_SAID))
    messages.append(ChatMessage(role=role, content=text))


def _call(call: ToolCall) -> JsonValue:
    # Servers parse old arguments for their templates, so bad ones would fail every later reply.
    arguments = "{}" if json_object(call.arguments) is None else call.arguments
    function: JsonValue = {"name": call.name, "arguments": arguments}
    return {"id": call.call_id, "type": "function", "function": function}
