"""One call, timed as a player with no buffer would hear it."""

import asyncio
import re
import struct
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field

import grpc

from voxroute.cli.bench import texts
from voxroute.cli.bench.results import Seam
from voxroute.client import Client
from voxroute.errors import VoxrouteError
from voxroute.events import Audio, Finished, Started, WordTimes
from voxroute.requests import FLUSH, Delta, Options

SAMPLE_RATE = 24_000
LANGUAGE = "en"
BYTES_PER_SECOND = 2 * SAMPLE_RATE
_AUDIBLE = round(32767 * 10 ** (-46 / 20))  # The servers' own threshold.
# Enough for an engine that takes eight times as long as its speech lasts.
_LIMIT_SECONDS, _LIMIT_SECONDS_PER_CHARACTER = 60.0, 0.5


@dataclass
class TimedCall:
    text: str
    audio: bytearray = field(default_factory=bytearray)
    hardware: str = ""
    first_audio_ms: float = 0.0
    server_first_audio_ms: float | None = None
    last_audio_seconds: float = 0.0
    """From the request."""
    longest_gap_ms: float = 0.0
    plays_until: float = 0.0
    """On the monotonic clock."""

    @property
    def audio_seconds(self) -> float:
        return len(self.audio) / BYTES_PER_SECOND


@dataclass
class Take:
    mp3: bytearray = field(default_factory=bytearray)
    seams: list[Seam] = field(default_factory=list)
    is_exact: bool = False


@dataclass(frozen=True)
class Caller:
    """Calls one voice on one kind of hardware. Any failure is a `VoxrouteError`."""

    client: Client
    voice: str
    hardware: str = ""

    async def timed(self, text: str, *, batch: bool = False, written: bool = False) -> TimedCall:
        call, began = TimedCall(text), time.monotonic()
        async for event in self._events(text, Options(batch=batch), written):
            now = time.monotonic()
            match event:
                case Started() if chosen := event.decision.chosen:
                    call.hardware = chosen.hardware
                case Audio():
                    if call.first_audio_ms:
                        gap_ms = (now - call.plays_until) * 1000
                        call.longest_gap_ms = max(call.longest_gap_ms, gap_ms)
                    elif is_audible(event.pcm):
                        call.first_audio_ms = (now - began) * 1000
                    seconds = len(event.pcm) / BYTES_PER_SECOND
                    call.plays_until = max(call.plays_until, now) + seconds
                    call.last_audio_seconds = now - began
                    call.audio += event.pcm
                case Finished():
                    call.server_first_audio_ms = event.first_audio_ms
        if not call.first_audio_ms:
            raise silent()
        return call

    async def take(
        self, text: str, *, batch: bool = False, exact: bool = False, written: bool = False
    ) -> Take:
        take, options = Take(), Options(batch=batch, exact=exact, encoding="mp3")
        async for event in self._events(text, options, written):
            match event:
                case Started() if chosen := event.decision.chosen:
                    take.is_exact = chosen.exact
                case Audio():
                    take.mp3 += event.pcm
                case WordTimes():
                    take.seams += (
                        Seam(round(word.start_seconds, 3), word.text_start)
                        for word in event.words
                        if word.follows_seam
                    )
        return take

    async def _events(self, text: str, options: Options, written: bool) -> AsyncIterator[object]:
        answered = asyncio.Event()

        async def held_open() -> AsyncIterator[Delta]:
            began = time.monotonic()
            for index, delta in enumerate(re.findall(r"\s*\S+", text) if written else [text]):
                await asyncio.sleep(began + index / texts.WORDS_PER_SECOND - time.monotonic())
                yield delta
            yield FLUSH
            # A first segment never comes from the phrase cache while more text may follow.
            await answered.wait()

        options = options | Options(
            voice=self.voice,
            hardware=self.hardware or None,
            language=LANGUAGE,
            sample_rate=SAMPLE_RATE,
        )
        deadline = asyncio.get_running_loop().time() + time_limit(text)
        try:
            async with aclosing(self.client.synthesize(held_open(), **options)) as events:
                while True:
                    async with asyncio.timeout_at(deadline):
                        event = await anext(events, None)
                    if event is None:
                        return
                    answered.set()
                    yield event
        except TimeoutError:
            raise timed_out(text) from None
        finally:
            answered.set()


def time_limit(text: str) -> float:
    return _LIMIT_SECONDS + _LIMIT_SECONDS_PER_CHARACTER * len(text)


def timed_out(text: str) -> VoxrouteError:
    message = f"{len(text)} characters were not spoken within {time_limit(text):.0f} s"
    return VoxrouteError(grpc.StatusCode.DEADLINE_EXCEEDED, message)


def silent() -> VoxrouteError:
    return VoxrouteError(grpc.StatusCode.DATA_LOSS, "the call succeeded, but was silent")


def was_refused(error: VoxrouteError) -> bool:
    return error.reason in ("NO_CAPACITY", "QUEUE_FULL", "OVER_BUDGET", "ENGINE_BUSY")


def met_key_limit(error: VoxrouteError) -> bool:
    return error.reason in ("STREAM_LIMIT", "CHARACTER_LIMIT")


def is_audible(pcm: bytes) -> bool:
    return any(abs(sample) >= _AUDIBLE for (sample,) in struct.iter_unpack("<h", pcm))
