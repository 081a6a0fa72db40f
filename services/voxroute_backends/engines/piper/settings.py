"""The `piper` section of the settings."""

from typing import Annotated, Literal

from pydantic import Field

from voxroute_backends.engine import RELOADS, CommaList, Section, UserPath


class PiperSettings(Section):
    voices: Annotated[CommaList[str], RELOADS] = Field(
        default=["en_US-ljspeech-medium", "en_US-john-medium"], min_length=1
    )
    """Names from the hub's catalogue, or of models in `folder`. Each is kept in memory. Of the
    default ones, `folder` needs to hold only the first."""
    folder: UserPath | None = None
    """Holds `NAME.onnx` and `NAME.onnx.json`, at any depth, to load instead of downloading."""
    noise_scale: float | None = Field(default=None, ge=0, le=2)
    """How much the sound varies between runs. By default the voice's own, up to 0.333. With more,
    more words are misheard. With both scales at 0, and `fp32`, runs are repeatable."""
    noise_w_scale: float | None = Field(default=None, ge=0, le=2)
    """How much the rhythm varies, with the same default."""
    rewrite_front: bool = True
    """Run the text side as a smaller graph, for each voice where that agrees with the stock one.
    Without it, and with `vocoder_precision` at `fp32`, the samples are the stock graph's."""
    vocoder_precision: Literal["auto", "fp32", "int16"] = "auto"
    """`auto` takes int16 for each voice where it measures faster and close enough. Its rounding is
    about 0.1 dB or less from the stock graph."""
