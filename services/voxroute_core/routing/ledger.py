"""One server's reservations."""

import secrets
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace

from voxroute.v1 import reservations_pb2
from voxroute_core.routing.load import Load
from voxroute_core.routing.replica import Replica, router_of
from voxroute_core.routing.reservation import Reservation

# Calls go quiet and fade with time alone, and nothing announces that.
_SUMMARY_SECONDS, _CORRECTION_SECONDS = 0.5, 0.05
_NEGLIGIBLE_SHARE = 0.01


@dataclass
class _Account:
    """Those on one replica. Every decision reads them, so what it reads is kept for a moment."""

    reservations: dict[Reservation, None] = field(default_factory=dict)
    summary: tuple[reservations_pb2.Reservations, float] | None = None
    corrected: tuple[Replica, Replica, float] | None = None


class Ledger:
    def __init__(self) -> None:
        self.router_id = secrets.token_hex(4)
        self._accounts: dict[str, _Account] = {}
        self._starting: dict[Reservation, None] = {}

    def add(self, reservation: Reservation) -> None:
        here = self._accounts.get(reservation.address, _Account()).reservations
        here[reservation] = None
        self._accounts[reservation.address] = _Account(here)
        if not reservation.batch:
            self._starting[reservation] = None

    def discard(self, reservation: Reservation) -> None:
        here = self._accounts.pop(reservation.address, _Account()).reservations
        here.pop(reservation, None)
        self._starting.pop(reservation, None)
        if here:  # Addresses come and go.
            self._accounts[reservation.address] = _Account(here)

    def has_calls_on(self, address: str) -> bool:
        return address in self._accounts

    def starting(self) -> dict[str, int]:
        """By address, the streams that a report may not show yet."""
        self._starting = {r: None for r in self._starting if r.demand.is_starting}
        counts: dict[str, int] = defaultdict(int)
        for reservation in self._starting:
            counts[reservation.address] += 1
        return counts

    def summary(self, address: str) -> reservations_pb2.Reservations:
        """What that backend is told."""
        account, now = self._accounts.get(address) or _Account(), time.monotonic()
        if account.summary is None or account.summary[1] < now:
            account.summary = self._summed(account.reservations), now + _SUMMARY_SECONDS
        return account.summary[0]

    def speech_rate(self) -> float:
        """The mean number of its calls that are speaking."""
        return sum(s.mean for address in self._accounts for s in self.summary(address).speech)

    def outside(self, addresses: Container[str]) -> Iterator[tuple[str, Load]]:
        """The engine of each other replica that it has calls on, and the audio that they need."""
        for address, account in self._accounts.items():
            if address not in addresses:
                for speech in self.summary(address).speech:
                    yield next(iter(account.reservations)).engine, Load.of_speech(speech)

    def applied_to(self, report: Replica) -> Replica:
        """The report, with first-hand knowledge in place of what it says of this server's calls."""
        account, now = self._accounts.get(report.address) or _Account(), time.monotonic()
        if account.corrected and account.corrected[0] is report and now < account.corrected[2]:
            return account.corrected[1]
        corrected = replace(
            report,
            streams=[
                *(load for load in report.streams if router_of(load) != self.router_id),
                *filter(None, (each.stream_load() for each in account.reservations)),
            ],
            reservations=[
                *(other for other in report.reservations if other.router_id != self.router_id),
                self.summary(report.address),
            ],
        )
        account.corrected = report, corrected, now + _CORRECTION_SECONDS
        return corrected

    def _summed(self, reservations: Iterable[Reservation]) -> reservations_pb2.Reservations:
        by_profile: dict[str, Load] = defaultdict(Load)
        limits = []
        for reservation in reservations:
            chosen, share = reservation.chosen, reservation.demand.talk_share
            if share > _NEGLIGIBLE_SHARE and not reservation.batch:
                by_profile[chosen.offer.cost_profile] += Load.of_call(reservation.audio_rate, share)
                limits.append(chosen.tolerated_load)
        return reservations_pb2.Reservations(
            router_id=self.router_id,
            speech=(
                reservations_pb2.ExpectedSpeech(
                    profile=profile, calls=n.calls, mean=n.mean, variance=n.variance, peak=n.peak
                )
                for profile, n in by_profile.items()
            ),
            tolerated_load=min(filter(None, limits), default=None),
        )
