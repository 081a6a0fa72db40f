"""The events of a speech stream."""

from dataclasses import dataclass, fields

from voxroute.enums import ENCODING, OMISSION_KIND
from voxroute.errors import VoxrouteError
from voxroute.fleet import Decision
from voxroute.v1 import conversation_pb2, events_pb2, speech_pb2


@dataclass(frozen=True, slots=True)
class Started:
    """A voice has been chosen. Comes before any audio.

    For text with nothing to say, no voice is chosen, and only the format is set.
    """

    stream_id: str
    backend: str
    voice: str
    language: str
    sample_rate: int
    encoding: str
    decision: Decision
    turn_id: str = ""
    """In a conversation, the turn that this is about. So too in the other events."""


@dataclass(frozen=True, slots=True)
class Audio:
    """The next bytes in the format that `Started` gave. For PCM and G.711, whole mono samples."""

    pcm: bytes
    turn_id: str = ""


@dataclass(frozen=True, slots=True)
class Word:
    """One written word, however many it takes to say: "$18" is one."""

    text_start: int
    """Its span in the caller's text, in code points over all the deltas."""
    text_end: int
    start_seconds: float
    """From the start of the stream's audio."""
    end_seconds: float
    estimated: bool
    """The engine gave no times, so these are estimated from the length of the text."""
    spoken: str
    caption: str
    """What to show: without markup, but with its punctuation and any space that follows."""
    follows_seam: bool = False
    """Its sentence was begun early, and a further rendering of it takes over at this word."""

    @classmethod
    def from_proto(cls, message: events_pb2.WordTime) -> "Word":
        return cls(*(getattr(message, field.name) for field in fields(cls)))


@dataclass(frozen=True, slots=True)
class WordTimes:
    """The next words. Comes before their audio."""

    words: tuple[Word, ...]
    turn_id: str = ""


@dataclass(frozen=True, slots=True)
class Finished:
    """The server's account of the stream. Times are None if nothing was audible."""

    audio_seconds: float
    first_audio_ms: float | None
    """From the first text that could be spoken: what the budget limits."""
    first_text_to_audio_ms: float | None
    """From the first piece of text: what the caller waits."""
    budget_missed: bool
    underruns: int
    turn_id: str = ""
    from_cache: bool = False
    """The first audio came from the phrase cache, so its time says nothing of the engine."""


@dataclass(frozen=True, slots=True)
class Rerouted:
    """The speech goes on from another backend, in the same format."""

    cause: VoxrouteError
    backend: str
    voice: str
    voice_changed: bool
    text_start: int
    """Where the speech resumes, in the caller's text."""
    at_seconds: float
    turn_id: str = ""
    language: str = ""


@dataclass(frozen=True, slots=True)
class Switched:
    """The text goes on in another language or voice, as detected or as its markup says."""

    voice: str
    backend: str
    language: str
    text_start: int
    """Where that begins, in the caller's text."""
    at_seconds: float
    turn_id: str = ""


@dataclass(frozen=True, slots=True)
class Marked:
    """The place of an SSML `mark`. Comes before the audio that follows it."""

    name: str
    text_start: int
    at_seconds: float
    turn_id: str = ""


@dataclass(frozen=True, slots=True)
class Omitted:
    """A part of the text is left out on purpose."""

    kind: str
    """`reasoning`, `tool_call`, `template_token`, `citation`, `stage_direction` or `struck_out`;
    `ignored_markup` for an SSML tag that had no effect, though its text is spoken;
    `unknown` for a kind that is newer than this client."""
    text_start: int
    """Its span in the caller's text, in code points over all the deltas."""
    text_end: int
    unclosed: bool
    """It never closed, so it may have taken text that was meant to be spoken."""
    turn_id: str = ""

    @classmethod
    def from_proto(cls, message: events_pb2.Omitted, turn_id: str = "") -> "Omitted":
        kind = OMISSION_KIND.name(message.kind)
        return cls(kind, message.text_start, message.text_end, message.unclosed, turn_id)


Event = Started | WordTimes | Audio | Omitted | Rerouted | Switched | Marked | Finished


def event_from_proto(
    response: speech_pb2.SynthesizeResponse | conversation_pb2.ConverseResponse, turn_id: str = ""
) -> Event | None:
    """The event in a response, or None for a kind that is newer than this client.

    A failure is raised.
    """
    match response.WhichOneof("event"):
        case "failure":
            raise VoxrouteError.from_failure(response.failure)
        case "audio":
            return Audio(response.audio.data, turn_id)
        case "word_times":
            return WordTimes(tuple(map(Word.from_proto, response.word_times.words)), turn_id)
        case "started":
            started = response.started
            return Started(
                stream_id=started.stream_id,
                backend=started.decision.chosen.engine,
                voice=started.decision.chosen.voice,
                language=started.decision.chosen.language,
                sample_rate=started.format.sample_rate_hz,
                encoding=ENCODING.name(started.format.encoding),
                decision=Decision.from_proto(started.decision),
                turn_id=turn_id,
            )
        case "omitted":
            return Omitted.from_proto(response.omitted, turn_id)
        case "rerouted":
            moved = response.rerouted
            return Rerouted(
                cause=VoxrouteError.from_failure(moved.cause),
                backend=moved.chosen.engine,
                voice=moved.chosen.voice,
                voice_changed=moved.voice_changed,
                text_start=moved.text_start,
                at_seconds=moved.at_seconds,
                turn_id=turn_id,
                language=moved.chosen.language,
            )
        case "switched":
            switched = response.switched
            return Switched(
                voice=switched.chosen.voice,
                backend=switched.chosen.engine,
                language=switched.chosen.language,
                text_start=switched.text_start,
                at_seconds=switched.at_seconds,
                turn_id=turn_id,
            )
        case "marked":
            mark = response.marked
            return Marked(mark.name, mark.text_start, mark.at_seconds, turn_id)
        case "finished":
            finished = response.finished
            spoke = finished.HasField("first_audio_ms")
            return Finished(
                audio_seconds=finished.audio_seconds,
                first_audio_ms=round(finished.first_audio_ms, 1) if spoke else None,
                first_text_to_audio_ms=round(finished.first_text_to_audio_ms, 1) if spoke else None,
                budget_missed=finished.budget_missed,
                underruns=finished.underruns,
                from_cache=finished.from_cache,
                turn_id=turn_id,
            )
    return None
