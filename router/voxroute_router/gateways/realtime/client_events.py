"""The events that a client may send."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic_core import from_json

from voxroute_core.base.errors import field_error, quoted
from voxroute_router.gateways.realtime.fields import Fields, Id, Json
from voxroute_router.gateways.realtime.session_config import (
    AudioOutput,
    Hint,
    Modalities,
    Tool,
    ToolChoice,
)

_Short = Annotated[str, Field(max_length=512)]


class Content(Fields):
    type: Literal["input_text", "output_text", "input_audio", "output_audio"]
    text: str = ""
    transcript: str = ""


class _NewItem(Fields):
    id: Id | None = None
    status: Hint = None
    object: Hint = None


class NewMessage(_NewItem):
    type: Literal["message"]
    role: Literal["user", "assistant", "system"]
    content: list[Content]


class NewFunctionCall(_NewItem):
    type: Literal["function_call"]
    call_id: Id | None = None
    name: Id
    arguments: str


class NewFunctionOutput(_NewItem):
    type: Literal["function_call_output"]
    call_id: Id
    output: str


NewItem = NewMessage | NewFunctionCall | NewFunctionOutput


class ResponseAudio(Fields):
    output: AudioOutput = AudioOutput()


class ResponseOptions(Fields):
    instructions: str | None = None
    tools: list[Tool] | None = None
    tool_choice: ToolChoice | None = None
    metadata: Annotated[dict[_Short, _Short], Field(max_length=16)] | None = None
    audio: ResponseAudio = ResponseAudio()
    conversation: Literal["auto"] = "auto"
    output_modalities: Modalities = ("audio",)
    max_output_tokens: Literal["inf"] = "inf"
    parallel_tool_calls: Literal[True] = True


class ClientEvent(Fields):
    type: str
    event_id: _Short | None = None


class UpdateSession(ClientEvent):
    session: Json


class AppendAudio(ClientEvent):
    audio: str


class CommitAudio(ClientEvent):
    pass


class ClearAudio(ClientEvent):
    pass


class CreateItem(ClientEvent):
    item: Annotated[NewItem, Field(discriminator="type")]
    previous_item_id: Id | None = None


class DeleteItem(ClientEvent):
    item_id: Id


class RetrieveItem(ClientEvent):
    item_id: Id


class TruncateItem(ClientEvent):
    item_id: Id
    content_index: Literal[0]
    audio_end_ms: Annotated[int, Field(ge=0, lt=2**32)]


class CreateResponse(ClientEvent):
    response: ResponseOptions = ResponseOptions()


class CancelResponse(ClientEvent):
    response_id: Id | None = None


_EVENTS: dict[str, type[ClientEvent]] = {
    "session.update": UpdateSession,
    "input_audio_buffer.append": AppendAudio,
    "input_audio_buffer.commit": CommitAudio,
    "input_audio_buffer.clear": ClearAudio,
    "conversation.item.create": CreateItem,
    "conversation.item.delete": DeleteItem,
    "conversation.item.retrieve": RetrieveItem,
    "conversation.item.truncate": TruncateItem,
    "response.create": CreateResponse,
    "response.cancel": CancelResponse,
}


def read_object(data: str | bytes, field: str) -> Json:
    try:
        given = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise field_error(field, f"is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise field_error(field, "must be a JSON object")
    return given


def parse_event(given: Json) -> ClientEvent:
    name = str(given.get("type"))
    if name not in _EVENTS:
        raise field_error("type", f"{quoted(name)} is not one of {', '.join(_EVENTS)}")
    return _EVENTS[name].parse(given)
