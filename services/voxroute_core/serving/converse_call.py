"""One `Converse` call: its requests, its limits in time, and its responses."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack

import grpc

from voxroute import FLUSH, VoxrouteError
from voxroute.v1 import conversation_pb2, events_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse
from voxroute_core.base.errors import field_error
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.listening import Agent, CallAgent, Listener, Responder
from voxroute_core.conversation.turn_registry import MAX_ID_LENGTH
from voxroute_core.request.options import SpeechOptions
from voxroute_core.serving.drain import Drain
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.text_scheduler import ORDINARY_COST, Allowance

# These come too often to look for a change before each.
_FREQUENT_EVENTS = (events_pb2.Audio, conversation_pb2.ReplyText)
_ANSWERED_BY_UPDATED = {"update", "discard_audio", "listening", "remember", "forget", "tool_result"}
_BULK_REQUESTS = {"text", "flush", "listening", "remember", "forget", "respond", "tool_result"}

Respond = Callable[[ConverseResponse], Awaitable[None]]


class ConverseCall:
    def __init__(
        self,
        first: ConverseRequest,
        options: SpeechOptions,
        server: ServerContext,
        drain: Drain,
        agent: Agent | None,
    ) -> None:
        self._first = first
        self._conversation = Conversation(options, first.config.resume, server)
        self._events = self._conversation.events
        self._settings = server.limits
        self._messages = Allowance(server.text_scheduler, is_live=True)
        self._drain = drain
        self._handed_over: conversation_pb2.GoingAway | None = None
        self._agent = agent
        self._parts = CallAgent()
        resume = first.config.resume
        self._listening = resume.listening if resume.HasField("listening") else None
        """The last request of its kind that was accepted."""
        self._opened_at = self._active_at = self._sent_at = self._received_at = time.monotonic()

    @property
    def is_between_turns(self) -> bool:
        return not self._conversation.registry.open_turns

    async def serve(self, requests: AsyncIterator[ConverseRequest], write: Respond) -> None:
        conversation, events, config = self._conversation, self._events, self._first.config
        async with AsyncExitStack() as resources:
            if self._agent:
                listening = self._agent.listen(conversation, config)
                self._parts = await resources.enter_async_context(listening)
            elif config.HasField("listening"):
                raise _no_recogniser("config.listening")
            opened = conversation_pb2.Opened(
                format=conversation.options.audio_format,
                resumed=config.HasField("resume"),
                listens=self._parts.listener is not None,
                replies=self._parts.responder is not None,
            )
            events.announce(opened, "", self._first.request_id[:MAX_ID_LENGTH])
            async with events.filled_by(
                conversation.run(), self._read(requests), self._keep_time(), self._warn_of_drain()
            ):
                async for queued in conversation.outgoing():
                    if isinstance(queued.event, conversation_pb2.GoingAway):
                        await self._hand_over(write)
                        continue
                    # Ahead of the event, after which the caller may leave.
                    if self._handed_over and not isinstance(queued.event, _FREQUENT_EVENTS):
                        await self._hand_over(write)
                    self._sent_at = time.monotonic()
                    if not isinstance(queued.event, conversation_pb2.KeepAlive):
                        self._active_at = self._sent_at
                    event = queued.as_field_of(ConverseResponse)
                    await write(
                        ConverseResponse(
                            turn_id=queued.turn_id, request_id=queued.request_id, **event
                        )
                    )
                if self._handed_over:
                    await self._hand_over(write)

    async def _read(self, requests: AsyncIterator[ConverseRequest]) -> None:
        async for request in requests:
            self._received_at = time.monotonic()
            if request.HasField("keep_alive"):
                continue
            self._active_at = self._received_at
            if request.HasField("audio"):
                if self._parts.listener is None:
                    self._events.drop()
                    raise _no_recogniser("audio")
                await self._parts.listener.hear(request.audio.data)
            else:
                try:
                    self._obey(request)
                except VoxrouteError as error:
                    rejected = conversation_pb2.Rejected(failure=error.to_failure())
                    ids = request.turn_id[:MAX_ID_LENGTH], request.request_id[:MAX_ID_LENGTH]
                    self._events.announce(rejected, *ids)
            if request.HasField("begin"):
                self._messages.raise_to(ORDINARY_COST)
            elif request.WhichOneof("input") in _BULK_REQUESTS:
                await self._messages.run(0, lambda: None)  # A flood of them is bulk work.
            await self._events.has_room_to_announce()
        for turn in self._conversation.registry.open_turns:
            if not turn.is_reply:  # A reply may be waiting behind it.
                turn.end()
        for part in (self._parts.listener, self._parts.responder):
            if part:
                await part.finish()
        self._conversation.close()

    def _obey(self, request: ConverseRequest) -> None:
        conversation, find = self._conversation, self._conversation.registry.find
        if len(request.request_id) > MAX_ID_LENGTH:
            raise field_error("request_id", f"is over {MAX_ID_LENGTH} code points")
        match kind := request.WhichOneof("input"):
            case "begin":
                conversation.begin(request.turn_id)
            case "text":
                conversation.write(find(request.turn_id), request.text)
            case "flush":
                conversation.write(find(request.turn_id), FLUSH)
            case "end":
                find(request.turn_id).end()
            case "update":
                conversation.update(request.update)
            case "interrupt":
                stated = request.interrupt.HasField("played_ms")
                played = request.interrupt.played_ms / 1000 if stated else None
                conversation.interrupt(find(request.turn_id), played, request.request_id)
            case "mark":
                conversation.mark(find(request.turn_id), request.mark.played_ms / 1000)
            case "commit":
                self._listener(kind).commit(request.request_id)
            case "discard_audio":
                self._listener(kind).discard_audio()
            case "listening":
                if self._parts.configure is None:
                    raise _no_recogniser(kind)
                self._parts.configure(request.listening)
                self._listening = request.listening
            case "remember":
                self._responder(kind).remember(request.remember)
            case "forget":
                self._responder(kind).forget(request.forget.id)
            case "respond":
                self._responder(kind).respond(request.turn_id, request.respond)
            case "tool_result":
                self._responder(kind).take_result(request.tool_result)
            case "config":
                raise field_error("config", "may be sent only once; send an update instead")
            case _:
                raise field_error("input", "is empty, or of a kind that this server does not know")
        if kind in _ANSWERED_BY_UPDATED:
            self._events.announce(conversation_pb2.Updated(), "", request.request_id)

    def _listener(self, field: str) -> Listener:
        if self._parts.listener is None:
            raise _no_recogniser(field)
        return self._parts.listener

    def _responder(self, field: str) -> Responder:
        if self._parts.responder is None:
            problem = "this server has no language model; its operator must set agent.llm"
            code = grpc.StatusCode.FAILED_PRECONDITION
            raise field_error(field, problem, code=code, reason="NO_LLM")
        return self._parts.responder

    async def _warn_of_drain(self) -> None:
        await self._drain.begun.wait()
        self._events.announce(conversation_pb2.GoingAway())  # Filled in as it leaves.

    async def _hand_over(self, write: Respond) -> None:
        """Sends `going_away`, unless the last one still holds."""
        handover = self._conversation.handover()
        for part in (self._parts.listener, self._parts.responder):
            if part:
                part.hand_over(handover)
        if self._listening is not None:
            handover.listening.CopyFrom(self._listening)
        if handover != self._handed_over:
            self._handed_over = handover
            response = ConverseResponse(going_away=handover)
            response.going_away.grace_seconds = self._drain.seconds_left
            await write(response)

    async def _keep_time(self) -> None:
        settings = self._settings
        while True:
            now = time.monotonic()
            limits = {
                "max_conversation_seconds": self._opened_at + settings.max_conversation_seconds,
                "max_idle_seconds": self._active_at + settings.max_idle_seconds,
            }
            for setting, deadline in limits.items():
                if now >= deadline:
                    self._events.drop()
                    raise _out_of_time(setting, getattr(settings, setting))
            due = min(self._sent_at, self._received_at) + settings.keep_alive_seconds
            if now >= due:
                self._events.announce(conversation_pb2.KeepAlive())
                self._sent_at = self._received_at = now
            await asyncio.sleep(min(due, *limits.values()) - now)


def _out_of_time(setting: str, seconds: float) -> VoxrouteError:
    reason = "IDLE_TOO_LONG" if "idle" in setting else "OPEN_TOO_LONG"
    message = f"the conversation has reached this server's {setting} of {seconds:g}"
    return VoxrouteError(grpc.StatusCode.DEADLINE_EXCEEDED, message, reason)


def _no_recogniser(field: str) -> VoxrouteError:
    problem = "this server does not listen; its operator must set agent.recogniser"
    return field_error(
        field, problem, code=grpc.StatusCode.FAILED_PRECONDITION, reason="NO_RECOGNISER"
    )
