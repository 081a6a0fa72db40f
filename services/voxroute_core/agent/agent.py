"""The models that all calls share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Self

from voxroute.v1 import conversation_pb2
from voxroute_core.agent.chat import ChatModel
from voxroute_core.agent.listener import CallListener
from voxroute_core.agent.recognisers import LocalWhisper, Recogniser, RemoteRecogniser
from voxroute_core.agent.replier import Replier
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.agent.vad import warm_up_vad
from voxroute_core.base.errors import too_large
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.listening import Listener

_MAX_INSTRUCTIONS = 10_000


@dataclass(frozen=True)
class VoiceAgent:
    settings: AgentSettings
    recogniser: Recogniser
    chat: ChatModel | None

    @classmethod
    async def load(cls, settings: AgentSettings, resources: AsyncExitStack) -> Self:
        chat = ChatModel(settings) if settings.llm else None
        if chat:
            resources.push_async_callback(chat.aclose)
        kind = RemoteRecogniser if settings.recogniser_url else LocalWhisper
        recogniser: Recogniser = await asyncio.to_thread(kind, settings)
        resources.push_async_callback(recogniser.aclose)
        await asyncio.to_thread(warm_up_vad)
        return cls(settings, recogniser, chat)

    @asynccontextmanager
    async def listen(
        self, conversation: Conversation, config: conversation_pb2.ConversationConfig
    ) -> AsyncIterator[Listener]:
        listening, resume = config.listening, config.resume
        if len(listening.instructions) > _MAX_INSTRUCTIONS:
            problem = f"is over the limit of {_MAX_INSTRUCTIONS} code points"
            raise too_large("config.listening.instructions", problem)
        replier = None
        if self.chat and not listening.transcripts_only:
            replier = Replier(conversation, self.chat, self.settings, listening.instructions)
            replier.history.restore(resume.history)
        listener = CallListener(
            conversation,
            listening,
            self.recogniser,
            replier,
            self.settings,
            resume.listened_seconds,
        )
        async with aclosing(listener):
            yield listener
