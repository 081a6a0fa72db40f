"""One turn of speech, timed as a player with no buffer would hear it."""

import time
from dataclasses import dataclass, field

from voxroute.cli.bench.call import BYTES_PER_SECOND, is_audible, was_refused
from voxroute.errors import VoxrouteError
from voxroute.events import Audio, Finished, Rerouted, Started

UNHEARD_GAP_MS = 20


@dataclass
class TimedTurn:
    """It keeps no audio. Moments are on the monotonic clock."""

    budget_ms: float
    opens_call: bool = True
    began: float = field(default_factory=time.monotonic)
    ended: float = 0.0
    plays_until: float = 0.0
    first_audio_ms: float | None = None
    server_first_audio_ms: float | None = None
    predicted_first_audio_ms: float | None = None
    longest_gap_ms: float = 0.0
    voice: str = ""
    voice_changes: int = 0
    error: VoxrouteError | None = None

    def note(self, event: object) -> None:
        match event:
            case Audio():
                now = time.monotonic()
                if self.first_audio_ms is not None:
                    self.longest_gap_ms = max(self.longest_gap_ms, (now - self.plays_until) * 1000)
                elif is_audible(event.pcm):
                    self.first_audio_ms = (now - self.began) * 1000
                self.plays_until = max(self.plays_until, now) + len(event.pcm) / BYTES_PER_SECOND
            case Started() if chosen := event.decision.chosen:
                self.voice, self.predicted_first_audio_ms = chosen.voice, chosen.first_audio_ms
            case Rerouted():
                self.voice = event.voice
                self.voice_changes += event.voice_changed
            case Finished():
                self.server_first_audio_ms, self.ended = event.first_audio_ms, time.monotonic()

    def fail(self, error: VoxrouteError) -> None:
        # Its frames would keep the whole call, and the collector's pauses would show as gaps.
        error.__traceback__ = error.__context__ = error.__cause__ = None
        self.error, self.ended = error, time.monotonic()

    @property
    def was_refused(self) -> bool:
        """Only a new call can be. The same error on one that was admitted is a failure."""
        return self.opens_call and not self.voice and bool(self.error and was_refused(self.error))

    @property
    def retry_after_seconds(self) -> float | None:
        stated = self.error.metadata.get("retry_after_ms") if self.error else None
        return int(stated) / 1000 if stated else None

    @property
    def is_gap_free(self) -> bool:
        is_whole = not self.error and self.first_audio_ms is not None
        return is_whole and self.longest_gap_ms < UNHEARD_GAP_MS

    @property
    def is_within_budget(self) -> bool:
        return self.first_audio_ms is not None and self.first_audio_ms <= self.budget_ms
