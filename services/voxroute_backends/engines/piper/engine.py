"""The Piper engine."""

import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from voxroute_backends.engine import (
    Capabilities,
    Engine,
    EngineRequest,
    Run,
    StartupError,
    TextReader,
    TimedSpeech,
    VoiceInfo,
    gain_to_target_db,
    sample_texts,
    silence,
)
from voxroute_backends.engines.piper.files import (
    card_beside,
    config_file,
    hub_path,
    is_in_folder,
    voice_files,
)
from voxroute_backends.engines.piper.frontend import Frontend
from voxroute_backends.engines.piper.licences import voice_licence
from voxroute_backends.engines.piper.model import Model, WindowedModel, load_model
from voxroute_backends.engines.piper.settings import PiperSettings
from voxroute_backends.engines.piper.speakers import speaker_of
from voxroute_backends.toolkit.phonemes.timing import WHOLE, Reading, timed_speech
from voxroute_backends.toolkit.vocoder.lanes import Lanes

_QUALITY_OF_GRADE = {"x_low": 30, "low": 35, "medium": 45, "high": 55}
# Piper has no cap, but the time to first audio grows with the sentence.
_MAX_SEGMENT_LENGTH = 300


class PiperEngine(Engine[PiperSettings]):
    settings_type = PiperSettings
    code_licence = "GPL-3.0-or-later"

    def load(self) -> Capabilities:
        self._voices: dict[str, tuple[Frontend, Model]] = {}
        self._lanes: Lanes | None = None
        self._phonemizing = threading.Lock()  # Not every phonemizer is thread-safe.
        return self._with_voices({})

    def reload_voices(self, before: Capabilities) -> Capabilities:
        return self._with_voices({voice.name: voice for voice in before.voices})

    @classmethod
    def check(cls, settings: PiperSettings) -> None:
        for name in _voice_names(settings):
            if settings.folder:
                voice_files(name, settings.folder)
            else:
                hub_path(name)

    def _with_voices(self, loaded: Mapping[str, VoiceInfo]) -> Capabilities:
        names = _voice_names(self.settings)
        self._voices = {name: self._voices[name] for name in names if name in loaded}
        voices = [loaded.get(name) or self._load_voice(name) for name in names]
        assert self._lanes is not None
        # No speed_range: durations are rounded up to frames, so the length scale misses the rate.
        return Capabilities(
            voices=voices,
            max_segment_length=_MAX_SEGMENT_LENGTH,
            runtime="onnx",
            tuning=self._lanes.describe(model.precision for _, model in self._voices.values()),
            concurrency=self._lanes.count,
            lane_parts=self._lanes.parts,
            excerpt_profiles=[
                name for name, (_, m) in self._voices.items() if isinstance(m, WindowedModel)
            ],
        )

    def synthesize(self, request: EngineRequest) -> TimedSpeech:
        frontend, model = self._voices[request.voice.name]
        # The host lays a death before the first yield on the text. espeak-ng cannot cause one.
        if frontend.uses_espeak:
            yield silence(0)
        with self._phonemizing:
            runs = list(frontend.runs(request.text, request.words, request.hints))
        yield silence(0)

        def read(run: Run) -> Reading:
            inputs = frontend.inputs(
                run,
                speaker=request.voice.speaker,
                noise_scale=self.settings.noise_scale,
                noise_w_scale=self.settings.noise_w_scale,
            )
            return model.read(inputs, frontend.id_edges(run), request.stretch)

        yield from timed_speech(runs, read, request, frontend.config.sample_rate)

    def text_reader(self, voice: str) -> TextReader:
        frontend = self._frontend(config_file(voice, self.settings.folder))
        return TextReader(frontend.language, frontend.runs)

    def _frontend(self, config_path: Path) -> Frontend:
        return Frontend(config_path, self.settings.folder, self.resources.cache_dir)

    def _load_voice(self, name: str) -> VoiceInfo:
        model_path, config_path = voice_files(name, self.settings.folder)
        frontend = self._frontend(config_path)
        text = sample_texts(frontend.language).ordinary
        try:
            with self._phonemizing:
                run = next(frontend.runs(text))
            # Without noise, every replica measures the same gain.
            sample = frontend.inputs(run, noise_scale=0, noise_w_scale=0)
        except ModuleNotFoundError as error:
            raise StartupError(
                f"{name} needs {error.name}: install piper-tts with its extra for this language, "
                f"such as `pip install 'piper-tts[{frontend.language.partition('-')[0]}]'`"
            ) from None
        sample_rate = frontend.config.sample_rate
        model = load_model(
            model_path,
            sample,
            self.resources,
            lanes=self._lanes,
            rewrite_front=self.settings.rewrite_front,
            precision=self.settings.vocoder_precision,
            sample_rate=sample_rate,
        )
        self._lanes = model.lanes
        self._voices[name] = frontend, model
        speaker, audio = speaker_of(name), np.concatenate([*model.read(sample).speak(WHOLE)])
        return VoiceInfo(
            name=name,
            languages=[frontend.language],
            quality=_QUALITY_OF_GRADE.get(frontend.grade, _QUALITY_OF_GRADE["medium"]),
            sample_rate=sample_rate,
            gain_db=gain_to_target_db(audio, sample_rate),
            speakers=frontend.speakers,
            cost_profile=name,
            licence=voice_licence(name, card_beside(model_path)),
            display_name=speaker.display_name,
            gender=speaker.gender,
            accent=speaker.accent,
        )


def _voice_names(settings: PiperSettings) -> list[str]:
    first, *others = dict.fromkeys(settings.voices)
    if (folder := settings.folder) and "voices" not in settings.model_fields_set:
        others = [name for name in others if is_in_folder(name, folder)]
    return [first, *others]
