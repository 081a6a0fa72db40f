"""A Piper voice's graph: window by window where it allows that, else a sentence at a time."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from voxroute_backends.engine import Resources, Samples, Speech
from voxroute_backends.engines.piper.front import Front, Inputs, load_front
from voxroute_backends.engines.piper.graphs import build_graphs
from voxroute_backends.toolkit.memory import release_free_memory
from voxroute_backends.toolkit.onnx.cache import derived_graphs, file_sha256
from voxroute_backends.toolkit.onnx.graph import Graph, UnsupportedGraphError
from voxroute_backends.toolkit.onnx.session import Session, Tensor
from voxroute_backends.toolkit.pauses import Pausing
from voxroute_backends.toolkit.phonemes.timing import Heard, Reading
from voxroute_backends.toolkit.precision import choose_precision
from voxroute_backends.toolkit.vocoder.lanes import Lanes
from voxroute_backends.toolkit.vocoder.network import Network
from voxroute_backends.toolkit.vocoder.products import Precision
from voxroute_backends.toolkit.vocoder.remembered import remembered_precision
from voxroute_backends.toolkit.vocoder.thread_pool import ThreadPool
from voxroute_backends.toolkit.vocoder.windows import Extent, Schedule, speak_in_windows

_RECIPE = "piper-5"
# At the usual rate. Slower rates only have more time in hand.
_SCHEDULE = Schedule(opening=15, largest=240, largest_if_urgent=60, frame_seconds=256 / 22_050)
_TRIAL_FRAMES = 80

logger = logging.getLogger(__name__)


class StockModel:
    precision = "fp32"

    def __init__(self, path: Path, lanes: Lanes) -> None:
        self.lanes = lanes
        self._session = Session(path, lanes.threads, keep_memory=False)

    def read(self, inputs: Inputs, edges: Sequence[int] = (), stretch: float = 1.0) -> Reading:
        def speak(_heard: Heard) -> Speech:
            yield self._session.run(**inputs)[self._session.outputs[0]].ravel()

        return Reading(speak=speak)


class WindowedModel:
    """With the published front, and in fp32, it gives the same samples as the stock graph."""

    def __init__(self, front: Front, network: Network, lanes: Lanes, sample_rate: int) -> None:
        self.lanes, self.precision = lanes, network.precision
        self.front = front
        self._network, self._rate = network, sample_rate

    def read(self, inputs: Inputs, edges: Sequence[int] = (), stretch: float = 1.0) -> Reading:
        """`edges` are where the phonemes start among the ids, and then where the last ends."""
        (latent, durations), network = self.front.encode(inputs), self._network
        frames, frame = latent.shape[2], network.samples_per_frame

        def speak(heard: Heard) -> Speech:
            run = network.start(_speaker(inputs))

            def compute(start: int, end: int) -> Pausing[Samples]:
                window = {"latent": latent[:, :, start:end]}
                return run.push_in_steps(window, self.lanes.pool, last=end == frames)

            extent = Extent(frames=frames, heard=heard.frames(frame / self._rate, frames))
            return speak_in_windows(network, _SCHEDULE.stretched(stretch), compute, extent)

        starts = np.cumsum([0, *durations]) * frame / self._rate
        spans = list(pairwise(starts[list(edges)].tolist()))
        return Reading(spans=spans, seconds=float(starts[-1]), speak=speak)


Model = StockModel | WindowedModel


def load_model(
    path: Path,
    example: Inputs,
    resources: Resources,
    *,
    lanes: Lanes | None,
    rewrite_front: bool,
    precision: Precision | Literal["auto"],
    sample_rate: int,
) -> Model:
    """`example` is any sentence's inputs. The first voice chooses the `lanes` for all."""
    build = partial(build_graphs, path, example)
    try:
        folder = derived_graphs(resources.cache_dir, _RECIPE, file_sha256(path), build)
        front = partial(load_front, folder, rewritten=rewrite_front)
        network, lanes = _tuned(folder, front, example, resources, lanes, precision, sample_rate)
    except UnsupportedGraphError as error:
        logger.warning("%s will speak a whole sentence at a time: %s", path.name, error)
        return StockModel(path, lanes or Lanes(1, resources.threads))
    return WindowedModel(front(lanes.threads), network, lanes, sample_rate)


def _tuned(
    folder: Path,
    front: Callable[[int], Front],
    example: Inputs,
    resources: Resources,
    lanes: Lanes | None,
    precision: Precision | Literal["auto"],
    sample_rate: int,
) -> tuple[Network, Lanes]:
    """Both networks at once are the peak of memory, so the trial is remembered."""
    speaker = _speaker(example)

    @cache
    def window() -> dict[str, Tensor]:
        return {"latent": front(1).encode(example).latent[:, :, :_TRIAL_FRAMES].copy()}

    @cache
    def network(precision: Precision) -> Network:
        loaded = Network(Graph.load(folder / "back.onnx"), {"latent": 1}, speaker, precision)
        release_free_memory()
        return loaded

    def compute(pool: ThreadPool, precision: Precision) -> Samples:
        inputs = window()
        return network(precision).start(speaker).push(inputs, pool, last=True)

    likely: Precision = "int16" if precision == "auto" else precision
    lanes = lanes or Lanes.measured(resources, partial(compute, precision=likely))
    if precision == "auto":
        vocode = partial(compute, ThreadPool(lanes.threads))
        trial = partial(choose_precision, "vocoder", "int16", vocode, np.asarray, sample_rate)
        precision = remembered_precision(folder, f"vocoder-{lanes.threads}", "int16", trial)
    return network(precision), lanes


def _speaker(inputs: Inputs) -> dict[str, Tensor]:
    return {"sid": inputs["sid"]} if "sid" in inputs else {}
