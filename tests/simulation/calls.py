"""Calls that go through a router's real placement, dispatch, failover and pacing."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from types import SimpleNamespace

from tests.simulation.hardware import SERVING_CORES
from voxroute import VoxrouteError
from voxroute.v1 import events_pb2
from voxroute_core.request.options import SpeechOptions
from voxroute_core.stream.call_voices import CallVoices
from voxroute_core.stream.dispatcher import SegmentDispatcher
from voxroute_core.stream.event_queue import EventQueue
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.roles import Role
from voxroute_core.stream.word_timeline import WordTimeline
from voxroute_core.text.language_tracker import LanguageTracker
from voxroute_core.text.segments import Segment, SpokenWord

GREETING = [6]
_LEAD_SECONDS, _PACING_LEAD_SECONDS = 5.0, 0.2
_AUDIO = events_pb2.Audio()


@dataclass
class Turn:
    began: float
    budget_ms: int | None
    voice: str = ""
    predicted_ms: float = 0.0
    first_audio_ms: float = 0.0
    gaps: int = 0
    stepped_down: bool = False


@dataclass
class Record:
    turns: list = field(default_factory=list)
    refused_at: list = field(default_factory=list)
    admitted: int = 0

    def share(self, holds):
        return sum(map(holds, self.turns)) / len(self.turns)

    @property
    def gap_free(self):
        return self.share(lambda turn: not turn.gaps)

    @property
    def within_budget(self):
        return self.share(lambda turn: turn.first_audio_ms <= turn.budget_ms)

    @property
    def worst_lateness(self):
        return max(turn.first_audio_ms / turn.budget_ms for turn in self.turns)

    @property
    def slower_than_predicted(self):
        return self.share(lambda turn: turn.first_audio_ms > turn.predicted_ms)


def sentences(most=3):
    """Their lengths."""
    return [random.randint(40, 120) for _ in range(random.randint(1, most))]


@cache
def _segment(length):
    text = ("word " * length)[: length - 1] + "."
    spans = [(start, min(start + 4, length)) for start in range(0, length, 5)]
    return Segment(text, [SpokenWord(*span, *span, "") for span in spans], 0.0, 1.0, 0, length)


class _Assembler:
    """Passes on the audio's length, and nothing else."""

    def __init__(self, events, meter):
        self.seconds, self._events, self._meter = 0.0, events, meter
        self.timeline = WordTimeline()

    async def play(self, segment, output, *, resumes):
        async for seconds in output:
            self._meter.count_audio(seconds, audible=True)
            self._events.put(_AUDIO, seconds)
            self.seconds += seconds


class Call:
    """A conversation, or else one stream. Its listener plays what it gets."""

    def __init__(self, router, record, *, takes_turns=True, paced=True, **options):
        self._router, self._record, self._is_paced = router, record, paced
        self._events = EventQueue(_LEAD_SECONDS, _PACING_LEAD_SECONDS if paced else None)
        self._options, self._voices = SpeechOptions(**options), CallVoices(LanguageTracker("en"))
        self._placement = Placement(
            router.admission, self._events.playback, takes_turns=takes_turns
        )

    async def __aenter__(self):
        self._listening = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_):
        self._listening.cancel()
        self._placement.close()

    async def say(self, lengths, pause_seconds=0.0):
        """Returns once it has been heard. With a pause, the text stops after its first sentence."""
        router, placement, events = self._router, self._placement, self._events
        options, is_first = self._options, not placement.is_admitted
        meter = StreamMeter(router.metrics, events.playback, is_live=not options.batch)
        server = SimpleNamespace(speaker=router, admission=router.admission, metrics=router.metrics)
        dispatcher = SegmentDispatcher(placement, _Assembler(events, meter), events, server)
        turn = Turn(time.monotonic(), options.budget_ms)
        try:
            with placement.stream(meter, self._voices):
                started, down = placement.place(
                    options, Role("en"), _segment(lengths[0]).text, len(lengths) > 1
                )
                for index, length in enumerate(lengths, 1):
                    await dispatcher.speak(_segment(length), more_may_follow=index < len(lengths))
                    await asyncio.sleep(pause_seconds if index == 1 else 0)
        except VoxrouteError:
            assert is_first, "an admitted call was refused"
            self._record.refused_at.append(time.monotonic())
            raise
        self._record.admitted += is_first
        self._record.turns.append(
            replace(
                turn,
                voice=placement.reservation.chosen.offer.voice,
                predicted_ms=started.decision.chosen.prediction.first_audio_ms,
                first_audio_ms=1000 * meter.first_audio_seconds,
                gaps=meter.underruns,
                stepped_down=bool(down),
            )
        )
        await asyncio.sleep(events.playback.seconds_in_hand())

    async def say_until_interrupted(self, lengths, seconds):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.say(lengths)
        self._events.drop()
        self._events.playback.stop()

    async def _listen(self):
        machine, loop = self._router.machine, asyncio.get_running_loop()
        async for queued in self._events:
            if machine and queued.audio_seconds:
                cores = SERVING_CORES if self._is_paced else SERVING_CORES / 4
                machine.occupy(cores)
                loop.call_later(queued.audio_seconds, machine.occupy, -cores)


async def converse(router, record, turns, *, most_sentences=3, first_silence=0.0, **options):
    """Greets, and then takes turns with a caller who speaks for 2 to 10 s."""
    async with Call(router, record, **options) as call:
        await call.say(GREETING)
        await asyncio.sleep(first_silence)
        for _ in range(turns):
            await asyncio.sleep(random.uniform(2, 10))
            await call.say(sentences(most_sentences))


async def keep_calling(call, seconds, *, joins_within=10.0):
    """One caller after another. One who is refused tries again when told to."""
    end = time.monotonic() + seconds
    await asyncio.sleep(random.uniform(0, joins_within))
    while time.monotonic() < end:
        try:
            await call()
        except VoxrouteError as refusal:
            await asyncio.sleep(int(refusal.metadata.get("retry_after_ms", 1000)) / 1000)
