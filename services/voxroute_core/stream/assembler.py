"""Lays a stream's segments, pauses, marks and word times end to end."""

import asyncio
import math
from collections.abc import AsyncIterator

from voxroute.v1 import events_pb2
from voxroute_core.audio.codecs import COMPRESSIONS
from voxroute_core.audio.encoder import Encoded, Encoder
from voxroute_core.audio.samples import RawAudio, Samples, amplified, silence
from voxroute_core.audio.seam import Seam
from voxroute_core.audio.trim import Trimmer
from voxroute_core.base.words import RawWordTimes
from voxroute_core.request.options import SpeechOptions
from voxroute_core.stream.event_queue import EventSink
from voxroute_core.stream.mark_timeline import MarkTimeline
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.word_timeline import WordTimeline
from voxroute_core.text.segments import Segment
from voxroute_core.text.sentence import Pause

_SILENCE_CHUNK_SECONDS = 1.0
# The start of a long first chunk leaves before the rest of it is resampled and encoded.
_HEAD_SECONDS, _HEAD_START_SECONDS = 0.25, 0.002
# An excerpt's closing silence is its sentence's own, so it is kept.
_LONGEST_PAUSE_IN_EXCERPT = 2.0
_FADE_MARGIN_SECONDS, _FLUSH_STEP_SECONDS = 0.04, 0.01


class AudioAssembler:
    def __init__(self, options: SpeechOptions, events: EventSink, meter: StreamMeter) -> None:
        self.seconds = 0.0
        self._encoded_seconds = 0.0
        self._events = events
        self._meter = meter
        self._encoder = Encoder(options.sample_rate, options.encoding, options.frame_ms)
        self._compresses = options.encoding in COMPRESSIONS
        self._sentence_pause: float | None = None
        """None unless the audio so far ends with a segment's own pause."""
        self._speed = options.speed
        self._opening_pause: float | None = 0.0
        """Breaks that wait for `Started`, which must go first and needs a voice."""
        self._seam: Seam | None = None
        """Of the excerpt that is playing."""
        self._open_seam: Seam | None = None
        """Of one that has ended."""
        self._fade_timer: asyncio.TimerHandle | None = None
        self.timeline = WordTimeline()
        self.marks = MarkTimeline()

    async def on_started(self) -> None:
        seconds, self._opening_pause = self._opening_pause, None
        self._send_marks()
        await self.pause(seconds or 0.0)

    async def add_pause(self, pause: Pause) -> None:
        if not pause.is_break:
            if self._sentence_pause is not None:
                await self.pause(pause.seconds / self._speed)
        elif self._opening_pause is None:
            self.marks.place_all(self.seconds)
            self._send_marks()
            await self.pause(pause.seconds)
        else:
            self.marks.place_all(self._opening_pause)
            self._opening_pause += pause.seconds

    async def play(
        self, segment: Segment, output: AsyncIterator[RawAudio | RawWordTimes], *, resumes: bool
    ) -> None:
        """If it `resumes`, the audio starts at a word in mid-sentence."""
        began, trimmer = None, None
        self.timeline.restart()
        self._seam = None  # A failed attempt's last moments are said again.
        async for item in output:
            if isinstance(item, RawWordTimes):
                self.timeline.expect(item)
                continue
            if not self._meter.has_spoken:
                self._meter.began_from_cache = item.is_cached
            rate = item.sample_rate
            pause_seconds = _LONGEST_PAUSE_IN_EXCERPT if segment.stops else segment.pause_seconds
            trimmer = trimmer or Trimmer(rate, pause_seconds, has_spoken=resumes)
            samples = trimmer.push(item.levelled())
            # Times wait for the first sound, which shows how much silence was cut before it.
            if trimmer.has_spoken and len(samples):
                samples = amplified(samples, segment.volume)
                if self._open_seam:
                    samples = self._joined(samples, rate)
                # Only now, since the excerpt before may have faded out meanwhile.
                began = self.seconds if began is None else began
                if segment.stops:
                    self._seam = self._seam or Seam(rate)
                    samples = self._seam.push(samples)
                self._send_times(segment, began, trimmer, self.seconds + len(samples) / rate)
                await self._send_speech(samples, rate)
        if trimmer and trimmer.has_spoken:
            began = self.seconds if began is None else began
            self._send_times(segment, began, trimmer, math.inf)
        if trimmer and not segment.stops:
            self._send(trimmer.finish(), trimmer.sample_rate, audible=False)
            self._sentence_pause = segment.pause_seconds

    def await_seam(self) -> None:
        """An excerpt has ended. If nothing takes over in time, its last word fades out."""
        self.timeline.follows_seam, self._sentence_pause = True, None
        if self._seam:
            self._open_seam, self._seam = self._seam, None
            seconds = self._events.playback.seconds_in_hand() - _FADE_MARGIN_SECONDS
            self._fade_timer = asyncio.get_running_loop().call_later(seconds, self._stall)

    def end_early(self, segment: Segment) -> None:
        """Closes a segment whose backend failed after its last word."""
        rate = self._encoder.source_rate
        self._send(silence(round(segment.pause_seconds * rate)), rate, audible=False)
        self._sentence_pause = segment.pause_seconds

    async def pause(self, seconds: float) -> None:
        """Lengthens the last sentence's own pause to this."""
        self._fade_out()
        remaining, self._sentence_pause = seconds - (self._sentence_pause or 0.0), None
        while remaining > 0:
            await self._events.has_room()
            rate, chunk = self._encoder.source_rate, min(remaining, _SILENCE_CHUNK_SECONDS)
            self._send(silence(round(chunk * rate)), rate, audible=False)
            remaining -= chunk
            if self._compresses:
                await asyncio.sleep(0)

    def finish(self) -> float:
        """Gives the length of all the audio."""
        self._fade_out()
        self.marks.place_all(self.seconds)
        self._send_marks()
        self._put(self._encoder.finish())
        return self._encoded_seconds

    def close(self) -> None:
        self._take_open_seam()
        self._encoder.close()

    def _joined(self, samples: Samples, rate: int) -> Samples:
        if not (self._open_seam and self._open_seam.sample_rate == rate):
            self._fade_out()
        if seam := self._take_open_seam():
            rest, samples = seam.join(samples)
            self._send(rest, rate, audible=True)
        return samples

    def _fade_out(self) -> None:
        if seam := self._take_open_seam():
            self._send(seam.fade_out(), seam.sample_rate, audible=True)

    def _stall(self) -> None:
        """Silence follows the last word until a frame, resampler or codec has let its end go."""
        self._fade_out()
        rate, due = self._encoder.source_rate, self.seconds + self._encoder.codec_seconds
        while self._encoded_seconds < due - 1 / rate:
            self._send(silence(round(_FLUSH_STEP_SECONDS * rate)), rate, audible=False)

    def _take_open_seam(self) -> Seam | None:
        if self._fade_timer:
            self._fade_timer.cancel()
        seam, self._open_seam = self._open_seam, None
        return seam

    async def _send_speech(self, samples: Samples, rate: int) -> None:
        head = round(_HEAD_SECONDS * rate)
        if not self.seconds and len(samples) > 4 * head:
            self._send(samples[:head], rate, audible=True)
            samples = samples[head:]
            await asyncio.sleep(_HEAD_START_SECONDS)
        # Compressing a whole sentence at once would hold up every other stream.
        while self._compresses and len(samples) > 2 * head:
            self._send(samples[:head], rate, audible=True)
            samples = samples[head:]
            await asyncio.sleep(0)
        self._send(samples, rate, audible=True)

    def _send_times(self, segment: Segment, began: float, trimmer: Trimmer, until: float) -> None:
        times = self.timeline.place(segment, began, began - trimmer.lead_seconds, until)
        if times.words:
            self._events.put(times)
            self.marks.place_before(times.words)
            self._send_marks()

    def _send_marks(self) -> None:
        for marked in self.marks.take_placed():
            self._events.put(marked)

    def _send(self, samples: Samples, sample_rate: int, *, audible: bool) -> None:
        if len(samples):
            seconds = len(samples) / sample_rate
            pieces = self._encoder.encode(samples, sample_rate)
            self._meter.count_audio(seconds, audible=audible)
            self._put(pieces)
            self.seconds += seconds

    def _put(self, pieces: list[Encoded]) -> None:
        for data, seconds in pieces:
            self._encoded_seconds += seconds
            self._events.put(events_pb2.Audio(data=data), seconds)
