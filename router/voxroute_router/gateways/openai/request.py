"""The body of `POST /v1/audio/speech`."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import Headers

from voxroute.v1 import config_pb2
from voxroute_core.base.errors import field_error, quoted
from voxroute_core.base.voice_id import Gender
from voxroute_core.text.lexicon import MAX_ENTRIES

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

_FASTEST_LIVE_SPEED = 2
_Positive = Annotated[int, Field(gt=0, lt=2**32)]
_Filled = Annotated[str, Field(min_length=1)]
HEADERS = {"budget_ms": "x-voxroute-budget-ms", "language": "x-voxroute-language"}
"""The fields that a header can give."""
_KOKORO_LANGUAGES = {
    "a": "en-US",
    "b": "en-GB",
    "e": "es",
    "f": "fr",
    "h": "hi",
    "i": "it",
    "j": "ja",
    "p": "pt-BR",
    "z": "zh",
}


class VoiceObject(BaseModel, extra="allow"):
    id: _Filled


class SpeechRequest(
    BaseModel, extra="allow", validate_assignment=True, use_attribute_docstrings=True
):
    """Null stands for a field that is not set. Unknown fields are ignored."""

    model: _Filled | None = None
    """A name that stands for a budget, such as `tts-1`, or an engine."""
    input: _Filled
    """Plain text or markdown, or SSML with `ssml`."""
    voice: _Filled | VoiceObject | None = None
    """A voice id, a voice's bare name, or an alias such as `alloy`."""
    instructions: str | None = None
    """Ignored."""
    response_format: Annotated[str, Field(json_schema_extra={"enum": [*FORMATS]})] | None = None
    """By default `mp3`."""
    speed: float | None = None
    """From 0.25 to 4."""
    stream_format: Literal["audio", "sse"] | None = None
    """By default `audio`."""
    # Kokoro-FastAPI's.
    stream: bool | None = None
    """False for a whole file."""
    lang_code: str | None = None
    """As `language`, or Kokoro's letter for one."""
    # Our own.
    budget_ms: _Positive | None = None
    """The time allowed until the first audio, in place of the model's."""
    strict: bool | None = None
    """Fail instead of missing the budget."""
    batch: bool | None = None
    """Nobody is listening live."""
    language: str | None = None
    """A BCP 47 tag. By default it is detected."""
    gender: Gender | None = None
    sample_rate: _Positive | None = None
    """By default 8000 for `mulaw` and `alaw`, else 24000."""
    word_times: bool | None = None
    """Also give the times of words and SSML marks. It needs `sse`, or `stream` set to false."""
    ssml: bool | None = None
    """The input is SSML."""
    lexicon: Annotated[dict[str, str], Field(max_length=MAX_ENTRIES)] | None = None
    """From what is written to what is said: other words, or IPA between slashes."""

    @classmethod
    def parse(cls, body: bytes, headers: Headers) -> Self:
        try:
            request = cls.model_validate_json(body)
            for name, header in HEADERS.items():
                if getattr(request, name) is None and header in headers:
                    setattr(request, name, headers[header])
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(next(iter(problem["loc"]), "body"))
            raise field_error(name, problem["msg"]) from None
        if request.input.isspace():
            raise field_error("input", "is blank")
        if request.format not in FORMATS:
            problem_text = f"takes {', '.join(FORMATS)}, not {quoted(request.format)}"
            raise field_error("response_format", problem_text)
        if request.stream is False and request.stream_format == "sse":
            raise field_error("stream", "cannot be false when stream_format is sse")
        if request.word_times and request.stream is not False and request.stream_format != "sse":
            raise field_error(
                "word_times",
                "a stream of bare audio has no place for them; "
                "set stream_format to sse, or stream to false",
            )
        return request

    @property
    def format(self) -> str:
        return self.response_format or "mp3"

    @property
    def voice_name(self) -> str:
        return self.voice.id if isinstance(self.voice, VoiceObject) else self.voice or ""

    @property
    def is_batch(self) -> bool:
        if self.batch is None:
            # A whole file has no playback to keep ahead of, and nobody converses at such a speed.
            is_unhurried = self.stream is False or (self.speed or 1) > _FASTEST_LIVE_SPEED
            return is_unhurried and not (self.budget_ms or self.strict)
        return self.batch

    @property
    def language_tag(self) -> str:
        code = self.lang_code or ""
        return self.language or _KOKORO_LANGUAGES.get(code.lower(), code)

    def ignored_fields(self) -> Iterator[str]:
        if self.instructions:
            yield "instructions"
        if self.language and self.lang_code:
            yield "lang_code"
        yield from _unknown_fields(self)
        if isinstance(self.voice, VoiceObject):
            yield from (f"voice.{name}" for name in _unknown_fields(self.voice))


def _unknown_fields(fields: BaseModel) -> Iterator[str]:
    return (name for name, value in (fields.model_extra or {}).items() if value is not None)
