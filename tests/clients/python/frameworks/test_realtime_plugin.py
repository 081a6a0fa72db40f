"""LiveKit's own Realtime plug-in, with its defaults, on the router."""

# The imported fixtures are named again as arguments.
# ruff: noqa: F811

import asyncio

import aiohttp
import pytest
from livekit import agents, rtc
from livekit.agents.voice import io
from livekit.plugins import openai

from tests.clients.python.frameworks.livekit_agent import Player
from tests.clients.python.frameworks.record import Record
from tests.core.agent.calls import encoded, pause
from tests.core.agent.conftest import llm, recogniser, speech  # noqa: F401
from tests.core.agent.endpoints import DONE, call_delta, completion, delta, dialogue, stream
from tests.router.gateways.test_realtime_agent import agent  # noqa: F401
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually

pytestmark = pytest.mark.frameworks


class Microphone(io.AudioInput):
    def __init__(self):
        super().__init__(label="microphone")
        self._frames = asyncio.Queue()

    def say(self, samples):
        for piece in (pause(0.5), samples, pause(2)):
            data = encoded(piece, rate=24_000)
            self._frames.put_nowait(rtc.AudioFrame(data, 24_000, 1, len(data) // 2))

    async def __anext__(self):
        return await self._frames.get()


@agents.function_tool
async def capital(country: str) -> str:
    """Looks up a country's capital."""
    return f"The capital of {country} is Paris."


async def test_a_spoken_question_is_answered_with_a_function(agent, servers, llm, speech):
    calling = call_delta(0, "c1", "capital", '{"country": "France"}')
    llm.script(stream(calling, delta(None, "tool_calls"), DONE), completion("It is Paris."))
    router = await servers.router(await servers.backend("tone", ToneEngine()), agent=agent)
    record, microphone = Record(), Microphone()
    async with aiohttp.ClientSession() as http:
        url = f"http://{router.http_address}/v1"
        model = openai.realtime.RealtimeModel(base_url=url, api_key="unused", http_session=http)
        session = agents.AgentSession(llm=model, vad=None)
        session.on("error", record.errors.append)
        session.input.audio, session.output.audio = microphone, Player(record, 24_000)

        def said():
            return [(m.role, m.text_content) for m in session.history.messages()]

        await session.start(agents.Agent(instructions="Be kind.", tools=[capital]), record=False)
        try:
            microphone.say(speech)
            await eventually(lambda: len(said()) == 2 or record.errors)
        finally:
            await session.aclose()
    assert not record.errors
    assert said() == [("user", "Question 1."), ("assistant", "It is Paris.")]
    assert dialogue(llm.received[1])[-1] == ("tool", "The capital of France is Paris.")
    assert llm.received[0].body["messages"][0]["content"].endswith("Be kind.")
    assert len(record.pcm) / 48_000 == pytest.approx(1.06, abs=0.05)  # Three tones and a pause.
