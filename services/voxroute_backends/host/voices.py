"""The voices that a backend offers: the engine's, as far as allowed, and the operator's."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from voxroute_backends.engine import Capabilities, Description, Licence, Reference, VoiceInfo
from voxroute_core.audio.recording import RECORDING_RATE, decode_recording
from voxroute_core.base.errors import StartupError
from voxroute_core.base.languages import is_within
from voxroute_core.settings.server import NamedVoice, VoiceSettings

_CONSENT = "pass --allow-non-commercial, or set allow_non_commercial"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OfferedVoice:
    info: VoiceInfo
    """As callers see it, with its licence filled in."""
    base: VoiceInfo
    """The engine's own voice that speaks it."""
    source: Reference | Description | None = None
    """What the operator gave to make it from."""

    def is_like(self, other: "OfferedVoice") -> bool:
        """Whether what was prepared for the one serves the other."""
        mine, theirs = self.source, other.source
        if isinstance(mine, Reference) and isinstance(theirs, Reference):
            is_same_audio = np.array_equal(mine.samples, theirs.samples)
            return (
                self.base == other.base and is_same_audio and mine.transcript == theirs.transcript
            )
        return self.base == other.base and mine == theirs


def require_consent(engine: str, licence: Licence, settings: VoiceSettings) -> None:
    if licence.non_commercial and not settings.allow_non_commercial:
        raise StartupError(
            f"{engine}'s weights are under {licence.name}, which forbids commercial use. "
            f"If your use is not commercial, {_CONSENT}"
        )


def offered_voices(
    engine: str, capabilities: Capabilities, licence: Licence, settings: VoiceSettings
) -> dict[str, OfferedVoice]:
    allowed: list[VoiceInfo] = []
    for voice in capabilities.voices:
        own = voice.licence or licence
        if settings.allow_non_commercial or not own.non_commercial:
            allowed.append(replace(voice, licence=own))
    if withheld := len(capabilities.voices) - len(allowed):
        if not allowed:
            raise StartupError(f"every voice is for non-commercial use. If yours is, {_CONSENT}")
        logger.warning(
            "%d voices are for non-commercial use; to offer them, %s", withheld, _CONSENT
        )
    offered = {
        voice.name: OfferedVoice(voice, voice)
        for voice in allowed
        if settings.allow_cloning or voice.kind != "clone"
    }
    for voice_id, named in settings.named_voices.items():
        owner, _, name = voice_id.partition("/")
        if owner == engine:
            try:
                if any(voice.name == name for voice in capabilities.voices):
                    raise ValueError("the engine has a voice of that name")
                offered[name] = _named(name, named, allowed, settings.max_reference_seconds)
            except ValueError as error:
                raise StartupError(f"setting named_voices.{voice_id}: {error}") from None
    if not offered:
        raise StartupError("this model only clones: set allow_cloning, or give named_voices")
    return offered


def _named(
    name: str, named: NamedVoice, voices: list[VoiceInfo], max_seconds: float
) -> OfferedVoice:
    kind = "clone" if named.audio else "design"
    able = [voice for voice in voices if voice.kind == kind]
    if not able:
        raise ValueError(f"the loaded model cannot {kind} voices")
    choices = [(voice, tag) for voice in able for tag in voice.languages]
    fitting = [(v, tag) for v, tag in choices if _suits(tag, named.language)]
    if not fitting:
        spoken = ", ".join(tag for _, tag in choices)
        raise ValueError(f"the loaded model can {kind} in {spoken}, not {named.language}")
    base, first = fitting[0]
    if base.needs_transcript and not named.transcript:
        raise ValueError("this engine needs the recording's transcript")
    info = replace(
        base,
        name=name,
        kind="preset",
        needs_transcript=False,
        languages=sorted(base.languages, key=lambda tag: tag != first),
        display_name=named.display_name,
        gender=named.gender,
        accent=named.accent,
    )
    return OfferedVoice(info, base, voice_source(named, max_seconds))


def _suits(tag: str, wanted: str | None) -> bool:
    return wanted is None or is_within(tag, wanted) or is_within(wanted, tag)


def voice_source(named: NamedVoice, max_seconds: float) -> Reference | Description:
    if named.audio is None:
        return Description(named.description)
    try:
        samples = decode_recording(named.audio.read_bytes(), max_seconds)
    except OSError as error:
        raise ValueError(f"cannot read {named.audio}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{named.audio} {error}") from None
    return Reference(samples, RECORDING_RATE, named.transcript)
