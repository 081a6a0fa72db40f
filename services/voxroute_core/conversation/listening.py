"""What listens and replies, on a server whose operator has configured models for that."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from voxroute.v1 import conversation_pb2
from voxroute_core.conversation.conversation import Conversation


class Listener(Protocol):
    """Listens to one call."""

    async def hear(self, data: bytes) -> None:
        """Waits only when the caller is far ahead of real time, since it holds up interrupts."""

    def commit(self, request_id: str) -> None:
        """Ends the utterance here, and answers with `speech_ended`. Raises if there is none."""

    def discard_audio(self) -> None:
        """Drops what is not yet an utterance."""

    async def finish(self) -> None:
        """The caller has half-closed. Returns once the last utterance has its transcript."""

    def hand_over(self, handover: conversation_pb2.GoingAway) -> None:
        """Adds what the next call's listener needs."""


class Responder(Protocol):
    """One call's language model and history. A method that raises has changed nothing."""

    def remember(self, request: conversation_pb2.Remember) -> None: ...

    def forget(self, entry_id: str) -> None: ...

    def respond(self, turn_id: str, request: conversation_pb2.Respond) -> None: ...

    def take_result(self, result: conversation_pb2.ToolResult) -> None: ...

    async def finish(self) -> None:
        """Returns once the last reply has all its text."""

    def hand_over(self, handover: conversation_pb2.GoingAway) -> None:
        """Adds the history."""


class CallAgent(NamedTuple):
    listener: Listener | None = None
    """None without a recogniser."""
    responder: Responder | None = None
    """None without a language model."""
    configure: Callable[[conversation_pb2.Listening], None] | None = None
    """Replaces the settings of both, or raises and changes neither. None if there is neither."""


class Agent(Protocol):
    def listen(
        self, conversation: Conversation, config: conversation_pb2.ConversationConfig
    ) -> AbstractAsyncContextManager[CallAgent]:
        """Raises if the config is bad. Leaving the block stops all of the call's work."""
