"""The protocol's `session` object, and what it means for a call."""

import json
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_serializer, model_validator

from voxroute.v1 import config_pb2, conversation_pb2
from voxroute_router.gateways.realtime.fields import Fields, Json

_FORMATS = {
    "audio/pcm": (config_pb2.AUDIO_ENCODING_PCM_S16LE, 24_000),
    "audio/pcmu": (config_pb2.AUDIO_ENCODING_MULAW, 8000),
    "audio/pcma": (config_pb2.AUDIO_ENCODING_ALAW, 8000),
}
_GROUPS = ("audio", "input", "output")
"""An update merges into these objects, and replaces any other."""

Hint = Annotated[object, Field(exclude=True)]
"""Stock clients send it unasked. It has no effect, so it is not reported back."""


def _with_audio(modalities: tuple[str, ...]) -> tuple[str, ...]:
    if "audio" not in modalities:
        raise ValueError("responses without audio are not supported")
    return ("audio",)


Modalities = Annotated[tuple[Literal["audio", "text"], ...], AfterValidator(_with_audio)]


class AudioFormat(Fields):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: Literal[24_000, 8000] | None = None

    @model_validator(mode="after")
    def _has_its_own_rate(self) -> Self:
        if self.rate not in (None, rate := _FORMATS[self.type][1]):
            raise ValueError(f"the rate of {self.type} is {rate}")
        return self

    @model_serializer
    def _as_reported(self) -> Json:
        return {"type": self.type, **({"rate": 24_000} if self.type == "audio/pcm" else {})}


class Transcription(Fields):
    model: Annotated[str, Field(max_length=256)] | None = None
    language: str | None = None
    prompt: Literal[""] | None = None
    delay: Hint = None


class TurnDetection(Fields):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    create_response: bool = True
    interrupt_response: bool = True
    silence_duration_ms: Annotated[int, Field(gt=0, le=10_000)] | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    prefix_padding_ms: Hint = None
    eagerness: Hint = None


class AudioInput(Fields):
    nullable = ("transcription", "turn_detection")

    format: AudioFormat = AudioFormat()
    transcription: Transcription | None = None
    turn_detection: TurnDetection | None = TurnDetection()
    noise_reduction: Hint = None


class AudioOutput(Fields):
    format: AudioFormat = AudioFormat()
    speed: float = 1.0
    voice: str | None = None

    @field_validator("voice", mode="before")
    @classmethod
    def _by_name(cls, voice: object) -> object:
        return voice.get("id", voice) if isinstance(voice, dict) else voice


class Audio(Fields):
    input: AudioInput = AudioInput()
    output: AudioOutput = AudioOutput()


class Function(Fields):
    type: Literal["function"] = "function"
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class Tool(Function):
    description: str = ""
    parameters: Json | None = None


ToolChoice = Literal["auto", "none", "required"] | Function


class SessionConfig(Fields):
    type: Literal["realtime"] = "realtime"
    model: Annotated[str, Field(max_length=256)] = "voxroute"
    instructions: Annotated[str, Field(max_length=10_000)] = ""
    audio: Audio = Audio()
    tools: Annotated[tuple[Tool, ...], Field(max_length=128)] = ()
    tool_choice: ToolChoice = "auto"
    output_modalities: Modalities = ("audio",)
    max_output_tokens: Literal["inf"] = "inf"
    truncation: Literal["auto"] = "auto"
    parallel_tool_calls: Annotated[Literal[True], Field(exclude=True)] = True
    include: Annotated[tuple[()], Field(exclude=True)] = ()
    tracing: Hint = None
    # Some clients send back the session that they were sent.
    id: Hint = None
    object: Hint = None

    def updated(self, changes: Json) -> Self:
        return self.parse(_merged(self.model_dump(), changes), "session")

    @property
    def voice(self) -> str:
        return self.audio.output.voice or ""

    @property
    def language(self) -> str:
        transcription = self.audio.input.transcription
        return (transcription and transcription.language) or ""

    def synthesis(self, voice_id: str) -> config_pb2.SynthesisConfig:
        encoding, rate = _FORMATS[self.audio.output.format.type]
        return config_pb2.SynthesisConfig(
            voice=voice_id,
            language=self.language,
            speed=self.audio.output.speed,
            format=config_pb2.AudioFormat(encoding=encoding, sample_rate_hz=rate),
        )

    def listening(self) -> conversation_pb2.Listening:
        encoding, rate = _FORMATS[self.audio.input.format.type]
        detection = self.audio.input.turn_detection
        choice = self.tool_choice
        return conversation_pb2.Listening(
            encoding=encoding,
            sample_rate_hz=rate,
            instructions=self.instructions,
            tools=[
                conversation_pb2.Tool(
                    name=tool.name,
                    description=tool.description,
                    parameters=json.dumps(tool.parameters) if tool.parameters else "",
                )
                for tool in self.tools
            ],
            tool_choice=choice if isinstance(choice, str) else choice.name,
            manual_turns=detection is None,
            manual_replies=True,  # The protocol announces a response before it has any content.
            no_barge_in=not (detection and detection.interrupt_response),
            end_silence_ms=(detection.silence_duration_ms or 0) if detection else 0,
            speech_threshold=(detection.threshold or 0) if detection else 0,
        )

    def bytes_per_second(self) -> int:
        """Of the output."""
        return 48_000 if self.audio.output.format.type == "audio/pcm" else 8000

    def reported(self, session_id: str) -> Json:
        fields = self.model_dump(mode="json", exclude_none=True)
        for name in AudioInput.nullable:
            fields["audio"]["input"].setdefault(name, None)
        return {**fields, "id": session_id, "object": "realtime.session"}


def _merged(current: Json, changes: Json) -> Json:
    merged = dict(current)
    for name, value in changes.items():
        if name in _GROUPS and name in current and isinstance(value, dict):
            merged[name] = _merged(current[name], value)
        elif value is not None or name in AudioInput.nullable:
            merged[name] = value
    return merged
