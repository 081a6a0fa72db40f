"""Whether a piece of text is tried again after its backend failed, and where."""

import time

from voxroute import VoxrouteError
from voxroute_core.routing.prediction import ScoredOffer
from voxroute_core.routing.retries import BACKENDS_FAULT, LostOnTextError, deadly_text_error
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.placement import Placement
from voxroute_core.telemetry.call_record import current_record

_MAX_FAILURES, _MAX_DEATHS = 3, 2
CAUSES = {
    "BACKEND_LOST": "lost",
    "BACKEND_STALLED": "stalled",
    **dict.fromkeys(
        ["NO_CAPACITY", "QUEUE_FULL", "ENGINE_BUSY", "DRAINING", "NO_BACKEND_READY"], "refused"
    ),
}
"""By an error's reason. Any other is `failed`."""


class Failover:
    """The attempts at one piece of text."""

    def __init__(self, placement: Placement, server: ServerContext) -> None:
        self._placement = placement
        self._server = server
        self._retries = server.admission.retries
        self._tried: set[str] = set()
        self._failures = 0
        self._deaths = 0
        """Of backends that were up when they were sent it."""
        self._sure_deaths = 0
        """Of those that reported after that, and so had not died already."""
        self._was_up, self._sent_at = False, 0.0

    def begin_attempt(self, text: str) -> None:
        """Raises if the text is too dangerous to send."""
        self._retries.refuse_deadly(text)
        self._was_up = self._placement.leave_if_not_ready(self._tried)
        self._spare_last_replica(text, self._placement.reservation.chosen)
        self._tried.add(self._placement.reservation.address)
        self._sent_at = time.monotonic()

    def can_move(self, may_change_voice: bool) -> bool:
        return self._failures + 1 < _MAX_FAILURES and bool(
            self._placement.successor(self._tried, may_change_voice=may_change_voice)
        )

    def move(self, error: VoxrouteError, text: str) -> None:
        """Moves the stream after a failed attempt, or raises."""
        reservation, cause = self._placement.reservation, CAUSES.get(error.reason, "failed")
        if cause == "failed" and error.code not in BACKENDS_FAULT:
            raise error
        if cause == "lost" and self._was_up:
            self._count_death(error, text)
        if cause == "stalled":
            self._server.speaker.report_stall(reservation.address)
        self._failures += cause != "refused"
        successor = self._failures < _MAX_FAILURES and self._placement.successor(
            self._tried, may_change_voice=True
        )
        # One death or freeze cuts off many streams at once, and they all deserve their retry.
        if not successor or (cause == "failed" and not self._retries.spend()):
            raise error
        self._spare_last_replica(text, successor)
        self._server.metrics.failovers.labels(reservation.engine, cause).inc()
        current_record().failovers += 1
        self._placement.move(successor)

    def _count_death(self, error: VoxrouteError, text: str) -> None:
        replica = self._placement.replica
        self._deaths += 1
        self._sure_deaths += bool(replica and replica.reported_at > self._sent_at)
        if isinstance(error, LostOnTextError):
            self._retries.suspect(text)
        if self._sure_deaths >= _MAX_DEATHS or self._deaths > _MAX_DEATHS:
            self._retries.quarantine(text)
        self._retries.refuse_deadly(text)

    def _spare_last_replica(self, text: str, taker: ScoredOffer) -> None:
        """The stream's own replica never counts as another: its death may not be reported yet."""
        if self._retries.is_suspect(text) and not any(
            r.ready and r.catalog.engine == taker.replica.catalog.engine
            for r in self._server.speaker.replicas()
            if r.address not in (self._placement.reservation.address, taker.replica.address)
        ):
            raise deadly_text_error(
                "a backend has just died on taking up this text, so the last one is not given it"
            )
