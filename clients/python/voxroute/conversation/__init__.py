"""`Converse` for asyncio: turns in order, on one call after another."""

from voxroute.conversation.conversation import Changes, Conversation
from voxroute.conversation.listening import Listening, Tool

__all__ = ["Changes", "Conversation", "Listening", "Tool"]
