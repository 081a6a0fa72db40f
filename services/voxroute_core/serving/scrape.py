"""`/metrics`."""

from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from voxroute_core.security.keyring import Keyring
from voxroute_core.telemetry.metrics import Metrics


def metrics_route(metrics: Metrics, keyring: Keyring) -> Route:
    async def scrape(request: Request) -> Response:
        metrics.start_keys_at_zero(keyring.names())
        shown: Collector = metrics.registry
        if (caller := request.scope.get("user")) and not caller.reads_all_usage:
            shown = _WithoutOtherKeys(shown, caller.name)
        return Response(generate_latest(shown), media_type=CONTENT_TYPE_LATEST)

    return Route("/metrics", scrape)


class _WithoutOtherKeys(Collector):
    """One customer must not learn who the others are, or what they use."""

    def __init__(self, everything: Collector, name: str) -> None:
        self._everything = everything
        self._name = name

    def collect(self) -> Iterator[Metric]:
        own = self._name
        for family in self._everything.collect():
            family.samples = [s for s in family.samples if s.labels.get("key", own) == own]
            yield family
