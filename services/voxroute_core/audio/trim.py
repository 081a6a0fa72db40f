"""Replaces an engine's own silence around a segment with a chosen pause."""

import numpy as np

from voxroute_core.audio.samples import Samples, audible_span, silence

# Soft consonants begin below the threshold of audibility.
_ONSET_SECONDS = 0.01


class Trimmer:
    """Trims one segment as it streams.

    Silence is known to be the segment's tail only once the segment ends. As much of it as the
    pause would replace goes out at once, so that a comma does not starve the player; only the
    excess is held back.
    """

    def __init__(self, sample_rate: int, pause_seconds: float, *, has_spoken: bool = False) -> None:
        """If it `has_spoken`, this is the rest of a segment, and its start is kept."""
        self.sample_rate = sample_rate
        self.lead_seconds = 0.0
        """The silence cut from the start."""
        self._onset = round(_ONSET_SECONDS * sample_rate)
        self._pause = round(pause_seconds * sample_rate)
        self._held = silence(0)
        self._silence_sent = 0
        self.has_spoken = has_spoken

    def push(self, samples: Samples) -> Samples:
        pending = np.concatenate([self._held, samples]) if len(self._held) else samples
        span = audible_span(pending)
        if span is None and not self.has_spoken:
            self._held = pending[-self._onset :]
            self.lead_seconds += (len(pending) - len(self._held)) / self.sample_rate
            return silence(0)
        start = speech_end = 0
        if span:
            start = 0 if self.has_spoken else max(0, span[0] - self._onset)
            self.lead_seconds += start / self.sample_rate
            speech_end, self._silence_sent, self.has_spoken = span[1], 0, True
        end = min(len(pending), speech_end + self._pause - self._silence_sent)
        self._silence_sent += end - speech_end
        self._held = pending[end:]
        return pending[start:end]

    def finish(self) -> Samples:
        """What is still missing of the pause."""
        return silence(self._pause - self._silence_sent)
