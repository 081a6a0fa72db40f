from contextlib import AsyncExitStack

import numpy as np
import pytest
import soxr

from tests.core.agent.calls import QUESTION, encoded, pause
from tests.core.agent.endpoints import FormHandler, completion, transcription
from tests.engines.upstream.speech_server import speech_server
from tests.support.engines import resources, samples_of
from tests.support.fakes import ToneEngine
from voxroute_backends.engines.piper.engine import PiperEngine
from voxroute_backends.engines.piper.settings import PiperSettings
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.audio.samples import audible_span


@pytest.fixture(scope="session")
def speech():
    """The question at 16 kHz, with no silence around it."""
    name = "en_US-ljspeech-medium"
    settings = PiperSettings(
        voices=[name],
        noise_scale=0,
        noise_w_scale=0,
        vocoder_precision="fp32",
    )
    engine = PiperEngine(settings, resources())
    rate = engine.load().voices[0].sample_rate
    samples = soxr.resample(samples_of(engine, QUESTION, f"piper/{name}"), rate, 16_000)
    return samples[slice(*audible_span(samples))]


@pytest.fixture(scope="session")
def question(speech):
    """As a caller sends it, with the silence that ends it."""
    return encoded(np.concatenate([pause(0.5), speech, pause(1)]))


@pytest.fixture
def recogniser():
    with speech_server(lambda _: transcription(f"Question {len(server.received)}.")) as server:
        server.RequestHandlerClass = FormHandler
        yield server


@pytest.fixture
def llm():
    with speech_server(lambda _: completion("It is", " Paris.")) as server:
        yield server


@pytest.fixture
async def serve(servers, recogniser, llm):
    """Starts a backend that says each word as a tone, with an agent of these settings."""
    usual = {
        "recogniser": "ears",
        "recogniser_url": recogniser.base_url,
        "llm": "brain",
        "llm_url": llm.base_url,
    }
    async with AsyncExitStack() as agents:

        async def start(**settings):
            agent = await agents.enter_async_context(
                loaded_agent(AgentSettings(**usual | settings))
            )
            return (await servers.backend("tone", ToneEngine(), agent)).client

        yield start
