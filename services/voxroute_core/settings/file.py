"""The settings file, as it was at one moment."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from voxroute_core.base.errors import StartupError
from voxroute_core.base.files import Versions, versions
from voxroute_core.settings.yaml_text import parse_yaml


@dataclass(frozen=True, repr=False)
class SettingsFile:
    path: Path | None = None
    text: bytes = b""
    values: dict[Any, object] = field(default_factory=dict)
    version: Versions = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        version = versions([path])
        try:
            text = path.read_bytes()
            values = parse_yaml(text)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StartupError(f"cannot read the settings file {path}: {cause}") from None
        if not isinstance(values, dict | None):
            raise StartupError(f"the settings file {path} must be a mapping of keys to values")
        return cls(path, text, values or {}, version)

    def read_again(self) -> Self:
        """Refuses the empty file that a failed writer leaves behind, which is valid YAML."""
        if self.path is None:
            return self
        newer = self.read(self.path)
        if self.values and not newer.values and newer.text.strip() != b"{}":
            raise StartupError(f"the settings file {self.path} is empty; if meant, write {{}}")
        return newer
