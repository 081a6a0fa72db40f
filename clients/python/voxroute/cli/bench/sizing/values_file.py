"""The values as YAML, under a comment on how they came about. The bare client has no library."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from voxroute.cli.bench.results import Report, Sizing
from voxroute.cli.bench.sizing import wording
from voxroute.cli.bench.sizing.chart import chart_values
from voxroute.cli.bench.summary import printable

_WIDTH = 100


def values_file(report: Report, sizing: Sizing) -> str:
    comments = (
        textwrap.fill(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="#   ")
        for text in wording.header(report, sizing)
    )
    return "\n".join([*comments, *_yaml(chart_values(sizing)), ""])


def _yaml(values: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in values.items():
        if value and isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _yaml(value, f"{indent}  ")
        else:
            yield f"{indent}{key}: {json.dumps(value)}"
