"""The installed client with a server that listens, and the audio thread's code by itself."""

import pytest

from tests.clients.typescript.scripted_agent import ASKS_FOR_TOOL, scripted_agent
from tests.core.agent.conftest import llm, recogniser  # noqa: F401
from tests.core.agent.endpoints import completion
from tests.support.fakes import ToneEngine

pytestmark = pytest.mark.typescript


async def test_a_tool_is_run_between_manual_turns(project, servers, recogniser, llm):  # noqa: F811
    llm.script(ASKS_FOR_TOOL, completion("😀 It is", " Paris."))
    async with scripted_agent(recogniser, llm) as agent:
        backend = await servers.backend("tone", ToneEngine(times_words=True), agent)
        await project.run("agent", backend.address, "runsATool")
    first, second = (request.body for request in llm.received)
    assert first["tools"][0]["function"]["parameters"] == {"type": "object"}
    assert "Forgotten." not in str(first["messages"])
    assert second["messages"][-1]["content"] == '{"city":"Paris"}'


@pytest.mark.parametrize("scenario", ["resamples", "countsGaps"])
async def test_the_worklet(project, scenario):
    await project.run("agent", "", scenario)


def test_vite_would_not_inline_the_worklet(project):
    """Below this size it becomes a `data:` URL, which `default-src 'self'` forbids."""
    worklet = project.folder / "node_modules/voxroute/dist/browser/voxroute-worklet.js"
    assert worklet.stat().st_size > 4096
