"""The models that all calls share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Self

from voxroute.v1 import conversation_pb2
from voxroute_core.agent.chat import ChatModel
from voxroute_core.agent.listener import CallListener
from voxroute_core.agent.prompt import Prompt
from voxroute_core.agent.recognisers import LocalWhisper, Recogniser, RemoteRecogniser
from voxroute_core.agent.replier import Replier
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.agent.vad import warm_up_vad
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.listening import CallAgent


@dataclass(frozen=True)
class VoiceAgent:
    settings: AgentSettings
    recogniser: Recogniser | None
    chat: ChatModel | None

    @classmethod
    async def load(cls, settings: AgentSettings, resources: AsyncExitStack) -> Self:
        chat = ChatModel(settings) if settings.llm else None
        if chat:
            resources.push_async_callback(chat.aclose)
        if not settings.recogniser:
            return cls(settings, None, chat)
        kind = RemoteRecogniser if settings.recogniser_url else LocalWhisper
        recogniser: Recogniser = await asyncio.to_thread(kind, settings)
        resources.push_async_callback(recogniser.aclose)
        await asyncio.to_thread(warm_up_vad)
        return cls(settings, recogniser, chat)

    @asynccontextmanager
    async def listen(
        self, conversation: Conversation, config: conversation_pb2.ConversationConfig
    ) -> AsyncIterator[CallAgent]:
        listening, field, resume = config.listening, "config.listening", config.resume
        if resume.HasField("listening"):
            listening, field = resume.listening, "config.resume.listening"
        replier = listener = None

        def configure(listening: conversation_pb2.Listening, field: str = "listening") -> None:
            prompt = Prompt.parse(listening, field)
            if listener:
                listener.configure(listening)
            if replier:
                replier.configure(listening, prompt)

        async with AsyncExitStack() as parts:
            if self.chat:
                replier = Replier(conversation, self.chat, self.settings)
                await parts.enter_async_context(aclosing(replier))
                replier.history.restore(resume.history)
            if self.recogniser:
                listener = CallListener(
                    conversation,
                    listening,
                    self.recogniser,
                    replier,
                    self.settings,
                    resume.listened_seconds,
                )
                await parts.enter_async_context(aclosing(listener))
            if replier:
                replier.utterances = listener
            configure(listening, field)
            yield CallAgent(listener, replier, configure)
