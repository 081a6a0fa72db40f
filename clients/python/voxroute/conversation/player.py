"""A call's audio, as its listener plays it."""

import time


class Player:
    """It starts at once, and stops only when it is paused or runs dry."""

    def __init__(self, seconds_in_player: float = 0.0) -> None:
        self.sent_seconds = 0.0
        self._paused_at: float | None = None
        self._paused_seconds = 0.0
        self.played_out_at = time.monotonic() + seconds_in_player
        """When it gets to the end of what was sent. A pause moves that as it ends."""

    def clock(self) -> float:
        """Seconds, which stand still while it is paused."""
        return self._now() - self._paused_seconds

    def seconds_in_player(self) -> float:
        return max(0.0, self.played_out_at - self._now())

    def send(self, seconds: float) -> None:
        self.sent_seconds += seconds
        self.played_out_at = max(self.played_out_at, self._now()) + seconds

    def pause(self) -> None:
        self._paused_at = self._now()

    def resume(self) -> None:
        if self._paused_at is not None:
            seconds, self._paused_at = time.monotonic() - self._paused_at, None
            self._paused_seconds += seconds
            self.played_out_at += seconds

    def stop(self) -> None:
        """It has thrown away what it had."""
        self.played_out_at = self._now()

    def _now(self) -> float:
        return time.monotonic() if self._paused_at is None else self._paused_at
