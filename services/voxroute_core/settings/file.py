"""The settings file, as it was at one moment."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml
from yaml.parser import ParserError
from yaml.reader import ReaderError
from yaml.scanner import ScannerError

from voxroute_core.base.errors import StartupError
from voxroute_core.base.files import Versions, versions


class _RepeatedKeyError(ValueError):
    pass


class _Loader(yaml.CSafeLoader):
    """The library keeps the last of two equal keys, so a pasted section would replace the first."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._flattened: set[yaml.MappingNode] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if node not in self._flattened:  # Afterwards it also has the keys that `<<` brought.
            self._flattened.add(node)
            _refuse_repeated_keys(node)
        super().flatten_mapping(node)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            line = key.start_mark.line + 1
            if first := lines.get(key.value):
                raise _RepeatedKeyError(f"line {line} repeats the key of line {first}; merge them")
            lines[key.value] = line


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
            values = yaml.load(text, _Loader)
        except (OSError, ValueError, yaml.YAMLError) as error:
            raise StartupError(f"cannot read the settings file {path}: {_cause(error)}") from None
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


def _cause(error: Exception) -> str:
    """Most of the library's messages quote the text, which may be a key."""
    if isinstance(error, OSError):
        return str(error.strerror)
    if isinstance(error, _RepeatedKeyError):
        return str(error)
    if isinstance(error, ReaderError):
        return f"it is not UTF-8 text at byte {error.position}"
    mark = getattr(error, "problem_mark", None)
    where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
    why = f" ({error.problem})" if isinstance(error, ParserError | ScannerError) else ""
    return f"it is not valid YAML{where}{why}"
