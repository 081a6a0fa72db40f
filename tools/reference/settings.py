"""The settings page. A field's meaning is the docstring under it."""

import ast
import inspect
import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from importlib import import_module
from itertools import pairwise
from typing import Any, get_args
from unittest.mock import patch

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from tools.reference.markdown import code_list, table
from tools.reference.source import ROOT, IncompleteError, last_name, nodes, source_trees
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.settings.loader import ENGINE_ENTRY_POINTS
from voxroute_core.settings.section import Section
from voxroute_core.settings.server import ServerSettings
from voxroute_router.settings import RouterSettings

_INTRODUCTION = """
# Settings

Flags override `VOXROUTE_*` variables, which override one YAML file. Name the file with `--config`
or `VOXROUTE_CONFIG`. A value is replaced whole: a mapping in a variable is not merged with the
file's. A server refuses an unknown key at the top level, or in a section that it reads.

```yaml
default_language: en
router:
  backends: ["localhost:50061", "localhost:50062"]
  quality: {piper/en_GB-cori-high: 85}
kokoro:
  preload: [en-US, es]
piper:
  voices: [en_US-ljspeech-medium, en_GB-cori-high]
```

A setting's variable is its path in capitals: `kokoro.voices` is `VOXROUTE_KOKORO_VOICES`. In a
variable, a list is comma-separated and a mapping is JSON. An empty variable is ignored. A field
inside a mapping, such as `api_keys.NAME.key`, has no variable of its own.

A few settings have flags: `--host`, `--port`, `--http-port`, `--admin-port`, `--log-level`,
`--allow-non-commercial`, `--threads`, and a router's `--backend`, `--discover` and
`--wyoming-port`.

A setting marked **Reloads** follows the file while the server runs. The others need a restart. See
[how to change and check settings](../guides/servers.md#change-settings-without-a-restart).
"""
_HEADINGS = {
    "listener": "Addresses and shutdown",
    "access": "API keys and TLS\n\nCertificates and keys are PEM files, with no password.",
    "limits": "Limits",
    "text": "Text\n\nThe server that the client calls reads the text, so behind a router only the "
    "router's values count.",
    "voices": "Voices",
    "compute": "Computing\n\nOnly backends use these.",
    "fleet": "From router to backends\n\nOnly routers use these. They go at the top level, not "
    "under `router`.",
    "telemetry": "Logs and traces",
}
_TYPES = {
    "array": "list",
    "boolean": "boolean",
    "integer": "integer",
    "number": "number",
    "object": "mapping",
    "string": "text",
}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_LONGEST_DEFAULT_IN_A_CELL = 48
_RELOADS = " **Reloads.**"
_END_OF_SCALAR = "...\n"


def page() -> Iterator[str]:
    groups, sections = ServerSettings.groups(), named_sections()
    _require_every_section({kind.__name__ for kind in (*groups.values(), *sections.values())})
    yield _INTRODUCTION
    for name, group in groups.items():
        yield f"## {_HEADINGS.get(name, name.capitalize())}"
        yield from section_blocks(group, "")
    for name, section in sections.items():
        yield f"## {name}"
        yield from section_blocks(section, f"{name}.")


def named_sections() -> dict[str, type[Section]]:
    return {"router": RouterSettings, "agent": AgentSettings, **dict(_engine_sections())}


def section_blocks(section: type[Section], prefix: str) -> Iterator[str]:
    long_defaults: dict[str, object] = {}
    rows = list(_rows(section, prefix, long_defaults))
    yield table(["Key", "Takes", "Default", "Meaning"], rows)
    for key, value in long_defaults.items():
        text = yaml.safe_dump(value, default_flow_style=None, sort_keys=False, width=96)
        yield f"The default of `{key}`:\n\n```yaml\n{text.removesuffix(_END_OF_SCALAR)}```"


def _engine_sections() -> Iterator[tuple[str, type[Section]]]:
    """From each engine's `settings.py`, since its `engine.py` may import torch."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for name, target in project["entry-points"][ENGINE_ENTRY_POINTS].items():
        module = import_module(target.partition(":")[0].rpartition(".")[0] + ".settings")
        for section in Section.__subclasses__():
            if section.__module__ == module.__name__:
                yield name, section


def _require_every_section(listed: set[str]) -> None:
    for path, tree in source_trees().items():
        for kind in nodes(tree, ast.ClassDef):
            if "Section" in map(last_name, kind.bases) and kind.name not in listed:
                raise IncompleteError(f"{path}: add {kind.name} to tools/reference/settings.py")


def _rows(
    model: type[BaseModel], prefix: str, long_defaults: dict[str, object]
) -> Iterator[list[str]]:
    meanings, schemas = _meanings(model), model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        key = prefix + name
        if not meanings.get(name):
            raise IncompleteError(f"{model.__name__}.{name} needs a docstring under it")
        default = "required"
        if not field.is_required():
            value = _default(model, name)
            default = _shown(value)
            if len(default) > _LONGEST_DEFAULT_IN_A_CELL:
                long_defaults[key], default = value, "below"
        reloads = issubclass(model, Section) and name in model.reloading_keys()
        yield [f"`{key}`", _takes(schemas[name]), default, meanings[name] + _RELOADS * reloads]
        for inner in _models_in(field.annotation):
            by_name = schemas[name].keys() & {"additionalProperties", "patternProperties"}
            yield from _rows(inner, f"{key}.NAME." if by_name else f"{key}.", long_defaults)


def _meanings(model: type[BaseModel]) -> dict[str, str]:
    """Read here, because pydantic's `use_attribute_docstrings` would parse at every start."""
    meanings = {}
    for pair in pairwise(next(nodes(ast.parse(inspect.getsource(model)), ast.ClassDef)).body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                meanings[name] = text.strip()
    return meanings


def _default(model: type[BaseModel], name: str) -> object:
    field = model.model_fields[name]
    if issubclass(model, Section) and not field.default_factory:
        return to_jsonable_python(getattr(model(), name))  # A validator may add to it.
    with patch.dict(os.environ, XDG_CACHE_HOME="~/.cache"):  # The same on every machine.
        return to_jsonable_python(field.get_default(call_default_factory=True))


def _shown(value: object) -> str:
    if value in (None, "", [], {}):
        return "unset"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=math.inf)
    return f"`{text.strip()[1:-1]}`"


def _takes(schema: Mapping[str, Any]) -> str:
    if options := schema.get("anyOf"):
        return ", ".join(_takes(option) for option in options if option.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return code_list(schema.get("enum") or [schema["const"]])
    if schema.get("format") == "path":
        return "path"
    kind = _TYPES[schema.get("type", "object")]
    if {"minimum", "maximum"} <= schema.keys():
        return f"{kind}, {schema['minimum']:.10g} to {schema['maximum']:.10g}"
    bounds = [f"{sign} {schema[bound]:.10g}" for bound, sign in _BOUNDS.items() if bound in schema]
    return f"{kind} {' and '.join(bounds)}"


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
