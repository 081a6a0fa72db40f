"""The `upstream` section of the settings."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, JsonValue, SecretStr

from voxroute_backends.engine import RELOADS, Gender, Hardware, Language, Section, is_voice_name

_OWN_FIELDS = ("input", "model", "response_format", "speed", "voice")


def _check_extra_body(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if fields.keys() & _OWN_FIELDS:
        raise ValueError(f"cannot set {', '.join(_OWN_FIELDS)}, which the backend sends itself")
    return fields


def _check_name(name: str) -> str:
    if not is_voice_name(name):
        raise ValueError("takes letters, digits, _, . and -; put any other name in upstream_name")
    return name


def _as_text(key: object) -> object:
    """YAML reads some keys as numbers, and a refusal would quote the value."""
    return key if isinstance(key, SecretStr | None) else str(key)


_ExtraBody = Annotated[dict[str, JsonValue], AfterValidator(_check_extra_body)]


class UpstreamVoice(BaseModel, extra="forbid", frozen=True):
    languages: list[Language] = Field(min_length=1)
    """The languages that the voice speaks."""
    quality: int = Field(default=70, ge=0, le=100)
    """Its rank in routing."""
    upstream_name: str | None = None
    """What the server calls it, where that differs."""
    extra_body: _ExtraBody = Field(default={})
    """Goes over the section's own `extra_body`."""
    display_name: str = ""
    """A name to show to people."""
    gender: Gender | None = None
    """For requests that ask for one. By default it is unknown."""
    accent: str = ""
    """In English words, such as `British`."""


class UpstreamSettings(Section):
    # The engine checks what is required, since a refusal here would quote the whole section.
    base_url: str = ""
    """Required. What comes before `/audio/speech`."""
    voices: Annotated[dict[Annotated[str, AfterValidator(_check_name)], UpstreamVoice], RELOADS] = (
        Field(default={})
    )
    """Required. The server's voices, by name."""
    model: str | None = None
    """The request's `model`. By default it is not sent."""
    api_key: Annotated[SecretStr | None, BeforeValidator(_as_text)] = None
    """Sent as a bearer token. It appears in no log or error."""
    extra_body: _ExtraBody = Field(default={})
    """More fields for each request, such as `stream: true`."""
    sample_rate: int = Field(default=24_000, ge=8000, le=96_000)
    """The rate of the server's PCM, which does not say. A wrong value changes pitch and pace."""
    native_speed: bool = False
    """The server honours `speed`. Otherwise the backend stretches the audio."""
    licence: str = ""
    """The licence that the voices report. By default it is unknown."""
    non_commercial: bool = False
    """The voices need `allow_non_commercial`."""
    hardware: Hardware | None = None
    """The server's hardware, for callers who route by it. By default it is unknown."""
    concurrency: int = Field(default=4, ge=1, le=64)
    """How many requests may be open at once. Match what the server computes side by side."""
    connect_timeout_seconds: float = Field(default=3.0, gt=0)
    """The time for the connection and TLS."""
    first_audio_timeout_seconds: float = Field(default=20.0, gt=0)
    """The time from the request to its first sample, including any retry."""
    stall_timeout_seconds: float = Field(default=10.0, gt=0)
    """The longest wait between two pieces of audio."""
