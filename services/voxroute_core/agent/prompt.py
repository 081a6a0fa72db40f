"""A client's instructions and tools, checked, and in the form that chat APIs take."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import JsonValue
from pydantic_core import from_json

from voxroute.v1 import conversation_pb2
from voxroute_core.base.errors import field_error, quoted, too_large
from voxroute_core.conversation.resume import check_tool_name

_MAX_INSTRUCTIONS = 10_000
_MAX_TOOLS = 128
_MAX_TOOLS_LENGTH = 100_000


@dataclass(frozen=True)
class Prompt:
    instructions: str
    tools: Mapping[str, JsonValue]
    """By name."""
    tool_choice: str

    @classmethod
    def parse(cls, listening: conversation_pb2.Listening, field: str) -> Self:
        tools = _parse_tools(listening.tools, f"{field}.tools")
        return cls(listening.instructions, tools, listening.tool_choice or "auto")._checked(field)

    def overridden(self, respond: conversation_pb2.Respond) -> Self:
        prompt = self
        if respond.HasField("instructions"):
            prompt = replace(prompt, instructions=respond.instructions)
        if respond.HasField("tool_choice"):
            prompt = replace(prompt, tool_choice=respond.tool_choice or "auto")
        return prompt._checked("respond")

    def unforced(self) -> Self:
        """For the reply to a tool's result. A model that must always call one never speaks."""
        return self if self.tool_choice == "none" else replace(self, tool_choice="auto")

    def tool_fields(self) -> dict[str, JsonValue]:
        if not self.tools:
            return {}
        fields: dict[str, JsonValue] = {"tools": list(self.tools.values())}
        if self.tool_choice in ("none", "required"):
            fields["tool_choice"] = self.tool_choice
        elif self.tool_choice != "auto":
            fields["tool_choice"] = {"type": "function", "function": {"name": self.tool_choice}}
        return fields

    def _checked(self, field: str) -> Self:
        if len(self.instructions) > _MAX_INSTRUCTIONS:
            problem = f"is over the limit of {_MAX_INSTRUCTIONS} code points"
            raise too_large(f"{field}.instructions", problem)
        if self.tool_choice == "required" and not self.tools:
            raise field_error(f"{field}.tool_choice", "is required, but there are no tools")
        if self.tool_choice not in ("auto", "none", "required", *self.tools):
            problem = f"{quoted(self.tool_choice)} is not auto, none, required or a tool's name"
            raise field_error(f"{field}.tool_choice", problem)
        return self


def json_object(text: str) -> dict[str, JsonValue] | None:
    """None unless it is one, and can be written as JSON again."""
    try:
        value = from_json(text)
        json.dumps(value, allow_nan=False)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _parse_tools(tools: Sequence[conversation_pb2.Tool], field: str) -> dict[str, JsonValue]:
    if len(tools) > _MAX_TOOLS:
        raise too_large(field, f"are more than the limit of {_MAX_TOOLS}")
    if sum(len(tool.description) + len(tool.parameters) for tool in tools) > _MAX_TOOLS_LENGTH:
        raise too_large(field, f"are over the limit of {_MAX_TOOLS_LENGTH} code points")
    parsed: dict[str, JsonValue] = {}
    for index, tool in enumerate(tools):
        check_tool_name(tool.name, f"{field}[{index}].name")
        if tool.name in parsed:
            raise field_error(f"{field}[{index}].name", "is that of an earlier tool")
        schema = json_object(tool.parameters or '{"type": "object", "properties": {}}')
        if schema is None:
            raise field_error(f"{field}[{index}].parameters", "must be a JSON object, as text")
        parsed[tool.name] = {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": schema},
        }
    return parsed
