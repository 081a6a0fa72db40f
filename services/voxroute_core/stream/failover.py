"""Whether a piece of text is tried again after its backend failed, and where."""

import math
import time
from functools import partial

from voxroute import VoxrouteError
from voxroute_core.routing.prediction import ScoredOffer
from voxroute_core.routing.retries import BACKENDS_FAULT, Loss, LostError, deadly_text_error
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
        self._cut_off_at: dict[str, float] = {}
        """Of those that were lost or stalled, which need have nothing to do with the text."""
        self._failures = 0
        self._losses: set[Loss] = set()
        """Of backends that were up when they were sent it."""
        self._sure_losses: set[Loss] = set()
        """Of those that reported after that, and so had not died already."""
        self._was_up, self._sent_at, self._failed_at = False, 0.0, 0.0

    async def begin_attempt(self, text: str) -> None:
        """Raises if the text is too dangerous to send."""
        await self._refuse_deadly(text)
        self._was_up = self._placement.leave_if_not_ready(self._ruled_out())
        self._spare_last_replica(text, self._placement.reservation.chosen)
        self._tried.add(self._placement.reservation.address)
        self._cut_off_at.pop(self._placement.reservation.address, None)
        self._sent_at = time.monotonic()

    def should_leave(self, is_sure: bool) -> bool:
        """On a stall. Only a sure one may change the voice, or end the last attempt."""
        return (is_sure or self._failures + 1 < _MAX_FAILURES) and bool(
            self._placement.successor(self._ruled_out(), may_change_voice=is_sure)
        )

    async def move(self, error: VoxrouteError, text: str, *, got_further: bool) -> None:
        """Moves the stream after a failed attempt, which may have said more words, or raises."""
        reservation, cause = self._placement.reservation, CAUSES.get(error.reason, "failed")
        if cause == "failed" and error.code not in BACKENDS_FAULT:
            raise error
        self._failed_at = time.monotonic()
        if is_cut_off := cause in ("lost", "stalled"):
            self._cut_off_at[reservation.address] = self._failed_at
        if isinstance(error, LostError) and self._was_up:
            await self._count_loss(error, text)
        if cause == "stalled":
            self._server.speaker.report_stall(reservation.address)
        self._failures += cause == "failed" or (is_cut_off and not got_further)
        successor = await self._successor(error) if self._failures < _MAX_FAILURES else None
        # One death or freeze cuts off many streams at once, and they all deserve their retry.
        if not successor or (cause == "failed" and not self._retries.spend()):
            raise error
        self._spare_last_replica(text, successor)
        self._server.metrics.failovers.labels(reservation.engine, cause).inc()
        current_record().failovers += 1
        self._placement.move(successor)

    async def _successor(self, error: VoxrouteError) -> ScoredOffer | None:
        was_refused = CAUSES.get(error.reason) == "refused"
        find = partial(self._placement.successor, may_change_voice=True, was_refused=was_refused)
        successor = find(self._ruled_out())
        if successor or not isinstance(error, LostError):
            return successor
        await error.loss.chance_to_return(self._failed_at)  # A mere reset must not end the call.
        return find(self._ruled_out())

    def _ruled_out(self) -> set[str]:
        """Those that were tried, unless they were cut off and have come back since."""
        if not self._cut_off_at:
            return self._tried
        return self._tried - {
            r.address
            for r in self._server.speaker.replicas()
            if r.ready and r.reported_at > self._cut_off_at.get(r.address, math.inf)
        }

    async def _count_loss(self, error: LostError, text: str) -> None:
        replica, retries = self._placement.replica, self._retries
        error.loss.blamed_at = self._failed_at
        self._losses.add(error.loss)
        if replica and replica.reported_at > self._sent_at:
            self._sure_losses.add(error.loss)
        if error.on_text:
            retries.suspect(text, error.loss)
        for losses, enough in (self._sure_losses, _MAX_DEATHS), (self._losses, _MAX_DEATHS + 1):
            if len(deaths := [loss for loss in losses if loss.is_death]) >= enough:
                retries.quarantine(text, deaths)
        await self._refuse_deadly(text)

    async def _refuse_deadly(self, text: str) -> None:
        """A text that would be refused, here or by `_spare_last_replica`, may be cleared first."""
        retries, engine = self._retries, self._placement.reservation.engine
        if retries.is_deadly(text) or (retries.is_suspect(text) and len(self._others(engine)) < 2):
            await retries.chance_to_clear(text)
        retries.refuse_deadly(text)

    def _spare_last_replica(self, text: str, taker: ScoredOffer) -> None:
        engine, address = taker.replica.catalog.engine, taker.replica.address
        if self._retries.is_suspect(text) and not self._others(engine) - {address}:
            raise deadly_text_error(
                "a backend has just died on taking up this text, so the last one is not given it"
            )

    def _others(self, engine: str) -> set[str]:
        """Never the stream's own replica, whose death may not be reported yet."""
        replicas, own = self._server.speaker.replicas(), self._placement.reservation.address
        return {r.address for r in replicas if r.ready and r.catalog.engine == engine} - {own}
