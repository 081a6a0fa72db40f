"""Checks a prepared segment, so that an engine sees only what it declared it could do."""

import math
from typing import TypeVar

from voxroute.v1 import reservations_pb2, speech_pb2
from voxroute_backends.engine import EngineRequest
from voxroute_core.base.errors import field_error, too_large
from voxroute_core.base.words import Hint, Word
from voxroute_core.request.custom_voice import CustomVoice
from voxroute_core.request.options import SpeechOptions, parse_language, parse_speed, parse_voice
from voxroute_core.routing.catalog import Catalog, Mismatch
from voxroute_core.routing.filters import mismatch_error
from voxroute_core.text.length import spoken_length

MAX_ID_LENGTH = 64
_MAX_PHONEMES = 200
_MAX_PROFILES, _MAX_PROFILE_LENGTH = 256, 200
_Span = TypeVar("_Span", Word, Hint)


def check_segment(
    segment: speech_pb2.PreparedSegment, custom: CustomVoice | None, catalog: Catalog
) -> EngineRequest:
    for name in ("stream_id", "router_id"):
        if len(getattr(segment, name)) > MAX_ID_LENGTH:
            raise field_error(f"segment.{name}", f"is over {MAX_ID_LENGTH} characters")
    check_reservations(segment.reservations, "segment.reservations")
    limit = catalog.capabilities.max_segment_length
    if spoken_length(segment.text[: limit + 1]) > limit:
        raise too_large("segment.text", f"is longer than this engine's limit of {limit}")
    if segment.resume_word and segment.resume_word >= len(segment.words):
        raise field_error("segment.resume_word", "is not an index of segment.words")
    voice = parse_voice(segment.voice, "segment.voice")
    speed = parse_speed(segment, "segment.speed")
    options = SpeechOptions(
        custom_voice=custom,
        language=parse_language(segment.language, "segment.language"),
        speed=speed,
        exact=segment.exact,
        allow_non_commercial=True,  # A backend offers only what its operator allows.
    )
    offer = catalog.named_offer(voice, options)
    if isinstance(offer, Mismatch):
        raise mismatch_error(catalog.engine, offer, "segment")
    return EngineRequest(
        text=segment.text.replace("\0", " "),  # C libraries would stop reading there.
        voice=voice,
        language=offer.language,
        speed=catalog.engine_speed(speed),
        stretch=speed / catalog.engine_speed(speed),
        cost_profile=offer.cost_profile,
        resume_word=segment.resume_word,
        stop_words=_stop_words(segment, offer.cost_profile in catalog.excerpt_profiles),
        words=_checked(
            "word", segment.text, [Word(w.start, w.end, w.phonemes) for w in segment.words]
        ),
        hints=_checked(
            "hint",
            segment.text,
            [Hint(h.start, h.end, h.american, h.british) for h in segment.hints],
        ),
    )


def check_reservations(reservations: reservations_pb2.Reservations, field: str) -> None:
    """They are passed on to every router."""
    speech = reservations.speech
    if len(speech) > _MAX_PROFILES or any(len(s.profile) > _MAX_PROFILE_LENGTH for s in speech):
        raise too_large(f"{field}.speech", "has too many profiles, or too long a name")
    if not all(0 <= s.mean <= s.peak < math.inf and 0 <= s.variance < math.inf for s in speech):
        raise field_error(f"{field}.speech", "needs a finite mean, peak and variance, in order")


def _stop_words(segment: speech_pb2.PreparedSegment, speaks_excerpts: bool) -> range:
    if not segment.HasField("excerpt_end"):
        return range(0)
    end, field = segment.excerpt_end, "segment.excerpt_end"
    if not speaks_excerpts:
        raise field_error(field, "is set, but this voice speaks only whole segments")
    if not segment.resume_word < end.earliest <= end.latest < len(segment.words):
        raise field_error(field, "needs indices of segment.words, in order and after resume_word")
    return range(end.earliest, end.latest + 1)


def _checked(noun: str, text: str, spans: list[_Span]) -> list[_Span]:
    position = 0
    for index, (start, end, *readings) in enumerate(spans):
        if start >= end:
            problem = "is empty"
        elif end > len(text):
            problem = "ends after the text"
        elif start < position:
            problem = "starts before the one before it ends"
        elif max(map(len, readings)) > _MAX_PHONEMES:
            problem = f"has over {_MAX_PHONEMES} code points of phonemes"
        else:
            position = end
            continue
        raise field_error(f"segment.{noun}s", f"{noun} {index} {problem}")
    return spans
