"""Flags over `VOXROUTE_*` variables over one YAML file."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import SecretStr, ValidationError
from pydantic_settings import EnvSettingsSource

from voxroute_core.base.errors import StartupError
from voxroute_core.settings.api_key import ApiKey
from voxroute_core.settings.section import Section
from voxroute_core.settings.server import AccessSettings, ServerSettings, own_values

ENGINE_ENTRY_POINTS = "voxroute.engines"

_SectionT = TypeVar("_SectionT", bound=Section)


class SettingsLoader:
    """Merges the three sources, a section at a time."""

    def __init__(self, config_file: Path | None = None) -> None:
        named = config_file or os.environ.get("VOXROUTE_CONFIG")
        self._file = _read_yaml(Path(named)) if named else {}

    def server(self, flags: Mapping[str, object]) -> ServerSettings:
        sections = {"router", "agent", *entry_points(group=ENGINE_ENTRY_POINTS).names}
        known = {*sections, *ServerSettings.keys()}
        problems = [_unknown(key, ServerSettings.keys()) for key in self._file if key not in known]
        groups: dict[str, Any] = {}
        for name, group in ServerSettings.groups().items():
            try:
                groups[name] = _merge(
                    group, "", own_values(group, self._file), own_values(group, flags)
                )
            except StartupError as error:
                problems.append(str(error))
        if problems:
            raise StartupError("; ".join(problems))
        return _within_stack(ServerSettings(**groups))

    def section(
        self, name: str, kind: type[_SectionT], flags: Mapping[str, object] | None = None
    ) -> _SectionT:
        values = self._file.get(name) or {}
        if not isinstance(values, dict):
            raise StartupError(f"setting {name}: must be a mapping of keys to values")
        return _merge(kind, name + ".", values, flags or {})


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


def _merge(
    kind: type[_SectionT], path: str, from_file: Mapping[Any, object], flags: Mapping[str, object]
) -> _SectionT:
    prefix = "VOXROUTE_" + path.upper().replace(".", "_").replace("-", "_")
    try:
        from_env = EnvSettingsSource(kind, env_prefix=prefix, env_ignore_empty=True)()
    except ValueError as error:
        raise StartupError(f"a {prefix}* variable is not valid JSON: {error}") from None
    given = {key: value for key, value in flags.items() if value is not None}
    merged: dict[str, Any] = {str(key): value for key, value in from_file.items()}
    try:
        return kind(**(merged | from_env | given))
    except ValidationError as error:
        problems = [_describe(kind, path, problem) for problem in error.errors()]
        raise StartupError("; ".join(problems)) from None


def _describe(kind: type[Section], path: str, problem: Mapping[str, Any]) -> str:
    name = path + ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return _unknown(name, kind.model_fields)
    if not name:
        return f"settings: {problem['msg']}"
    may_be_secret = "key" in name or isinstance(problem["input"], Mapping)
    return f"setting {name}: {problem['msg']}" + (
        "" if may_be_secret else f" (got {problem['input']!r})"
    )


def _unknown(name: object, known: Iterable[str]) -> str:
    return f"unknown setting {name} (known: {', '.join(known)})"


def _read_yaml(path: Path) -> dict[Any, object]:
    try:
        with path.open("rb") as file:  # From a stream, errors quote no line, which may be a key.
            content = yaml.safe_load(file)
    except (OSError, yaml.YAMLError) as error:
        raise StartupError(f"cannot read the settings file {path}: {error}") from None
    if not isinstance(content, dict | None):
        raise StartupError(f"the settings file {path} must be a mapping of keys to values")
    return content or {}
