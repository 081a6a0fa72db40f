"""The voices that a call has used, so that it keeps them."""

from copy import copy
from dataclasses import replace

from cachetools import LRUCache

from voxroute.v1 import voice_pb2
from voxroute_core.base.languages import primary_language
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.admission import Admission
from voxroute_core.routing.catalog import Offer
from voxroute_core.stream.roles import Role
from voxroute_core.text.language_tracker import LanguageTracker

_MOST_ROLES = 64


class CallVoices:
    def __init__(self, tracker: LanguageTracker) -> None:
        self.tracker = tracker
        self.last_voice: VoiceId | None = None
        self.last_language = ""
        self._last_gender = voice_pb2.GENDER_UNSPECIFIED
        self._by_role: LRUCache[Role, VoiceId] = LRUCache(_MOST_ROLES)

    def held_for(self, role: Role) -> VoiceId | None:
        return self._by_role.get(role)

    def hold(self, role: Role, offer: Offer) -> None:
        voice = self._by_role[role] = VoiceId.parse(offer.voice)
        if not role.voice:  # One that the markup names is no model for the others.
            self.last_voice, self.last_language = voice, offer.language
            self._last_gender = offer.gender

    def snapshot(self) -> "CallVoices":
        copied = copy(self)
        copied._by_role = LRUCache(_MOST_ROLES)
        copied._by_role.update(self._by_role)
        return copied

    def restore(self, snapshot: "CallVoices") -> None:
        """A voice that was chosen but never heard is not worth keeping."""
        vars(self).update(vars(snapshot))

    def take_over(self, voice: VoiceId, options: SpeechOptions, language: str | None) -> None:
        """From another server."""
        if language and primary_language(language) != primary_language(self.tracker.current):
            self.tracker.adopt(primary_language(language), "")
        self._by_role[Role(options.language or self.tracker.current)] = self.last_voice = voice
        self.last_language = language or ""

    def options_for(
        self, role: Role, options: SpeechOptions, admission: Admission
    ) -> SpeechOptions:
        """The role's voice, unless no backend has it any more. Else the nearest to the last one."""
        wanted = role.applied_to(options)
        if self.last_voice:
            gender = self._last_gender or wanted.preferred_gender
            wanted = replace(wanted, strict=False, preferred_gender=gender)
        if voice := self.held_for(role):
            held = replace(wanted, voice=voice, allow_voice_change=wanted.may_change_voice)
            if not wanted.may_change_voice or admission.has_offer(replace(held, admitted=True)):
                return held
            wanted = replace(wanted, voice=None)
        if wanted.voice or not self.last_voice:
            return wanted
        return replace(
            wanted,
            preferred_voices=(self.last_voice, *wanted.preferred_voices),
            preferred_engine=self.last_voice.engine,
        )
