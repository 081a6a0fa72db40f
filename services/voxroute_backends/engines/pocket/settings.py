"""The `pocket` section of the settings."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from voxroute_backends.engine import CommaList, Section, UserPath
from voxroute_backends.toolkit.devices import Device


class PocketSettings(Section):
    models: CommaList[str] = Field(default=["english"], min_length=1)
    """One for each language to speak, by the library's names: `french`, `english_7m_2026-10`."""
    folder: UserPath | None = None
    """Holds a folder for each model, to load instead of downloading."""
    device: Device = "auto"
    """`auto` takes CUDA where a GPU works, else the CPU."""
    temperature: float | None = Field(default=None, gt=0, le=2)
    """How much the speech varies from run to run. By default the model's own."""

    def watched_files(self) -> Iterable[Path]:
        return self.folder.glob("*/embeddings/*.safetensors") if self.folder else ()
