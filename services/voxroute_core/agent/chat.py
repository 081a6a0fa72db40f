"""A streamed reply from an OpenAI-compatible `/chat/completions`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress

import httpx
from httpx_sse import EventSource, ServerSentEvent, SSEError
from pydantic import BaseModel, JsonValue, ValidationError

from voxroute.v1.conversation_pb2 import ToolCall
from voxroute_core.agent.call_deltas import CallDelta, CallJoiner
from voxroute_core.agent.endpoint import Endpoint, TransientError, stage_failure, stage_timeout
from voxroute_core.agent.messages import ChatMessage
from voxroute_core.agent.prompt import Prompt
from voxroute_core.agent.settings import AgentSettings

_DRAIN_SECONDS = 0.05
# Servers' names for a reply that reached its end, or its token limit. Any other is a failure.
_ENDINGS = {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "normal"}
_LIMITS = {"length", "model_length", "max_tokens"}
_TRANSIENT_FAILURES = {"abort", "error", "insufficient_system_resource"}
_LASTING_FAILURES = {"content_filter", "repetition"}
_CALLS = {"tool_calls", "tool_call", "tool_use", "function_call"}


class _Part(BaseModel):
    type: str = "text"
    text: JsonValue = None


class _Delta(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[CallDelta] | None = None

    @property
    def text(self) -> str:
        """Without the parts that are not for the caller, such as reasoning."""
        if isinstance(self.content, list):
            texts = [part.text for part in self.content if part.type == "text"]
            return "".join(text for text in texts if isinstance(text, str))
        return self.content or self.refusal or ""


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    error: JsonValue = None


class ChatModel:
    def __init__(self, settings: AgentSettings) -> None:
        url, key = settings.llm_url, settings.llm_api_key
        self._endpoint = Endpoint("llm", url, "/chat/completions", key)
        self._body = settings.llm_options | {"model": settings.llm, "stream": True}
        self._patience = settings.llm_timeout_seconds

    async def reply(
        self, messages: Sequence[ChatMessage], prompt: Prompt, write: Callable[[str], None]
    ) -> list[ToolCall]:
        """Returns once the model has said that it is done. Cancelling it ends the request."""
        clock, has_text = asyncio.get_running_loop().time, False

        async def read(response: httpx.Response) -> list[ToolCall]:
            nonlocal has_text
            joiner = CallJoiner()
            async for choice in _choices(response):
                delta = choice.delta or _Delta()
                if delta.text or delta.tool_calls:
                    deadline.reschedule(clock() + self._patience)
                if text := delta.text:
                    has_text = has_text or not text.isspace()
                    write(text)
                for piece in delta.tool_calls or ():
                    joiner.add(piece)
                if choice.finish_reason:
                    _check_finish(choice.finish_reason.lower(), has_calls=bool(joiner.calls))
            return joiner.finished(prompt.tools)

        try:
            async with asyncio.timeout(self._patience) as deadline:
                body = self._body | prompt.tool_fields() | {"messages": messages}
                calls = await self._endpoint.post(read, may_retry=lambda: not has_text, json=body)
        except TimeoutError:
            raise stage_timeout("llm", self._patience) from None
        if not (has_text or calls):
            raise stage_failure("llm", "finished without writing any text")
        return calls

    async def aclose(self) -> None:
        await self._endpoint.aclose()


async def _choices(response: httpx.Response) -> AsyncIterator[_Choice]:
    events = EventSource(response).aiter_sse()
    try:
        async for event in events:
            if event.data == "[DONE]":
                break
            choice = _first_choice(event)
            yield choice
            if choice.finish_reason:
                break
        else:
            raise TransientError("ended its stream before the reply was finished")
    except (SSEError, ValidationError):
        raise stage_failure("llm", "did not answer with a stream of chat completions") from None
    # Only a response that was read to its end leaves its connection for the next turn.
    with suppress(TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in events:
                pass


def _check_finish(reason: str, *, has_calls: bool) -> None:
    if reason in _TRANSIENT_FAILURES:
        raise TransientError(f"stopped its reply with finish_reason {reason}")
    if reason in _LASTING_FAILURES:
        raise stage_failure("llm", f"stopped its reply with finish_reason {reason}")
    if reason in _CALLS and not has_calls:
        raise stage_failure("llm", f"gave finish_reason {reason}, but no tool call")
    if reason in _LIMITS and has_calls:
        raise stage_failure("llm", "reached its token limit while it wrote a tool call")
    if reason not in _ENDINGS | _LIMITS | _CALLS:
        raise stage_failure("llm", "stopped its reply with an unknown finish_reason")


def _first_choice(event: ServerSentEvent) -> _Choice:
    chunk = _Chunk.model_validate_json(event.data or "{}")
    if chunk.error or event.event == "error":
        raise TransientError("reported an error in its stream; see its own log")
    return chunk.choices[0] if chunk.choices else _Choice()
