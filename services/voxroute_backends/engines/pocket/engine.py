"""The Pocket TTS engine."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import torch

from voxroute_backends.engine import (
    Capabilities,
    Description,
    Engine,
    EngineRequest,
    Licence,
    Reference,
    Speech,
    StartupError,
    UnavailableError,
    VoiceInfo,
)
from voxroute_backends.engines.pocket.catalogue import (
    PRESET_GENDERS,
    PRESET_LANGUAGES,
    PRESET_LICENCES,
    language_of,
    quality_of,
)
from voxroute_backends.engines.pocket.files import model_files
from voxroute_backends.engines.pocket.model import Model
from voxroute_backends.engines.pocket.settings import PocketSettings
from voxroute_backends.toolkit.devices import torch_device, torch_hardware

# Prose of this length is one prompt, or two.
_MAX_SEGMENT_LENGTH = 200
_ACCENT_PENALTY = 10

logger = logging.getLogger(__name__)


class PocketEngine(Engine[PocketSettings]):
    settings_type = PocketSettings
    code_licence = "MIT"
    weights_licence = Licence("CC-BY-4.0")

    def load(self) -> Capabilities:
        logging.getLogger("pocket_tts").setLevel(logging.CRITICAL)  # It quotes text, and chatters.
        # The library generates on one thread while it decodes on another, each with such a pool.
        torch.set_num_threads(max(1, self.resources.threads // 2))
        self._hardware = torch_hardware(self.settings.device, "pocket.device")
        self.models: dict[str, Model] = {}
        """By language."""
        return self._with_voices()

    def reload_voices(self, before: Capabilities) -> Capabilities:
        return self._with_voices() if self.settings.folder else before

    @classmethod
    def check(cls, settings: PocketSettings) -> None:
        for name in _model_names(settings).values():
            if settings.folder:
                model_files(name, settings.folder)

    def _with_voices(self) -> Capabilities:
        self._presets: dict[str, tuple[Model, Callable[[], Path]]] = {}
        self._cloners: dict[str, Model] = {}
        voices: list[VoiceInfo] = []
        defaults: list[str] = []
        for language, name in _model_names(self.settings).items():
            own = list(self._voices_of(name, language))
            if not own:
                raise StartupError(
                    f"{name} cannot clone voices, and has no presets: put some in its embeddings/"
                )
            voices += own
            if own[0].on_demand:
                defaults.append(own[0].name)
        return Capabilities(
            voices=voices,
            max_segment_length=_MAX_SEGMENT_LENGTH,
            hardware=self._hardware,
            runtime="torch",
            interleaves=False,
            preload=defaults,
        )

    def prepare(self, voice: str, source: Reference | Description | None) -> object:
        if isinstance(source, Reference):
            return self._cloners[voice].cloned_voice(source)
        model, fetch = self._presets[voice]
        try:
            return model.saved_voice(fetch())
        except StartupError as error:
            logger.error("%s", error)  # Its paths are for the operator, not for callers.
            raise UnavailableError(f"cannot load {voice}; see the backend's log") from None

    def synthesize(self, request: EngineRequest) -> Speech:
        return self.models[request.language].speak(request.prepared, request.text)

    def _voices_of(self, name: str, language: str) -> Iterator[VoiceInfo]:
        files = model_files(name, self.settings.folder)
        if language not in self.models:
            device = torch_device(self._hardware)
            self.models[language] = Model(files, device, self.settings.temperature)
        model = self.models[language]
        clone = VoiceInfo(
            name=f"clone-{language}",
            languages=[language],
            quality=quality_of(name),
            sample_rate=model.sample_rate,
            cost_profile=name,
            kind="clone",
        )
        # The first is the default, so native and unrestricted presets lead.
        native = {p for p in files.presets if PRESET_LANGUAGES.get(p, language) == language}
        for preset in sorted(files.presets, key=lambda p: (p not in native, p in PRESET_LICENCES)):
            # A name means the same whichever other models are loaded.
            is_plain = PRESET_LANGUAGES.get(preset, "en") == language
            voice = replace(
                clone,
                name=preset if is_plain else f"{preset}-{language}",
                kind="preset",
                quality=clone.quality - (0 if preset in native else _ACCENT_PENALTY),
                on_demand=True,
                licence=PRESET_LICENCES.get(preset),
                display_name=preset.replace("_", " ").title(),
                gender=PRESET_GENDERS.get(preset),
            )
            if self.settings.folder:
                voice = replace(voice, revision=str(files.presets[preset]().stat().st_ctime_ns))
            if preset in native and not voice.licence:
                files.presets[preset]()  # Now, since a download on first use holds up all speech.
            self._presets[voice.name] = model, files.presets[preset]
            yield voice
        if model.clones:
            self._cloners[clone.name] = model
            yield clone


def _model_names(settings: PocketSettings) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in settings.models:
        if (other := names.setdefault(language_of(name), name)) != name:
            raise StartupError(
                f"pocket.models: {other} and {name} speak the same language; keep one, "
                "or run a backend for each"
            )
    return names
