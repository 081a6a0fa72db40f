"""The two ends of a call."""

from voxroute.conversation import Conversation
from voxroute.conversation.events import ConversationEvent


class Input:
    sample_rate: int | None = None
    """Of the speech that it sends. None if it sends text."""

    async def send(self, conversation: Conversation) -> None:
        """Sends all that it has, and ends the conversation."""
        raise NotImplementedError

    def take(self, event: ConversationEvent) -> None:
        """Is shown every event."""


class Output:
    can_pause = False

    def take(self, event: ConversationEvent) -> None:
        raise NotImplementedError

    async def send_marks(self, conversation: Conversation) -> None:
        """Keeps the server told how far playback is, if it knows."""

    async def drain(self) -> None:
        """Waits until all that it took has been played."""
