"""The Go client against a router and Piper. clients/go/internal/stacktest has the calls."""

import asyncio
import re
import subprocess

import numpy as np
import pytest

from tests.core.agent.conftest import llm, recogniser  # noqa: F401
from tests.core.agent.endpoints import DONE, call_delta, completion, delta, stream
from tests.support.credentials import ALICE, Authority
from tests.support.fakes import ToneEngine
from tests.support.released import RELEASE, released_environment
from tests.support.whisper import model_folder, transcribe, word_error_rate, words
from voxroute.cli.stack import LocalStack
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

pytestmark = pytest.mark.go


def said_in(file, header_bytes=0):
    return transcribe(np.fromfile(file, "<i2", offset=header_bytes) / 32767)


async def test_text_is_spoken_while_it_is_written(go_test, router, tmp_path):
    await go_test("TestStreamedText", router)
    text = "Good morning, your table is ready. Please follow me to the garden."
    assert word_error_rate(text, said_in(tmp_path / "speech.pcm")) <= 0.1


async def test_only_the_next_turn_is_heard_after_barge_in(go_test, router, tmp_path):
    await go_test("TestBargeIn", router)
    assert words(said_in(tmp_path / "speech.pcm")) == words("Of course, here is the bill.")


@pytest.mark.parametrize(
    "name", ["VoicesAndRoute", "Errors", "Cancellation", "FailuresLeaveTheConversationOpen"]
)
async def test_through_the_router(go_test, router, name):
    await go_test(f"Test{name}", router)


async def test_an_interrupt_after_the_end_still_stops_the_engine(go_test, servers):
    engine = ToneEngine(step_seconds=0.2)
    await go_test("TestInterruptAfterEndStopsTheSpeech", await servers.backend("tone", engine))
    assert "Last." not in engine.words


@pytest.mark.parametrize(
    "name",
    [
        "ARefusedTurnEndsWithRejected",
        "InterruptAfterTheEndIsAnsweredAsAServerWould",
        "AnInterruptAtOnceFindsTheWholeString",
        "MulawDefaultsToAPhoneLinesRate",
    ],
)
async def test_on_a_backend(go_test, servers, name):
    await go_test(f"Test{name}", await servers.backend("tone", ToneEngine()))


async def test_keep_alives_and_marks_are_sent(go_test, servers, piper):
    server = await servers.router(piper, keep_alive_seconds=0.2)
    await go_test("TestKeepAlivesAndMarksAreSent", server)


async def test_mutual_tls_with_a_key(go_test, servers, piper, tmp_path):
    authority = Authority(tmp_path)
    authority.client()
    security = authority.server() | {"client_ca": authority.file, "api_keys": {"alice": ALICE}}
    await go_test("TestTLSAndKeys", await servers.router(piper, **security), KEY=ALICE)


async def test_speech_cut_inside_samples_is_transcribed(go_test, servers, piper, tmp_path):
    settings = AgentSettings(recogniser=str(model_folder("whisper-base")))
    async with loaded_agent(settings) as agent:
        await go_test("TestListening", await servers.router(piper, agent=agent))
    transcript = (tmp_path / "transcript.txt").read_text()
    assert words(transcript) == words("What time do you open tomorrow?")


async def test_a_tool_is_called_and_answered(go_test, servers, recogniser, llm):  # noqa: F811
    asking = stream(call_delta(0, "c1", "weather", "{}"), delta(None, "tool_calls"), DONE)
    llm.answer = lambda _: asking if len(llm.received) == 1 else completion("It is cold.")
    ears = {"recogniser": "ears", "recogniser_url": recogniser.base_url}
    async with loaded_agent(AgentSettings(**ears, llm="brain", llm_url=llm.base_url)) as agent:
        backend = await servers.backend("tone", ToneEngine(), agent)
        await go_test("TestAToolIsCalledAndAnswered", backend)
    said = [m["content"] for m in llm.received[1].body["messages"] if m["role"] in ("user", "tool")]
    assert said == ["Is it cold?", "-3"]


async def test_a_released_server_is_named_as_too_old(go_test, servers, recogniser):  # noqa: F811
    if not (released := released_environment()):
        pytest.skip(f"this clone does not have {RELEASE}")
    ears = {"VOXROUTE_AGENT_RECOGNISER": "a", "VOXROUTE_AGENT_RECOGNISER_URL": recogniser.base_url}
    backend = await servers.backend("tone", ToneEngine())
    with LocalStack(["--log-level=warning"]) as stack:
        server = await asyncio.to_thread(stack.start_router, [backend.address], env=released | ears)
        await go_test("TestAReleasedServerIsTooOld", server)


def test_the_example_runs_in_a_new_module_as_the_readme_says(module, router, tmp_path):
    install = re.search(r"```sh\n(.*?)```", (module / "README.md").read_text(), re.DOTALL)[1]
    script = install.replace("/path/to/voxroute", str(module.parents[1]))
    # With the race detector, so that the packages built for the other tests serve again.
    script = script.replace("go run .", f"go run -race . -server {router.address}")
    result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "voice: piper/" in result.stdout
    assert 'heard: "Today we' in result.stdout
    assert re.search(r'unheard: ".*green salad\."', result.stdout)
    said = said_in(tmp_path / "hello.wav", header_bytes=44)
    assert words(said) == words("Your table is ready. Please follow me.")
