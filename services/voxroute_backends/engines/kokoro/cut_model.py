"""The known Kokoro model on a CPU, cut so that it can stream inside a sentence."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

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
from voxroute_backends.engines.kokoro.decoder import Decoder
from voxroute_backends.engines.kokoro.durations import FRAME_SECONDS, phoneme_spans
from voxroute_backends.engines.kokoro.front import (
    Encoding,
    Front,
    FrontPrecision,
    needs_precise_timing,
)
from voxroute_backends.engines.kokoro.generator import Generator, Sentence
from voxroute_backends.engines.kokoro.model import Model
from voxroute_backends.engines.kokoro.predictor import MAX_BLEND_SPREAD, Predictor, blend_position
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE, text_inputs
from voxroute_backends.engines.kokoro.voices import Blend, KokoroVoice, style_for
from voxroute_backends.toolkit.mapped_arrays import MappedArrays
from voxroute_backends.toolkit.memory import release_free_memory
from voxroute_backends.toolkit.onnx.cache import derived_graphs
from voxroute_backends.toolkit.onnx.session import Session
from voxroute_backends.toolkit.pauses import Pausing, without_pauses
from voxroute_backends.toolkit.phonemes.timing import WHOLE, Heard, Reading
from voxroute_backends.toolkit.precision import choose_precision
from voxroute_backends.toolkit.vocoder.direct_kernels import DirectPrecision
from voxroute_backends.toolkit.vocoder.network import in_steps
from voxroute_backends.toolkit.vocoder.products import FASTEST_INTEGERS, Precision
from voxroute_backends.toolkit.vocoder.remembered import remembered_precision

_PUNCTUATION_TOKENS = range(1, 16)
# The exact path's late tensors are too large to reuse the early ones' memory. Trimming at every
# step would also take away what other streams reuse.
_STEPS_BETWEEN_TRIMS = 8
_WINDOWED = "windowed"


class Precisions(NamedTuple):
    decoder: DirectPrecision
    vocoder: Precision


FLOATS, INTEGERS = Precisions("fp32", "fp32"), Precisions("int8", FASTEST_INTEGERS)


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
        lstm = Session(folder / "text.onnx", threads=1)
        self._decoders: dict[DirectPrecision, Decoder] = {
            name: Decoder(MappedArrays(folder / f"decoder-{name}.npy"), lstm)
            for name in get_args(DirectPrecision)
        }
        self.hold(FLOATS)

    def hold(self, precisions: Precisions) -> None:
        """For the windowed path. The exact path is always in floats."""
        self.precisions = precisions
        self.generator.hold(precisions.vocoder)
        lanes = self.generator.lanes
        self.tuning, self.concurrency = lanes.describe(precisions), lanes.count
        self.lane_parts = lanes.parts

    def tune(self, settings: KokoroSettings, sample: Encoding) -> None:
        """Settles the precisions of the windowed path."""
        decoder, vocoder = settings.decoder_precision, settings.vocoder_precision
        render, threads = self.generator.render, self.generator.lanes.threads

        def try_decoder() -> DirectPrecision:
            decode = partial(self.decode, sample)
            return choose_precision(
                "decoder", "int8", decode, lambda s: render(s).audio, SAMPLE_RATE
            )

        def try_vocoder() -> Precision:
            self.generator.hold(INTEGERS.vocoder)
            vocode = partial(render, self.decode(sample))
            return choose_precision(
                "vocoder", FASTEST_INTEGERS, vocode, lambda r: r.audio, SAMPLE_RATE
            )

        if decoder == "auto":
            decoder = remembered_precision(self._folder, f"decoder-{threads}", "int8", try_decoder)
        if vocoder == "auto":
            vocoder = remembered_precision(
                self._folder, f"vocoder-{threads}", FASTEST_INTEGERS, try_vocoder
            )
        self.hold(Precisions(decoder, vocoder))
        self._release_floats()
        release_free_memory()

    def _release_floats(self) -> None:
        """Of the weights that only the exact path reads, which it does once for each sentence."""
        if not self.predictor or self.precisions.decoder != "fp32":
            self._decoders["fp32"].weights.release()
        if not self.predictor or self.precisions.vocoder != "fp32":
            self.generator.release_floats()

    def fast_path(self, voice: KokoroVoice) -> FastPath | None:
        if not (self.predictor and self.predictor.covers(voice)):
            return None
        return FastPath(_WINDOWED, MIN_SPEED, MAX_SPEED, blend_position(voice), MAX_BLEND_SPREAD)

    def read(self, tokens: Sequence[int], blend: Blend, request: EngineRequest) -> Reading:
        is_windowed = request.cost_profile == _WINDOWED
        style = style_for(blend, len(tokens))
        if is_windowed and self.front_precision == "int8":
            encoding = self.front.in_int8(tokens, style, precise=needs_precise_timing(blend))
        else:
            encoding = self.front.as_published(tokens, style)

        def speak(heard: Heard) -> Speech:
            if self.predictor and is_windowed:
                yield from self.speak_windowed(
                    encoding, blend, self.predictor, heard, request.stretch
                )
            else:
                with closing(self._speak_exactly(encoding)) as steps:
                    for count, samples in enumerate(steps, 1):
                        self._release_floats()
                        if count % _STEPS_BETWEEN_TRIMS == 0:
                            release_free_memory()
                        yield samples

        seconds = encoding.f0.size * FRAME_SECONDS
        return Reading(spans=phoneme_spans(encoding.durations), seconds=seconds, speak=speak)

    def decode(self, encoding: Encoding, precision: DirectPrecision = "fp32") -> Sentence:
        return without_pauses(self._decode_in_steps(encoding, precision))

    def _decode_in_steps(self, encoding: Encoding, precision: DirectPrecision) -> Pausing[Sentence]:
        style, durations, f0 = encoding.style, encoding.durations, encoding.f0
        ids = text_inputs(encoding.tokens, style)["input_ids"][0]
        calls = self._decoders[precision].features(ids, durations, encoding.prosody, f0, style)
        features = yield from in_steps(calls, self.generator.lanes.pool)
        return Sentence(style, features, durations, f0)

    def _speak_exactly(self, encoding: Encoding) -> Speech:
        sentence = yield from self._decode_in_steps(encoding, "fp32")
        yield silence(0)
        yield (yield from self.generator.render_in_steps(sentence)).audio

    def speak_windowed(
        self,
        encoding: Encoding,
        blend: Blend,
        predictor: Predictor,
        heard: Heard = WHOLE,
        stretch: float = 1.0,
    ) -> Speech:
        sentence = yield from self._decode_in_steps(encoding, self.precisions.decoder)
        yield silence(0)
        yield from self.generator.stream(
            sentence,
            predictor.predict(blend, sentence.describe()),
            sum(voice.gain_db * share for voice, share in blend),
            precision=self.precisions.vocoder,
            heard=heard,
            ends_in_pause=encoding.tokens[-1] in _PUNCTUATION_TOKENS,
            stretch=stretch,
        )
