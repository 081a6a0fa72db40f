"""A voice as our engine speaks it and as the stock graph does, before trimming."""

from functools import cached_property

import numpy as np
from piper import PiperVoice, SynthesisConfig

from tests.support.engines import resources, samples_of
from voxroute_backends.engines.kokoro.engine import KokoroEngine
from voxroute_backends.engines.kokoro.files import load_vocabulary, model_path
from voxroute_backends.engines.kokoro.g2p import Tokenizer
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE, StockModel
from voxroute_backends.engines.kokoro.voices import load_voices, style_for
from voxroute_backends.engines.piper.engine import PiperEngine
from voxroute_backends.engines.piper.files import voice_files
from voxroute_backends.engines.piper.settings import PiperSettings
from voxroute_core.settings.loader import SettingsLoader


class Kokoro:
    """On the windowed path. The models load on first use."""

    sample_rate = SAMPLE_RATE

    def __init__(self, name):
        self.name, self.title, self.model = name, f"Kokoro {name}", model_path(None)
        self._settings = SettingsLoader().section("kokoro", KokoroSettings)
        self._voice = load_voices(self._settings)[name]
        self._tokenizer = Tokenizer(load_vocabulary(None))

    def ours(self, text):
        return samples_of(self._engine, text, f"kokoro/{self.name}", profile="windowed")

    def stock(self, text):
        (tokens,) = self._tokenizer.tokenize(text, "en-US")
        return next(self._stock.speak(tokens, style_for([(self._voice, 1)], len(tokens))))

    @cached_property
    def _engine(self):
        engine = KokoroEngine(self._settings, resources())
        # Otherwise the engine would take the exact path, and be compared with itself.
        if not any(voice.name == self.name and voice.fast_path for voice in engine.load().voices):
            raise RuntimeError(f"{self.title} has no windowed path with these settings")
        return engine

    @cached_property
    def _stock(self):
        return StockModel(self.model, resources().threads)


class Piper:
    """With its noise off, since that cannot be seeded. The models load on first use."""

    def __init__(self, name, precision="auto"):
        self.name, self.title, self.model = name, f"Piper {name}", voice_files(name, None)[0]
        self._precision = precision

    @property
    def sample_rate(self):
        return self._stock.config.sample_rate

    def ours(self, text):
        return samples_of(self.engine, text, f"piper/{self.name}")

    def stock(self, text):
        quiet = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
        return np.concatenate([c.audio_float_array for c in self._stock.synthesize(text, quiet)])

    @cached_property
    def engine(self):
        settings = PiperSettings(
            voices=[self.name],
            noise_scale=0,
            noise_w_scale=0,
            rewrite_front=self._precision != "fp32",
            vocoder_precision=self._precision,
        )
        engine = PiperEngine(settings, resources())
        engine.load()
        return engine

    @cached_property
    def _stock(self):
        return PiperVoice.load(self.model)
