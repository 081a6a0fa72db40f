"""The plug-in interface. All that an engine needs is importable from here.

An engine is small and synchronous, and knows nothing of gRPC. Name its class in the entry point
group `voxroute.engines`, and `voxroute backend NAME` serves it. `voxroute_backends.testing` has
the conformance suite.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

from voxroute_backends.phoneme import SPACE, Phoneme, Run, is_sound, split_runs
from voxroute_backends.sample_texts import SampleTexts, sample_texts
from voxroute_core.audio.samples import Samples, gain_to_target_db, silence
from voxroute_core.audio.seam import SEAM_SECONDS, boundary_before
from voxroute_core.base.errors import StartupError
from voxroute_core.base.languages import canonical_tag, is_within, primary_language
from voxroute_core.base.voice_id import Gender, VoiceId, is_voice_name
from voxroute_core.base.words import Hint, RawWordTimes, Word, WordTime
from voxroute_core.request.options import MAX_SPEED, MIN_SPEED
from voxroute_core.settings.section import RELOADS, CommaList, Language, Section, UserPath
from voxroute_core.text.length import spoken_length

__all__ = [
    "AUDIO_IS_URGENT", "LANE_IS_DIVIDED", "MAX_SPEED", "MIN_SPEED", "RELOADS", "SEAM_SECONDS",
    "SPACE", "BusyError", "Capabilities", "CommaList", "Description", "Engine", "EngineError",
    "EngineRequest", "FastPath", "Gender", "Hardware", "Hint", "Language", "Licence", "Phoneme",
    "RawWordTimes", "Reference", "Resources", "Run", "RunawayError", "SampleTexts", "Samples",
    "Section", "Speech", "StartupError", "TextReader", "TimedSpeech", "UnavailableError",
    "UnspeakableError", "UserPath", "VoiceId", "VoiceInfo", "Word", "WordTime", "boundary_before",
    "canonical_tag", "gain_to_target_db", "is_sound", "is_voice_name", "is_within",
    "primary_language", "sample_texts", "silence", "split_runs", "spoken_length",
]  # fmt: skip

Hardware = Literal["cpu", "cuda", "metal"]
LANE_IS_DIVIDED = ContextVar("lane_is_divided", default=False)
"""During a step: see `Capabilities.lane_parts`."""
AUDIO_IS_URGENT = ContextVar("audio_is_urgent", default=False)
"""During a step: some stream has yet to speak or has little in hand, so chunks should be short."""

# Speech takes about 0.07 s a letter, but one digit or symbol can be several words.
_MAX_SECONDS_PER_UNIT, _MAX_SECONDS_PER_SYMBOL, _SPARE_SECONDS = 0.2, 1.0, 4.0


class EngineError(Exception):
    """A segment failed. Callers see the message, and so does the log: quote none of the text."""


class UnspeakableError(EngineError):
    """The text, the recording or the description is at fault."""


class RunawayError(EngineError):
    """The speech went on far beyond its text."""


class BusyError(EngineError):
    """Something that the engine relies on has no room now."""


class UnavailableError(EngineError):
    """Something that the engine relies on cannot be reached."""


@dataclass(frozen=True)
class Licence:
    name: str
    """An SPDX expression where there is one. Empty if not known."""
    non_commercial: bool = False


@dataclass(frozen=True)
class FastPath:
    """A cheaper way to compute a voice, within a range of speeds."""

    cost_profile: str
    min_speed: float
    max_speed: float
    blend_position: bytes = b""
    """The voice as a point, with a byte for each coordinate. Without one, no blend is fast."""
    max_blend_spread: float = 0.0
    """Of a fast blend: its voices' mean squared distance from their centre, weighted by share."""


@dataclass(frozen=True, kw_only=True)
class VoiceInfo:
    name: str
    languages: Sequence[str]
    """BCP 47 tags. The first is the voice's default."""
    quality: int
    """From 0 to 100."""
    sample_rate: int
    gain_db: float | None = None
    """What brings the voice to the common level. If None, the host finds it by listening."""
    speakers: Sequence[str] = ()
    blendable: bool = False
    cost_profile: str = "default"
    """Voices that cost the same to compute share a profile, and each profile is measured once."""
    fast_path: FastPath | None = None
    kind: Literal["preset", "clone", "design"] = "preset"
    """The last two stand for any voice that `Engine.prepare` makes from a request."""
    needs_transcript: bool = False
    on_demand: bool = False
    """A preset that `Engine.prepare` loads on first use."""
    revision: str = ""
    """If a reload changes it, what the host has prepared or measured for the voice is dropped."""
    licence: Licence | None = None
    """Where it differs from `Engine.weights_licence`."""
    display_name: str = ""
    gender: Gender | None = None
    """None if not known, or if its speakers differ."""
    accent: str = ""
    """In English words, such as `British`."""

    @property
    def needs_preparing(self) -> bool:
        return self.on_demand or self.kind != "preset"


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    voices: Sequence[VoiceInfo]
    """Among voices of one language and quality, the first is the default."""
    max_segment_length: int
    """In the units of `spoken_length`."""
    hardware: Hardware | None = "cpu"
    """What is really in use. None if that cannot be known."""
    runtime: str = ""
    tuning: str = ""
    """What it chose for this machine, in a few words."""
    speed_range: tuple[float, float] = (1.0, 1.0)
    """The speeds that it can speak at. The host reaches the others by stretching its audio."""
    interleaves: bool = True
    """If False, a generator that has started is run to its end, or closed, before the next."""
    concurrency: int = 1
    """Above 1, that many threads step generators at once, and the engine must be thread-safe."""
    lane_parts: int = 1
    """Under load, each of those may give way to this many. Their steps see `LANE_IS_DIVIDED`, and
    should then use only their part of the threads."""
    excerpt_profiles: Sequence[str] = ()
    """Cost profiles that obey `EngineRequest.stop_words`, and time their words exactly. Streams on
    them open on their first words."""
    preload: Sequence[str] = ()
    """On-demand voices to prepare at start, and never to drop."""
    max_prepared: int = 16
    """How many other results of `Engine.prepare` to keep. The least recently used one goes."""


@dataclass(frozen=True)
class Reference:
    """A recording to clone: mono, and brought to the common level."""

    samples: Samples
    sample_rate: int
    transcript: str


@dataclass(frozen=True)
class Description:
    text: str


@dataclass(frozen=True, kw_only=True)
class EngineRequest:
    """One segment. The host has checked all of it against the engine's capabilities."""

    text: str
    voice: VoiceId
    language: str
    """One of the voice's own tags."""
    speed: float
    stretch: float = 1.0
    """The host will play the audio this much faster, so a streaming engine has less time."""
    cost_profile: str
    """The profile that was promised: the voice's fast path where that applies, else its own."""
    words: Sequence[Word] = ()
    """The spans of the text to time: in order, none empty, and without overlap. May be none."""
    hints: Sequence[Hint] = ()
    """Spans within those whose sound the context settles, such as a homograph or a letter."""
    prepared: Any = None
    """What `Engine.prepare` gave for this voice. Other segments share it."""
    resume_word: int = 0
    """The words before this one have been said already. An engine that times its words may give
    silence up to the `boundary_before` it."""
    stop_words: range = range(0)
    """If there are any, the speech is to stop `SEAM_SECONDS * stretch` after the
    `boundary_before` one of these, and only the words before that one are timed."""

    @property
    def max_seconds(self) -> float:
        """Where the host cuts a generation off and reports it.

        Set a library's own limit a little higher, or it would cut the speech without a word.
        """
        units = spoken_length(self.text) + sum(len(word.phonemes) for word in self.words)
        symbols = sum(not (char.isalpha() or char in " ,.") for char in self.text)
        seconds = units * _MAX_SECONDS_PER_UNIT + symbols * _MAX_SECONDS_PER_SYMBOL
        return (seconds + _SPARE_SECONDS) / self.speed


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What the host grants an engine."""

    threads: int
    cache_dir: Path
    threads_per_stream: int | None = None
    """The operator's wish, for an engine that can compute several streams at once."""


@dataclass(frozen=True)
class TextReader:
    """The part of a voice that turns text into phonemes."""

    language: str
    runs: Callable[[str, Sequence[Word], Sequence[Hint]], Iterable[Run]]
    """From a request's text, words and hints to what each run of the model is given."""


Speech = Generator[Samples, None, None]
TimedSpeech = Generator[Samples | RawWordTimes, None, None]
SettingsT = TypeVar("SettingsT", bound=Section)


class Engine(ABC, Generic[SettingsT]):
    """Unless it declares otherwise, the host calls it on one thread, so nothing needs a lock."""

    settings_type: ClassVar[type[Section]] = Section
    """The engine's section of the settings."""
    code_licence: ClassVar[str] = ""
    """Of the libraries that it runs: an SPDX expression."""
    weights_licence: ClassVar[Licence] = Licence("")
    """Non-commercial weights are not even fetched without the operator's consent."""
    prepares_aside: ClassVar[bool] = False
    """`prepare` may run on another thread, one call at a time, while speech goes on."""

    def __init__(self, settings: SettingsT, resources: Resources) -> None:
        self.settings = settings
        self.resources = resources

    @abstractmethod
    def load(self) -> Capabilities:
        """Loads the model, or raises `StartupError` with the cause and the remedy."""

    @abstractmethod
    def synthesize(self, request: EngineRequest) -> TimedSpeech:
        """Yields the segment's float samples, at the voice's rate.

        Between two yields the host may step other generators, or close this one. Yield an empty
        array to give it that chance during work that has no audio yet. Do so once the text
        has been through any native library: a death before that is laid on the text.

        An engine that knows when it says `request.words` yields their times before their audio.
        If none come before the first sound, the host estimates them all.
        """

    def prepare(self, voice: str, source: Reference | Description | None) -> object:
        """Makes a cloned or designed voice, or loads an on-demand one, for which `source` is None.

        The host keeps the result, and passes it back as `EngineRequest.prepared`.
        """
        return source

    def reload_voices(self, before: Capabilities) -> Capabilities:
        """Takes up the settings marked `RELOADS` and `Section.watched_files`, or raises as `load`.

        The host calls it on a shallow copy that has the new `settings`, on another thread, while
        the original speaks. So rebind attributes, and change nothing that the two share.
        """
        return before

    @classmethod  # Optional.
    def check(cls, settings: SettingsT) -> None:
        """For `voxroute check`: raises what `load` would, as far as that needs no model."""

    def text_reader(self, voice: str) -> TextReader:
        """For `voxroute text --phonemes`, which does not call `load`."""
        raise StartupError("this engine takes text, not phonemes")

    def sample_texts(self, request: EngineRequest) -> SampleTexts:
        """What to say at warm-up with this request's voice."""
        return sample_texts(request.language)
