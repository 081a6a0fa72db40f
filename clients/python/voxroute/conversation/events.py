"""The events that only a conversation has."""

from dataclasses import dataclass, fields
from typing import Any

from voxroute.errors import VoxrouteError
from voxroute.events import Event, event_from_proto
from voxroute.v1 import conversation_pb2


@dataclass(frozen=True, slots=True)
class Interrupted:
    """A turn was stopped. `heard + unheard` is all of its text that the server had."""

    turn_id: str
    heard: str
    unheard: str
    played_ms: int
    dropped_turn_ids: tuple[str, ...]
    """Later turns that were dropped with it. Each has had an event of its own."""


@dataclass(frozen=True, slots=True)
class TurnFailed:
    """A turn ended with an error, after whatever audio it had. The conversation goes on."""

    turn_id: str
    error: VoxrouteError


@dataclass(frozen=True, slots=True)
class Rejected:
    """The server refused a message that nobody was awaiting an answer to."""

    turn_id: str
    error: VoxrouteError


@dataclass(frozen=True, slots=True)
class SpeechStarted:
    """The caller has begun to speak."""

    at_seconds: float
    """From the start of the audio that was sent."""
    utterance_id: str = ""
    """Names the utterance in later events, and in the history."""
    overlaps_turn: bool = False
    """A turn is playing, and whether this interrupts it is not yet known."""


@dataclass(frozen=True, slots=True)
class SpeechEnded:
    at_seconds: float
    utterance_id: str = ""


@dataclass(frozen=True, slots=True)
class PartialTranscript:
    """What the caller has said so far. It replaces the last one."""

    text: str
    utterance_id: str


@dataclass(frozen=True, slots=True)
class Transcript:
    """What the caller said. Empty if the sound had no words."""

    text: str
    start_seconds: float
    end_seconds: float
    recognition_ms: float
    utterance_id: str = ""
    is_ignored: bool = False
    """It was a mere acknowledgement during a turn. It gets no reply, and is not in the history."""


@dataclass(frozen=True, slots=True)
class Paused:
    """The caller made a sound. Hold the turn's audio until `Resumed` or `Interrupted`."""

    turn_id: str


@dataclass(frozen=True, slots=True)
class Resumed:
    """Go on playing."""

    turn_id: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    """The language model asks for a tool. Answer with `send_tool_result`."""

    turn_id: str
    call_id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, which nobody has checked."""


@dataclass(frozen=True, slots=True)
class ReplyText:
    """The next piece of a turn that the server has begun in reply."""

    turn_id: str
    text: str


@dataclass(frozen=True, slots=True)
class StageTimes:
    """From the end of the caller's speech to the reply's first audio."""

    turn_id: str
    endpointing_ms: float
    recognition_ms: float
    first_token_ms: float
    synthesis_ms: float
    total_ms: float


ConversationEvent = (
    Event
    | Interrupted
    | TurnFailed
    | Rejected
    | SpeechStarted
    | SpeechEnded
    | Transcript
    | ReplyText
    | StageTimes
    | PartialTranscript
    | Paused
    | Resumed
    | ToolCall
)

_COPIED: dict[str | None, type[Any]] = {
    "speech_started": SpeechStarted,
    "speech_ended": SpeechEnded,
    "transcript": Transcript,
    "reply_text": ReplyText,
    "stage_times": StageTimes,
    "partial_transcript": PartialTranscript,
    "paused": Paused,
    "resumed": Resumed,
    "tool_call": ToolCall,
}


def conversation_event(response: conversation_pb2.ConverseResponse) -> ConversationEvent | None:
    """None for an event that the SDK deals with itself, or that is newer than it."""
    kind, turn_id = response.WhichOneof("event"), response.turn_id
    if kind == "interrupted":
        answer = response.interrupted
        dropped = tuple(answer.dropped_turn_ids)
        return Interrupted(
            turn_id, answer.heard.text, answer.unheard.text, answer.played_ms, dropped
        )
    if kind == "turn_failed":
        return TurnFailed(turn_id, VoxrouteError.from_failure(response.turn_failed.failure))
    if kind == "rejected":
        return Rejected(turn_id, VoxrouteError.from_failure(response.rejected.failure))
    if kind and (event_type := _COPIED.get(kind)):
        message, names = getattr(response, kind), (field.name for field in fields(event_type))
        event: ConversationEvent = event_type(*(getattr(message, name, turn_id) for name in names))
        return event
    return event_from_proto(response, turn_id)
