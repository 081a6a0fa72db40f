"""Checks a request's config and fills in its defaults."""

import dataclasses
from collections.abc import Iterator, Sequence

from voxroute.enums import ENCODING, GENDER, HARDWARE
from voxroute.requests import DEFAULT_SAMPLE_RATE
from voxroute.v1 import config_pb2, conversation_pb2, speech_pb2, voice_pb2
from voxroute_core.audio.codecs import COMPRESSIONS
from voxroute_core.audio.pcm import PHONE_RATES, SAMPLE_BYTES
from voxroute_core.base.errors import field_error, quoted, too_large
from voxroute_core.base.languages import canonical_tag
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.custom_voice import CustomVoice, parse_custom_voice
from voxroute_core.settings.server import ServerSettings
from voxroute_core.text.lexicon import MAX_ENTRIES, Lexicon, checked_entry
from voxroute_core.text.pauses import DEFAULT_PAUSES, Ending, Pauses
from voxroute_core.text.sentence import Override

MIN_SPEED, MAX_SPEED = 0.25, 4.0
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 8_000, 48_000
_MIN_FRAME_MS, _PACED_FRAME_MS, _MAX_FRAME_MS = 5, 20, 1000
_DEFAULT_LEAD_MS, _MAX_LEAD_MS = 200, 10_000
_MAX_PAUSE_MS = 10_000


@dataclasses.dataclass(frozen=True, slots=True)
class SpeechOptions:
    """A valid `SynthesisConfig`."""

    voice: VoiceId | None = None
    preferred_voices: tuple[VoiceId, ...] = ()
    """With no voice named, a backend offers those of these that it has, and else its usual one."""
    gender: voice_pb2.Gender.ValueType = voice_pb2.GENDER_UNSPECIFIED
    """A voice that the server chooses must have it, and a named one must not have the other."""
    preferred_gender: voice_pb2.Gender.ValueType = voice_pb2.GENDER_UNSPECIFIED
    """A backend offers a voice of it if it has one for the language, and else its usual one."""
    gender_before_budget: bool = False
    """A late voice of the preferred gender is better than a prompt one of the other."""
    preferred_engine: str = ""
    """A call that changes its language stays near the voice that it had."""
    custom_voice: CustomVoice | None = None
    allow_non_commercial: bool = False
    language: str | None = None
    default_language: str = "en"
    ssml: bool = False
    normalize: bool = True
    lexicon: Lexicon = dataclasses.field(default_factory=Lexicon)
    pauses: Pauses = dataclasses.field(default_factory=lambda: DEFAULT_PAUSES)
    speed: float = 1.0
    exact: bool = False
    """No shortcut may change the sound: neither a fast path, nor opening on the first words."""
    budget_ms: int | None = None
    strict: bool = False
    steady: bool = False
    """The caller sends each sentence by itself, so the length must not decide the voice."""
    engines: frozenset[str] = frozenset()
    hardware: frozenset[int] = frozenset()
    batch: bool = False
    allow_voice_change: bool | None = None
    encoding: config_pb2.AudioEncoding.ValueType = config_pb2.AUDIO_ENCODING_PCM_S16LE
    sample_rate: int = DEFAULT_SAMPLE_RATE
    frame_ms: int = 0
    pacing_lead_seconds: float | None = None
    admitted: bool = False
    """A later turn of a conversation: load is no reason to refuse it."""
    resumed: bool = False
    """A conversation that another server has handed over goes ahead of new calls."""

    @property
    def may_change_voice(self) -> bool:
        if self.allow_voice_change is None:
            return not (self.voice or self.custom_voice)
        return self.allow_voice_change

    @property
    def audio_format(self) -> config_pb2.AudioFormat:
        return config_pb2.AudioFormat(
            encoding=self.encoding, sample_rate_hz=self.sample_rate, frame_ms=self.frame_ms
        )


def parse_config(config: config_pb2.SynthesisConfig, settings: ServerSettings) -> SpeechOptions:
    routing, audio = config.routing, config.format
    voice = parse_voice(config.voice, "config.voice") if config.voice else None
    language = parse_language(config.language, "config.language")
    if any(HARDWARE.name(kind) not in HARDWARE.choices for kind in routing.hardware):
        raise field_error("config.routing.hardware", f"takes {', '.join(HARDWARE.choices)}")
    if config.gender not in voice_pb2.Gender.values():
        raise field_error("config.gender", f"takes {', '.join(GENDER.choices)}")
    if routing.priority not in config_pb2.Priority.values():
        raise field_error("config.routing.priority", f"{routing.priority} is not a priority")
    lead_seconds = _parse_pacing(config)
    frame_ms = audio.frame_ms or (0 if lead_seconds is None else _PACED_FRAME_MS)
    encoding = parse_encoding(audio.encoding, "config.format.encoding")
    if frame_ms:
        _check_range(frame_ms, _MIN_FRAME_MS, _MAX_FRAME_MS, "config.format.frame_ms")
        require_headerless(encoding, "config.format.encoding", "framed or paced audio")
    return SpeechOptions(
        voice=voice,
        gender=config.gender,
        custom_voice=parse_custom_voice(config, "config", settings.voices),
        allow_non_commercial=settings.voices.allow_non_commercial,
        language=language,
        default_language=settings.text.default_language,
        ssml=config.text.ssml,
        normalize=not config.text.skip_normalization,
        lexicon=Lexicon(_parse_lexicon(config.text.lexicon)).over(settings.text.indexed_lexicon),
        pauses=_parse_pauses(config.text.pauses),
        speed=parse_speed(config, "config.speed"),
        exact=config.exact,
        budget_ms=routing.budget_ms or None,
        strict=routing.strict,
        engines=frozenset(routing.engines),
        hardware=frozenset(routing.hardware),
        allow_voice_change=routing.allow_voice_change
        if routing.HasField("allow_voice_change")
        else None,
        batch=routing.priority == config_pb2.PRIORITY_BATCH,
        encoding=encoding,
        sample_rate=_parse_output_rate(audio.sample_rate_hz, encoding),
        frame_ms=frame_ms,
        pacing_lead_seconds=lead_seconds,
    )


def apply_update(
    options: SpeechOptions, update: conversation_pb2.Update, field: str
) -> SpeechOptions:
    replace = dataclasses.replace
    if update.HasField("voice"):
        voice = parse_voice(update.voice, f"{field}.voice") if update.voice else None
        options = replace(options, voice=voice, custom_voice=None, engines=frozenset())
        if voice:
            options = replace(options, gender=voice_pb2.GENDER_UNSPECIFIED)
    if update.HasField("language"):
        options = replace(options, language=parse_language(update.language, f"{field}.language"))
    if update.HasField("budget_ms"):
        options = replace(options, budget_ms=update.budget_ms or None)
    if update.HasField("speed"):
        options = replace(options, speed=parse_speed(update, f"{field}.speed"))
    return options


def _parse_pauses(message: config_pb2.Pauses) -> Pauses:
    pauses = dict(DEFAULT_PAUSES)
    for field, milliseconds in message.ListFields():
        _check_range(milliseconds, 0, _MAX_PAUSE_MS, f"config.text.pauses.{field.name}")
        pauses[Ending(field.name.removesuffix("_ms"))] = milliseconds / 1000
    return pauses


def _parse_pacing(config: config_pb2.SynthesisConfig) -> float | None:
    if not config.HasField("pacing"):
        return None
    lead_ms = config.pacing.lead_ms if config.pacing.HasField("lead_ms") else _DEFAULT_LEAD_MS
    _check_range(lead_ms, _PACED_FRAME_MS, _MAX_LEAD_MS, "config.pacing.lead_ms")
    return lead_ms / 1000


def parse_encoding(
    encoding: config_pb2.AudioEncoding.ValueType, field: str
) -> config_pb2.AudioEncoding.ValueType:
    if encoding not in config_pb2.AudioEncoding.values():
        raise field_error(field, f"takes {', '.join(ENCODING.choices)}")
    return encoding or config_pb2.AUDIO_ENCODING_PCM_S16LE


def require_headerless(encoding: int, field: str, use: str) -> None:
    if encoding not in SAMPLE_BYTES:
        choices = ", ".join(map(ENCODING.name, SAMPLE_BYTES))
        raise field_error(field, f"{use} takes {choices}, not {ENCODING.name(encoding)}")


def _parse_output_rate(sample_rate: int, encoding: int) -> int:
    field = "config.format.sample_rate_hz"
    sample_rate = sample_rate or PHONE_RATES.get(encoding, DEFAULT_SAMPLE_RATE)
    rates = COMPRESSIONS[encoding].sample_rates if encoding in COMPRESSIONS else ()
    if rates and sample_rate not in rates:
        choices = ", ".join(map(str, rates))
        raise field_error(field, f"{ENCODING.name(encoding)} takes {choices}, not {sample_rate}")
    return parse_sample_rate(sample_rate, field)


def parse_sample_rate(sample_rate: int, field: str) -> int:
    _check_range(sample_rate, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE, field)
    return sample_rate


def _parse_lexicon(entries: Sequence[config_pb2.LexiconEntry]) -> Iterator[Override]:
    if len(entries) > MAX_ENTRIES:
        problem = f"{len(entries)} entries is over the limit of {MAX_ENTRIES}"
        raise too_large("config.text.lexicon", problem)
    for index, entry in enumerate(entries):
        try:
            yield checked_entry(entry.written, entry.spoken, entry.phonemes)
        except ValueError as error:
            raise field_error(f"config.text.lexicon[{index}]", str(error)) from None


def parse_voice(text: str, field: str) -> VoiceId:
    try:
        return VoiceId.parse(text)
    except ValueError as error:
        raise field_error(field, f"{quoted(text)} {error}") from None


def parse_language(tag: str, field: str) -> str | None:
    try:
        return canonical_tag(tag) if tag else None
    except ValueError as error:
        raise field_error(field, f"{quoted(tag)} {error}") from None


def parse_speed(
    message: config_pb2.SynthesisConfig | speech_pb2.PreparedSegment | conversation_pb2.Update,
    field: str,
) -> float:
    speed = message.speed if message.HasField("speed") else 1.0
    _check_range(speed, MIN_SPEED, MAX_SPEED, field)
    return speed


def _check_range(value: float, lowest: float, highest: float, field: str) -> None:
    if not lowest <= value <= highest:  # NaN fails every comparison, so it lands here too.
        raise field_error(field, f"must be from {lowest:g} to {highest:g}, not {value:g}")
