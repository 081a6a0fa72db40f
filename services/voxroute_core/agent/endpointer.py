"""Finds where utterances start and end. It goes by the audio's own time, never by the clock."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from voxroute.v1 import conversation_pb2
from voxroute_core.agent.decoder import FRAME_SECONDS
from voxroute_core.agent.settings import MAX_SILENCE_MS, MAX_UTTERANCE_SECONDS, AgentSettings
from voxroute_core.audio.samples import Samples, silence
from voxroute_core.base.errors import field_error

_HYSTERESIS = 0.7
"""Speech that has started goes on at this share of the threshold."""
_FINISHED_SHARE = 0.6
_UNFINISHED_EXTRA_SECONDS = 1.0


class Thresholds(NamedTuple):
    speech_probability: float
    end_silence_seconds: float
    shortest_silence_seconds: float
    """Enough after words that are plainly finished."""
    is_manual: bool
    """All audio belongs to an utterance, and silence ends none."""

    @classmethod
    def parse(cls, config: conversation_pb2.Listening, settings: AgentSettings) -> Self:
        if not 0 <= config.speech_threshold < 1:
            raise field_error("config.listening.speech_threshold", "must be from 0 to under 1")
        if config.end_silence_ms > MAX_SILENCE_MS:
            raise field_error("config.listening.end_silence_ms", f"is over {MAX_SILENCE_MS}")
        return cls(
            config.speech_threshold or settings.speech_threshold,
            (config.end_silence_ms or settings.end_silence_ms) / 1000,
            # A caller who names a silence is never cut off sooner.
            (config.end_silence_ms or settings.end_silence_ms * _FINISHED_SHARE) / 1000,
            config.manual_turns,
        )

    @property
    def longest_silence_seconds(self) -> float:
        return self.end_silence_seconds + _UNFINISHED_EXTRA_SECONDS


@dataclass(frozen=True, slots=True)
class Onset:
    at_seconds: float


@dataclass(frozen=True, slots=True)
class Speech:
    samples: Samples
    """With the pre-roll before it, and the silence that ended it."""
    start_seconds: float
    end_seconds: float
    silence_seconds: float


def _frames_in(seconds: float) -> int:
    return math.ceil(round(seconds / FRAME_SECONDS, 6))


class Endpointer:
    """Each `Onset` is followed by one `Speech`, unless it is discarded."""

    def __init__(self, settings: AgentSettings, thresholds: Thresholds) -> None:
        self.thresholds = thresholds
        self._min_speech = _frames_in(settings.min_speech_ms / 1000)
        self._pre_roll = _frames_in(settings.pre_roll_ms / 1000)
        self._max_seconds = settings.max_utterance_seconds
        self._frames: list[Samples] = []
        self._position = 0
        self._voiced_run = self._silent_run = 0
        self._started_at: int | None = None
        self._enough_silence: float | None = None

    @property
    def voiced_until_seconds(self) -> float:
        return (self._position - self._silent_run) * FRAME_SECONDS

    @property
    def speech_seconds(self) -> float:
        """Of the utterance in progress, up to its last sound."""
        return self.voiced_until_seconds - self._start_seconds

    @property
    def silence_seconds(self) -> float:
        return self._silent_run * FRAME_SECONDS

    def end_after(self, seconds: float) -> Iterator[Speech]:
        """Sets how much of the present silence ends the utterance, which it may already have."""
        self._enough_silence = seconds
        return self.finish() if self._has_enough_silence() else iter(())

    def seek(self, seconds: float) -> None:
        """Says where the next frame is in the caller's audio."""
        self._position = round(seconds / FRAME_SECONDS)

    def push(self, frame: Samples, probability: float) -> Iterator[Onset | Speech]:
        threshold, is_manual = self.thresholds.speech_probability, self.thresholds.is_manual
        self._frames.append(frame)
        self._position += 1
        is_under_way = self._started_at is not None or self._voiced_run
        is_voiced = probability >= threshold * (_HYSTERESIS if is_under_way else 1)
        self._voiced_run = self._voiced_run + 1 if is_voiced else 0
        self._silent_run = 0 if is_voiced or is_manual else self._silent_run + 1
        if not self._silent_run:
            self._enough_silence = None
        max_seconds = MAX_UTTERANCE_SECONDS if is_manual else self._max_seconds
        is_full = len(self._frames) >= int(max_seconds / FRAME_SECONDS)
        if self._started_at is None:
            kept = self._pre_roll + (1 if is_manual else self._voiced_run)
            del self._frames[: max(0, len(self._frames) - kept)]
            if is_manual:
                yield self._start(self._position - 1)
            elif self._voiced_run >= self._min_speech:
                yield self._start(self._position - self._voiced_run)
        elif is_full or self._has_enough_silence():
            yield from self.finish()
            if is_voiced:  # It was cut for its length, and the speaker goes on.
                yield self._start(self._position)

    def finish(self) -> Iterator[Speech]:
        """Ends the utterance in progress, if there is one."""
        if self._started_at is not None:
            speech = self.so_far()
            self.discard()
            yield speech

    def so_far(self) -> Speech:
        return Speech(
            samples=np.concatenate([silence(0), *self._frames]),
            start_seconds=self._start_seconds,
            end_seconds=self.voiced_until_seconds,
            silence_seconds=self.silence_seconds,
        )

    def discard(self) -> None:
        self._frames, self._started_at, self._voiced_run = [], None, 0

    @property
    def _start_seconds(self) -> float:
        return (self._started_at or 0) * FRAME_SECONDS

    def _has_enough_silence(self) -> bool:
        enough = self._enough_silence or self.thresholds.end_silence_seconds
        return self._silent_run >= _frames_in(enough)

    def _start(self, position: int) -> Onset:
        self._started_at = position
        return Onset(position * FRAME_SECONDS)
