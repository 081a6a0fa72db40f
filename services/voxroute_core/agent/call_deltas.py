"""Joins the streamed pieces of a reply's tool calls."""

import json
from collections.abc import Container

from pydantic import BaseModel, JsonValue

from voxroute.v1.conversation_pb2 import ToolCall
from voxroute_core.agent.endpoint import stage_failure
from voxroute_core.agent.tool_round import MAX_CALLS

_MAX_LENGTH = 32_000


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, JsonValue] | None = None


class CallDelta(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class CallJoiner:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self._by_index: dict[int | None, ToolCall] = {}
        self._length = 0

    def add(self, delta: CallDelta) -> None:
        function = delta.function or _Function()
        name, arguments = function.name or "", function.arguments
        text = json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        call = self._by_index.get(delta.index)
        if call is None or (name and call.name and _is_another(call, delta)):
            call = self._by_index[delta.index] = ToolCall()
            self.calls.append(call)
        call.call_id = call.call_id or delta.id or ""
        if name != call.name:  # Some servers repeat it in every piece.
            call.name += name
            self._length += len(name)
        call.arguments += text
        self._length += len(text)
        if len(self.calls) > MAX_CALLS:
            raise stage_failure("llm", f"asked for more than {MAX_CALLS} tools in one reply")
        if self._length > _MAX_LENGTH:
            raise stage_failure("llm", f"wrote tool calls of over {_MAX_LENGTH} code points")

    def finished(self, offered: Container[str]) -> list[ToolCall]:
        for call in self.calls:
            if call.name not in offered:
                raise stage_failure("llm", "asked for a tool that is not in listening.tools")
            call.arguments = call.arguments or "{}"
        return self.calls


def _is_another(call: ToolCall, delta: CallDelta) -> bool:
    """Some servers give every call the same index, or none."""
    return delta.id != call.call_id if delta.id else delta.index is None
