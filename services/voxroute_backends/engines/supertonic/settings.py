"""The `supertonic` section of the settings."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from voxroute_backends.engine import Section, UserPath


class SupertonicSettings(Section):
    steps: int = Field(default=8, ge=1, le=100)
    """Denoising steps. Fewer are faster, sound worse, and lower the voices' quality rank."""
    folder: UserPath | None = None
    """Holds `onnx/` and `voice_styles/`, to load instead of downloading."""

    def watched_files(self) -> Iterable[Path]:
        return self.folder.glob("voice_styles/*.json") if self.folder else ()
