"""The library's four graphs, run one step at a time so that the host can come between."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from supertonic import TTS
from supertonic.loader import list_available_voice_style_names

from voxroute_backends.engine import Speech, StartupError, is_voice_name, silence
from voxroute_backends.engines.supertonic.files import MODEL
from voxroute_backends.engines.supertonic.frontend import Frontend


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's exceptions share no base class.
        raise StartupError(
            f"cannot load Supertonic from {folder} ({error}). Fetch its files again."
        ) from None


class Model:
    def __init__(self, folder: Path, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        self._folder = folder
        with _loading(folder):
            self.library = TTS(
                MODEL,
                model_dir=folder,
                auto_download=False,
                intra_op_num_threads=threads,
                inter_op_num_threads=1,
            )
        self.read_styles()
        self.sample_rate: int = self.library.sample_rate
        self._frontend = Frontend(self.library.model.text_processor)

    def read_styles(self) -> None:
        with _loading(self._folder):
            names = filter(is_voice_name, list_available_voice_style_names(self._folder))
            self.styles = {name: self.library.get_voice_style(name) for name in names}

    def speak(self, text: str, *, voice: str, language: str, speed: float, steps: int) -> Speech:
        graphs, style = self.library.model, self.styles[voice]
        ids, mask = self._frontend.encode(text, language)
        characters = {"text_ids": ids, "text_mask": mask}
        seconds = graphs.dp_ort.run(None, characters | {"style_dp": style.dp})[0] / speed
        encoded = graphs.text_enc_ort.run(None, characters | {"style_ttl": style.ttl})[0]
        latent, latent_mask = graphs.sample_noisy_latent(seconds)
        conditions = {
            "text_emb": encoded,
            "text_mask": mask,
            "style_ttl": style.ttl,
            "latent_mask": latent_mask,
            "total_step": np.array([steps], np.float32),
        }
        for step in range(steps):
            yield silence(0)
            progress = {"noisy_latent": latent, "current_step": np.array([step], np.float32)}
            latent = graphs.vector_est_ort.run(None, conditions | progress)[0]
        yield silence(0)
        samples = graphs.vocoder_ort.run(None, {"latent": latent})[0].ravel()
        yield samples[: int(seconds.item() * self.sample_rate)]  # The rest pads the last frame.
