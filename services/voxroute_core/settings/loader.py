"""Flags over `VOXROUTE_*` variables over one YAML file."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import SecretStr, ValidationError
from pydantic_settings import EnvSettingsSource

from voxroute_core.base.errors import StartupError
from voxroute_core.base.files import Versions, versions
from voxroute_core.settings.api_key import ApiKey
from voxroute_core.settings.file import SettingsFile
from voxroute_core.settings.section import Section, SectionId
from voxroute_core.settings.server import AccessSettings, ServerSettings, own_values

ENGINE_ENTRY_POINTS = "voxroute.engines"
_QUOTE_IT = ". Put numbers, and words such as no, on and true, in quotes"

_SectionT = TypeVar("_SectionT", bound=Section)


class SettingsError(StartupError):
    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("; ".join(problems))
        self.problems = problems


class SettingsLoader:
    """Merges the three sources, a section at a time, and remembers which it gave out."""

    def __init__(self, config_file: Path | None = None) -> None:
        named = config_file or os.environ.get("VOXROUTE_CONFIG")
        self.file = SettingsFile.read(Path(named)) if named else SettingsFile()
        self.sections: dict[SectionId, Section] = {}
        self.voice_files: Versions = {}
        """The sections' watched files, as they were before anything read them."""
        self._requests: list[Callable[[SettingsLoader], object]] = []
        self._quotes_values = True

    def server(self, flags: Mapping[str, object]) -> ServerSettings:
        self._requests.append(lambda loader: loader.server(flags))
        sections = {"router", "agent", *entry_points(group=ENGINE_ENTRY_POINTS).names}
        keys = ServerSettings.keys()
        problems = [
            _unknown(key, keys) for key in self.file.values if key not in {*sections, *keys}
        ]
        groups: dict[str, Any] = {}
        for name, group in ServerSettings.groups().items():
            try:
                groups[name] = self.group(group, flags)
            except SettingsError as error:
                problems += error.problems
        if problems:
            raise SettingsError(problems)
        settings = _within_stack(ServerSettings(**groups))
        for section in vars(settings).values():
            self._remember("", section)
        return settings

    def group(self, kind: type[_SectionT], flags: Mapping[str, object]) -> _SectionT:
        """One part of the top level."""
        return self._merge(kind, "", own_values(kind, self.file.values), own_values(kind, flags))

    def section(
        self, name: str, kind: type[_SectionT], flags: Mapping[str, object] | None = None
    ) -> _SectionT:
        self._requests.append(lambda loader: loader.section(name, kind, flags))
        values = self.file.values.get(name) or {}
        if not isinstance(values, dict):
            raise SettingsError([f"setting {name}: must be a mapping of keys to values"])
        return self._remember(f"{name}.", self._merge(kind, f"{name}.", values, flags or {}))

    def reread(self) -> Self:
        """With the same sections and flags, from the file as it is now."""
        newer = copy(self)
        newer.file = self.file.read_again()
        newer.sections, newer.voice_files, newer._requests = {}, {}, []
        newer._quotes_values = False  # They go to the log, and a slip can put a key anywhere.
        for request in self._requests:
            request(newer)
        return newer

    def _remember(self, prefix: str, section: _SectionT) -> _SectionT:
        self.sections[prefix, type(section)] = section
        self.voice_files |= versions(section.watched_files())
        return section

    def _merge(
        self,
        kind: type[_SectionT],
        path: str,
        from_file: Mapping[Any, object],
        flags: Mapping[str, object],
    ) -> _SectionT:
        prefix = "VOXROUTE_" + path.upper().replace(".", "_").replace("-", "_")
        try:
            from_env = EnvSettingsSource(kind, env_prefix=prefix, env_ignore_empty=True)()
        except ValueError as error:
            raise SettingsError([f"a {prefix}* variable is not valid JSON: {error}"]) from None
        given = {key: value for key, value in flags.items() if value is not None}
        merged: dict[str, Any] = {
            str(key): _left_blank(kind, key) if value is None else value
            for key, value in from_file.items()
        }
        try:
            return kind(**(merged | from_env | given))
        except ValidationError as error:
            raise SettingsError([self._describe(kind, path, p) for p in error.errors()]) from None

    def _describe(self, kind: type[Section], path: str, problem: Mapping[str, Any]) -> str:
        name = path + ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return _unknown(name, kind.model_fields)
        if not name:
            return f"settings: {problem['msg']}"
        may_be_secret = "key" in name or isinstance(problem["input"], Mapping)
        got = f" (got {problem['input']!r})" if self._quotes_values and not may_be_secret else ""
        is_unquoted = problem["type"] == "string_type" and isinstance(problem["input"], int | float)
        advice = _QUOTE_IT if is_unquoted else ""
        return f"setting {_shown(name)}: {problem['msg']}{got}{advice}"


def serves_only_its_stack() -> bool:
    return bool(os.environ.get("VOXROUTE_STACK_ACCEPTS"))


def _within_stack(settings: ServerSettings) -> ServerSettings:
    """The processes of a `LocalStack` share one file, whose keys and certificates are for the way
    in. Behind that they talk over loopback without TLS, and with a key made for the one run."""
    access, fleet = settings.access, settings.fleet
    if accepted := os.environ.get("VOXROUTE_STACK_ACCEPTS"):
        keys = {"stack": ApiKey(key=SecretStr(accepted))}
        access = AccessSettings(api_keys=keys if settings.access.authenticates else {})
    if sent := os.environ.get("VOXROUTE_STACK_SENDS"):
        key = SecretStr(sent) if settings.access.authenticates else None
        fleet = fleet.model_copy(update={"backend_tls": False, "backend_api_key": key})
    return replace(settings, access=access, fleet=fleet)


def _left_blank(kind: type[Section], key: str) -> object:
    """A list or mapping whose last entry is deleted reads as null, and means an empty one."""
    field = kind.model_fields.get(key)
    return type(field.default)() if field and isinstance(field.default, list | dict) else None


def _unknown(name: object, known: Iterable[str]) -> str:
    return f"unknown setting {_shown(str(name))} (known: {', '.join(known)})"


def _shown(name: str) -> str:
    """Without the space after its colon, YAML reads `{key:SECRET}` as one name."""
    return re.sub(r"(key[^:= ]*[:= ]).+", r"\1...", name)
