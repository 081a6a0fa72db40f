"""The Kokoro engine."""

import logging
import threading
from copy import copy

from voxroute.extras import install_hint
from voxroute_backends.engine import (
    Capabilities,
    Engine,
    EngineRequest,
    Licence,
    StartupError,
    TextReader,
    TimedSpeech,
    VoiceInfo,
    is_within,
    sample_texts,
    silence,
)
from voxroute_backends.engines.kokoro.calibration import REMEDY
from voxroute_backends.engines.kokoro.cut_model import CutModel
from voxroute_backends.engines.kokoro.files import load_vocabulary, model_path, without_padding
from voxroute_backends.engines.kokoro.g2p import Tokenizer, needed_extra, uses_espeak
from voxroute_backends.engines.kokoro.gpu_model import GpuModel
from voxroute_backends.engines.kokoro.graphs import KNOWN_MODEL_SHA256
from voxroute_backends.engines.kokoro.library import LibraryModel
from voxroute_backends.engines.kokoro.model import Model
from voxroute_backends.engines.kokoro.predictor import Predictor, predictor_path
from voxroute_backends.engines.kokoro.settings import DEVICE_SETTING, KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE, StockModel
from voxroute_backends.engines.kokoro.voices import (
    KokoroVoice,
    load_voices,
    standard_voices,
    style_for,
    with_custom_voices,
)
from voxroute_backends.toolkit.extras import extra_needed
from voxroute_backends.toolkit.onnx.cache import file_sha256
from voxroute_backends.toolkit.onnx.devices import onnx_hardware
from voxroute_backends.toolkit.phonemes.timing import timed_speech

_QUALITY = 80
# The model takes 510 phonemes, but the exact path's memory grows with the sentence.
_MAX_SEGMENT_LENGTH = 200
_SAMPLE_PHONEMES = "jʊɹ tˈeɪbəl ɪz ɹˈɛdi nˈaʊ."

logger = logging.getLogger(__name__)


class KokoroEngine(Engine[KokoroSettings]):
    settings_type = KokoroSettings
    # The model's code in every runtime, and then espeak-ng and phonemizer.
    code_licence = "Apache-2.0 AND MIT AND GPL-3.0-or-later"
    weights_licence = Licence("Apache-2.0")

    def load(self) -> Capabilities:
        runtime = self.settings.runtime
        self._phonemizing = threading.Lock()  # misaki is not thread-safe.
        with extra_needed("kokoro" if runtime == "onnx" else f"kokoro-{runtime}"):
            # Voices first: if they are missing, the model's download would be in vain.
            self._standard_voices = standard_voices(self.settings)
            self._voices = _speakable(with_custom_voices(self._standard_voices, self.settings))
            self._model = self._load_onnx() if runtime == "onnx" else self._load_library()
        return self._capabilities()

    def reload_voices(self, before: Capabilities) -> Capabilities:
        self._voices = _speakable(with_custom_voices(self._standard_voices, self.settings))
        if isinstance(self._model, CutModel) and self._model.predictor:
            self._model = copy(self._model)
            self._model.predictor = self._load_predictor()
        return self._capabilities()

    @classmethod
    def check(cls, settings: KokoroSettings) -> None:
        is_local = settings.voices or settings.folder
        with_custom_voices(standard_voices(settings) if is_local else {}, settings)

    def _capabilities(self) -> Capabilities:
        voices = [self._describe(voice) for voice in self._voices.values()]
        # No speed_range: the model's own control misses the rate, and drops words when fast.
        return Capabilities(
            voices=voices,
            max_segment_length=_MAX_SEGMENT_LENGTH,
            hardware=self._model.hardware,
            runtime=self.settings.runtime,
            tuning=self._model.tuning,
            concurrency=self._model.concurrency,
            lane_parts=self._model.lane_parts,
            excerpt_profiles=sorted({v.fast_path.cost_profile for v in voices if v.fast_path}),
        )

    def synthesize(self, request: EngineRequest) -> TimedSpeech:
        blend = [(self._voices[name], share) for name, share in request.voice.weights]
        # The host lays a death before the first yield on the text. espeak-ng cannot cause one.
        if uses_espeak(request.language):
            yield silence(0)
        with self._phonemizing:
            runs = list(
                self._tokenizer.runs(request.text, request.language, request.words, request.hints)
            )
        yield silence(0)
        yield from timed_speech(
            runs,
            lambda run: self._model.read(self._tokenizer.encode(run), blend, request),
            request,
            SAMPLE_RATE,
        )

    def text_reader(self, voice: str) -> TextReader:
        found = load_voices(self.settings).get(voice)
        if found is None:
            raise StartupError("there is no such voice")
        if extra := needed_extra(found.language):
            raise StartupError(install_hint(extra))
        # The other runtimes' folders have the same symbols, but only in the model's own files.
        folder = self.settings.folder if self.settings.runtime == "onnx" else None
        tokenizer, language = Tokenizer(load_vocabulary(folder)), found.language
        return TextReader(language, lambda text, *spans: tokenizer.runs(text, language, *spans))

    def _load_library(self) -> Model:
        if self.settings.runtime == "torch":
            from voxroute_backends.engines.kokoro.torch_model import TorchModel

            model: LibraryModel = TorchModel(self.settings, self.resources.threads)
        else:
            from voxroute_backends.engines.kokoro.mlx_model import MlxModel

            model = MlxModel(self.settings)
        self._load_tokenizer(without_padding(model.vocabulary))
        return model

    def _load_onnx(self) -> Model:
        hardware = onnx_hardware(self.settings.device, DEVICE_SETTING)
        vocabulary = load_vocabulary(self.settings.folder)
        self._load_tokenizer(vocabulary)
        path = model_path(self.settings.folder)
        if file_sha256(path) != KNOWN_MODEL_SHA256:
            logger.warning("%s is not the known model file, so it speaks whole sentences", path)
            return StockModel(path, self.resources.threads, hardware)
        if hardware == "cuda":
            return GpuModel(path, self.resources)
        model = CutModel(path, self.resources)
        if not self.settings.exact:
            model.predictor = self._load_predictor()
            tokens = [vocabulary[symbol] for symbol in _SAMPLE_PHONEMES]
            style = style_for([(next(iter(self._voices.values())), 1.0)], len(tokens))
            model.front_precision = self.settings.front_precision
            model.tune(self.settings, model.front.in_int8(tokens, style))
        return model

    def _load_predictor(self) -> Predictor:
        predictor = Predictor.load(predictor_path(KNOWN_MODEL_SHA256))
        for voice in self._voices.values():
            if voice.centre and not predictor.covers(voice):
                if not predictor.fits(voice.centre):
                    raise StartupError(
                        f"{voice.name}'s calibration is not for this model; {REMEDY}"
                    )
                predictor = predictor.with_voice(voice.digest, voice.centre)
        if rest := [name for name, voice in self._voices.items() if not predictor.covers(voice)]:
            logger.info("voices that speak a whole sentence at a time: %s", ", ".join(rest))
        return predictor

    def _load_tokenizer(self, vocabulary: dict[str, int]) -> None:
        self._tokenizer = Tokenizer(vocabulary)
        spoken = {voice.language for voice in self._voices.values()}
        # The default need not suit a folder of other voices, but the operator's own list must.
        required = "preload" in self.settings.model_fields_set
        for wanted in self.settings.preload:
            languages = [tag for tag in spoken if is_within(tag, wanted) or is_within(wanted, tag)]
            if extra := needed_extra(wanted):
                raise StartupError(f"kokoro.preload has {wanted}: {install_hint(extra)}")
            if required and not languages:
                raise StartupError(
                    f"kokoro.preload has {wanted}, but the voices speak {', '.join(sorted(spoken))}"
                )
            for language in languages:
                self._tokenizer.pronouncer(language).pronounce(sample_texts(language).ordinary)

    def _describe(self, voice: KokoroVoice) -> VoiceInfo:
        return VoiceInfo(
            name=voice.name,
            languages=[voice.language],
            quality=_QUALITY,
            sample_rate=SAMPLE_RATE,
            gain_db=voice.gain_db,
            blendable=True,
            cost_profile="exact",
            fast_path=self._model.fast_path(voice),
            display_name=voice.display_name,
            gender=voice.gender,
            accent=voice.accent,
        )


def _speakable(voices: dict[str, KokoroVoice]) -> dict[str, KokoroVoice]:
    extras = {name: needed_extra(voice.language) for name, voice in voices.items()}
    missing = ",".join(sorted(set(filter(None, extras.values()))))
    speakable = {name: voice for name, voice in voices.items() if not extras[name]}
    if not speakable:
        raise StartupError(f"no voice can be spoken yet: {install_hint(missing)}")
    if missing:
        logger.info("for %d more voices, %s", len(voices) - len(speakable), install_hint(missing))
    return speakable
