"""Where the caller's audio goes, on a server whose operator has configured a recogniser."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol

from voxroute.v1 import conversation_pb2
from voxroute_core.conversation.conversation import Conversation


class Listener(Protocol):
    """Listens to one call."""

    async def hear(self, data: bytes) -> None:
        """Waits only when the caller is far ahead of real time, since it holds up interrupts."""

    def commit(self, request_id: str) -> None:
        """Ends the utterance and answers with `speech_ended`. Raises if there is none."""

    def discard_audio(self) -> None:
        """Drops the utterance in progress."""

    def configure(self, listening: conversation_pb2.Listening) -> None:
        """Raises, and changes nothing, if it is bad."""

    async def transcribed(self) -> None:
        """Returns once the utterances that have ended by now are in the history."""

    async def finish(self) -> None:
        """The caller has half-closed. Returns once the last reply has all its text."""

    def hand_over(self, handover: conversation_pb2.GoingAway) -> None:
        """Adds what the next call's listener needs."""


class Agent(Protocol):
    def listen(
        self, conversation: Conversation, config: conversation_pb2.ConversationConfig
    ) -> AbstractAsyncContextManager[Listener]:
        """Raises if the config is bad. Leaving the block stops all of the listener's work."""
