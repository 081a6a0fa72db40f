"""Notices a backend that keeps a listener waiting."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import grpc

from voxroute import VoxrouteError
from voxroute_core.audio.playback import Playback
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.load import MAX_UTILIZATION
from voxroute_core.routing.prediction import Work, predict
from voxroute_core.routing.replica import Surveyed
from voxroute_core.stream.placement import Placement

# A busy backend reports ten times a second, so one that is silent this long is frozen or cut off.
SILENCE_SECONDS = 0.25
# TCP starts slowly after a pause, and reports wait behind the audio.
_ROUND_TRIPS_A_MESSAGE = 3
# One that still reports may only be busy. It has this many times as long as predicted.
_PATIENCE = 3
# A change of voice is heard, so it takes this many times the evidence.
_RELUCTANCE = 4
_CHECK_SECONDS = 0.05
_SECONDS_PER_UNIT = 0.08

_T = TypeVar("_T")


class Watchdog:
    """Ends one attempt at a segment, but only if another backend could take over."""

    def __init__(
        self,
        placement: Placement,
        playback: Playback,
        should_leave: Callable[[bool], bool],
        length: int,
        *,
        resumes: bool,
        is_batch: bool,
    ) -> None:
        """`should_leave` is told whether the evidence is enough for a change of voice."""
        self._placement = placement
        self._reservation = placement.reservation
        self._playback = playback
        self._should_leave = should_leave
        self._length = length
        self._resumes = resumes
        self._is_batch = is_batch
        self._longest_wait_ms: float = self._reservation.chosen.first_audio_ms
        self._began_at = self._output_at = time.monotonic()

    async def watched(self, output: AsyncIterator[_T]) -> AsyncIterator[_T]:
        async for item in output:
            self._output_at = time.monotonic()
            yield item

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def check(earlier: float) -> None:
            nonlocal timer
            # Two checks must agree, since this server may itself have been held up from reading.
            calm = self._calm_seconds()
            latest = 0.0 if calm > 0 else self._evidence()
            evidence = min(earlier, latest)
            if evidence >= 1 and self._should_leave(evidence >= _RELUCTANCE):
                stall.reschedule(loop.time())
            else:
                # Once the calm is over, evidence grows no faster than silence does.
                wait = calm if calm > 0 else (1 - latest) * SILENCE_SECONDS
                timer = loop.call_later(max(wait, _CHECK_SECONDS), check, latest)

        try:
            async with asyncio.timeout(None) as stall:
                timer = loop.call_later(SILENCE_SECONDS, check, 0.0)
                try:
                    yield
                finally:
                    timer.cancel()
        except TimeoutError:
            message = f"backend {self._reservation.address} stalled while its listener was waiting"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "BACKEND_STALLED") from None

    def _calm_seconds(self) -> float:
        """For how long there is nothing to act on."""
        # Another might have to compute the segment as far as this one had.
        takeover = self._longest_wait_ms / 1000 + self._output_at - self._began_at
        in_hand = self._playback.seconds_in_hand() - takeover - SILENCE_SECONDS
        return max(in_hand, self._output_at + SILENCE_SECONDS - time.monotonic())

    def _evidence(self) -> float:
        """From 1 on, it has stalled."""
        reservation, now = self._reservation, time.monotonic()
        if self._is_batch:
            return 0.0
        replica, offer = self._placement.replica, reservation.chosen.offer
        reported_at = replica.reported_at if replica else now  # One that has left is not followed.
        late = min(now - self._output_at, self._playback.seconds_overdue())
        in_transit = _ROUND_TRIPS_A_MESSAGE * reservation.chosen.replica.round_trip_ms / 1000
        silent = now - max(self._output_at, reported_at) - in_transit
        if late <= 0 and self._output_at > self._began_at:  # Spares the prediction below.
            return silent / SILENCE_SECONDS
        if replica is None or offer.cost_profile not in replica.costs:
            replica = reservation.chosen.replica
        scored = predict(Surveyed(replica), offer, SpeechOptions(), Work(self._length, is_cut=True))
        prediction = scored.prediction
        # At worst, it gets only the time that playing streams leave.
        left = 1 - min(replica.busy / replica.catalog.lanes, MAX_UTILIZATION)
        self._longest_wait_ms = max(self._longest_wait_ms, prediction.first_audio_ms / left)
        expected = self._longest_wait_ms / 1000
        is_first = self._output_at == self._began_at
        if is_first and self._resumes:
            expected += self._length * _SECONDS_PER_UNIT * prediction.real_time_factor
        # Loading a voice can mean a download, which nothing predicts.
        is_loading = is_first and prediction.prepare_ms
        overdue = 0.0 if is_loading else late / (_PATIENCE * expected + SILENCE_SECONDS)
        return max(silent / SILENCE_SECONDS, overdue)
