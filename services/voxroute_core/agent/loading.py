"""Loads the agent if one is configured. A server without one imports none of its libraries."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from voxroute.extras import missing_extra
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.base.errors import StartupError
from voxroute_core.conversation.listening import Agent
from voxroute_core.security.outbound import disable_library_telemetry
from voxroute_core.settings.loader import SettingsError

_NEEDS = [
    ("recogniser_url", "recogniser"),
    ("recogniser_api_key", "recogniser_url"),
    ("llm", "llm_url"),
    ("llm_url", "llm"),
    ("llm_api_key", "llm_url"),
]


def check_agent(settings: AgentSettings) -> None:
    lacking = [(a, b) for a, b in _NEEDS if getattr(settings, a) and not getattr(settings, b)]
    if lacking:
        raise SettingsError([f"setting agent.{a} needs agent.{b} too" for a, b in lacking])


@asynccontextmanager
async def loaded_agent(settings: AgentSettings) -> AsyncIterator[Agent | None]:
    check_agent(settings)
    if not (settings.enabled and (settings.recogniser or settings.llm)):
        yield None
        return
    disable_library_telemetry()
    try:
        from voxroute_core.agent.agent import VoiceAgent
    except ModuleNotFoundError as error:
        raise StartupError(missing_extra("agent", error)) from None
    async with AsyncExitStack() as resources:
        yield await VoiceAgent.load(settings, resources)
