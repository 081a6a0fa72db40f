"""The known Kokoro model, cut so that it can stream inside a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voxroute_backends.engine import Hardware, Resources, Speech
from voxroute_backends.kokoro import graphs
from voxroute_backends.kokoro.durations import FRAME_SECONDS, FRAMES_PER_DURATION
from voxroute_backends.kokoro.graphs import (
    COLUMNS_PER_FRAME,
    STFT_HOP,
    STFT_SIZE,
)
from voxroute_backends.kokoro.predictor import Predictor, describe_sentence
from voxroute_backends.kokoro.stock import text_inputs
from voxroute_backends.kokoro.voices import KokoroVoice
from voxroute_backends.onnx.cache import derived_graphs
from voxroute_backends.onnx.session import Session, Tensor
from voxroute_backends.onnx.windows import AUDIO, Schedule, StreamingVocoder

_SCHEDULE = Schedule(opening=12, largest=48, frame_seconds=FRAME_SECONDS)
# The padding token's time is silence, except that the first sound can start in its last third.
_SKIPPED_SHARE_OF_PADDING = 0.5


@dataclass(frozen=True)
class Sentence:
    """What the front makes of a sentence."""

    style: Tensor
    features: Tensor
    excitation: Tensor
    durations: Tensor
    f0: Tensor

    @property
    def frames(self) -> int:
        return int(self.features.shape[2])

    @property
    def seconds(self) -> float:
        return self.frames * FRAME_SECONDS

    def describe(self) -> Tensor:
        return describe_sentence(self.features, self.f0, self.style)


class CutModel:
    def __init__(
        self, path: Path, resources: Resources, hardware: Hardware = "cpu", *, quick: bool = False
    ) -> None:
        """`quick` spends memory on a faster exact path."""
        build = partial(graphs.build_graphs, path)
        folder = derived_graphs(
            resources.cache_dir, graphs.RECIPE, graphs.KNOWN_MODEL_SHA256, build
        )
        threads = resources.threads
        self._front = Session(folder / "front.onnx", threads, hardware=hardware)
        self._spectrum = Session(folder / "spectrum.onnx", threads=1)
        exact = graphs.quick_exact_graph(path) if quick else folder / "exact.onnx"
        self._exact = Session(exact, threads, keep_memory=quick, hardware=hardware)
        self._vocoder = StreamingVocoder(Session(folder / "windowed.onnx", threads), _SCHEDULE)

    def read(self, tokens: Sequence[int], style: Tensor, speed: float) -> Sentence:
        return Sentence(style, **self._front.run(**text_inputs(tokens, style, speed)))

    def run_exact(self, sentence: Sentence) -> dict[str, Tensor]:
        """The published generator's `audio`, with the `means` and `variances` that it found."""
        inputs = self._generator_inputs(sentence, 0, sentence.frames, is_first=True)
        return {name: value.ravel() for name, value in self._exact.run(**inputs).items()}

    def speak_exact(self, sentence: Sentence) -> Speech:
        yield self.run_exact(sentence)[AUDIO]

    def speak_windowed(
        self, sentence: Sentence, voice: KokoroVoice, predictor: Predictor, unheard: float = 0.0
    ) -> Speech:
        """The first `unheard` seconds are left silent."""
        statistics = predictor.predict(voice, sentence.describe())

        def inputs(start: int, end: int, is_first: bool) -> dict[str, Tensor]:
            return self._generator_inputs(sentence, start, end, is_first=is_first) | statistics

        return self._vocoder.speak(
            inputs,
            sentence.frames,
            voice.gain_db,
            silent=int(sentence.durations[0] * FRAMES_PER_DURATION * _SKIPPED_SHARE_OF_PADDING),
            unheard=int(unheard / FRAME_SECONDS),
        )

    def _generator_inputs(
        self, sentence: Sentence, start: int, end: int, *, is_first: bool
    ) -> dict[str, Tensor]:
        first_column = start * COLUMNS_PER_FRAME + (0 if is_first else 1)
        samples = slice(first_column * STFT_HOP, end * COLUMNS_PER_FRAME * STFT_HOP + STFT_SIZE)
        return {
            "features": sentence.features[:, :, start:end],
            "style": sentence.style,
            **self._spectrum.run(excitation=sentence.excitation[:, samples]),
        }
