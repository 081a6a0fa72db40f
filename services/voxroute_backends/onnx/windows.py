"""Runs a streaming graph over a sentence, in windows that start small and grow."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from voxroute_backends.engine import Speech
from voxroute_backends.onnx.session import Session, Tensor
from voxroute_core.audio.samples import Samples, audible_span, silence

# The names that `streaming.py` gives a graph's own inputs, outputs and metadata.
AUDIO, FIRST, LAST, NEXT, LAYOUT = "audio", "first", "last", "next_", "voxroute_layout"

# A window is sized to be computed in this share of the time that the one before it plays for.
_SHARE_OF_PLAYBACK = 0.5
_MIN_GROWTH, _MAX_GROWTH = 1.3, 4.0

WindowInputs = Callable[[int, int, bool], Mapping[str, Tensor]]
"""Gives a graph's inputs for the frames from one index up to another. The flag marks the first."""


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


class StreamingVocoder:
    def __init__(self, session: Session, schedule: Schedule) -> None:
        layout = json.loads(session.metadata[LAYOUT])
        self.samples_per_frame: int = layout["samples_per_frame"]
        self.lookahead_frames: int = layout["lookahead_frames"]
        self._session = session
        self._schedule = schedule
        self._initial_state = {
            name: np.zeros((1, channels, columns), np.float32)
            for name, (channels, columns) in layout["states"].items()
        }

    def speak(
        self,
        inputs: WindowInputs,
        frames: int,
        gain_db: float = 0.0,
        *,
        silent: int = 0,
        unheard: int = 0,
    ) -> Speech:
        """Yields once for each window. All the state is the generator's, so several may run.

        So many frames at the start are known to be `silent`, or will go `unheard`. Both come out
        as zeros, and are not computed but for a short run-up to the first that is heard.
        """
        schedule, state = self._schedule, self._initial_state
        muted = max(silent, unheard)
        first = start = min(max(silent, unheard - self.lookahead_frames // 2), frames - 1)
        held: Samples | None = silence(first * self.samples_per_frame)
        size = muted - first + self.lookahead_frames + schedule.opening
        while start < frames:
            # A small remainder is not worth a run of its own.
            end = frames if frames - start < size * 1.3 else start + size
            flags = {
                FIRST: np.array([start == first], np.int64),
                LAST: np.array([end == frames], np.int64),
            }
            began = time.monotonic()
            outputs = self._session.run(**inputs(start, end, start == first), **flags, **state)
            state = {name: outputs[NEXT + name] for name in state}
            seconds_per_frame = (time.monotonic() - began) / (end - start)
            samples, start = outputs[AUDIO].ravel(), end
            if held is None:
                size = schedule.after(size, seconds_per_frame)
                yield samples
                continue
            held = np.concatenate([held, samples])
            held[: muted * self.samples_per_frame] = 0
            missing = schedule.opening - self._audible_frames(held, gain_db)
            # A first sound with too little behind it would be followed by a gap.
            if missing > schedule.opening // 3 and end < frames:
                size = missing
                yield silence(0)
            else:
                size = schedule.after(schedule.opening - max(missing, 0), seconds_per_frame)
                yield held
                held = None

    def _audible_frames(self, samples: Samples, gain_db: float) -> int:
        span = audible_span(samples * np.float32(10 ** (gain_db / 20)))
        return (len(samples) - span[0]) // self.samples_per_frame if span else 0
