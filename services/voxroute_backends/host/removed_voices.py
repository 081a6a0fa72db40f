"""Voices that a reload took away. They are not offered, but streams that have them go on."""

from cachetools import TTLCache

from voxroute_backends.host.loaded import LoadedEngine
from voxroute_core.request.options import parse_voice

# As long as a stream waits for its client, by default.
_KEEP_SECONDS = 600.0
_MAX_VOICES = 1024


class RemovedVoices:
    def __init__(self) -> None:
        self._engines: TTLCache[str, LoadedEngine] = TTLCache(_MAX_VOICES, _KEEP_SECONDS)

    def update(self, before: LoadedEngine, after: LoadedEngine) -> None:
        self._engines.update(dict.fromkeys(before.voices.keys() - after.voices.keys(), before))
        for name in after.voices:
            self._engines.pop(name, None)

    def engine_with(self, voice: str) -> LoadedEngine | None:
        """The last that had it, if the voice or a part of the blend is removed."""
        for name, _ in parse_voice(voice, "segment.voice").weights if self._engines else ():
            if engine := self._engines.get(name):
                self._engines[name] = engine  # It is kept while it is used.
                return engine
        return None

    def forget_unused(self) -> None:
        self._engines.expire()
