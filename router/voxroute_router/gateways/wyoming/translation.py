"""Wyoming's requests as ours, and our voices as Wyoming's."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version

from wyoming.event import Event
from wyoming.info import Attribution, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker

from voxroute.v1 import config_pb2, voice_pb2
from voxroute_core.base.errors import field_error, quoted

_MADE_FROM_A_REQUEST = (voice_pb2.VOICE_KIND_CLONE, voice_pb2.VOICE_KIND_DESIGN)
_VERSION = version("voxroute")


def synthesis_config(event: Event) -> config_pb2.SynthesisConfig:
    """Of a `synthesize` or a `synthesize-start`. The package checks no field's type."""
    voice = event.data.get("voice") or {}
    if not isinstance(voice, dict):
        raise field_error("voice", "must be an object with a name or a language")
    name, speaker = _string(voice, "voice.name"), _string(voice, "voice.speaker")
    if speaker and not name:
        raise field_error("voice.speaker", "needs voice.name")
    text_format = _string(event.data, "text_format") or "text"
    if text_format not in ("text", "ssml"):
        raise field_error("text_format", f"must be text or ssml, not {quoted(text_format)}")
    return config_pb2.SynthesisConfig(
        voice=f"{name}@{speaker}" if speaker else name,
        language=_string(voice, "voice.language").replace("_", "-"),
        text=config_pb2.TextOptions(ssml=text_format == "ssml"),
    )


def text_of(event: Event) -> str:
    if event.data.get("text") is None:
        raise field_error("text", "is required")
    return _string(event.data, "text")


def info(voices: Iterable[voice_pb2.Voice]) -> Info:
    program = TtsProgram(
        name="Voxroute",
        description="Streaming text-to-speech",
        attribution=Attribution(name="Voxroute", url=""),
        installed=True,
        version=_VERSION,
        voices=[_voice(voice) for voice in voices if voice.kind not in _MADE_FROM_A_REQUEST],
        supports_synthesize_streaming=True,
    )
    return Info(tts=[program])


def _voice(voice: voice_pb2.Voice) -> TtsVoice:
    return TtsVoice(
        name=voice.id,
        # Home Assistant lists voices by this alone, and engines share display names.
        description=f"{voice.display_name} ({voice.id})" if voice.display_name else voice.id,
        attribution=Attribution(name=voice.id.partition("/")[0], url=""),
        installed=True,
        version=None,
        languages=list(voice.languages),
        speakers=[TtsVoiceSpeaker(name) for name in voice.speakers] or None,
    )


def _string(data: Mapping[str, object], path: str) -> str:
    value = data.get(path.rpartition(".")[2])
    if value is None:
        return ""
    if not isinstance(value, str):
        raise field_error(path, "must be a string")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise field_error(path, "has half of a surrogate pair") from None
    return value
