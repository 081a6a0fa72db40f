"""The metrics page. A metric's meaning is its help text."""

import ast
import asyncio
from collections.abc import Iterator, Mapping

from prometheus_client import Metric

from tools.reference.markdown import code_list, table
from tools.reference.source import IncompleteError, Trees, last_name, nodes, source_trees
from voxroute_core.serving.reloader import Reloader
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics
from voxroute_router.fleet.fleet import Fleet
from voxroute_router.fleet.phrase_cache import with_phrase_cache
from voxroute_router.settings import RouterSettings

_INTRODUCTION = """
# Metrics and probes

Every server has these paths on its HTTP port, or on `admin_port` if that is set. On a server with
API keys, `/metrics` needs one unless it is on the admin port. A router with an admin port also
answers the probes on its HTTP port, for load balancers. A key sees only its own
[usage](../guides/usage.md), unless it has `reads_all_usage`. The admin port shows every key's.

| Path | Answer |
|---|---|
| `/healthz` | 200 while the process runs |
| `/readyz` | 200 once a backend has warmed up, or while a router has a ready backend; else 503. \
gRPC health agrees |
| `/metrics` | The metrics below, as Prometheus text |

## Metrics
"""
_NOTES = """
On Linux, every server also has Prometheus's usual figures for memory, CPU time and file
descriptors, as `voxroute_process_*`.

## Reading them

- Usage by key, decisions and budget misses are counted by the server that the client called.
  A routed stream counts in the other metrics of both the router and its backend, so do not add
  the two.
- Counters and histograms start at 0, so that `increase` sees their first event.
- Those with an `engine` label appear once the server knows of a ready replica of that engine.
  `voxroute_saturation` is there only while it does.
- No label takes its value from a request.
"""
_KINDS = ("Counter", "Enum", "Gauge", "Histogram", "Info", "Summary")

Registered = Mapping[str, tuple[Metric, str]]
"""Each metric by name, with the servers that have it."""


def page() -> Iterator[str]:
    yield _INTRODUCTION
    yield metrics_table(asyncio.run(_registered()), source_trees())
    yield _NOTES


def metrics_table(registered: Registered, trees: Trees) -> str:
    labels = dict(_declared(trees))
    if unmatched := labels.keys() ^ registered.keys():
        raise IncompleteError(
            f"{', '.join(sorted(unmatched))}: a metric must be declared under a literal name, and "
            "be in a registry that tools/reference/metrics.py builds"
        )
    rows = []
    for name, (metric, servers) in sorted(registered.items()):
        if not metric.documentation.strip():
            raise IncompleteError(f"{name} needs a help text")
        shown = f"`{name}_total`" if metric.type == "counter" else f"`{name}`"
        rows.append([shown, metric.type, code_list(labels[name]), servers, metric.documentation])
    return table(["Metric", "Type", "Labels", "Servers", "Meaning"], rows)


async def _registered() -> Registered:
    """Builds the parts that register metrics, and starts none of them."""
    metrics, settings = Metrics(), ServerSettings.of()
    found: dict[str, tuple[Metric, str]] = {}

    def note_new(servers: str) -> None:
        for metric in metrics.registry.collect():
            if not metric.name.startswith("voxroute_process_"):  # These vary with the system.
                found.setdefault(metric.name, (metric, servers))

    Reloader(SettingsLoader(), metrics)
    note_new("all")
    fleet = Fleet(settings.fleet, RouterSettings(), metrics)
    note_new("routers")
    with_phrase_cache(fleet, settings, metrics)
    note_new("routers with a phrase cache")
    return found


def _declared(trees: Trees) -> Iterator[tuple[str, list[str]]]:
    """Names and labels. A registry shows no labels for a metric that has no series yet."""
    for tree in trees.values():
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
        if not any("prometheus_client" in ast.unparse(node) for node in imports):
            continue
        for call in nodes(tree, ast.Call):
            kind = last_name(call.func)
            if kind in _KINDS or kind.endswith("MetricFamily"):
                by_keyword = [k.value for k in call.keywords if k.arg in ("labels", "labelnames")]
                given = [*by_keyword, *call.args[2:3]]
                name = ast.unparse(call.args[0]).strip("'").removesuffix("_total")
                yield name, ast.literal_eval(given[0]) if given else []
