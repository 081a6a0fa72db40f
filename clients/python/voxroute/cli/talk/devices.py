"""The default microphone and loudspeaker. PortAudio calls back on a thread of its own."""

import asyncio
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any, Literal

from voxroute.cli.common import CommandError
from voxroute.cli.talk.ends import Input, Output
from voxroute.conversation import Conversation
from voxroute.conversation.events import ConversationEvent, Interrupted, Paused, Resumed
from voxroute.events import Audio
from voxroute.extras import missing_extra

_MICROPHONE_RATE = 16_000
_SAMPLE_BYTES = 2
_POLL_SECONDS = 0.02
_MARK_SECONDS = 0.1


class Microphone(Input):
    sample_rate = _MICROPHONE_RATE

    def __init__(self) -> None:
        self._blocks: deque[tuple[bytes, bool]] = deque()
        self.stream = _Stream("input", _MICROPHONE_RATE, self._record)

    async def send(self, conversation: Conversation) -> None:
        self.stream.start()
        print("listening; Ctrl-C hangs up", file=sys.stderr)
        while True:
            await self.stream.keep_running(_POLL_SECONDS)
            while self._blocks:
                pcm, overflowed = self._blocks.popleft()
                conversation.send_audio(pcm)
                if overflowed:
                    print("some of the microphone's audio was lost", file=sys.stderr)

    def _record(self, block: Any, _frames: int, _time: Any, status: Any) -> None:
        self._blocks.append((bytes(block), status.input_overflow))


class Player(Output):
    can_pause = True

    def __init__(self, sample_rate: int) -> None:
        self._bytes_per_ms = sample_rate * _SAMPLE_BYTES / 1000
        self._lock = threading.Lock()
        self._waiting: deque[tuple[str, memoryview]] = deque()
        self._paused_id: str | None = None
        self._position = "", 0
        """The turn that the device was last given some of, and how many bytes of it in all."""
        self.stream = _Stream("output", sample_rate, self._play)

    def take(self, event: ConversationEvent) -> None:
        with self._lock:
            if isinstance(event, Audio):
                self._waiting.append((event.turn_id, memoryview(event.pcm)))
            elif isinstance(event, Interrupted):
                self._waiting = deque(item for item in self._waiting if item[0] != event.turn_id)
                if event.turn_id == self._paused_id:
                    self._paused_id = None
            elif isinstance(event, Paused):
                self._paused_id = event.turn_id
            elif isinstance(event, Resumed):
                self._paused_id = None

    async def send_marks(self, conversation: Conversation) -> None:
        marked = "", 0
        while True:
            await self.stream.keep_running(_MARK_SECONDS)
            if self._position != marked:
                turn_id, given_bytes = marked = self._position
                played_ms = given_bytes / self._bytes_per_ms - self.stream.latency_seconds * 1000
                conversation.mark(turn_id, max(0.0, played_ms))

    async def drain(self) -> None:
        self._paused_id = None  # No event can come to end a pause.
        while self._waiting:
            await self.stream.keep_running(_POLL_SECONDS)
        await asyncio.sleep(self.stream.latency_seconds + _POLL_SECONDS)

    def _play(self, block: Any, *_: object) -> None:
        pcm = bytearray()
        with self._lock:
            while self._waiting and self._paused_id is None and (room := len(block) - len(pcm)):
                turn_id, audio = self._waiting.popleft()
                if len(audio) > room:
                    self._waiting.appendleft((turn_id, audio[room:]))
                pcm += audio[:room]
                before = self._position[1] if self._position[0] == turn_id else 0
                self._position = turn_id, before + min(room, len(audio))
        block[:] = pcm.ljust(len(block), b"\0")


@contextmanager
def open_microphone() -> Iterator[Microphone]:
    microphone = Microphone()
    with closing(microphone.stream):
        yield microphone


@contextmanager
def open_player(sample_rate: int) -> Iterator[Player]:
    player = Player(sample_rate)
    with closing(player.stream):
        player.stream.start()
        yield player


class _Stream:
    """Mono 16-bit audio on the default device, with errors that say what to do."""

    def __init__(
        self, kind: Literal["input", "output"], sample_rate: int, callback: Callable[..., None]
    ) -> None:
        self._kind, self._sample_rate = kind, sample_rate
        instead = "`--input FILE`" if kind == "input" else "`-o FILE`"
        self._advice = f"{instead} needs no sound device"
        self._library = self._load_library()
        opener = self._library.RawInputStream if kind == "input" else self._library.RawOutputStream
        with self._explained_errors():
            self._stream = opener(sample_rate, channels=1, dtype="int16", callback=callback)

    @property
    def latency_seconds(self) -> float:
        return float(self._stream.latency)

    def start(self) -> None:
        with self._explained_errors():
            self._stream.start()

    def close(self) -> None:
        self._stream.close()

    async def keep_running(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        if not self._stream.active:
            raise CommandError(f"the sound {self._kind} device has stopped")

    def _load_library(self) -> Any:
        try:
            return import_module("sounddevice")
        except ModuleNotFoundError as error:
            raise CommandError(f"{missing_extra('talk', error)}; {self._advice}") from None
        except OSError as error:
            hint = "on Debian or Ubuntu, run `apt install libportaudio2`"
            raise CommandError(f"{error}: {hint}; {self._advice}") from None

    @contextmanager
    def _explained_errors(self) -> Iterator[None]:
        try:
            yield
        except self._library.PortAudioError as error:
            problem = f"no sound {self._kind} device works at {self._sample_rate} Hz ({error})"
            raise CommandError(f"{problem}; {self._advice}") from None
