"""The `chattts` section of the settings."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from voxroute_backends.engine import RELOADS, Section, UserPath, is_voice_name

CLONE = "clone"


def _check_name(name: str) -> str:
    if name == CLONE or not is_voice_name(name):
        raise ValueError(f"takes letters, digits, _, . and -, and cannot be {CLONE!r}")
    return name


_Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Style(BaseModel, extra="forbid", frozen=True):
    """How much the model adds to the text before it speaks."""

    fillers: int = Field(default=0, ge=0, le=9)
    """How many fillers the model adds."""
    laughter: int = Field(default=0, ge=0, le=2)
    """How much laughter it adds."""
    pauses: int = Field(default=4, ge=0, le=7)
    """How many pauses it adds."""


class ChatTTSSettings(Section):
    folder: UserPath | None = None
    """Holds the repository's `asset/`, to load instead of downloading. For other weights, add a
    `sha256_map.json` with their checksums, in the format of the library's own."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes CUDA where a GPU works."""
    speakers: Annotated[dict[Annotated[str, AfterValidator(_check_name)], _Seed], RELOADS] = Field(
        default={f"seed{seed}": seed for seed in range(1, 5)}
    )
    """Each voice's name, with the seed that it is drawn from."""
    pace: int = Field(default=5, ge=0, le=9)
    """A hint to the model. A request's `speed` is exact, and stretches the audio."""
    style: Style | None = None
    """With this, the model first rewrites each segment, which delays the first audio."""
    temperature: float = Field(default=0.3, ge=0.001, le=2)
    """How much the sampling varies."""
    top_p: float = Field(default=0.7, gt=0, le=1)
    """Sample among the likeliest tokens that add up to this probability."""
    top_k: int = Field(default=20, ge=1)
    """Sample among this many of the likeliest tokens."""
    repetition_penalty: float = Field(default=1.05, ge=1, le=2)
    """How much the sampling avoids repeating a token."""
    sampling_seed: _Seed | None = None
    """Makes the same request give the same speech on the same machine."""
    lookahead_frames: int = Field(default=12, ge=2, le=64)
    """Frames of 21 ms that the model runs ahead of the audio sent. More is smoother, but later."""
