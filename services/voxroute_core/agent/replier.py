"""Answers the caller with turns that the chat model writes."""

import asyncio
import time
from collections.abc import Set
from typing import Protocol

from voxroute import VoxrouteError
from voxroute.v1 import conversation_pb2
from voxroute_core.agent.chat import ChatModel
from voxroute_core.agent.history import History
from voxroute_core.agent.messages import chat_messages
from voxroute_core.agent.prompt import Prompt
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.agent.tool_round import ToolRound
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.turn import Turn


class Utterances(Protocol):
    """The caller's speech that is not yet in the history."""

    async def transcribed(self) -> None:
        """Returns once every utterance that has ended has its transcript."""

    def answer_when_quiet(self) -> None:
        """Calls `answer` once the caller is not speaking, and all they said has its transcript."""


def begin_reply(conversation: Conversation) -> Turn | None:
    """None if the caller has left no room for another turn, which it is then told."""
    try:
        return conversation.begin_reply()
    except VoxrouteError as error:
        conversation.announce(conversation_pb2.Rejected(failure=error.to_failure()))
        return None


class Replier:
    """Replies are written one at a time, in tasks of their own, so each knows of the last."""

    def __init__(
        self, conversation: Conversation, chat: ChatModel, settings: AgentSettings
    ) -> None:
        self.history = History(settings.history_messages, settings.history_characters)
        self.utterances: Utterances | None = None
        conversation.on_turn = self.history.add
        self._conversation = conversation
        self._chat = chat
        self._system_prompt = settings.system_prompt
        self._prompt = Prompt("", {}, "auto")
        self._is_automatic = True
        self._replies: set[asyncio.Task[None]] = set()
        self._unasked: set[Turn] = set()
        """Replies that have begun, and will take in whatever comes before the model is asked."""

    def configure(self, listening: conversation_pb2.Listening, prompt: Prompt) -> None:
        self._prompt = prompt
        self._is_automatic = not (listening.manual_replies or listening.transcripts_only)

    async def answer(self, endpointing_ms: float, recognition_ms: float) -> None:
        """Begins a reply if the caller has had the last word, unless replies are manual."""
        self._reply_if_due({"endpointing_ms": endpointing_ms, "recognition_ms": recognition_ms})

    def remember(self, request: conversation_pb2.Remember) -> None:
        self.history.remember(request)

    def forget(self, entry_id: str) -> None:
        self.history.forget(entry_id)

    def respond(self, turn_id: str, request: conversation_pb2.Respond) -> None:
        prompt = self._prompt.overridden(request)
        self._start(self._conversation.begin(turn_id, is_reply=True), prompt, None)

    def take_result(self, result: conversation_pb2.ToolResult) -> None:
        entry = conversation_pb2.HistoryEntry(tool_result=result)
        is_last = self.history.add_result(entry, "tool_result")
        if is_last and self.utterances:
            self.utterances.answer_when_quiet()
        elif is_last:
            self._reply_if_due(None)

    async def finish(self) -> None:
        while self._replies:
            await asyncio.wait(self._replies)

    def hand_over(self, handover: conversation_pb2.GoingAway) -> None:
        handover.history.extend(self.history.handover())

    async def aclose(self) -> None:
        for task in self._replies:
            task.cancel()
        await self.finish()

    def _reply_if_due(self, stages: dict[str, float] | None) -> None:
        if not self._is_automatic or any(not turn.is_stopped for turn in self._unasked):
            return
        last = self.history.unanswered()
        if last is not None and (turn := begin_reply(self._conversation)):
            if isinstance(last, ToolRound):
                self._start(turn, self._prompt.unforced(), None)
            else:
                self._start(turn, self._prompt, stages)

    def _start(self, turn: Turn, prompt: Prompt, stages: dict[str, float] | None) -> None:
        self._unasked.add(turn)
        reply = _Reply(self._conversation, turn, stages)
        task = asyncio.create_task(self._follow(reply, prompt, set(self._replies)))
        self._replies.add(task)
        task.add_done_callback(self._replies.discard)

    async def _follow(
        self, reply: "_Reply", prompt: Prompt, earlier: Set[asyncio.Task[None]]
    ) -> None:
        """Returns once the reply is computed or stopped."""
        turn = reply.turn
        async with asyncio.TaskGroup() as group:
            writing = group.create_task(self._write(reply, prompt, earlier))
            await turn.spoke_or_ended.wait()
            reply.report_times()
            if turn.task:
                await asyncio.wait([turn.task])
            writing.cancel()
        self._unasked.discard(turn)

    async def _write(
        self, reply: "_Reply", prompt: Prompt, earlier: Set[asyncio.Task[None]]
    ) -> None:
        turn = reply.turn
        if earlier:
            await asyncio.wait(earlier)
        if self.utterances and not reply.answers_speech:
            await self.utterances.transcribed()
        self._unasked.discard(turn)
        try:
            prompts = self._system_prompt, prompt.instructions
            messages = chat_messages(prompts, self.history.context_of(turn))
            calls = await self._chat.reply(messages, prompt, reply.add)
        except Exception as error:
            self._conversation.fail(turn, error)
            return
        if calls and not turn.is_stopped:
            self.history.add_calls(calls, turn)
            for call in calls:
                self._conversation.announce(call, turn)
        turn.end()


class _Reply:
    def __init__(
        self, conversation: Conversation, turn: Turn, stages: dict[str, float] | None
    ) -> None:
        self.turn = turn
        self.answers_speech = stages is not None
        self._conversation = conversation
        self._stages = stages
        self._asked_at = time.monotonic()
        self._first_text_at: float | None = None

    def add(self, text: str) -> None:
        self._first_text_at = self._first_text_at or time.monotonic()
        if not self.turn.is_stopped:
            self._conversation.announce(conversation_pb2.ReplyText(text=text), self.turn)
            self._conversation.write(self.turn, text)

    def report_times(self) -> None:
        if self._stages is None or self.turn.is_stopped or self._first_text_at is None:
            return
        stages = self._stages | {
            "first_token_ms": (self._first_text_at - self._asked_at) * 1000,
            "synthesis_ms": (time.monotonic() - self._first_text_at) * 1000,
        }
        times = conversation_pb2.StageTimes(**stages, total_ms=sum(stages.values()))
        self._conversation.announce(times, self.turn)
