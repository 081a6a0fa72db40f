"""The engines' own output, before trimming, against the stock graphs."""

import numpy as np
from piper import PiperVoice, SynthesisConfig

from tests.benchmarks.common import SENTENCES, Result
from tests.support.engines import resources, samples_of
from tests.support.whisper import edit_distance, transcribe, words
from voxroute_backends.fidelity import level_difference_db, log_mel_distance_db
from voxroute_backends.kokoro.engine import KokoroEngine
from voxroute_backends.kokoro.files import load_vocabulary, model_path
from voxroute_backends.kokoro.g2p import Tokenizer
from voxroute_backends.kokoro.settings import KokoroSettings
from voxroute_backends.kokoro.stock import SAMPLE_RATE, StockModel
from voxroute_backends.kokoro.voices import load_voices, style_for
from voxroute_backends.piper.engine import PiperEngine
from voxroute_backends.piper.files import voice_files
from voxroute_backends.piper.settings import PiperSettings
from voxroute_core.settings import SettingsLoader


def word_errors(renderings):
    pairs = zip(SENTENCES, renderings, strict=True)
    return sum(edit_distance(words(text), words(transcribe(audio))) for text, audio in pairs)


def kokoro():
    settings = SettingsLoader().section("kokoro", KokoroSettings)
    engine, voices = KokoroEngine(settings, resources()), load_voices(settings)
    stock = StockModel(model_path(None), resources().threads)
    tokenizer = Tokenizer(load_vocabulary(None))
    engine.load()
    for name in ("af_heart", "am_michael"):  # `make calibrate` validates every voice.
        ours = [samples_of(engine, t, f"kokoro/{name}", profile="windowed") for t in SENTENCES]
        theirs = [
            next(stock.speak(tokens, style_for([(voices[name], 1)], len(tokens)), 1.0))
            for text in SENTENCES
            for tokens in tokenizer.tokenize(text, "en-US")
        ]
        pairs = list(zip(ours, theirs, strict=True))
        distances = [log_mel_distance_db(*pair, SAMPLE_RATE) for pair in pairs]
        level = max(abs(level_difference_db(*pair)) for pair in pairs)
        errors, stock_errors = word_errors(ours), word_errors(theirs)
        yield Result(
            f"Kokoro {name}, log-mel distance",
            f"mean {np.mean(distances):.2f} dB, worst {max(distances):.2f} dB",
            "1.2 dB",
            np.mean(distances) <= 1.2,
        )
        yield Result(f"Kokoro {name}, level", f"within {level:.2f} dB", "1.5 dB", level <= 1.5)
        yield Result(
            f"Kokoro {name}, Whisper word errors",
            f"{errors} in {len(words(' '.join(SENTENCES)))} words; stock {stock_errors}",
            "no more",
            errors <= stock_errors,
        )


def piper():
    name = "en_US-ljspeech-medium"
    engine = PiperEngine(PiperSettings(noise_scale=0, noise_w_scale=0), resources())
    engine.load()
    stock = PiperVoice.load(voice_files(name, None)[0])
    quiet = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
    worst = max(
        np.abs(samples_of(engine, text, f"piper/{name}") - chunk.audio_float_array).max()
        for text in SENTENCES
        for chunk in stock.synthesize(text, quiet)
    )
    return Result("Piper, largest sample difference", f"{worst:.1e}", "1e-4", worst <= 1e-4)


def run():
    return [*kokoro(), piper()]
