"""What servers say about their voices, backends and decisions."""

from dataclasses import dataclass
from typing import Self

from voxroute.enums import GENDER, HARDWARE, STATE, VERDICT, VOICE_KIND
from voxroute.v1 import decision_pb2, router_pb2, voice_pb2


@dataclass(frozen=True, slots=True)
class Voice:
    """A voice that is ready to speak."""

    id: str
    languages: tuple[str, ...]
    quality: int
    speakers: tuple[str, ...]
    blendable: bool
    kind: str
    """`preset`, or `clone` or `design` for one that is made from what a request brings."""
    needs_transcript: bool
    licence: str
    """Of its weights. Empty if not known."""
    non_commercial: bool
    display_name: str = ""
    """A name to show to people. Like the next two, it is empty if not known."""
    gender: str = ""
    """`female` or `male`."""
    accent: str = ""
    """In English words, such as `British`."""

    @classmethod
    def from_proto(cls, voice: voice_pb2.Voice) -> Self:
        return cls(
            id=voice.id,
            languages=tuple(voice.languages),
            quality=voice.quality,
            speakers=tuple(voice.speakers),
            blendable=voice.blendable,
            kind=VOICE_KIND.name(voice.kind or voice_pb2.VOICE_KIND_PRESET),
            needs_transcript=voice.needs_transcript,
            licence=voice.licence,
            non_commercial=voice.non_commercial,
            display_name=voice.display_name,
            gender=GENDER.name(voice.gender) if voice.gender else "",
            accent=voice.accent,
        )


@dataclass(frozen=True, slots=True)
class Candidate:
    """One voice on one backend, with its prediction or the reason it was dropped."""

    backend: str
    """The engine's name."""
    address: str
    hardware: str
    voice: str
    language: str
    quality: int
    first_audio_ms: float | None
    """Predicted at the 95th percentile. None if the candidate was filtered out."""
    real_time_factor: float | None
    verdict: str
    """`chosen`, `outranked`, `over_budget`, `too_slow`, or the filter that dropped it."""
    reason: str
    exact: bool = False
    """It would speak as the option `exact` asks. False from a server that does not know it."""

    @classmethod
    def from_proto(cls, candidate: decision_pb2.Candidate) -> Self:
        prediction = candidate.prediction if candidate.HasField("prediction") else None
        return cls(
            backend=candidate.engine,
            address=candidate.address,
            hardware=HARDWARE.name(candidate.hardware),
            voice=candidate.voice,
            language=candidate.language,
            quality=candidate.quality,
            first_audio_ms=round(prediction.first_audio_ms, 1) if prediction else None,
            real_time_factor=round(prediction.real_time_factor, 3) if prediction else None,
            verdict=VERDICT.name(candidate.verdict),
            reason=candidate.reason,
            exact=candidate.exact,
        )


@dataclass(frozen=True, slots=True)
class Decision:
    """Which backend takes a stream, and why."""

    chosen: Candidate | None
    """None when `route` finds that the request would be refused."""
    over_budget: bool
    explanation: str
    candidates: tuple[Candidate, ...]

    @classmethod
    def from_proto(cls, decision: decision_pb2.Decision) -> Self:
        return cls(
            chosen=Candidate.from_proto(decision.chosen) if decision.HasField("chosen") else None,
            over_budget=decision.over_budget,
            explanation=decision.explanation,
            candidates=tuple(map(Candidate.from_proto, decision.candidates)),
        )


@dataclass(frozen=True, slots=True)
class Backend:
    """One backend process, as a router sees it."""

    address: str
    engine: str
    state: str
    """`loading`, `ready`, `draining`, `ejected` or `down`."""
    hardware: str
    runtime: str
    tuning: str
    """What it chose for its machine, for people to read."""
    code_licence: str
    voices: int
    languages: tuple[str, ...]
    streams: int
    utilization: float
    error: str
    calls: int = 0
    """The live calls that have room reserved on it, silent ones included."""

    @classmethod
    def from_proto(cls, replica: router_pb2.Replica) -> Self:
        status, capabilities = replica.status, replica.status.capabilities
        languages = {tag for voice in capabilities.voices for tag in voice.languages}
        busy = sum(stream.utilization for stream in status.streams)
        return cls(
            address=replica.address,
            engine=capabilities.engine,
            state=STATE.name(status.state),
            hardware=HARDWARE.name(capabilities.hardware),
            runtime=capabilities.runtime,
            tuning=capabilities.tuning,
            code_licence=capabilities.code_licence,
            voices=len(capabilities.voices),
            languages=tuple(sorted(languages)),
            streams=len(status.streams),
            utilization=round(busy / (capabilities.concurrency or 1), 3),
            error=replica.error,
            calls=sum(speech.calls for each in status.reservations for speech in each.speech),
        )
