"""How a conversation's server listens and replies."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from voxroute.enums import ENCODING
from voxroute.requests import whole_characters
from voxroute.v1 import conversation_pb2


@dataclass(frozen=True)
class Tool:
    """A function of yours that the language model may ask for, with a `ToolCall`."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | None = None
    """A JSON Schema of its arguments. By default it takes none."""

    def to_proto(self) -> conversation_pb2.Tool:
        if not isinstance(self.parameters, Mapping | None):
            kind = type(self.parameters).__name__
            raise TypeError(f"the parameters of the tool {self.name} must be a dict, not {kind}")
        schema = json.dumps(dict(self.parameters)) if self.parameters else ""
        return conversation_pb2.Tool(
            name=self.name, description=self.description, parameters=schema
        )


@dataclass(frozen=True, kw_only=True)
class Listening:
    """The audio that `send_audio` will get, and what the server is to do with it."""

    encoding: str = "pcm_s16le"
    sample_rate: int | None = None
    """By default 8000 for `mulaw` and `alaw`, else 16000."""
    transcripts_only: bool = False
    instructions: str = ""
    """Follows the operator's system prompt."""
    tools: Sequence[Tool] = ()
    tool_choice: str | None = None
    """`auto`, the default, `none`, `required`, or a tool's name."""
    manual_turns: bool = False
    """Only `commit` ends an utterance, and speech interrupts nothing."""
    manual_replies: bool = False
    """The server replies only to `respond`."""
    no_barge_in: bool = False
    """The caller's speech never pauses or interrupts a turn."""
    end_silence_ms: int | None = None
    """The silence that ends an utterance. By default the operator's."""
    speech_threshold: float | None = None
    """The probability of speech at which an utterance starts. By default the operator's."""
    can_pause: bool = False
    """Your player stops on `Paused`, and goes on at `Resumed`."""
    partial_transcripts: bool = False

    @whole_characters()
    def to_proto(self) -> conversation_pb2.Listening:
        if not all(isinstance(tool, Tool) for tool in self.tools):
            raise TypeError("each of tools must be a voxroute.Tool(name, description, parameters)")
        return conversation_pb2.Listening(
            encoding=ENCODING.number(self.encoding, "encoding"),
            sample_rate_hz=self.sample_rate or 0,
            transcripts_only=self.transcripts_only,
            instructions=self.instructions,
            tools=[tool.to_proto() for tool in self.tools],
            tool_choice=self.tool_choice or "",
            manual_turns=self.manual_turns,
            manual_replies=self.manual_replies,
            no_barge_in=self.no_barge_in,
            end_silence_ms=self.end_silence_ms or 0,
            speech_threshold=self.speech_threshold or 0,
            can_pause=self.can_pause,
            partial_transcripts=self.partial_transcripts,
        )
