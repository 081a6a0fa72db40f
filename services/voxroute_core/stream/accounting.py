"""Adds a stream to its call's record, however the stream ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.telemetry.call_record import Start, current_record


@contextmanager
def accounted(sentences: SentenceQueue, placement: Placement, meter: StreamMeter) -> Iterator[None]:
    """A text that was refused, or that ended before any of it was spoken, is not usage."""
    record, is_complete = current_record(), False
    try:
        yield
        is_complete = True
    finally:
        if is_complete or meter.has_spoken:
            record.count_characters(sentences.characters)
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
