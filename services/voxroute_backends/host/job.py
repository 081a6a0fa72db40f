"""One segment on its way through an engine."""

import asyncio
import enum
import threading
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from voxroute_backends.engine import TimedSpeech
from voxroute_backends.host.costs import Measurement
from voxroute_backends.host.priority import Claim
from voxroute_core.audio.samples import RawAudio, audible_span
from voxroute_core.base.words import RawWordTimes
from voxroute_core.stream.meter import StreamMeter

# The next step would take the interpreter and every core from the thread that sends first audio.
_FIRST_AUDIO_RIGHT_OF_WAY_SECONDS = 0.004
# Text becomes phonemes or tokens well within this. The rest of a first step is the model.
_TEXT_SECONDS = 0.02
_MAX_NOTICE_SECONDS = 0.05

Output = RawAudio | RawWordTimes


class Milestone(enum.Enum):
    TAKING_UP_TEXT = enum.auto()
    """The engine waits for this to be passed on, since the text may be the end of the process."""
    PAST_TEXT = enum.auto()


def as_exception(error: BaseException) -> Exception:
    """Some libraries call `sys.exit` where they mean to fail."""
    return error if isinstance(error, Exception) else RuntimeError(repr(error))


@dataclass(eq=False, kw_only=True)
class Job:
    """The engine's thread steps it, and the event loop reads it.

    Its audio waits in a queue that the segment's length bounds, so a slow reader never holds the
    engine.
    """

    start: Callable[[], TimedSpeech]
    sample_rate: int
    gain_db: float
    measurement: Measurement
    claim: Claim
    meter: StreamMeter | None = None
    """A routed segment has one, and reports milestones."""
    started_ns: int = 0
    """On the wall clock, for traces."""
    _speech: TimedSpeech | None = None
    _loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    _output: asyncio.Queue[Output | Milestone | Exception | None] = field(
        default_factory=asyncio.Queue
    )
    _notice_given: threading.Event = field(default_factory=threading.Event)

    async def __aiter__(self) -> AsyncIterator[Output | Milestone]:
        last = None
        while item := await self._output.get():
            if isinstance(item, Exception):
                raise item
            if item is not Milestone.PAST_TEXT or last is Milestone.TAKING_UP_TEXT:
                yield item
            last = item
            if item is Milestone.TAKING_UP_TEXT:
                self._notice_given.set()
                self._loop.call_later(_TEXT_SECONDS, self._output.put_nowait, Milestone.PAST_TEXT)

    def step(self, share: float) -> bool:
        """Runs the engine to its next yield, on that share of a lane. Is there more to do?"""
        try:
            if self.claim.cancelled:
                if self._speech:
                    self._speech.close()
                return False
            if is_watched := self.meter and not self._speech:
                self._deliver(Milestone.TAKING_UP_TEXT)
                self._notice_given.wait(_MAX_NOTICE_SECONDS)
            began = time.monotonic()
            self.started_ns = self.started_ns or time.time_ns()
            self._speech = self._speech or self.start()
            output = next(self._speech, None)
            self._count_time((time.monotonic() - began) * share)
            if is_watched:
                self._deliver(Milestone.PAST_TEXT)
            if output is None:
                self._deliver(None)
                return False
            if isinstance(output, RawWordTimes):
                self._deliver(output)
            elif len(output):
                chunk = RawAudio(output, self.sample_rate, self.gain_db)
                was_playing = self.claim.playing
                self._count_audio(chunk)
                self._deliver(chunk)
                if self.claim.playing and not was_playing:
                    time.sleep(_FIRST_AUDIO_RIGHT_OF_WAY_SECONDS)
        except BaseException as error:
            self._deliver(as_exception(error))
            return False
        return True

    def _count_time(self, seconds: float) -> None:
        self.claim.count_step(seconds)
        measurement = self.measurement
        measurement.compute_seconds += seconds
        step = measurement.compute_seconds if self.claim.exclusive else seconds
        measurement.longest_step_seconds = max(measurement.longest_step_seconds, step)
        if not measurement.audio_seconds:
            measurement.first_audio_seconds += seconds

    def _count_audio(self, chunk: RawAudio) -> None:
        seconds = chunk.seconds
        span = audible_span(chunk.levelled())
        if not self.measurement.audio_seconds:
            # Leading silence is trimmed later, so it buys the listener no time.
            if span is None:
                return
            seconds -= span[0] / self.sample_rate
        stretch = self.measurement.stretch
        self.measurement.audio_seconds += seconds * stretch
        if span:
            closing_silence = (chunk.seconds - span[1] / self.sample_rate) * stretch
            self.measurement.speech_seconds = self.measurement.audio_seconds - closing_silence
        if self.meter:
            self.meter.count_audio(seconds, audible=True)
        self.claim.count_audio(seconds)

    def _deliver(self, item: Output | Milestone | Exception | None) -> None:
        if not (self.claim.cancelled or self._loop.is_closed()):
            self._loop.call_soon_threadsafe(self._output.put_nowait, item)
