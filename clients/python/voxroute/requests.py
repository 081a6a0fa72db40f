"""Turns the caller's arguments into protocol messages."""

import asyncio
import enum
import math
import os
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Final, TypedDict

from voxroute.enums import ENCODING, GENDER, HARDWARE
from voxroute.v1 import config_pb2, events_pb2, router_pb2, speech_pb2, voice_pb2

DEFAULT_SERVER = "localhost:50051"
DEFAULT_SAMPLE_RATE = 24_000
MAX_PAUSE_MS = 10_000
# Far below the server's limit on one message, so that a text of any length goes through.
_CODE_POINTS_PER_MESSAGE = 65_536
_MAX_UINT32 = 2**32 - 1


class Flush(enum.Enum):
    FLUSH = enum.auto()


FLUSH: Final = Flush.FLUSH
"""Yield this among text deltas to have the text so far spoken at once."""

Delta = str | Flush
Text = str | Iterable[Delta] | AsyncIterable[Delta]


class Pauses(TypedDict, total=False):
    """Milliseconds of silence after each kind of text, at speed 1. None means the default."""

    sentence_ms: int | None
    paragraph_ms: int | None
    heading_ms: int | None
    list_item_ms: int | None


class Options(TypedDict, total=False):
    """The keyword arguments of `synthesize` and `route`. None means the default."""

    voice: str | None
    """A voice id, such as `kokoro/af_heart`."""
    clone: bytes | None
    """Speak like this recording: the content of a WAV, FLAC, MP3, M4A or Ogg file."""
    clone_transcript: str | None
    """What that recording says. Some engines need it."""
    design: str | None
    """Speak in a voice so described."""
    language: str | None
    """BCP 47 tag of the text."""
    gender: str | None
    """`female` or `male`: for a voice that the server chooses."""
    speed: float | None
    """From 0.25 to 4."""
    exact: bool
    """Take no shortcut that changes the sound. First audio comes later."""
    budget_ms: float | None
    """Time allowed until the first audible sample."""
    strict: bool
    """Fail instead of speaking late."""
    backend: str | Sequence[str] | None
    """The engine, or engines, that may speak."""
    hardware: str | Sequence[str] | None
    """Any of `cpu`, `cuda` and `metal`."""
    allow_voice_change: bool | None
    """Go on in another voice if this one is lost. By default only if the server chose it."""
    batch: bool
    """Nobody is listening live: take any speed, and give way to live streams."""
    sample_rate: int | None
    """From 8000 to 48000 Hz; by default 8000 for `mulaw` and `alaw`, else 24000."""
    encoding: str | None
    """`pcm_s16le`, the default, `pcm_f32le`, `mulaw` or `alaw`. Outside a conversation also `wav`,
    `ogg_opus`, `mp3`, `flac` or `aac`, whose pieces join to one file."""
    frame_ms: int | None
    """Audio comes in frames of this length."""
    paced: bool
    """Audio comes no faster than it plays."""
    lead_ms: int | None
    """How far paced audio runs ahead; 200 by default. Implies `paced`."""
    ssml: bool
    """The text is SSML, not plain text or markdown."""
    normalize: bool
    """Write out numbers, dates and the like. True by default."""
    lexicon: Mapping[str, str] | None
    """From what is written to what is said: other words, or IPA between slashes."""
    pauses: Pauses | None
    """Such as `{"paragraph_ms": 900}`. Each is at most 10,000."""


def server_address(server: str | None) -> str:
    return server or os.environ.get("VOXROUTE_SERVER") or DEFAULT_SERVER


@contextmanager
def whole_characters() -> Iterator[None]:
    """Says why a string cannot go into a message."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise UnicodeError(
            f"a text has U+{ord(error.object[error.start]):04X}, which is half of a surrogate "
            "pair: it was cut inside a character, or decoded from the wrong encoding"
        ) from None


@whole_characters()
def build_config(options: Options) -> config_pb2.SynthesisConfig:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unknown option: {', '.join(unknown)}")
    clone, transcript = options.get("clone"), options.get("clone_transcript") or ""
    design = options.get("design")
    gender = options.get("gender")
    lead_ms = options.get("lead_ms")
    paced = options.get("paced") or lead_ms is not None
    if clone is not None and design is not None:
        raise ValueError("a voice is either cloned or designed, not both")
    if transcript and clone is None:
        raise ValueError("a transcript needs the recording to clone")
    if not isinstance(clone, bytes | None):
        raise TypeError(f"clone must be an audio file's bytes, not {type(clone).__name__}")
    return config_pb2.SynthesisConfig(
        clone=None if clone is None else config_pb2.VoiceClone(audio=clone, transcript=transcript),
        design=None if design is None else config_pb2.VoiceDesign(description=design),
        voice=options.get("voice") or "",
        language=options.get("language") or "",
        gender=GENDER.number(gender, "gender") if gender else voice_pb2.GENDER_UNSPECIFIED,
        speed=options.get("speed"),
        exact=options.get("exact", False),
        routing=config_pb2.RoutingPreferences(
            budget_ms=_positive(options.get("budget_ms"), "budget_ms"),
            strict=options.get("strict", False),
            allow_voice_change=options.get("allow_voice_change"),
            engines=_listed(options.get("backend")),
            hardware=[
                HARDWARE.number(name, "hardware") for name in _listed(options.get("hardware"))
            ],
            priority=config_pb2.PRIORITY_BATCH
            if options.get("batch")
            else config_pb2.PRIORITY_LIVE,
        ),
        text=config_pb2.TextOptions(
            ssml=options.get("ssml", False),
            skip_normalization=not options.get("normalize", True),
            lexicon=lexicon_messages(options.get("lexicon") or {}),
            pauses=_pauses_message(options.get("pauses") or {}),
        ),
        format=config_pb2.AudioFormat(
            encoding=ENCODING.number(options.get("encoding") or "pcm_s16le", "encoding"),
            sample_rate_hz=_positive(options.get("sample_rate"), "sample_rate"),
            frame_ms=_positive(options.get("frame_ms"), "frame_ms"),
        ),
        pacing=config_pb2.Pacing(lead_ms=lead_ms) if paced else None,
    )


def _pauses_message(pauses: Mapping[str, Any]) -> config_pb2.Pauses | None:
    if unknown := sorted(pauses.keys() - Pauses.__optional_keys__):
        known = ", ".join(Pauses.__annotations__)
        raise ValueError(f"pauses takes {known}, not {', '.join(unknown)}")
    given = {name: ms for name, ms in pauses.items() if ms is not None}
    for name, ms in given.items():
        if not 0 <= ms <= MAX_PAUSE_MS:
            raise ValueError(f"the pause {name} must be from 0 to {MAX_PAUSE_MS}, not {ms}")
    return config_pb2.Pauses(**{name: round(ms) for name, ms in given.items()}) if given else None


def lexicon_messages(lexicon: Mapping[str, str]) -> Iterator[config_pb2.LexiconEntry]:
    for written, said in lexicon.items():
        if said.startswith("/") and said.endswith("/"):
            yield config_pb2.LexiconEntry(written=written, phonemes=said[1:-1])
        else:
            yield config_pb2.LexiconEntry(written=written, spoken=said)


def delta_fields(delta: Delta) -> Iterator[dict[str, Any]]:
    """The fields of the requests that carry it, in `Synthesize` or in `Converse`."""
    if delta is FLUSH:
        yield {"flush": events_pb2.Flush()}
    elif isinstance(delta, str):
        with whole_characters():
            delta.encode()
        for start in range(0, len(delta), _CODE_POINTS_PER_MESSAGE):
            yield {"text": delta[start : start + _CODE_POINTS_PER_MESSAGE]}
    else:
        raise TypeError(f"a text delta must be a str or FLUSH, not {type(delta).__name__}")


def delta_requests(delta: Delta) -> Iterator[speech_pb2.SynthesizeRequest]:
    return (speech_pb2.SynthesizeRequest(**fields) for fields in delta_fields(delta))


@whole_characters()
def route_request(text: str, options: Options) -> router_pb2.RouteRequest:
    return router_pb2.RouteRequest(config=build_config(options), text=text)


async def deltas_of(text: Text) -> AsyncIterator[Delta]:
    if isinstance(text, AsyncIterable):
        async for delta in text:
            yield delta
    elif isinstance(text, Iterator):  # It may block, as a language model's plain client does.
        while found := await asyncio.to_thread(lambda: list(islice(text, 1))):
            yield found[0]
    else:
        for delta in [text] if isinstance(text, str) else text:
            yield delta


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []


def _positive(value: float | None, option: str) -> int:
    """The value as the protocol carries it, where 0 stands for the default."""
    if value is None:
        return 0
    if not 0 < value <= _MAX_UINT32:
        raise ValueError(f"{option} must be above 0 and at most {_MAX_UINT32}, not {value}")
    return math.ceil(value)
