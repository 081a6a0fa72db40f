"""The top level of the settings, which every server reads. To users its keys are one flat list."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_type_hints

from pydantic import AfterValidator, BaseModel, Field, PrivateAttr, model_validator

from voxroute.requests import lexicon_messages
from voxroute_core.base.voice_id import Gender, VoiceId
from voxroute_core.settings.api_key import ApiKey, Secret
from voxroute_core.settings.section import RELOADS, Language, Section, UserPath
from voxroute_core.text.lexicon import Lexicon, checked_entry
from voxroute_core.text.sentence import Override

Port = Annotated[int, Field(ge=0, le=65_535)]


def _default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "voxroute"


def _lexicon_entries(lexicon: Mapping[str, str]) -> list[Override]:
    entries, problems = [], []
    for entry in lexicon_messages(lexicon):
        try:
            entries.append(checked_entry(entry.written, entry.spoken, entry.phonemes))
        except ValueError as error:
            problems.append(f"the entry {entry.written!r} {error}")
    if problems:
        raise ValueError(", and ".join(problems))
    return entries


def _check_lexicon(lexicon: dict[str, str]) -> dict[str, str]:
    _lexicon_entries(lexicon)
    return lexicon


def _check_plain_voice_id(text: str) -> str:
    voice = VoiceId.parse(text)
    if text != f"{voice.engine}/{voice.name}":
        raise ValueError("must be engine/name, with no blend or speaker")
    return text


class NamedVoice(BaseModel, extra="forbid", frozen=True):
    """A voice that the operator clones or designs."""

    audio: UserPath | None = None
    """A recording to clone. Give this or `description`."""
    transcript: str = ""
    """What the recording says."""
    description: str = ""
    """Describes a voice to design."""
    language: Language | None = None
    """The voice's default. It picks the model if the engine has one for each language."""
    display_name: str = ""
    """A name to show to people."""
    gender: Gender | None = None
    """For requests that ask for one. By default it is unknown."""
    accent: str = ""
    """In English words, such as `British`."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.audio) == bool(self.description) or (self.transcript and not self.audio):
            raise ValueError("takes either audio, with its transcript if any, or a description")
        return self


def _require(settings: Section, **needed_with: str) -> None:
    for given, needed in needed_with.items():
        if getattr(settings, given) and not getattr(settings, needed):
            raise ValueError(f"{given} needs {needed} too")


class ListenerSettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Port = 50051
    """The gRPC port. 0 picks a free one."""
    http_port: Port = 8080
    """Serves `/metrics`, `/healthz` and `/readyz`, and a router's HTTP API and playground."""
    admin_port: Port | None = None
    """Serves `/metrics` and the probes, without keys or TLS. A router keeps its HTTP port, without
    `/metrics`. A backend does not keep it."""
    drain_seconds: float = Field(default=25.0, ge=0)
    """How long running speech may go on after SIGTERM."""
    max_connection_age_seconds: float | None = Field(default=None, ge=1, le=2_000_000)
    """Clients are then told to reconnect, and open calls go on. Set it on routers only."""


class AccessSettings(Section):
    api_keys: dict[str, ApiKey] = Field(default={})
    """Callers' keys, by name. Each is the key alone, or a mapping of the fields below."""
    api_keys_file: UserPath | None = None
    """A YAML file of more keys in the same form. It is read again when it changes."""
    tls_cert: UserPath | None = None
    """This server's certificate chain, for gRPC and the HTTP port."""
    tls_key: UserPath | None = None
    """The private key of `tls_cert`."""
    client_ca: UserPath | None = None
    """Mutual TLS: every client needs a certificate from one of these authorities."""

    @model_validator(mode="after")
    def _has_whole_certificates(self) -> Self:
        _require(self, tls_cert="tls_key", tls_key="tls_cert", client_ca="tls_cert")
        return self

    @property
    def requires_keys(self) -> bool:
        return bool(self.api_keys or self.api_keys_file)

    @property
    def authenticates(self) -> bool:
        return self.requires_keys or self.client_ca is not None


class LimitSettings(Section):
    lead_seconds: float = Field(default=5.0, gt=0, le=600)
    """A stream's next segment starts only while less audio than this is unsent. gRPC itself buffers
    up to a few megabytes more."""
    keep_alive_seconds: float = Field(default=20.0, gt=0)
    """A conversation is sent `keep_alive` after this much quiet in either direction."""
    max_idle_seconds: float = Field(default=600.0, gt=0)
    """Ends an idle conversation, or a call that waits this long for its client to send or read."""
    max_first_message_seconds: float = Field(default=30.0, gt=0)
    """How long a call has to send its first message, or its HTTP headers or body."""
    max_conversation_seconds: float = Field(default=14_400.0, gt=0)
    """How long a conversation may last in all."""


class TextSettings(Section):
    default_language: Language = "en"
    """For text whose language is not given and cannot be told."""
    lexicon: Annotated[dict[str, str], AfterValidator(_check_lexicon), RELOADS] = Field(default={})
    """Pronunciations, as other words or as IPA: `{SQL: sequel, Vox: /vɒks/}`."""
    sentence_wait_ms: int = Field(default=120, ge=0)
    """How long paused text waits for more, if it ends like a sentence."""
    unfinished_wait_ms: int = Field(default=1000, ge=0)
    """How long paused text waits for more, if it looks unfinished: `4.`, `Dr.` or no mark."""
    first_clause_wait_ms: int = Field(default=250, ge=0)
    """This long after a stream's first text, a whole first clause is spoken by itself."""

    _indexed_lexicon: Lexicon = PrivateAttr()

    def model_post_init(self, _: object) -> None:
        self._indexed_lexicon = Lexicon(_lexicon_entries(self.lexicon))

    @property
    def indexed_lexicon(self) -> Lexicon:
        return self._indexed_lexicon


class VoiceSettings(Section):
    allow_non_commercial: bool = False
    """Use voices whose licence forbids commercial use."""
    allow_cloning: bool = True
    """Take recordings to clone in requests. Named voices work either way."""
    max_reference_bytes: int = Field(default=10_000_000, ge=1, le=15_000_000)
    """The largest recording to clone."""
    max_reference_seconds: float = Field(default=30.0, ge=1, le=120)
    """The longest recording to clone."""
    named_voices: Annotated[
        dict[Annotated[str, AfterValidator(_check_plain_voice_id)], NamedVoice], RELOADS
    ] = Field(default={})
    """Voices that a backend clones or designs, by an id such as `pocket/anna`."""

    def watched_files(self) -> Iterable[Path]:
        return [voice.audio for voice in self.named_voices.values() if voice.audio]


class ComputeSettings(Section):
    threads: int | None = Field(default=None, ge=1)
    """The engine's threads. By default the cores, or the tightest CPU limit of its cgroups."""
    threads_per_stream: int | None = Field(default=None, ge=1)
    """How many threads compute one stream, for Piper and for Kokoro on ONNX. Fewer serve more
    streams at once, each with a later start. By default it is measured at start."""
    max_queued_segments: int = Field(default=64, ge=1)
    """With this many segments queued, new streams are refused."""
    cache_dir: UserPath = Field(default_factory=_default_cache_dir)
    """Holds derived graphs, under `XDG_CACHE_HOME` if that is set. Models are in `HF_HOME`."""


class FleetSettings(Section):
    phrase_cache_mb: float = Field(default=64.0, ge=0, allow_inf_nan=False)
    """Memory for repeated phrases: 64 is about 11 minutes at 24 kHz, and 0 is off. A router without
    API keys has the cache only if it listens on loopback."""
    backend_api_key: Secret | None = None
    """The key that the router sends. Give it no limits on the backends, where each segment counts
    as a stream. Callers' keys are never passed on."""
    backend_tls: bool | None = None
    """Use TLS to backends, trusting the public authorities. Any file below implies it."""
    backend_ca: UserPath | None = None
    """Trust these authorities instead of the public ones."""
    backend_client_cert: UserPath | None = None
    """The router's certificate, for mutual TLS."""
    backend_client_key: UserPath | None = None
    """The private key of `backend_client_cert`."""

    @model_validator(mode="after")
    def _has_whole_certificates(self) -> Self:
        _require(
            self, backend_client_cert="backend_client_key", backend_client_key="backend_client_cert"
        )
        return self


class TelemetrySettings(Section):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Only `debug` has the messages of unexpected errors, which may quote a caller's text."""
    log_format: Literal["text", "json"] = "text"
    """`json` writes one object a line."""
    record_text: bool = False
    """Put callers' text in spans, as `voxroute.text`. Each server decides for its own."""


@dataclasses.dataclass(frozen=True)
class ServerSettings:
    """For the code that wires a server. A component is handed only its own group."""

    listener: ListenerSettings
    access: AccessSettings
    limits: LimitSettings
    text: TextSettings
    voices: VoiceSettings
    compute: ComputeSettings
    fleet: FleetSettings
    telemetry: TelemetrySettings

    @classmethod
    def groups(cls) -> dict[str, type[Section]]:
        return get_type_hints(cls)

    @classmethod
    def keys(cls) -> list[str]:
        return [key for group in cls.groups().values() for key in group.model_fields]

    @classmethod
    def of(cls, **values: Any) -> Self:
        """From users' own keys."""
        if unknown := values.keys() - cls.keys():
            raise TypeError(f"unknown settings: {', '.join(sorted(unknown))}")
        groups: dict[str, Any] = {
            name: group(**own_values(group, values)) for name, group in cls.groups().items()
        }
        return cls(**groups)


def own_values(group: type[Section], values: Mapping[Any, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in group.model_fields}
