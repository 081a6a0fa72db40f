"""A conversation: turns in order, which can be interrupted."""

import asyncio
import itertools
import json
import math
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, Literal, Self, TypedDict, Unpack

import grpc

from voxroute.conversation.events import (
    ConversationEvent,
    Interrupted,
    Rejected,
    SpeechEnded,
    TurnFailed,
    conversation_event,
)
from voxroute.conversation.line import OPENING_ID, Line
from voxroute.conversation.listening import Listening
from voxroute.errors import VoxrouteError
from voxroute.events import Audio, Finished, Marked, WordTimes
from voxroute.requests import Text, delta_fields, deltas_of, whole_characters
from voxroute.v1 import config_pb2, conversation_pb2, events_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse

_AUDIO_BYTES_PER_MESSAGE = 65_536
_REFUSALS_TO_BEGIN = ("TURN_REUSED", "TOO_MANY_TURNS")


class Changes(TypedDict, total=False):
    """The keyword arguments of `update`. None goes back to the default."""

    voice: str | None
    language: str | None
    speed: float | None
    budget_ms: int | None


class Conversation:
    """Iterate over it, in one task, for the events of all its turns."""

    sample_rate: int
    """Of every turn's audio, once it is open."""

    def __init__(
        self,
        converse: Any,
        server: str,
        synthesis: config_pb2.SynthesisConfig,
        listening: Listening | None,
    ) -> None:
        config = conversation_pb2.ConversationConfig(
            synthesis=synthesis, listening=listening.to_proto() if listening else None
        )
        self._line = Line(converse, server, config, self._receive)
        self._events: deque[ConversationEvent | Exception] = deque()
        self._arrived = asyncio.Event()
        self._answers: dict[str, asyncio.Future[ConverseResponse]] = {}
        self._writers: dict[str, asyncio.Task[None]] = {}
        self._turn_numbers, self._request_numbers = itertools.count(1), itertools.count(1)
        self._text_errors: dict[str, VoxrouteError] = {}
        self._interrupts_pending = 0
        self._ending = False
        self._closed: VoxrouteError | None = None

    def prefer_voice(self, voice: str, language: str) -> None:
        """Before it opens: starts in a voice that a server chose earlier, for that language.

        Unlike a named voice, it gives way to another when the text changes language.
        """
        self._line.prefer_voice(voice, language)

    async def __aenter__(self) -> Self:
        self._reader = asyncio.create_task(self._read())
        try:
            self.sample_rate = (await self._answer_to(OPENING_ID)).opened.format.sample_rate_hz
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Hangs up at once."""
        tasks = [self._reader, *self._writers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    def say(self, text: Text, *, turn_id: str | None = None) -> str:
        """Queues a turn, and returns its id at once. Deltas are sent as they come.

        If the turn is interrupted, a generator of deltas is closed. If it raises, the text so far
        is spoken, and the turn ends with a `TurnFailed` whose error has that cause.
        """
        turn_id = self._new_turn_id(turn_id)
        # Bad text must fail before the turn has begun.
        pieces = list(delta_fields(text)) if isinstance(text, str) else []
        self._send(turn_id=turn_id, begin=conversation_pb2.Begin())
        if isinstance(text, str):
            for fields in [*pieces, {"end": conversation_pb2.End()}]:
                self._send(turn_id=turn_id, **fields)
        else:
            writer = self._writers[turn_id] = asyncio.create_task(self._write(turn_id, text))
            writer.add_done_callback(lambda _: self._on_written(turn_id))
        return turn_id

    async def interrupt(self, turn_id: str, played_ms: float | None = None) -> Interrupted:
        """Stops that turn and drops the later ones. None of their audio comes once this is called.

        `played_ms` is how much of the turn was played; by default the server estimates it.
        """
        played = None if played_ms is None else math.floor(played_ms)
        interrupt = conversation_pb2.Interrupt(played_ms=played)
        self._interrupts_pending += 1
        try:
            answer = conversation_event(await self._ask(turn_id=turn_id, interrupt=interrupt))
        finally:
            self._interrupts_pending -= 1
            self._arrived.set()
        assert isinstance(answer, Interrupted)
        return answer

    async def update(self, **changes: Unpack[Changes]) -> None:
        """Applies to the turns that begin after it. If it is refused, nothing changes."""
        defaults = {"voice": "", "language": "", "speed": 1.0, "budget_ms": 0}
        if unknown := sorted(changes.keys() - defaults.keys()):
            raise TypeError(f"cannot update {', '.join(unknown)}")
        fields: Any = {k: defaults[k] if value is None else value for k, value in changes.items()}
        await self._ask(update=fields)

    def send_audio(self, data: bytes) -> None:
        """The next piece of the caller's speech."""
        for start in range(0, len(data), _AUDIO_BYTES_PER_MESSAGE):
            self._send(audio=events_pb2.Audio(data=data[start : start + _AUDIO_BYTES_PER_MESSAGE]))

    async def commit(self) -> SpeechEnded:
        """Ends the caller's utterance here. Its `Transcript` follows among the events."""
        answer = conversation_event(await self._ask(commit=conversation_pb2.Commit()))
        assert isinstance(answer, SpeechEnded)
        return answer

    async def discard_audio(self) -> None:
        """Drops the caller's audio since their last utterance."""
        await self._ask(discard_audio=conversation_pb2.DiscardAudio())

    async def set_listening(self, listening: Listening) -> None:
        """Replaces all of the one that the conversation had. If it is refused, nothing changes."""
        await self._ask(listening=listening.to_proto())

    def respond(
        self,
        *,
        instructions: str | None = None,
        tool_choice: str | None = None,
        turn_id: str | None = None,
    ) -> str:
        """Has the language model write a turn now, and returns its id at once.

        `instructions` and `tool_choice` take the place of `Listening`'s, for this turn.
        """
        turn_id = self._new_turn_id(turn_id)
        respond = {"instructions": instructions, "tool_choice": tool_choice}
        self._send(turn_id=turn_id, respond=respond)
        return turn_id

    async def send_tool_result(self, call_id: str, output: object) -> None:
        """Answers a `ToolCall`. An output that is not a string is sent as JSON."""
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        await self._ask(tool_result={"call_id": call_id, "output": text})

    async def remember(
        self,
        text: str,
        *,
        role: Literal["user", "assistant", "system"] = "user",
        entry_id: str = "",
        after_id: str | None = None,
    ) -> None:
        """Adds to the language model's history. Nothing is spoken, and no reply begins.

        It goes last, or behind the entry `after_id`, or first if that is empty.
        """
        if role not in ("user", "assistant", "system"):
            raise ValueError(f"role must be user, assistant or system, not {role!r}")
        speaker = {"from_caller": role == "user", "is_instruction": role == "system"}
        entry = {"text": text, "id": entry_id, **speaker}
        await self._ask(remember={"entry": entry, "after_id": after_id})

    async def forget(self, entry_id: str) -> None:
        """Takes an utterance, a turn or a remembered entry out of the history."""
        await self._ask(forget={"id": entry_id})

    def mark(self, turn_id: str, played_ms: float) -> None:
        """Says how far playback is, for when the caller's speech interrupts a turn."""
        if not self._is_half_closed:
            self._send(turn_id=turn_id, mark=conversation_pb2.Mark(played_ms=math.floor(played_ms)))

    def end(self) -> None:
        """No more turns will come. The events end once those already queued have been spoken."""
        self._ending = True
        if self._is_half_closed:
            self._line.half_close()

    async def __aiter__(self) -> AsyncIterator[ConversationEvent]:
        while self._events or not self._closed:
            if not self._events or self._interrupts_pending:
                self._arrived.clear()
                await self._arrived.wait()
            elif isinstance(event := self._events.popleft(), Exception):
                raise event
            else:
                yield event

    @property
    def _is_half_closed(self) -> bool:
        return self._ending and not self._writers

    def _new_turn_id(self, chosen: str | None) -> str:
        turn_id = chosen or f"turn-{next(self._turn_numbers)}"
        if self._ending or turn_id in self._writers:
            raise ValueError("the conversation has ended" if self._ending else f"{turn_id} is open")
        return turn_id

    @whole_characters()
    def _send(self, **fields: Any) -> None:
        if self._closed:
            raise self._closed
        if self._is_half_closed:
            raise ValueError("nothing can be sent after end(), not even an interrupt")
        self._line.send(ConverseRequest(**fields))

    async def _ask(self, **fields: Any) -> ConverseResponse:
        request_id = str(next(self._request_numbers))
        return await self._answer_to(request_id, **fields)

    async def _answer_to(self, request_id: str, **fields: Any) -> ConverseResponse:
        answer = self._answers[request_id] = asyncio.get_running_loop().create_future()
        try:
            if fields:  # The line sends the opening request itself.
                self._send(request_id=request_id, **fields)
            response: ConverseResponse = await answer
        finally:
            del self._answers[request_id]
        if response.HasField("rejected"):
            raise VoxrouteError.from_failure(response.rejected.failure)
        return response

    async def _write(self, turn_id: str, text: Text) -> None:
        try:
            async for delta in deltas_of(text):
                for fields in delta_fields(delta):
                    self._send(turn_id=turn_id, **fields)
        except Exception as error:
            message = f"the turn's text failed with {error!r}"
            self._text_errors[turn_id] = VoxrouteError(
                grpc.StatusCode.UNKNOWN, message, "TEXT_FAILED"
            )
            self._text_errors[turn_id].__cause__ = error
        finally:
            if not self._closed:
                self._send(turn_id=turn_id, end=conversation_pb2.End())
            if isinstance(text, AsyncGenerator):
                await text.aclose()

    def _on_written(self, turn_id: str) -> None:
        del self._writers[turn_id]
        if self._ending:
            self.end()

    async def _read(self) -> None:
        closed = VoxrouteError(grpc.StatusCode.CANCELLED, "the conversation is closed")
        try:
            await self._line.run()
        except VoxrouteError as error:
            closed = error
            self._deliver(error)
        finally:
            self._closed = closed
            self._arrived.set()
            for answer in self._answers.values():
                if not answer.done():
                    answer.set_exception(closed)

    def _receive(self, response: ConverseResponse) -> None:
        if response.HasField("keep_alive") and not self._is_half_closed:
            self._send(keep_alive=response.keep_alive)  # Proxies time each direction by itself.
        event, answer = conversation_event(response), self._answers.get(response.request_id)
        turn_id = response.turn_id
        never_began = isinstance(event, Rejected) and event.error.reason in _REFUSALS_TO_BEGIN
        if turn_id in self._writers and (
            never_began or isinstance(event, Interrupted | TurnFailed)
        ):
            self._writers[turn_id].cancel()
        if turn_id in self._text_errors and isinstance(event, Finished | Interrupted | TurnFailed):
            self._deliver(TurnFailed(turn_id, self._text_errors.pop(turn_id)))
            event = event if isinstance(event, Interrupted) else None
        if isinstance(event, Interrupted):
            self._events = deque(
                waiting
                for waiting in self._events
                if not (
                    isinstance(waiting, Audio | WordTimes | Marked) and waiting.turn_id == turn_id
                )
            )
        if answer and not answer.done():
            answer.set_result(response)
        if event and not (answer and isinstance(event, Rejected)):
            self._deliver(event)

    def _deliver(self, event: ConversationEvent | Exception) -> None:
        self._events.append(event)
        self._arrived.set()
