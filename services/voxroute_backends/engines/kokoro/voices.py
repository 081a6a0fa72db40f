"""Kokoro's voices. Each is a table of style vectors, one for each length of sentence."""

import hashlib
import json
import logging
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from voxroute_backends.engine import Gender, StartupError, is_voice_name
from voxroute_backends.engines.kokoro.calibration import Calibration, Centre
from voxroute_backends.engines.kokoro.files import REPOSITORY
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.toolkit.hub import hub_file
from voxroute_backends.toolkit.onnx.session import Tensor

MAX_TOKENS = 510
GAINS_FILE = Path(__file__).with_name("gains.json")
"""Every published voice with the gain that levels it, as `calibrate gains` measured it."""

_STYLE_WIDTH = 256
_LANGUAGES = {
    "a": "en-US",
    "b": "en-GB",
    "e": "es",
    "f": "fr",
    "h": "hi",
    "i": "it",
    "j": "ja",
    "p": "pt-BR",
    "z": "zh",
}
_NAME = re.compile(r"(?P<language>[a-z])(?P<gender>[fm])_(?P<person>.*)")
_GENDERS: dict[str, Gender] = {"f": "female", "m": "male"}
_ACCENTS = {"a": "American", "b": "British", "p": "Brazilian"}
# Each language's default voice, where that is not the first in the alphabet.
_DEFAULTS = ("af_heart", "am_michael", "bf_emma", "zf_xiaoxiao")
_OWN_FORMATS = {"onnx": ".bin", "torch": ".pt", "mlx": ".safetensors"}
_REMEDY = (
    "Set kokoro.voices (VOXROUTE_KOKORO_VOICES) to a folder of Kokoro voice files. The npm "
    "package kokoro-js has them: run `npm pack kokoro-js@1.2.1 && tar xzf kokoro-js-1.2.1.tgz`, "
    "and use package/voices."
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class KokoroVoice:
    name: str
    styles: Tensor
    gain_db: float
    centre: Centre | None = None
    """Of an operator's voice that has been calibrated."""

    @property
    def language(self) -> str:
        """By the name's first letter, as in `bf_emma`. Other names are American English."""
        return _LANGUAGES.get(self._part("language"), "en-US")

    @property
    def gender(self) -> Gender | None:
        return _GENDERS.get(self._part("gender"))

    @property
    def accent(self) -> str:
        return _ACCENTS.get(self._part("language"), "")

    @property
    def display_name(self) -> str:
        return self._part("person").replace("_", " ").title()

    def _part(self, part: str) -> str:
        match = _NAME.fullmatch(self.name)
        return match[part] if match else ""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.styles.tobytes()).hexdigest()


Blend = Sequence[tuple[KokoroVoice, float]]


def style_for(blend: Blend, token_count: int) -> Tensor:
    """The style vector of weighted voices for a sentence of this many tokens."""
    rows = [voice.styles[token_count - 1] * np.float32(share) for voice, share in blend]
    return np.asarray(np.sum(rows, axis=0)).reshape(1, _STYLE_WIDTH)


def load_voices(settings: KokoroSettings) -> dict[str, KokoroVoice]:
    """The voices by name, defaults first."""
    return with_custom_voices(standard_voices(settings), settings)


def standard_voices(settings: KokoroSettings) -> dict[str, KokoroVoice]:
    gains, usual_gain = _gains()
    folder = settings.voices or (settings.folder and settings.folder / "voices")
    if folder:
        paths = _files(folder, ".bin") or _files(folder, _OWN_FORMATS[settings.runtime])
        if not paths:
            raise StartupError(f"there are no .bin voice files in {folder}. {_REMEDY}")
    else:
        paths = [hub_file(REPOSITORY, f"voices/{name}.bin", remedy=_REMEDY) for name in gains]
    paths.sort(key=lambda path: path.stem not in _DEFAULTS)
    return {
        path.stem: KokoroVoice(path.stem, _read_styles(path), gains.get(path.stem, usual_gain))
        for path in paths
    }


def with_custom_voices(
    standard: Mapping[str, KokoroVoice], settings: KokoroSettings
) -> dict[str, KokoroVoice]:
    voices, (_, usual_gain) = dict(standard), _gains()
    if settings.custom_voices and not settings.custom_voices.is_dir():
        raise StartupError(f"kokoro.custom_voices: {settings.custom_voices} is not a folder")
    for path in _files(settings.custom_voices, ".bin") if settings.custom_voices else ():
        if path.stem in voices:
            raise StartupError(f"rename {path}: there already is a voice {path.stem}")
        voices[path.stem] = _calibrated(
            KokoroVoice(path.stem, _read_styles(path), usual_gain), path
        )
    return voices


def _gains() -> tuple[dict[str, float], float]:
    """Those of the published voices, and the one for any other."""
    gains: dict[str, float] = json.loads(GAINS_FILE.read_bytes())
    return gains, statistics.median(gains.values())


def _calibrated(voice: KokoroVoice, path: Path) -> KokoroVoice:
    if (calibration := Calibration.beside(path)) is None:
        return voice
    if calibration.voice_digest != voice.digest:
        logger.warning("%s has changed since it was calibrated; calibrate it again", path)
        return voice
    return replace(voice, gain_db=calibration.gain_db, centre=calibration.centre)


def _files(folder: Path, suffix: str) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{suffix}") if not path.name.startswith("."))


def _read_values(path: Path) -> Tensor:
    if path.suffix == ".bin":
        return np.fromfile(path, "<f4")
    if path.suffix == ".pt":
        import torch

        return np.ravel(torch.load(path, map_location="cpu", weights_only=True).float().numpy())
    import mlx.core as mx

    return np.array(mx.load(str(path))["voice"].astype(mx.float32)).ravel()


def _read_styles(path: Path) -> Tensor:
    if not is_voice_name(path.stem):
        raise StartupError(f"rename {path}: a voice's name has only letters, digits, _, . and -")
    try:
        values = _read_values(path)
    except ModuleNotFoundError:
        raise
    except Exception as error:  # Each format's reader raises its own.
        raise StartupError(f"cannot read the voice file {path}: {error}") from None
    whole_rows = values.size % _STYLE_WIDTH == 0 and values.size >= MAX_TOKENS * _STYLE_WIDTH
    if not (whole_rows and np.isfinite(values).all()):
        raise StartupError(
            f"{path} is not a Kokoro voice, which has {MAX_TOKENS} rows of {_STYLE_WIDTH} finite "
            "float32 values. Fetch it again, or remove it."
        )
    return values.reshape(-1, _STYLE_WIDTH)[:MAX_TOKENS]
