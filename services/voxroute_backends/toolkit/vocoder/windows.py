"""Runs a vocoder over a sentence, in windows that start small and grow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from voxroute_backends.engine import AUDIO_IS_URGENT, Speech
from voxroute_backends.toolkit.pauses import Pausing, timed, without_pauses
from voxroute_backends.toolkit.vocoder.network import Network
from voxroute_core.audio.samples import AUDIBLE, Samples, audible_span, silence

# A window is sized to be computed in this share of the time that the one before it plays for.
# Another backend may take half of the cores meanwhile.
_SHARE_OF_PLAYBACK = 1 / 3
_MIN_GROWTH, _MAX_GROWTH = 1.3, 4.0
# Speech has ended when it has been this faint for this long.
_FAINT, _FAINT_SECONDS = AUDIBLE / 5, 0.1

Compute = Callable[[int, int], Pausing[Samples]]
"""Takes the frames from one index up to another, and gives the samples that they complete."""


@dataclass(frozen=True)
class Schedule:
    """Window sizes, in frames."""

    opening: int
    """The audible audio to have before any is sent. The next window is computed while it plays."""
    largest: int
    """Larger windows are hardly faster."""
    largest_if_urgent: int
    """A window gives no audio until its end, and the streams behind it wait as long."""
    frame_seconds: float
    stretch: float = 1.0

    def stretched(self, stretch: float) -> "Schedule":
        """Audio that is played faster needs more in hand."""
        return replace(self, opening=math.ceil(self.opening * max(1, stretch)), stretch=stretch)

    def after(self, size: int, seconds_per_frame: float) -> int:
        """The next window's size: the faster the machine, the faster windows grow."""
        played_seconds = self.frame_seconds / self.stretch
        affordable = _SHARE_OF_PLAYBACK * played_seconds / max(seconds_per_frame, 1e-9)
        growth = min(max(affordable, _MIN_GROWTH), _MAX_GROWTH)
        largest = self.largest_if_urgent if AUDIO_IS_URGENT.get() else self.largest
        return min(largest, math.ceil(size * growth))


@dataclass(frozen=True, kw_only=True)
class Extent:
    """A sentence's frames, and those that need not be computed."""

    frames: int
    silent: int = 0
    """So many at the start are known to be silent."""
    onset: int = 0
    """Where the first sound is likely to be. It only sizes the first window."""
    heard: range
    """Those that will be played. A few before them are computed, as a run-up."""
    closing: int = 0
    """So many at the end are a pause, and are left out if the speech has died away by then."""


def speak_in_windows(
    network: Network, schedule: Schedule, compute: Compute, extent: Extent, gain_db: float = 0.0
) -> Speech:
    """Yields each window's samples, and after the first sound also the pauses within it."""
    frame, lookahead = network.samples_per_frame, network.lookahead_frames
    gain, muted = np.float32(10 ** (gain_db / 20)), max(extent.silent, extent.heard.start)
    windows = _Windows(network, schedule, compute, extent, gain)

    # A first sound with too little behind it would be followed by a gap, so it is held back.
    held = silence(windows.position * frame)
    missing = max(muted, extent.onset) - windows.position + lookahead + schedule.opening
    while True:
        held = np.concatenate([held, without_pauses(windows.advance(missing))])
        held[: muted * frame] = 0
        span = audible_span(held * gain)
        missing = schedule.opening - ((len(held) - span[0]) // frame if span else 0)
        if missing <= schedule.opening // 3 or windows.finished:
            break
        yield silence(0)
    yield held

    size = schedule.opening - max(missing, 0)
    while not windows.finished:
        size = schedule.after(size, windows.seconds_per_frame)
        yield (yield from windows.advance(size))


class _Windows:
    """Goes through the frames that have to be computed."""

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        compute: Compute,
        extent: Extent,
        gain: np.float32,
    ) -> None:
        frame, lookahead = network.samples_per_frame, network.lookahead_frames
        self._compute, self._gain = compute, gain
        self._end = min(extent.frames, extent.heard.stop + lookahead)
        self.position = min(max(extent.silent, extent.heard.start - lookahead // 2), self._end - 1)
        self.seconds_per_frame = 0.0
        self._pause = min(self._end, extent.frames - extent.closing + lookahead)
        self._faint_samples = round(_FAINT_SECONDS / schedule.frame_seconds) * frame
        self._samples_left = (extent.frames - self.position) * frame

    @property
    def finished(self) -> bool:
        return self.position == self._end

    def advance(self, size: int) -> Pausing[Samples]:
        start = self.position
        stop = self._pause if start < self._pause else self._end
        # A small remainder is not worth a run of its own.
        self.position = end = stop if stop - start < size * 1.3 else start + size
        samples, seconds = yield from timed(self._compute(start, end))
        self.seconds_per_frame = seconds / (end - start)
        if end == self._pause < self._end and self._ends_faint(samples):
            self.position = self._end
            samples = np.pad(samples, (0, self._samples_left - len(samples)))
        self._samples_left -= len(samples)
        return samples

    def _ends_faint(self, samples: Samples) -> bool:
        tail = samples[-self._faint_samples :]
        return len(tail) == self._faint_samples and bool(np.abs(tail).max() * self._gain < _FAINT)
