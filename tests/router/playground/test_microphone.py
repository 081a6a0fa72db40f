"""Talking to a router that listens."""

import pytest
from playwright.async_api import expect

from tests.core.agent.conftest import llm, recogniser, speech  # noqa: F401
from tests.router.playground.tab import MARKS, tone_router
from tests.support.servers import eventually
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

pytestmark = MARKS

# The browser grants or refuses its fake device, and the page then gets the question in its place.
MICROPHONE = """(samples) => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (constraints) => {
        await open(constraints);
        const context = new AudioContext();
        const buffer = new AudioBuffer({length: samples.length, sampleRate: 16000});
        buffer.copyToChannel(Float32Array.from(samples), 0);
        const source = new AudioBufferSourceNode(context, {buffer});
        const {stream} = source.connect(new MediaStreamAudioDestinationNode(context));
        window.microphone = {ask: () => source.start(), track: stream.getTracks()[0]};
        return stream;
    };
}"""


@pytest.fixture
def agent_settings(recogniser, llm):  # noqa: F811
    return AgentSettings(
        recogniser="ears", recogniser_url=recogniser.base_url, llm="brain", llm_url=llm.base_url
    )


async def test_a_question_is_heard_and_answered_aloud(visit, servers, agent_settings, speech):  # noqa: F811
    async with loaded_agent(agent_settings) as agent:
        router, engine = await tone_router(servers, agent=agent)
        tab = await visit(router)
        card = tab.page.get_by_role("region", name="Microphone")
        await tab.page.evaluate(MICROPHONE, speech.tolist())
        await tab.button("Start talking").click()
        await expect(card.get_by_role("alert")).to_have_text(
            "The browser was not allowed to use the microphone."
        )

        await tab.page.context.grant_permissions(["microphone"])
        await tab.button("Start talking").click()
        await expect(card.get_by_role("status")).to_have_text("Listening.")
        await tab.page.evaluate("microphone.ask()")
        await expect(card.locator(".reply").last).to_have_text("Reply: It is Paris.")
        await expect(card.locator(".caller").last).to_contain_text("You: Question")
        await eventually(lambda: tab.page.evaluate("probe.pieces.length"))
        assert engine.words[:1] == ["It"]

        await tab.button("Stop talking").click()
        assert await tab.page.evaluate("microphone.track.readyState") == "ended"


async def test_a_router_that_cannot_listen_offers_no_microphone(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.speak_to_the_end("Hello.")
    await expect(tab.button("Start talking")).to_be_hidden()
