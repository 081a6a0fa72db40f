"""Recognises an utterance before it has ended."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxroute import VoxrouteError
from voxroute_core.agent.decoder import SAMPLE_RATE
from voxroute_core.agent.endpointer import Endpointer, Speech
from voxroute_core.agent.transcriber import Recognised, Transcriber

_LULL_SECONDS = 0.12
"""Longer than the gaps inside words."""
_PARTIAL_EVERY_SECONDS = 0.5
_SLOWEST_PARTIAL_SECONDS = 1.0
_JITTER_SECONDS = 0.25


class _Attempt(NamedTuple):
    speech: Speech
    began_at: float
    task: asyncio.Task[Recognised]


class Lookahead:
    """For one utterance, with one request at a time."""

    def __init__(self, transcriber: Transcriber, endpointer: Endpointer) -> None:
        self._transcriber = transcriber
        self._endpointer = endpointer
        self._early: _Attempt | None = None
        self._partial: asyncio.Task[None] | None = None
        self._partial_seconds = 0.0
        """How long the speech was at the last one."""
        self._keeps_up = True

    def recognise_in_lull(self, on_result: Callable[[Recognised | None], None]) -> None:
        """`on_result` is called only if the lull lasts, and with None if the recogniser failed."""
        endpointer = self._endpointer
        if self._early and not self._is_current(self._early):
            self.cancel()
        is_lull = endpointer.silence_seconds >= _LULL_SECONDS
        if self._early or not (is_lull and self._transcriber.recogniser.has_time_to_spare):
            return
        self.cancel()
        speech = endpointer.so_far()
        # With the usual silence, it is heard as it would have been at the end.
        missing = max(0.0, endpointer.thresholds.end_silence_seconds - speech.silence_seconds)
        samples = np.pad(speech.samples, (0, round(missing * SAMPLE_RATE)))
        task = asyncio.create_task(self._transcriber.transcribe(samples))
        self._early = attempt = _Attempt(speech, time.monotonic(), task)

        def report(_: object) -> None:
            result = None if task.cancelled() or task.exception() else task.result()
            if self._early is attempt and self._is_current(attempt):
                on_result(result)

        task.add_done_callback(report)

    def silence_while_waiting(self) -> float | None:
        """The most that audio sent in real time could have by now. None if no result is awaited."""
        early = self._early
        if not early or early.task.done() or not self._is_current(early):
            return None
        return early.speech.silence_seconds + time.monotonic() - early.began_at + _JITTER_SECONDS

    def recognise_part(self, on_text: Callable[[str], None]) -> None:
        endpointer = self._endpointer
        is_busy = self._early or (self._partial and not self._partial.done())
        is_due = endpointer.speech_seconds >= self._partial_seconds + _PARTIAL_EVERY_SECONDS
        if is_due and not is_busy and self._keeps_up and self._transcriber.recogniser.can_abandon:
            self._partial_seconds = endpointer.speech_seconds
            self._partial = asyncio.create_task(self._report_part(endpointer.so_far(), on_text))

    def take(self, speech: Speech) -> asyncio.Task[Recognised] | None:
        """The recognition that has all of the speech, if there is one. Any other is stopped."""
        task = None
        if self._early and self._early.speech.end_seconds == speech.end_seconds:
            task, self._early = self._early.task, None
        self.cancel()
        return task

    def cancel(self) -> None:
        if self._early:
            self._early.task.cancel()
        if self._partial:
            self._partial.cancel()
        self._early = self._partial = None

    def _is_current(self, attempt: _Attempt) -> bool:
        return attempt.speech.end_seconds == self._endpointer.voiced_until_seconds

    async def _report_part(self, speech: Speech, on_text: Callable[[str], None]) -> None:
        began_at = time.monotonic()
        try:
            said = await self._transcriber.transcribe(speech.samples)
        except VoxrouteError:  # The final request reports a failure that lasts.
            self._keeps_up = False
            return
        self._keeps_up = time.monotonic() - began_at <= _SLOWEST_PARTIAL_SECONDS
        if said.text:
            on_text(said.text)
