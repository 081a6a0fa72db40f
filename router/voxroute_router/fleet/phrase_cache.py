"""Repeated phrases."""

import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary, ref

from cachetools import TTLCache
from prometheus_client import Counter, Gauge

from voxroute.channels import is_loopback
from voxroute.v1 import speech_pb2
from voxroute_core.audio.samples import RawAudio
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.base.words import RawWordTimes
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.replica import Replica
from voxroute_core.routing.speaker import Speaker
from voxroute_core.security.caller import current_caller
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics

_MAX_PHRASE_LENGTH = 120
# Generous, for the Python objects around an entry, a chunk or a word.
_OBJECT_BYTES = 400
# The model behind an upstream server can change while its backend runs on.
LIFETIME_SECONDS = 600.0

logger = logging.getLogger(__name__)

Output = RawAudio | RawWordTimes


class _Key(NamedTuple):
    caller: str | None
    catalog_fingerprint: int
    sound: bytes
    """The fields of a segment that decide what is heard."""


class _Phrase(NamedTuple):
    outputs: Sequence[Output]
    size: int
    origin: "ref[Catalog]"
    """What its backend reported of the model. A backend that starts again reports anew."""


def with_phrase_cache(speaker: Speaker, settings: ServerSettings, metrics: Metrics) -> Speaker:
    if not (max_bytes := round(settings.fleet.phrase_cache_mb * 1_000_000)):
        return speaker
    if not (settings.access.requires_keys or is_loopback(settings.listener.host)):
        logger.info("the phrase cache is off: without API keys, it would show what others said")
        return speaker
    return PhraseCache(speaker, max_bytes, metrics)


class PhraseCache:
    """A `Speaker` that keeps short segments, and drops the least recently used."""

    def __init__(self, speaker: Speaker, max_bytes: int, metrics: Metrics) -> None:
        self.ledger = speaker.ledger
        self._speaker = speaker
        self._max_bytes = max_bytes
        self._uncloned: WeakKeyDictionary[Catalog, set[str]] = WeakKeyDictionary()
        self._phrases: TTLCache[_Key, _Phrase] = TTLCache(
            max_bytes, LIFETIME_SECONDS, getsizeof=lambda phrase: phrase.size
        )
        lookups = Counter(
            "voxroute_phrase_cache_lookups",
            "Segments that could be cached, by outcome: hit or miss.",
            ["outcome"],
            registry=metrics.registry,
        )
        self._hits, self._misses = lookups.labels("hit"), lookups.labels("miss")
        Gauge(
            "voxroute_phrase_cache_bytes", "What the phrase cache holds.", registry=metrics.registry
        ).set_function(lambda: self._phrases.currsize)

    def replicas(self) -> Sequence[Replica]:
        return self._speaker.replicas()

    def own_cores(self, pool: str) -> float:
        return self._speaker.own_cores(pool)

    def report_stall(self, address: str) -> None:
        self._speaker.report_stall(address)

    def speak(
        self, address: str, segment: speech_pb2.PreparedSegment
    ) -> AsyncGenerator[Output, None]:
        catalogs = {r.address: r.catalog for r in self.replicas() if r.goes_on}
        catalog = catalogs.get(address)
        if catalog is None or not self._may_keep(catalog, segment):
            return self._speaker.speak(address, segment)
        key = _key(catalog, segment)
        if (phrase := self._phrases.get(key)) and phrase.origin() not in catalogs.values():
            self._phrases.pop(key, None)
            phrase = None
        if phrase and not _needs_admission(segment):
            self._hits.inc()
            return _replayed(phrase)
        self._misses.inc()
        return self._recorded(key, catalog, self._speaker.speak(address, segment))

    def _may_keep(self, catalog: Catalog, segment: speech_pb2.PreparedSegment) -> bool:
        is_long = len(segment.text) > _MAX_PHRASE_LENGTH
        if is_long or segment.WhichOneof("custom_voice"):
            return False
        voice, uncloned = VoiceId.parse(segment.voice), self._uncloned_voices(catalog)
        return all(f"{voice.engine}/{name}" in uncloned for name, _ in voice.weights)

    def _uncloned_voices(self, catalog: Catalog) -> set[str]:
        if catalog not in self._uncloned:
            self._uncloned[catalog] = {v.id for v in catalog.capabilities.voices if not v.cloned}
        return self._uncloned[catalog]

    async def _recorded(
        self, key: _Key, catalog: Catalog, speech: AsyncGenerator[Output, None]
    ) -> AsyncGenerator[Output, None]:
        """Speech that fails or is closed early never reaches the end, and so is not kept."""
        outputs, size = [], _OBJECT_BYTES + len(key.sound)
        async with aclosing(speech):
            async for output in speech:
                size += _size(output)
                if size <= self._max_bytes:
                    outputs.append(output)
                yield output
        if size <= self._max_bytes and key not in self._phrases:
            self._phrases[key] = _Phrase(outputs, size, ref(catalog))


def _needs_admission(segment: speech_pb2.PreparedSegment) -> bool:
    """A backend can refuse a stream only before it speaks, so it must see such an opening."""
    return segment.more_may_follow and not (segment.continues_stream or segment.admitted)


def _key(catalog: Catalog, segment: speech_pb2.PreparedSegment) -> _Key:
    sound = speech_pb2.PreparedSegment(
        text=segment.text,
        words=segment.words,
        hints=segment.hints,
        voice=segment.voice,
        language=segment.language,
        speed=segment.speed,
        exact=segment.exact,
        resume_word=segment.resume_word,
        excerpt_end=segment.excerpt_end,
    )
    caller = current_caller.get()
    name = caller.name if caller else None
    return _Key(name, catalog.fingerprint, sound.SerializeToString(deterministic=True))


def _size(output: Output) -> int:
    if isinstance(output, RawAudio):
        return _OBJECT_BYTES + output.samples.nbytes
    return _OBJECT_BYTES * len(output.times)


async def _replayed(phrase: _Phrase) -> AsyncGenerator[Output, None]:
    for output in phrase.outputs:
        yield replace(output, is_cached=True) if isinstance(output, RawAudio) else output
