"""Which backends there are: the static list, and the addresses behind DNS names."""

import asyncio
import logging
from collections.abc import Sequence

import dns.asyncresolver
import dns.exception
import dns.nameserver
import dns.resolver
from prometheus_client import Counter

from voxroute_core.base.errors import StartupError
from voxroute_core.telemetry.metrics import Metrics
from voxroute_router.settings import RouterSettings, host_and_port

_LOOKUP_SECONDS = 3.0

logger = logging.getLogger(__name__)


class Discovery:
    """Polls, because gRPC's own resolver looks again only when a connection breaks."""

    def __init__(self, settings: RouterSettings, metrics: Metrics) -> None:
        self._settings = settings
        self._resolver = _resolver(settings.nameservers) if settings.discover else None
        self._found: dict[str, list[str]] = {entry: [] for entry in settings.discover}
        self._problems: dict[str, str] = {}
        self._failures = Counter(
            "voxroute_dns_failures",
            "Look-ups that got no answer, so that the last known backends were kept.",
            ["name"],
            registry=metrics.registry,
        )
        for entry in self._found:
            self._failures.labels(entry)

    async def backends(self) -> dict[str, str]:
        await asyncio.gather(*map(self._look_up, self._found))
        return self.last_known()

    def last_known(self) -> dict[str, str]:
        """Each backend's address, with the name that its certificate must have."""
        entries = {address: entry for entry, found in self._found.items() for address in found}
        entries |= {entry: entry for entry in self._settings.backends}
        names = self._settings.server_names
        return {
            address: names.get(entry) or host_and_port(entry)[0].removesuffix(".")
            for address, entry in entries.items()
        }

    async def _look_up(self, entry: str) -> None:
        assert self._resolver is not None
        (name, port), problem = host_and_port(entry), ""
        try:
            answers = await self._resolver.resolve_name(name, search=True, lifetime=_LOOKUP_SECONDS)
            hosts = (f"[{ip}]" if ":" in ip else ip for ip in answers.addresses())
            self._found[entry] = sorted(f"{host}:{port}" for host in hosts)
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            # An answer, not an outage: it is how a Service with no ready pod looks.
            self._found[entry], problem = [], "has no address"
        except (dns.exception.DNSException, OSError) as error:
            self._failures.labels(entry).inc()
            problem = f"got no answer ({type(error).__name__}); keeping its last known backends"
        if problem != self._problems.get(entry, ""):
            level = logging.WARNING if problem else logging.INFO
            logger.log(level, "the DNS name %s %s", name, problem or "resolves again")
        self._problems[entry] = problem


def _resolver(nameservers: Sequence[str]) -> dns.asyncresolver.Resolver:
    try:
        resolver = dns.asyncresolver.Resolver()
    except dns.resolver.NoResolverConfiguration:
        if not nameservers:
            raise StartupError("this machine names no DNS server; set router.nameservers") from None
        resolver = dns.asyncresolver.Resolver(configure=False)
    if nameservers:
        resolver.nameservers = [
            dns.nameserver.Do53Nameserver(*host_and_port(server)) for server in nameservers
        ]
    resolver.timeout = _LOOKUP_SECONDS / 3  # Leaves time to ask again after a lost packet.
    return resolver
