"""A backend as the router's settings make it: ranked, and perhaps on its way out."""

from collections.abc import Mapping
from dataclasses import replace

from voxroute.v1 import backend_pb2, router_pb2
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.replica import Replica
from voxroute_router.fleet.link import Link


class Member:
    def __init__(self, link: Link, quality: Mapping[str, int]) -> None:
        self.link = link
        self._quality = quality
        self._is_leaving = False
        self._report: Replica | None = None

    @property
    def is_leaving(self) -> bool:
        """It is no longer listed, and shows as draining while calls that it has go on."""
        return self._is_leaving

    def configure(self, quality: Mapping[str, int], *, is_leaving: bool) -> None:
        if (quality, is_leaving) != (self._quality, self._is_leaving):
            self._quality, self._is_leaving, self._report = quality, is_leaving, None

    @property
    def replica(self) -> Replica:
        """The same object until the next report, since routing caches by it."""
        report, last = self.link.replica, self._report
        if report is not last:
            is_same = last is not None and last.catalog is report.catalog
            catalog = self._replica.catalog if is_same else _ranked(report.catalog, self._quality)
            is_draining = self._is_leaving and report.ready
            state = backend_pb2.BACKEND_STATE_DRAINING if is_draining else report.state
            self._replica: Replica = replace(report, catalog=catalog, state=state)
            self._report = report
        return self._replica

    def describe(self, *, with_usage: bool) -> router_pb2.Replica:
        described, replica = self.link.describe(with_usage=with_usage), self.replica
        described.status.state = replica.state
        described.status.capabilities.CopyFrom(replica.catalog.capabilities)
        return described


def _ranked(catalog: Catalog, quality: Mapping[str, int]) -> Catalog:
    capabilities = backend_pb2.Capabilities()
    capabilities.CopyFrom(catalog.capabilities)
    for voice in capabilities.voices:
        voice.quality = quality.get(voice.id, quality.get(catalog.engine, voice.quality))
    return Catalog(capabilities)
