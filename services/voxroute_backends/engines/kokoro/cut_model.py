"""The known Kokoro model on a CPU, cut so that it can stream inside a sentence."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from voxroute_backends.engine import (
    MAX_SPEED,
    MIN_SPEED,
    EngineRequest,
    FastPath,
    Resources,
    Speech,
    silence,
)
from voxroute_backends.engines.kokoro import graphs
from voxroute_backends.engines.kokoro.durations import FRAME_SECONDS, phoneme_spans
from voxroute_backends.engines.kokoro.front import Encoding, Front, FrontPrecision
from voxroute_backends.engines.kokoro.generator import Generator, Sentence
from voxroute_backends.engines.kokoro.model import Model
from voxroute_backends.engines.kokoro.predictor import Predictor
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE, text_inputs
from voxroute_backends.engines.kokoro.voices import Blend, KokoroVoice, style_for
from voxroute_backends.toolkit.memory import release_free_memory
from voxroute_backends.toolkit.onnx.cache import derived_graphs
from voxroute_backends.toolkit.onnx.session import Session
from voxroute_backends.toolkit.phonemes.timing import WHOLE, Heard, Reading
from voxroute_backends.toolkit.precision import choose_precision
from voxroute_backends.toolkit.vocoder.products import Precision

DecoderPrecision = Literal["fp32", "int8"]
_PUNCTUATION_TOKENS = range(1, 16)
_WINDOWED = FastPath("windowed", MIN_SPEED, MAX_SPEED)


class Precisions(NamedTuple):
    decoder: DecoderPrecision
    vocoder: Precision


FLOATS, INTEGERS = Precisions("fp32", "fp32"), Precisions("int8", "int16")


class CutModel(Model):
    predictor: Predictor | None = None
    """Without one, every voice takes the exact path."""
    front_precision: FrontPrecision = "fp32"
    """Of the windowed path."""

    def __init__(self, path: Path, resources: Resources) -> None:
        build = partial(graphs.build_graphs, path)
        self._folder = folder = derived_graphs(
            resources.cache_dir, graphs.RECIPE, graphs.KNOWN_MODEL_SHA256, build
        )
        self.generator = Generator(folder, resources)
        self.front = Front(folder, self.generator.lanes.threads)
        self._decoders: dict[DecoderPrecision, Session] = {}
        self.hold(FLOATS)

    def hold(self, precisions: Precisions) -> None:
        """For the windowed path. The exact path is always in floats."""
        self.precisions = precisions
        self.generator.hold(precisions.vocoder)
        lanes = self.generator.lanes
        self.tuning, self.concurrency = lanes.describe(precisions), lanes.count
        wanted: set[DecoderPrecision] = {"fp32", precisions.decoder}
        self._decoders = {
            name: self._decoders.get(name)
            or Session(self._folder / f"decoder-{name}.onnx", lanes.threads)
            for name in wanted
        }

    def tune(self, settings: KokoroSettings, sample: Encoding) -> None:
        """Settles the precisions of the windowed path."""
        decoder, vocoder = settings.decoder_precision, settings.vocoder_precision
        render = self.generator.render
        cheap_decoder = INTEGERS.decoder if decoder == "auto" else decoder
        self.hold(Precisions(cheap_decoder, INTEGERS.vocoder if vocoder == "auto" else vocoder))
        if decoder == "auto":
            decode = partial(self.decode, sample)
            decoder = choose_precision(
                "decoder", "int8", decode, lambda s: render(s).audio, SAMPLE_RATE
            )
        if vocoder == "auto":
            vocode = partial(render, self.decode(sample))
            vocoder = choose_precision("vocoder", "int16", vocode, lambda r: r.audio, SAMPLE_RATE)
        self.hold(Precisions(decoder, vocoder))
        release_free_memory()

    def fast_path(self, voice: KokoroVoice) -> FastPath | None:
        return _WINDOWED if self.predictor and self.predictor.covers(voice) else None

    def read(self, tokens: Sequence[int], blend: Blend, request: EngineRequest) -> Reading:
        is_windowed = request.cost_profile == _WINDOWED.cost_profile
        in_int8 = is_windowed and self.front_precision == "int8"
        encode = self.front.in_int8 if in_int8 else self.front.as_published
        encoding, voice = encode(tokens, style_for(blend, len(tokens))), blend[0][0]

        def speak(heard: Heard) -> Speech:
            if self.predictor and is_windowed:
                yield from self.speak_windowed(
                    encoding, voice, self.predictor, heard, request.stretch
                )
            else:
                sentence = self.decode(encoding)
                yield silence(0)
                yield (yield from self.generator.render_in_steps(sentence)).audio

        seconds = encoding.f0.size * FRAME_SECONDS
        return Reading(spans=phoneme_spans(encoding.durations), seconds=seconds, speak=speak)

    def decode(self, encoding: Encoding, precision: DecoderPrecision = "fp32") -> Sentence:
        style, durations, f0 = encoding.style, encoding.durations, encoding.f0
        features = self._decoders[precision].run(
            input_ids=text_inputs(encoding.tokens, style)["input_ids"],
            alignment=np.eye(len(durations), dtype=np.float32).repeat(durations, axis=1),
            prosody=encoding.prosody,
            f0=f0,
            style=style,
        )["features"]
        return Sentence(style, features, durations, f0)

    def speak_windowed(
        self,
        encoding: Encoding,
        voice: KokoroVoice,
        predictor: Predictor,
        heard: Heard = WHOLE,
        stretch: float = 1.0,
    ) -> Speech:
        sentence = self.decode(encoding, self.precisions.decoder)
        yield silence(0)
        yield from self.generator.stream(
            sentence,
            predictor.predict(voice, sentence.describe()),
            voice.gain_db,
            precision=self.precisions.vocoder,
            heard=heard,
            ends_in_pause=encoding.tokens[-1] in _PUNCTUATION_TOKENS,
            stretch=stretch,
        )
