"""The record of a listener's audio."""

from voxroute.conversation.player import Player

FAR_AHEAD_SECONDS = 20.0
"""With this much in hand, a stream's work is batch work."""
# A gap shorter than any jitter buffer is not heard.
_TOLERANCE_SECONDS = 0.02


class Playback(Player):
    """Audio is queued, then sent to the player.

    A call has one. Pacing, the watchdog, underruns and interruption all read it, and each segment
    carries what is in hand to its backend, whose scheduler goes on from there.
    """

    def __init__(self, seconds_in_player: float = 0.0) -> None:
        super().__init__(seconds_in_player)
        self.queued_seconds = 0.0
        self._is_playing = seconds_in_player > 0

    @property
    def is_paused(self) -> bool:
        return self._paused_at is not None

    def seconds_in_hand(self) -> float:
        return self.seconds_in_player() + self.queued_seconds

    def seconds_overdue(self) -> float:
        """For how long the listener has had nothing."""
        return 0.0 if self.queued_seconds else max(0.0, self._now() - self.played_out_at)

    def notice_underrun(self) -> bool:
        """True once for each gap."""
        if ran_dry := self._is_playing and self.seconds_overdue() > _TOLERANCE_SECONDS:
            self._is_playing = False
        return ran_dry

    def begin_segment(self) -> None:
        """Excuses a player that has already stopped: it was waiting for text, not for speech."""
        self._is_playing = self.seconds_in_hand() > 0

    def queue(self, seconds: float) -> None:
        self.queued_seconds += seconds
        self._is_playing = True

    def unqueue(self, seconds: float) -> None:
        left = self.queued_seconds - seconds
        self.queued_seconds = left if left > 1e-6 else 0.0  # Rounding must leave no trace.

    def send(self, seconds: float) -> None:
        self.unqueue(seconds)
        super().send(seconds)

    def stop(self) -> None:
        super().stop()
        self._is_playing = False
