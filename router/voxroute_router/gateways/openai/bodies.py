"""The JSON that the speech API answers with."""

from typing import Literal

from pydantic import BaseModel

from voxroute import Word


class _Body(
    BaseModel, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
):
    pass


class Model(_Body):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "voxroute"


class ModelList(_Body):
    object: Literal["list"] = "list"
    data: list[Model]


class AudioModelList(_Body):
    models: list[Model]


class Alias(_Body):
    id: str
    name: str
    prefers: list[str]
    """Voice ids, best first."""


class PresetVoice(_Body):
    id: str
    name: str
    languages: list[str]
    quality: float
    display_name: str | None
    gender: str | None
    accent: str | None


class VoiceList(_Body):
    voices: list[Alias | PresetVoice]


class Problem(_Body):
    message: str
    type: str
    param: str | None
    """The request's field that is at fault."""
    code: str | None
    """The reason, in lower case."""


class ErrorReply(_Body):
    error: Problem


class SsmlMark(_Body, from_attributes=True):
    name: str
    text_start: int
    """The tag's first code point in `input`."""
    at_seconds: float


class TimedFile(_Body):
    """A whole file, with the times of its words."""

    media_type: str
    audio_seconds: float
    words: list[Word]
    marks: list[SsmlMark]
    audio: str
    """The file, in base64."""


class AudioDelta(_Body):
    type: Literal["speech.audio.delta"] = "speech.audio.delta"
    audio: str
    """The next bytes, in base64."""


class Usage(_Body):
    input_tokens: int
    """The code points of `input`."""
    output_tokens: int = 0
    total_tokens: int


class AudioDone(_Body):
    type: Literal["speech.audio.done"] = "speech.audio.done"
    usage: Usage


class WordTimesEvent(_Body):
    """Comes before the audio of its words."""

    type: Literal["voxroute.word_times"] = "voxroute.word_times"
    words: list[Word]


class MarkedEvent(SsmlMark):
    """Comes before the audio that follows the mark."""

    type: Literal["voxroute.marked"] = "voxroute.marked"


SpeechEvent = AudioDelta | AudioDone | WordTimesEvent | MarkedEvent
