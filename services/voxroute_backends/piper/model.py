"""A Piper voice's graph: window by window where it allows that, else a sentence at a time."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from voxroute_backends.engine import Resources, Speech
from voxroute_backends.onnx.cache import derived_graphs, file_sha256
from voxroute_backends.onnx.graph import UnsupportedGraphError
from voxroute_backends.onnx.session import Session, Tensor
from voxroute_backends.onnx.windows import Schedule, StreamingVocoder
from voxroute_backends.piper.graphs import build_graphs

_RECIPE = "piper-1"
# At the usual rate. Slower rates only have more time in hand.
_SCHEDULE = Schedule(opening=15, largest=160, frame_seconds=256 / 22_050)

logger = logging.getLogger(__name__)


class StockModel:
    def __init__(self, path: Path, threads: int) -> None:
        self._session = Session(path, threads, keep_memory=False)

    def speak(self, inputs: Mapping[str, Tensor]) -> Speech:
        yield self._session.run(**inputs)[self._session.outputs[0]].ravel()


class WindowedModel:
    """Gives the same samples as the stock graph."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._front = Session(folder / "front.onnx", threads)
        self._vocoder = StreamingVocoder(Session(folder / "back.onnx", threads), _SCHEDULE)

    def speak(self, inputs: Mapping[str, Tensor]) -> Speech:
        return self.read(inputs)[1](0)

    def read(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Callable[[int], Speech]]:
        """How many samples each phoneme id takes, and a way to speak all but so many samples."""
        front = self._front.run(**inputs)
        latent = front["latent"]
        speaker = {"sid": inputs["sid"]} if "sid" in inputs else {}
        frame = self._vocoder.samples_per_frame

        def speak(unheard: int) -> Speech:
            return self._vocoder.speak(
                lambda start, end, _: {"latent": latent[:, :, start:end], **speaker},
                latent.shape[2],
                unheard=unheard // frame,
            )

        return front["durations"].ravel().astype(int) * frame, speak


def load_model(
    path: Path, example: Mapping[str, Tensor], resources: Resources
) -> StockModel | WindowedModel:
    """`example` is any sentence's inputs."""
    build = partial(build_graphs, path, example)
    try:
        folder = derived_graphs(resources.cache_dir, _RECIPE, file_sha256(path), build)
    except UnsupportedGraphError as error:
        logger.warning("%s will speak a whole sentence at a time: %s", path.name, error)
        return StockModel(path, resources.threads)
    return WindowedModel(folder, resources.threads)
