"""Admits calls, and keeps a reservation for each."""

import dataclasses
import itertools
import time
from collections import defaultdict
from collections.abc import Container, Sequence
from statistics import fmean

import grpc

from voxroute import VoxrouteError
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.calibration import Calibration
from voxroute_core.routing.catalog import Mismatch
from voxroute_core.routing.filters import no_offer_error, offers_of, placement
from voxroute_core.routing.policy import RoutingResult, decide, fits, step_down
from voxroute_core.routing.prediction import ScoredOffer, Work
from voxroute_core.routing.replica import Replica, Surveyed
from voxroute_core.routing.reservation import Demand, Reservation
from voxroute_core.routing.retries import Retries
from voxroute_core.routing.shortlist import shortlist
from voxroute_core.routing.speaker import Speaker
from voxroute_core.routing.survey import survey
from voxroute_core.routing.talk import UsualTalkShare
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.telemetry.tracing import span

_ORDINARY_WORK = Work()


class Admission:
    def __init__(self, speaker: Speaker, metrics: Metrics) -> None:
        self.retries = Retries()
        self.calibration = Calibration()
        self.conversations = UsualTalkShare()
        self.ledger = speaker.ledger
        self.last_live_start = 0.0
        """When this server last placed a stream that someone listens to."""
        self._speaker = speaker
        self._metrics = metrics
        self._serial = itertools.count(1)
        metrics.report_saturation(self._saturation)

    def decide(self, options: SpeechOptions, work: Work = _ORDINARY_WORK) -> RoutingResult:
        return decide(options, work, self._shortlist())

    def languages(self, options: SpeechOptions) -> set[str]:
        """The primary languages of the voices that could serve the request."""
        catalogs = {r.catalog.fingerprint: r.catalog for r in self._speaker.replicas()}
        allowed = [catalog for catalog in catalogs.values() if not placement(catalog, options)]
        return set().union(*(catalog.primary_languages(options) for catalog in allowed))

    def languages_of(self, options: SpeechOptions) -> list[str]:
        """The tags of the voice that the request names, its own first."""
        options = dataclasses.replace(options, language=None, admitted=True)
        assert options.voice
        for replica in self._speaker.replicas():
            if isinstance(offers_of(replica, options, last_resort=True), list):
                voice = replica.catalog.voice(f"{replica.catalog.engine}/{options.voice.name}")
                assert voice
                return list(voice.languages)
        raise no_offer_error(options, self._speaker.replicas())

    def has_offer(self, options: SpeechOptions) -> bool:
        """Whatever the load."""
        samples = {replica.pool: replica for replica in self._speaker.replicas()}.values()
        return any(isinstance(offers_of(r, options, last_resort=True), list) for r in samples)

    def refuse_impossible(self, options: SpeechOptions) -> None:
        """Fails on an unknown voice or language now, rather than when the first sentence ends."""
        if not (options.language or options.voice):  # The text will tell, so any will do here.
            any_language = min(self.languages(options), default=None)
            options = dataclasses.replace(options, language=any_language)
        if not self.has_offer(options):
            error = no_offer_error(options, self._speaker.replicas())
            if error.code is not grpc.StatusCode.UNAVAILABLE:  # That may pass before text comes.
                raise error

    def place(
        self, options: SpeechOptions, work: Work, last: Reservation | None = None
    ) -> tuple[RoutingResult, ScoredOffer | None]:
        """Where a stream starts, and the offer that it stepped down from, if it did.

        A later turn stays on its `last` replica if that fits, and else keeps its voice if any does.
        """
        with span("decision") as deciding:
            result = (last and self._staying(options, work, last)) or self.decide(options, work)
            held, faster = result.outcome, None
            may_step_down = options.admitted and options.voice and options.may_change_voice
            if may_step_down and isinstance(held, ScoredOffer) and not fits(held, options):
                any_voice = dataclasses.replace(options, voice=None, language=held.offer.language)
                faster = step_down(held, any_voice, work, self._shortlist())
            result = faster or result
            deciding.set_attribute("voxroute.engine", result.decision.chosen.engine)
            deciding.set_attribute("voxroute.over_budget", result.decision.over_budget)
        self._count(result)
        if not (faster and isinstance(held, ScoredOffer)):
            return result, None
        self._metrics.step_downs.labels(held.replica.catalog.engine).inc()
        return result, held

    def reserve(self, chosen: ScoredOffer, demand: Demand, *, batch: bool) -> Reservation:
        """Until `release`."""
        router_id = self.ledger.router_id
        stream_id = f"{router_id}-{next(self._serial)}"
        reservation = Reservation(router_id, stream_id, chosen, batch, demand)
        self.ledger.add(reservation)
        if not batch:
            self.last_live_start = time.monotonic()
        return reservation

    def move(self, reservation: Reservation, successor: ScoredOffer) -> Reservation:
        self.release(reservation)
        moved = dataclasses.replace(reservation, chosen=successor)
        self.ledger.add(moved)
        return moved

    def release(self, reservation: Reservation) -> None:
        self.ledger.discard(reservation)

    def best(
        self, options: SpeechOptions, work: Work, without: Container[str]
    ) -> ScoredOffer | None:
        """Who would take a stream, apart from the replicas at these addresses."""
        others = self._shortlist(without)
        try:
            outcome = decide(options, work, others).outcome if others else None
        except VoxrouteError:
            return None
        return outcome if isinstance(outcome, ScoredOffer) else None

    def replica_of(self, reservation: Reservation) -> Replica | None:
        """As last reported. None if it has left the fleet."""
        return next((r for r in self._speaker.replicas() if r.address == reservation.address), None)

    def surroundings(self, reservation: Reservation) -> Surveyed:
        """Its replica, with all that is on it and on its cores."""
        replica = self.replica_of(reservation)
        return self._survey([replica if replica and replica.ready else reservation.chosen.replica])[
            0
        ]

    def _staying(
        self, options: SpeechOptions, work: Work, last: Reservation
    ) -> RoutingResult | None:
        replica = self.replica_of(last)
        if not (replica and options.voice) or isinstance(
            offers_of(replica, options, False), Mismatch
        ):
            return None
        (surveyed,) = self._survey([replica])
        result = decide(options, work, [surveyed])
        stays = isinstance(result.outcome, ScoredOffer) and fits(result.outcome, options)
        return result if stays and not surveyed.is_overdue else None

    def _count(self, result: RoutingResult) -> None:
        if isinstance(result.outcome, VoxrouteError):
            self._metrics.shed.labels(result.outcome.reason).inc()
            self._metrics.decisions.labels("", "refused").inc()
        else:
            outcome = "over_budget" if result.decision.over_budget else "fits"
            self._metrics.decisions.labels(result.decision.chosen.engine, outcome).inc()

    def _saturation(self) -> dict[str, float]:
        """By engine, the mean of its ready replicas."""
        shares = defaultdict(list)
        for surveyed in self._survey([r for r in self._speaker.replicas() if r.ready]):
            shares[surveyed.replica.catalog.engine].append(surveyed.saturation)
        return {engine: fmean(each) for engine, each in shares.items()}

    def _shortlist(self, without: Container[str] = ()) -> list[Surveyed]:
        replicas = [r for r in self._speaker.replicas() if r.address not in without]
        return self._survey(shortlist(replicas, self.ledger.starting()))

    def _survey(self, reports: Sequence[Replica]) -> list[Surveyed]:
        return survey(reports, self._speaker, self.calibration)
