"""Adds a stream to its call's record."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxroute.v1 import events_pb2
from voxroute_core.stream.event_queue import QueuedEvent
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.placement import Placement
from voxroute_core.telemetry.call_record import Start, current_record


class Usage:
    """Of one text. Speech is computed ahead and may be dropped, so only what leaves counts."""

    def __init__(self) -> None:
        self._record = current_record()
        self._reached = self._counted = 0
        self._is_sent = False

    def reach(self, position: int) -> None:
        """The text up to here counts once any of its speech has left, which may be never."""
        self._reached = max(self._reached, position)
        self._count_if_sent()

    def add_sent(self, queued: QueuedEvent) -> None:
        self._record.count_audio(queued.audio_seconds)
        self._is_sent |= isinstance(queued.event, events_pb2.Audio | events_pb2.Finished)
        self._count_if_sent()

    def _count_if_sent(self) -> None:
        if self._is_sent and self._reached > self._counted:
            self._record.count_characters(self._reached - self._counted)
            self._counted = self._reached


@contextmanager
def recorded_stream(placement: Placement, meter: StreamMeter) -> Iterator[None]:
    """However it ends, the record gets who spoke, and how soon."""
    record = current_record()
    try:
        yield
    finally:
        if placement.is_placed:
            reservation = placement.reservation
            offer = reservation.chosen.offer
            record.voice, record.language = offer.voice, offer.language
            record.budget_missed |= meter.missed_budget
            record.underruns += meter.underruns
            record.add_start(
                Start(
                    first_audio_ms=_milliseconds(meter.first_audio_seconds),
                    predicted_ms=meter.predicted_ms,
                    budget_ms=meter.budget_ms,
                    text_wait_ms=_milliseconds(meter.writing_seconds),
                    backend=reservation.address or None,
                )
            )


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)
