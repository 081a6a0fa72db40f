"""Kokoro's generator: over a whole sentence as published, or in windows with given statistics."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxroute_backends.engine import Resources, Samples, Speech, silence
from voxroute_backends.engines.kokoro.durations import FRAME_SECONDS, FRAMES_PER_DURATION
from voxroute_backends.engines.kokoro.graphs import COLUMNS_PER_FRAME, STFT_SIZE
from voxroute_backends.engines.kokoro.predictor import describe_sentence
from voxroute_backends.engines.kokoro.spectrum import Spectrum
from voxroute_backends.toolkit.mapped_arrays import MappedArrays
from voxroute_backends.toolkit.onnx.graph import Graph
from voxroute_backends.toolkit.onnx.session import Tensor
from voxroute_backends.toolkit.pauses import Pausing, without_pauses
from voxroute_backends.toolkit.phonemes.timing import Heard
from voxroute_backends.toolkit.vocoder.activation import Moments
from voxroute_backends.toolkit.vocoder.lanes import Lanes
from voxroute_backends.toolkit.vocoder.network import Network
from voxroute_backends.toolkit.vocoder.products import Precision
from voxroute_backends.toolkit.vocoder.remembered import remembered_weights
from voxroute_backends.toolkit.vocoder.windows import Extent, Schedule, speak_in_windows
from voxroute_backends.toolkit.work_limit import WorkLimit

_SCHEDULE = Schedule(opening=12, largest=64, largest_if_urgent=64, frame_seconds=FRAME_SECONDS)
# The padding token's time is silence, except that the first sound can start in its last third.
_SKIPPED_SHARE_OF_PADDING, _USUAL_SHARE_OF_PADDING = 0.5, 0.9
# The exact path holds about 0.2 MB for each frame. This is about the longest segment.
_EXACT_FRAMES_PER_LANE = 1000
_EXACT_COLUMNS_AT_ONCE = 5000
_FEATURES = 512
_RATES = {"features": 1, "spectrum": COLUMNS_PER_FRAME}
_ANY_STYLE = {"style": np.zeros((1, 256), np.float32)}


@dataclass(frozen=True)
class Sentence:
    """What the encoder and the decoder make of a sentence."""

    style: Tensor
    features: Tensor
    durations: Tensor
    f0: Tensor

    @property
    def frames(self) -> int:
        return int(self.features.shape[2])

    def describe(self) -> Tensor:
        return describe_sentence(self.features, self.f0, self.style)


class Rendering(NamedTuple):
    """A sentence's audio, and the statistics of every norm, end to end."""

    audio: Samples
    means: Tensor
    variances: Tensor


class Generator:
    def __init__(self, folder: Path, resources: Resources) -> None:
        self.spectrum = Spectrum(folder)
        self._folder = folder
        self._weights: dict[Precision, MappedArrays | None] = {}
        self._networks: dict[Precision, Network] = {}
        self.hold("fp32")
        frames, run = _SCHEDULE.largest // 2, self._networks["fp32"].start(_ANY_STYLE)
        window = {
            "features": np.ones((1, _FEATURES, frames), np.float32),
            "spectrum": np.ones((1, STFT_SIZE + 2, frames * COLUMNS_PER_FRAME), np.float32),
        }
        self.lanes = Lanes.measured(resources, lambda pool: run.push(window, pool, last=False))
        self._exact_limit = WorkLimit(self.lanes.count, _EXACT_FRAMES_PER_LANE)

    def hold(self, precision: Precision) -> None:
        """That one, beside the exact path's. Any other is let go."""
        wanted: set[Precision] = {"fp32", precision}
        self._networks = {name: self._networks.get(name) or self._load(name) for name in wanted}
        self._weights = {name: self._weights[name] for name in wanted}

    def _load(self, precision: Precision) -> Network:
        graph = Graph.load(self._folder / "generator.onnx")
        network = partial(Network, graph, _RATES, _ANY_STYLE, precision)
        self._weights[precision] = remembered_weights(self._folder, precision, network)
        return network(self._weights[precision])

    def release_floats(self) -> None:
        """Their weights take no memory until they are next read."""
        if weights := self._weights["fp32"]:
            weights.release()

    def render(self, sentence: Sentence, precision: Precision = "fp32") -> Rendering:
        return without_pauses(self.render_in_steps(sentence, precision))

    def render_in_steps(
        self, sentence: Sentence, precision: Precision = "fp32"
    ) -> Pausing[Rendering]:
        return self._exact_limit.run(self._render(sentence, precision), sentence.frames)

    def _render(self, sentence: Sentence, precision: Precision) -> Pausing[Rendering]:
        network, columns = self._networks[precision], self.spectrum.exact(sentence.f0)
        spectra = []
        for start in range(0, sentence.frames * COLUMNS_PER_FRAME + 1, _EXACT_COLUMNS_AT_ONCE):
            yield silence(0)
            spectra.append(columns(start, start + _EXACT_COLUMNS_AT_ONCE))
        inputs = {"features": sentence.features, "spectrum": np.concatenate(spectra, axis=2)}
        del columns, spectra
        run = network.start({"style": sentence.style})
        audio = yield from run.push_in_steps(inputs, self.lanes.pool, last=True)
        means, variances = zip(*(run.moments[n] for n in network.normalised), strict=True)
        return Rendering(audio, np.concatenate(means), np.concatenate(variances))

    def stream(
        self,
        sentence: Sentence,
        statistics: Moments,
        gain_db: float,
        *,
        precision: Precision,
        heard: Heard,
        ends_in_pause: bool,
        stretch: float,
    ) -> Speech:
        network = self._networks[precision]
        channels = network.normalised
        edges = np.cumsum(list(channels.values()))[:-1]
        moments = map(Moments, *(np.split(values, edges) for values in statistics))
        run = network.start({"style": sentence.style}, dict(zip(channels, moments, strict=True)))
        columns, is_first = self.spectrum.fast(sentence.f0), True

        def compute(start: int, end: int) -> Pausing[Samples]:
            nonlocal is_first
            first_column, is_first = start * COLUMNS_PER_FRAME + (0 if is_first else 1), False
            inputs = {
                "features": sentence.features[:, :, start:end],
                "spectrum": columns(first_column, end * COLUMNS_PER_FRAME + 1),
            }
            last = end == sentence.frames
            return (yield from run.push_in_steps(inputs, self.lanes.pool, last=last))

        frames_of_token = sentence.durations * FRAMES_PER_DURATION
        extent = Extent(
            frames=sentence.frames,
            silent=int(frames_of_token[0] * _SKIPPED_SHARE_OF_PADDING),
            onset=int(frames_of_token[0] * _USUAL_SHARE_OF_PADDING),
            heard=heard.frames(FRAME_SECONDS, sentence.frames),
            closing=int(frames_of_token[-2:].sum()) if ends_in_pause else 0,
        )
        return speak_in_windows(network, _SCHEDULE.stretched(stretch), compute, extent, gain_db)
