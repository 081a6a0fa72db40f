"""Runs a vocoder over a sentence, in windows that start small and grow."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxroute_backends.engine import Speech
from voxroute_backends.vocoder.network import Network
from voxroute_core.audio.samples import AUDIBLE, Samples, audible_span, silence

# A window is sized to be computed in this share of the time that the one before it plays for.
_SHARE_OF_PLAYBACK = 0.5
_MIN_GROWTH, _MAX_GROWTH = 1.3, 4.0
# Speech has ended when it has been this faint for this long.
_FAINT, _FAINT_SECONDS = AUDIBLE / 5, 0.1

Compute = Callable[[int, int], Samples]
"""Takes the frames from one index up to another, and gives the samples that they complete."""


@dataclass(frozen=True)
class Schedule:
    """Window sizes, in frames."""

    opening: int
    """The audible audio to have before any is sent. The next window is computed while it plays."""
    largest: int
    """Larger windows are hardly faster, and keep other streams waiting."""
    frame_seconds: float

    def after(self, size: int, seconds_per_frame: float) -> int:
        """The next window's size: the faster the machine, the faster windows grow."""
        affordable = _SHARE_OF_PLAYBACK * self.frame_seconds / max(seconds_per_frame, 1e-9)
        growth = min(max(affordable, _MIN_GROWTH), _MAX_GROWTH)
        return min(self.largest, math.ceil(size * growth))


@dataclass(frozen=True, kw_only=True)
class Extent:
    """A sentence's frames, and those that need not be computed. They come out as zeros."""

    frames: int
    silent: int = 0
    """So many at the start are known to be silent."""
    unheard: int = 0
    """So many at the start will go unheard. The last few are computed, as a run-up."""
    closing: int = 0
    """So many at the end are a pause, and are left out if the speech has died away by then."""


def speak_in_windows(
    network: Network, schedule: Schedule, compute: Compute, extent: Extent, gain_db: float = 0.0
) -> Speech:
    """Yields once for each window."""
    frames, frame, lookahead = extent.frames, network.samples_per_frame, network.lookahead_frames
    gain, muted = np.float32(10 ** (gain_db / 20)), max(extent.silent, extent.unheard)
    start = min(max(extent.silent, extent.unheard - lookahead // 2), frames - 1)
    size = muted - start + lookahead + schedule.opening
    stop = min(frames, frames - extent.closing + lookahead)
    tail = round(_FAINT_SECONDS / schedule.frame_seconds) * frame
    held: Samples | None = silence(start * frame)
    unsent = frames * frame
    while start < frames:
        stop = stop if start < stop else frames
        # A small remainder is not worth a run of its own.
        end = stop if stop - start < size * 1.3 else start + size
        began = time.monotonic()
        samples = compute(start, end)
        seconds_per_frame, start = (time.monotonic() - began) / (end - start), end
        if held is not None:
            samples = held = np.concatenate([held, samples])
            held[: muted * frame] = 0
        if end == stop < frames and len(samples) >= tail and _is_faint(samples[-tail:] * gain):
            yield np.pad(samples, (0, unsent - len(samples)))
            return
        if held is not None:
            span = audible_span(held * gain)
            missing = schedule.opening - ((len(held) - span[0]) // frame if span else 0)
            # A first sound with too little behind it would be followed by a gap.
            if missing > schedule.opening // 3 and end < frames:
                size = missing
                yield silence(0)
                continue
            size, held = schedule.opening - max(missing, 0), None
        size, unsent = schedule.after(size, seconds_per_frame), unsent - len(samples)
        yield samples


def _is_faint(samples: Samples) -> bool:
    return bool(np.abs(samples).max() < _FAINT)
