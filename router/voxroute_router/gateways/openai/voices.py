"""Turns the voice names of other servers' clients into voice ids."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import grpc

from voxroute import VoxrouteError
from voxroute.enums import gender_number
from voxroute.v1 import voice_pb2
from voxroute_core.base.errors import field_error, quoted
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Catalog
from voxroute_router.fleet.fleet import Fleet
from voxroute_router.openai_names import ALIAS_GENDERS
from voxroute_router.settings import RouterSettings

_WEIGHT = re.compile(r" ?\((\d*)(\.\d+)?\)")


class VoiceNames:
    def __init__(self, fleet: Fleet, settings: RouterSettings) -> None:
        self._fleet = fleet
        self._settings = settings

    @property
    def aliases(self) -> Collection[str]:
        return self._settings.voice_aliases.keys()

    def voices_of(self, alias: str) -> tuple[VoiceId, ...]:
        return tuple(map(VoiceId.parse, self._settings.voice_aliases[alias]))

    def voice_id(self, name: str, pinned_engine: str | None = None) -> str:
        """Empty for an alias, which only prefers some voices."""
        if name in self.aliases:
            return ""
        voice = with_our_weights(name)
        if not name or "/" in voice:
            return voice
        catalogs = self._catalogs()
        if engine := pinned_engine or engine_with(voice, catalogs):
            return f"{engine}/{voice}"
        if not (catalogs and all(catalog.engine for catalog in catalogs)):
            message = f"no backend that has answered so far has the voice {quoted(name)}"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "NO_BACKEND_READY")
        problem = f"{quoted(name)} is no backend's voice, nor {', '.join(self.aliases)}"
        raise field_error("voice", problem, reason="UNKNOWN_VOICE")

    def preferring(self, name: str, options: SpeechOptions) -> SpeechOptions:
        """With the preferences of that name, if it is an alias."""
        if name not in self.aliases:
            return options
        voices = self.voices_of(name)
        gender = options.gender or alias_gender(name, voices, self._catalogs())
        return replace(
            options, preferred_voices=voices, preferred_gender=gender, gender_before_budget=True
        )

    def _catalogs(self) -> list[Catalog]:
        return [replica.catalog for replica in self._fleet.replicas()]


def with_our_weights(voice: str) -> str:
    """Kokoro-FastAPI writes the blend `a:2+b:1` as `a(2) + b(1)`."""
    names, at, speaker = voice.partition("@")
    names = "+".join(part.strip() for part in names.split("+"))
    return _WEIGHT.sub(_our_weight, names) + at + speaker


def _our_weight(match: re.Match[str]) -> str:
    return f":{match[1] or 0}{match[2] or ''}"


def engine_with(voice: str, catalogs: Iterable[Catalog]) -> str | None:
    """Of the engines that have a voice of this bare name, the one where it ranks highest."""
    name = re.split("[:+@]", voice, maxsplit=1)[0]
    found = [
        (known.non_commercial, -known.quality, catalog.engine)
        for catalog in catalogs
        if (known := catalog.voice(f"{catalog.engine}/{name}"))
    ]
    return min(found)[-1] if found else None


def alias_gender(
    alias: str, voices: Iterable[VoiceId], catalogs: Sequence[Catalog]
) -> voice_pb2.Gender.ValueType:
    """That of its first voice whose gender the fleet knows, or else of OpenAI's voice."""
    found = (catalog.voice(voice.text) for voice in voices for catalog in catalogs)
    usual = gender_number(ALIAS_GENDERS.get(alias))
    return next((voice.gender for voice in found if voice and voice.gender), usual)
