"""Measures a stream's first audio and its gaps."""

import time

from voxroute.v1 import events_pb2
from voxroute_core.audio.playback import Playback
from voxroute_core.telemetry.metrics import Metrics


class StreamMeter:
    """For a caller's stream, and on a backend for one segment of a routed one."""

    def __init__(
        self, metrics: Metrics, playback: Playback, *, is_live: bool, has_spoken: bool = False
    ) -> None:
        self.engine = ""
        """Nothing is counted until a stream has one."""
        self.began_at = time.monotonic()
        """When there was first a segment or an excerpt to speak."""
        self.first_text_at: float | None = None
        """None on a backend, which sees only segments."""
        self.has_spoken = has_spoken
        self.first_audio_seconds: float | None = None
        self.began_from_cache = False
        self.underruns = 0
        self.predicted_ms: int | None = None
        self.budget_ms: int | None = None
        self._metrics = metrics
        self._playback = playback
        self._is_live = is_live

    @property
    def missed_budget(self) -> bool:
        return bool(self.budget_ms and (self.first_audio_seconds or 0) * 1000 > self.budget_ms)

    @property
    def writing_seconds(self) -> float | None:
        """From the first text until there was enough of it to speak."""
        return None if self.first_text_at is None else self.began_at - self.first_text_at

    def count_audio(self, seconds: float, *, audible: bool) -> None:
        """Just before the playback is given it."""
        if not self.engine:
            return
        self._metrics.audio_seconds.labels(self.engine).inc(seconds)
        if self.has_spoken and self._is_live and self._playback.notice_underrun():
            self.underruns += 1
            self._metrics.underruns.labels(self.engine).inc()
        if audible and not self.has_spoken:
            self._count_first_audio()

    def summary(self, audio_seconds: float) -> events_pb2.Finished:
        summary = events_pb2.Finished(
            audio_seconds=audio_seconds,
            underruns=self.underruns,
            budget_missed=self.missed_budget,
            from_cache=self.began_from_cache,
        )
        if self.first_audio_seconds is not None and (writing := self.writing_seconds) is not None:
            summary.first_audio_ms = self.first_audio_seconds * 1000
            summary.first_text_to_audio_ms = (writing + self.first_audio_seconds) * 1000
        return summary

    def _count_first_audio(self) -> None:
        metrics, waited = self._metrics, time.monotonic() - self.began_at
        self.has_spoken, self.first_audio_seconds = True, waited
        metrics.first_audio.labels(self.engine).observe(waited)
        if self._is_live and (writing := self.writing_seconds) is not None:
            metrics.first_text_to_audio.labels(self.engine).observe(writing + waited)
        if self.predicted_ms is not None:
            error = waited * 1000 / max(1, self.predicted_ms)
            metrics.prediction_error.labels(self.engine).observe(error)
        if self.missed_budget:
            metrics.budget_misses.labels(self.engine).inc()
