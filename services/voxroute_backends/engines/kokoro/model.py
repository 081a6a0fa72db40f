"""What the engine asks of a model, whichever runtime and device compute it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from voxroute_backends.engine import EngineRequest, FastPath, Hardware
from voxroute_backends.engines.kokoro.voices import Blend, KokoroVoice
from voxroute_backends.toolkit.phonemes.timing import Reading


class Model(ABC):
    hardware: Hardware = "cpu"
    tuning, concurrency, lane_parts = "", 1, 1

    @abstractmethod
    def read(self, tokens: Sequence[int], blend: Blend, request: EngineRequest) -> Reading: ...

    def fast_path(self, voice: KokoroVoice) -> FastPath | None:
        return None
