"""What each sentence asks of a voice: a language, and what its markup adds."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import regex
from babel import Locale

from voxroute import VoxrouteError
from voxroute.enums import gender_number
from voxroute.v1 import voice_pb2
from voxroute_core.base.errors import field_error
from voxroute_core.base.languages import primary_language
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions, parse_language, parse_voice
from voxroute_core.routing.admission import Admission
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.text.detect import hints_at_another
from voxroute_core.text.language_tracker import LanguageTracker
from voxroute_core.text.sentence import Sentence

# Google's and Azure's names begin with their language: de-DE-KatjaNeural.
_VENDORS_LANGUAGE = regex.compile(r"[a-z]{2,3}-[A-Z]{2}(?=-)")


class Role(NamedTuple):
    """Sentences with the same one get the same voice."""

    language: str
    voice: VoiceId | None = None
    """One that the markup names."""
    gender: voice_pb2.Gender.ValueType = voice_pb2.GENDER_UNSPECIFIED

    def applied_to(self, options: SpeechOptions) -> SpeechOptions:
        options = replace(options, language=self.language)
        if self.voice:
            unspecified = voice_pb2.GENDER_UNSPECIFIED
            return replace(options, voice=self.voice, custom_voice=None, gender=unspecified)
        return replace(options, gender=self.gender) if self.gender else options


def markup_language(sentence: Sentence) -> str | None:
    named = _VENDORS_LANGUAGE.match(sentence.voice)
    try:
        return parse_language(named[0] if named else sentence.language, "text")
    except VoxrouteError:
        return None


class RoleFinder:
    """For one stream. Markup goes first, then the request, its voice, and the text itself."""

    def __init__(
        self,
        options: SpeechOptions,
        tracker: LanguageTracker,
        sentences: SentenceQueue,
        admission: Admission,
    ) -> None:
        self._options = options
        self._tracker = tracker
        self._sentences = sentences
        self._admission = admission
        self._is_first = True
        self._drafts_language: tuple[str, str] | None = None
        """And the text that showed it."""

    async def of(self, sentence: Sentence) -> tuple[Role | None, bool]:
        """None for a draft whose language is in doubt. Also says whether markup was ignored."""
        voice = self._marked_voice(sentence.voice)
        language = markup_language(sentence)
        gender = gender_number(sentence.gender)
        is_ignored = bool(sentence.voice and not voice) or bool(sentence.language and not language)
        if voice:
            if not (language and self._can_speak(Role(language, voice))):
                named = Role("", voice).applied_to(self._options)
                language = self._admission.languages_of(named)[0]
            return Role(language, voice), is_ignored
        if language and not self._can_speak(Role(language)):
            language, is_ignored = None, True
        if not (language := language or await self._language_of(sentence)):
            return None, is_ignored
        role = Role(language, None, gender)
        if gender and not self._can_speak(role):
            return Role(role.language), True
        return role, is_ignored

    def keep_drafts_language(self) -> None:
        """Some of the last draft is spoken, so the rest would need good evidence to differ."""
        if self._drafts_language:
            self._tracker.adopt(*self._drafts_language)

    async def _language_of(self, sentence: Sentence) -> str | None:
        options, tracker, text = self._options, self._tracker, sentence.text
        if options.language:
            return options.language
        if options.voice:
            return self._among_the_voices(text)
        found = tracker.evident_in(text, self._spoken)
        self._drafts_language = (found, text) if found and sentence.is_draft else None
        if sentence.is_draft:  # Names alone show no language, and the rest may be in any.
            return found if found and primary_language(found) in self._spoken else None
        if found is None and self._is_first and not tracker.is_settled:
            text = await self._sentences.opening(may_wait=self._doubts(text))
            found = tracker.evident_in(text, self._spoken)
        self._is_first = False
        if found:
            if primary_language(found) not in self._spoken:
                self._refuse(found, sentence.starts[0])
            tracker.adopt(found, text)
        return tracker.current

    def _doubts(self, text: str) -> bool:
        return hints_at_another(text, self._spoken, primary_language(self._tracker.current))

    def _among_the_voices(self, text: str) -> str:
        """A voice that the caller named is never swapped, but it may speak several languages."""
        tags, tracker = self._voices_languages, self._tracker
        if primary_language(tracker.current) not in tags or not tracker.is_settled:
            tracker.adopt(next(iter(tags.values())), "")
        if len(tags) > 1 and (found := tracker.evident_in(text, tags)):
            tracker.adopt(found if primary_language(found) in tags else tracker.current, text)
        return tags[primary_language(tracker.current)]

    @cached_property
    def _spoken(self) -> set[str]:
        return self._admission.languages(self._options)

    @cached_property
    def _voices_languages(self) -> dict[str, str]:
        tags: dict[str, str] = {}
        for tag in self._admission.languages_of(self._options):
            tags.setdefault(primary_language(tag), tag)
        return tags

    def _marked_voice(self, name: str) -> VoiceId | None:
        try:
            voice = parse_voice(name, "text") if "/" in name else None
        except VoxrouteError:
            return None
        return voice if voice and self._can_speak(Role("", voice)) else None

    def _can_speak(self, role: Role) -> bool:
        return self._admission.has_offer(role.applied_to(self._options))

    def _refuse(self, language: str, position: int) -> None:
        """Unless a backend that is still loading may speak it."""
        try:
            self._admission.refuse_impossible(replace(self._options, language=language))
        except VoxrouteError as error:
            if error.reason != "UNSUPPORTED_LANGUAGE":
                raise
            name = Locale("en").languages.get(language, language)
            problem = (
                f"the text from character {position} is in {name} ({language}), which no allowed "
                f"voice speaks; supported: {error.metadata.get('supported_languages')}. The "
                "operator can add a voice for it, for instance to piper.voices. To have it read "
                "anyway, set the language to a supported one"
            )
            metadata = {**error.metadata, "detected_language": language}
            raise field_error(
                error.field, problem, reason=error.reason, metadata=metadata
            ) from None
