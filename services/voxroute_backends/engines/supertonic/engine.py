"""The Supertonic engine."""

import logging
from copy import copy

from supertonic import config

from voxroute_backends.engine import (
    Capabilities,
    Engine,
    EngineRequest,
    Gender,
    Licence,
    Speech,
    VoiceInfo,
)
from voxroute_backends.engines.supertonic.files import model_folder
from voxroute_backends.engines.supertonic.model import Model
from voxroute_backends.engines.supertonic.settings import SupertonicSettings

_BEST_QUALITY = 75
_QUALITY_WITH_FEW_STEPS = {1: 10, 2: 25, 3: 50, 4: 62, 5: 70, 6: 72, 7: 74}
# The library's own pace is a little above the model's, and is our speed of 1.
_PACE = config.DEFAULT_SPEED
_GENDERS: dict[str, Gender] = {
    **{f"F{number}": "female" for number in range(1, 6)},
    **{f"M{number}": "male" for number in range(1, 6)},
}


class SupertonicEngine(Engine[SupertonicSettings]):
    settings_type = SupertonicSettings
    code_licence = "MIT"
    weights_licence = Licence("OpenRAIL-M")

    def load(self) -> Capabilities:
        logging.getLogger("supertonic").setLevel(logging.CRITICAL)  # It raises what it logs.
        self.model = Model(model_folder(self.settings.folder), self.resources.threads)
        return self._capabilities()

    def reload_voices(self, before: Capabilities) -> Capabilities:
        self.check(self.settings)
        self.model = copy(self.model)
        self.model.read_styles()
        return self._capabilities()

    @classmethod
    def check(cls, settings: SupertonicSettings) -> None:
        if settings.folder:
            model_folder(settings.folder)

    def _capabilities(self) -> Capabilities:
        voices = [
            VoiceInfo(
                name=name,
                languages=config.SUPPORTED_LANGUAGES,
                quality=_QUALITY_WITH_FEW_STEPS.get(self.settings.steps, _BEST_QUALITY),
                sample_rate=self.model.sample_rate,
                gender=_GENDERS.get(name),
            )
            for name in self.model.styles
        ]
        return Capabilities(
            voices=voices,
            # Hangul counts three units a syllable, which keeps Korean under its own lower limit.
            max_segment_length=config.DEFAULT_MAX_CHUNK_LENGTH,
            runtime="onnx",
            speed_range=(config.MIN_SPEED / _PACE, config.MAX_SPEED / _PACE),
        )

    def synthesize(self, request: EngineRequest) -> Speech:
        return self.model.speak(
            request.text,
            voice=request.voice.name,
            language=request.language,
            speed=request.speed * _PACE,
            steps=self.settings.steps,
        )
