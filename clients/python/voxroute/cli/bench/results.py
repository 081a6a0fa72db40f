"""What a run was asked for and what it found. As JSON, these are the published format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, Self

FORMAT_VERSION = 1
"""Goes up when a field is removed or changes its meaning."""

Outcome = Literal["gap_free", "failed", "key_limit", "refused", "gaps", "late"]
Rendering = Literal["exact", "streamed", "written"]
"""With the option `exact`; as any caller gets it; and with the text sent word by word."""


@dataclass(frozen=True)
class Plan:
    sentences: int = 40
    max_characters: int = 1000
    max_streams: int = 32
    load_seconds: int = 15
    max_first_audio_ms: int = 1000
    calls: int | None = None
    """The conversations to size a deployment for."""


@dataclass(frozen=True)
class Percentiles:
    p50: float
    p95: float
    count: int

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        """The p95 is by nearest rank, so it is a value that was measured."""
        p95 = sorted(values)[math.ceil(0.95 * len(values)) - 1]
        return cls(round(median(values), 1), round(p95, 1), len(values))


@dataclass
class Sentence:
    text: str
    first_audio_ms: float
    server_first_audio_ms: float | None
    audio_seconds: float
    live: bool
    """False if it was refused as live speech, and so spoken as batch."""
    transcript: str | None = None
    dnsmos: float | None = None
    utmos: float | None = None


@dataclass(frozen=True)
class Length:
    characters: int
    real_time_factor: float
    audio_seconds: float


@dataclass(frozen=True)
class Written:
    """A sentence that was sent word by word."""

    writing_ms: float
    first_audio_ms: Percentiles
    """From the first word."""
    longest_gap_ms: float


@dataclass(frozen=True)
class Seam:
    seconds: float
    text_start: int
    """Of the word after it."""


@dataclass(frozen=True)
class Sample:
    text: str
    rendering: Rendering
    seams: list[Seam]


@dataclass(frozen=True)
class Level:
    streams: int
    calls: int
    refused: int
    failed: int
    with_gaps: int
    longest_gap_ms: float
    first_audio_ms: Percentiles | None
    outcome: Outcome
    error: str


@dataclass(frozen=True)
class ConversationLevel:
    conversations: int
    turns: int
    """Those that were heard, greetings included."""
    refused: int
    failed: int
    with_gaps: int
    late: int
    longest_gap_ms: float
    first_audio_ms: Percentiles | None
    outcome: Outcome
    error: str
    router_cores: float | None = None
    """The router's CPU use for each open conversation. Measured only for sizing."""


@dataclass
class LongText:
    text: str
    duration_ratio: float
    """Its audio's length, over what the voice's pace on single sentences predicts."""
    truncated: bool
    transcript: str | None = None
    missing_words: str | None = None
    """The longest run of words that was not heard. None if the transcript could not judge."""


@dataclass
class BackendResult:
    """One voice on the replicas that share an engine and hardware. None is "not measured"."""

    backend: str
    voice: str = ""
    hardware: str = ""
    runtime: str = ""
    addresses: list[str] = field(default_factory=list)
    streams_before: int | None = None
    """Other callers' streams on those replicas when the run began."""
    first_audio_ms: Percentiles | None = None
    written: Written | None = None
    conversations: int | None = None
    gap_free_streams: int | None = None
    word_error_rate: float | None = None
    dnsmos: float | None = None
    utmos: float | None = None
    truncated: bool | None = None
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    lengths: list[Length] = field(default_factory=list)
    conversation_load: list[ConversationLevel] = field(default_factory=list)
    load: list[Level] = field(default_factory=list)
    long_texts: list[LongText] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    @property
    def name(self) -> str:
        name = self.voice or self.backend or ", ".join(self.addresses)
        return f"{name} ({self.hardware})" if self.hardware else name


@dataclass(frozen=True, kw_only=True)
class MeasuredReplica:
    """One of the replicas that share an engine and hardware."""

    engine: str
    hardware: str
    description: str
    """Its processor, runtime and tuning."""
    replicas: int
    """How many were measured together."""
    threads: int
    cores: float
    peak_memory_mib: int
    voices: list[str]
    """Those that were measured."""
    loaded_voices: list[str]
    conversations: int
    """Its share of those that passed, in the slowest of the voices."""
    is_lower_bound: bool


@dataclass(frozen=True, kw_only=True)
class MeasuredRouter:
    peak_memory_mib: int
    cores_per_call: float | None


@dataclass(frozen=True, kw_only=True)
class Size:
    """Of a Deployment. All but `replicas` are for each Pod."""

    replicas: int
    """With the spare."""
    calls: int
    cpu: float
    memory_request_mib: int
    memory_limit_mib: int


@dataclass(frozen=True)
class SizedPool:
    name: str
    measured: MeasuredReplica
    size: Size


@dataclass(frozen=True)
class SizedRouter:
    measured: MeasuredRouter
    size: Size


@dataclass(kw_only=True)
class Sizing:
    calls: int
    pools: list[SizedPool] = field(default_factory=list)
    """Each could carry all the calls alone. The values enable the first."""
    router: SizedRouter | None = None
    problems: list[str] = field(default_factory=list)
    """What could not be sized, and why."""
    values_file: str | None = None
    values: str | None = None
    """That file's text."""


@dataclass(kw_only=True)
class Report:
    format_version: int = FORMAT_VERSION
    voxroute_version: str
    started_at: str
    server: str
    plan: Plan
    whisper: str | None = None
    finished: bool = False
    left_out: list[str] = field(default_factory=list)
    backends: list[BackendResult] = field(default_factory=list)
    sizing: Sizing | None = None
