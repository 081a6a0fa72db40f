"""The body of `POST /v1/audio/speech`."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import Headers

from voxroute.v1 import config_pb2
from voxroute_core.errors import field_error, quoted

FORMATS = {
    "mp3": (config_pb2.AUDIO_ENCODING_MP3, "audio/mpeg"),
    "opus": (config_pb2.AUDIO_ENCODING_OGG_OPUS, "audio/ogg"),
    "aac": (config_pb2.AUDIO_ENCODING_AAC, "audio/aac"),
    "flac": (config_pb2.AUDIO_ENCODING_FLAC, "audio/flac"),
    "wav": (config_pb2.AUDIO_ENCODING_WAV, "audio/wav"),
    "pcm": (config_pb2.AUDIO_ENCODING_PCM_S16LE, "audio/pcm"),
    "pcm_f32le": (config_pb2.AUDIO_ENCODING_PCM_F32LE, "application/octet-stream"),
    "mulaw": (config_pb2.AUDIO_ENCODING_MULAW, "audio/PCMU"),
    "alaw": (config_pb2.AUDIO_ENCODING_ALAW, "audio/PCMA"),
}
"""The encoding and the media type of each `response_format`."""

_Positive = Annotated[int, Field(gt=0, lt=2**32)]
_Filled = Annotated[str, Field(min_length=1)]
_HEADERS = {"budget_ms": "x-voxroute-budget-ms", "language": "x-voxroute-language"}


class _VoiceObject(BaseModel, extra="forbid"):
    id: _Filled


class SpeechRequest(BaseModel, extra="forbid", validate_assignment=True):
    """Clients send null for what is not set."""

    model: _Filled
    input: _Filled
    voice: _Filled | _VoiceObject
    instructions: str | None = None
    response_format: str | None = None
    speed: float | None = None
    stream_format: Literal["audio", "sse"] | None = None
    # The rest are not OpenAI's.
    budget_ms: _Positive | None = None
    strict: bool | None = None
    batch: bool | None = None
    language: str | None = None
    sample_rate: _Positive | None = None

    @classmethod
    def parse(cls, body: bytes, headers: Headers) -> Self:
        try:
            request = cls.model_validate_json(body)
            for name, header in _HEADERS.items():
                if getattr(request, name) is None and header in headers:
                    setattr(request, name, headers[header])
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(next(iter(problem["loc"]), "body"))
            if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
                known = ", ".join(cls.model_fields)
                raise field_error("body", f"has no field {quoted(name)}; it has {known}") from None
            raise field_error(name, problem["msg"]) from None
        if request.input.isspace():
            raise field_error("input", "is blank")
        if request.format not in FORMATS:
            problem_text = f"takes {', '.join(FORMATS)}, not {quoted(request.format)}"
            raise field_error("response_format", problem_text)
        return request

    @property
    def format(self) -> str:
        return self.response_format or "mp3"

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id
