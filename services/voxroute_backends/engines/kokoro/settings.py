"""The `kokoro` section of the settings."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from voxroute_backends.engine import RELOADS, CommaList, Language, Section, UserPath
from voxroute_backends.toolkit.devices import Device

DEVICE_SETTING = "kokoro.device"


class KokoroSettings(Section):
    runtime: Literal["onnx", "torch", "mlx"] = "onnx"
    """The library that runs the model."""
    device: Device = "auto"
    """`auto` takes a GPU if the runtime can use one."""
    folder: UserPath | None = None
    """A copy of the runtime's repository, with `voices/`, to load instead of downloading. ONNX
    reads `onnx/model.onnx` and `tokenizer.json`. The others read `config.json`, and
    `kokoro-v1_0.pth` (torch) or `kokoro-v1_0.safetensors` (MLX)."""
    voices: UserPath | None = None
    """A folder of `.bin` voice files, in place of the model's own. If it has none, torch reads
    `.pt` files and MLX `.safetensors`."""
    custom_voices: Annotated[UserPath | None, RELOADS] = None
    """A folder of further voice files, where `voxroute calibrate` also writes."""
    exact: bool = False
    """Always compute whole sentences, exactly as the published model does."""
    front_precision: Literal["fp32", "int8"] = "int8"
    """For streaming inside a sentence. In fp32, durations and pitch are exactly the published
    model's, and take about three times as long."""
    decoder_precision: Literal["auto", "fp32", "int8"] = "auto"
    """For streaming inside a sentence. `auto` takes int8 if it measures faster and close enough."""
    vocoder_precision: Literal["auto", "fp32", "int16", "int8"] = "auto"
    """For streaming inside a sentence. `auto` takes int8 with VNNI and int16 without, on the same
    terms."""
    preload: CommaList[Language] = Field(default=["en-US"])
    """Languages to make ready at start. The others load on first use."""

    def watched_files(self) -> Iterable[Path]:
        if folder := self.custom_voices:
            yield from folder.glob("[!.]*.bin")
            yield from folder.glob("[!.]*.calibration.npz")
