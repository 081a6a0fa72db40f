"""Finds the voices of one backend that can serve a request."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from cachetools import LRUCache

from voxroute.enums import GENDER, VOICE_KIND
from voxroute.v1 import backend_pb2, decision_pb2, voice_pb2
from voxroute_core.base.errors import quoted
from voxroute_core.base.languages import is_within, primary_language
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions

_Blend = Sequence[tuple[voice_pb2.Voice, float]]
_Needs = tuple[str, bool, bool, bool]
"""All that `_objection` reads from a request."""


@dataclass(frozen=True, slots=True)
class Offer:
    """A voice that can serve a request."""

    voice: str
    language: str
    quality: int
    right_region: bool
    """False for an American voice when British English was asked for."""
    cost_profile: str
    on_demand: bool = False
    preference: int = 0
    """Its place among the request's preferred voices of its engine."""
    gender: voice_pb2.Gender.ValueType = voice_pb2.GENDER_UNSPECIFIED
    exact: bool = False
    """It is to take no shortcut that changes the sound."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    """Why a backend has no offer."""

    verdict: decision_pb2.Verdict.ValueType
    reason: str


@dataclass(frozen=True, slots=True)
class GenderMismatch(Mismatch):
    """It would have an offer, but for the gender that was asked for."""


@dataclass(frozen=True, slots=True)
class ExactMismatch(Mismatch):
    """It would have an offer, but it cannot be told to leave out its fast path."""


class Catalog:
    """A backend's capabilities, indexed."""

    def __init__(self, capabilities: backend_pb2.Capabilities) -> None:
        self.capabilities = capabilities
        self.engine = capabilities.engine
        self.lanes = capabilities.concurrency or 1
        self.excerpt_profiles = frozenset(capabilities.excerpt_profiles)
        self.fingerprint = hash(capabilities.SerializeToString(deterministic=True))
        """The same for replicas that can stand in for each other."""
        self._by_id = {voice.id: voice for voice in capabilities.voices}
        self._by_language: dict[str, list[voice_pb2.Voice]] = defaultdict(list)
        self._tags_by_kind: dict[str, set[str]] = defaultdict(set)
        self._usable_languages: dict[_Needs, set[str]] = {}
        self._offers: LRUCache[tuple[object, ...], list[Offer] | Mismatch] = LRUCache(32)
        for voice in capabilities.voices:
            self._tags_by_kind[_kind(voice)].update(voice.languages)
            for language in {primary_language(tag) for tag in voice.languages}:
                self._by_language[language].append(voice)

    def voice(self, voice_id: str) -> voice_pb2.Voice | None:
        return self._by_id.get(voice_id)

    def engine_speed(self, speed: float) -> float:
        """The nearest that the engine itself speaks at. Stretching makes up the rest."""
        able = self.capabilities
        return min(max(speed, able.min_engine_speed), able.max_engine_speed or speed)

    def languages(self, options: SpeechOptions) -> Iterable[str]:
        """The tags of its voices of the kind that the request needs."""
        return self._tags_by_kind.get(_kind_needed(options), ())

    def primary_languages(self, options: SpeechOptions) -> set[str]:
        """Those of the voices that the request may use."""
        key = _needs(options)
        if key not in self._usable_languages:
            self._usable_languages[key] = {
                language
                for language, voices in self._by_language.items()
                if not all(self._objection(voice, options) for voice in voices)
            }
        return self._usable_languages[key]

    def speakers_of(self, language: str) -> list[voice_pb2.Voice]:
        """The voices that speak the language, in any region."""
        return self._by_language.get(primary_language(language), [])

    def best_offers(self, options: SpeechOptions) -> list[Offer] | Mismatch:
        """The preferred voice of each quality and regional fit."""
        language = options.language or options.default_language
        key = _needs(options), language, options.speed, options.gender, options.preferred_gender
        if (offers := self._offers.get(key)) is None:
            offers = self._offers[key] = self._find_offers(options, language)
        return offers

    def _find_offers(self, options: SpeechOptions, language: str) -> list[Offer] | Mismatch:
        kind = _kind_needed(options)
        if kind not in self._tags_by_kind:
            reason = "has no preset voices" if kind == "preset" else f"cannot {kind} voices"
            return Mismatch(decision_pb2.VERDICT_WRONG_KIND, reason)
        usable = []
        mismatch = Mismatch(decision_pb2.VERDICT_NO_LANGUAGE, f"does not speak {language}")
        for voice in self.speakers_of(language):
            if _kind(voice) != kind:
                continue
            if objection := self._objection(voice, options):
                mismatch = objection
            else:
                usable.append(voice)
        if not usable:
            return mismatch
        if kind == "preset" and (gender := options.gender or options.preferred_gender):
            fitting = [voice for voice in usable if voice.gender == gender]
            if options.gender and not fitting:
                reason = f"has no {GENDER.name(gender)} voice for {language}"
                return GenderMismatch(decision_pb2.VERDICT_NO_VOICE, reason)
            usable = fitting or usable
        offers: dict[tuple[bool, int], Offer] = {}
        for voice in usable:
            tag = _closest_language(voice, language)
            assert tag is not None
            rank = (is_within(tag, language), voice.quality)
            if rank not in offers:
                offers[rank] = Offer(
                    voice.id,
                    tag,
                    voice.quality,
                    right_region=rank[0],
                    cost_profile=_profile([(voice, 1.0)], options),
                    on_demand=voice.on_demand,
                    gender=voice.gender,
                    exact=options.exact,
                )
        return list(offers.values())

    def preferred_offers(self, options: SpeechOptions) -> list[Offer]:
        own = (voice for voice in options.preferred_voices if voice.engine == self.engine)
        offers = enumerate(self.named_offer(voice, options) for voice in own)
        return [
            replace(offer, preference=place)
            for place, offer in offers
            if isinstance(offer, Offer) and (not options.gender or offer.gender == options.gender)
        ]

    def named_offer(self, wanted: VoiceId, options: SpeechOptions) -> Offer | Mismatch:
        voices = []
        for name, _ in wanted.weights:
            voice_id = f"{wanted.engine}/{name}"
            if voice_id not in self._by_id:
                return Mismatch(decision_pb2.VERDICT_NO_VOICE, f"has no voice {quoted(voice_id)}")
            if objection := self._objection(self._by_id[voice_id], options):
                return objection
            voices.append(self._by_id[voice_id])
        first, language = voices[0], options.language
        if wanted.is_blend and not all(voice.blendable for voice in voices):
            return Mismatch(decision_pb2.VERDICT_NO_VOICE, "cannot blend these voices")
        if wanted.speaker is not None and wanted.speaker not in first.speakers:
            reason = f"has no speaker {quoted(wanted.speaker)} in {first.id}"
            return Mismatch(decision_pb2.VERDICT_NO_VOICE, reason)
        tag = _closest_language(first, language) if language else first.languages[0]
        if tag is None:
            reason = f"{first.id} speaks {', '.join(first.languages)}, not {language}"
            return Mismatch(decision_pb2.VERDICT_NO_LANGUAGE, reason)
        is_mixed = any(voice.gender != first.gender for voice in voices)
        gender = voice_pb2.GENDER_UNSPECIFIED if is_mixed else first.gender
        if options.gender and gender and gender != options.gender:
            reason = f"{first.id} is {GENDER.name(gender)}, not {GENDER.name(options.gender)}"
            return GenderMismatch(decision_pb2.VERDICT_NO_VOICE, reason)
        blend = [(voice, share) for voice, (_, share) in zip(voices, wanted.weights, strict=True)]
        return Offer(
            wanted.text,
            tag,
            min(voice.quality for voice in voices),
            right_region=True,
            cost_profile=_profile(blend, options),
            on_demand=first.on_demand,
            gender=gender,
            exact=options.exact,
        )

    def _objection(self, voice: voice_pb2.Voice, options: SpeechOptions) -> Mismatch | None:
        if unfit := _unfitness(voice, options):
            return unfit
        if options.exact and voice.HasField("fast_path") and not self.capabilities.takes_exact:
            reason = "is of a version that cannot be asked for exact speech"
            return ExactMismatch(decision_pb2.VERDICT_NO_VOICE, reason)
        return None


def _kind(voice: voice_pb2.Voice) -> str:
    return VOICE_KIND.name(voice.kind) if voice.kind else "preset"


def _kind_needed(options: SpeechOptions) -> str:
    return options.custom_voice.kind if options.custom_voice else "preset"


def _needs(options: SpeechOptions) -> _Needs:
    has_transcript = bool(options.custom_voice and options.custom_voice.text)
    return _kind_needed(options), has_transcript, options.allow_non_commercial, options.exact


def _unfitness(voice: voice_pb2.Voice, options: SpeechOptions) -> Mismatch | None:
    kind, custom = _kind(voice), options.custom_voice
    if custom and kind != custom.kind:
        reason = f"{voice.id} is a {kind} voice, so it cannot {custom.kind}"
        return Mismatch(decision_pb2.VERDICT_WRONG_KIND, reason)
    if not custom and kind != "preset":
        reason = f"{voice.id} speaks only for a request that has a {kind}"
        return Mismatch(decision_pb2.VERDICT_WRONG_KIND, reason)
    if custom and voice.needs_transcript and not custom.text:
        reason = f"{voice.id} needs the recording's transcript"
        return Mismatch(decision_pb2.VERDICT_NO_TRANSCRIPT, reason)
    if voice.non_commercial and not options.allow_non_commercial:
        reason = f"{voice.id} is under {voice.licence}, and allow_non_commercial is not set here"
        return Mismatch(decision_pb2.VERDICT_NON_COMMERCIAL, reason)
    return None


def _closest_language(voice: voice_pb2.Voice, wanted: str) -> str | None:
    related = [tag for tag in voice.languages if primary_language(tag) == primary_language(wanted)]
    return max(related, key=lambda tag: is_within(tag, wanted), default=None)


def _profile(blend: _Blend, options: SpeechOptions) -> str:
    first = blend[0][0]
    fast = first.fast_path
    applies = first.HasField("fast_path") and fast.min_speed <= options.speed <= fast.max_speed
    if applies and not options.exact and _spread(blend) <= fast.max_blend_spread:
        return fast.cost_profile
    return first.cost_profile


def _spread(blend: _Blend) -> float:
    """The variance of its voices' positions, which is a sum over their pairs."""
    spread, placed = 0.0, [(voice.fast_path.blend_position, share) for voice, share in blend]
    for (one, share), (other, other_share) in combinations(placed, 2):
        if not one or len(one) != len(other):
            return math.inf
        spread += share * other_share * math.dist(one, other) ** 2
    return spread
