"""The browser entry in Chromium and Firefox, on a page of another origin, with a token."""

import asyncio
import shutil

import httpx
import numpy as np
import pytest

from tests.clients.typescript import browsers
from tests.clients.typescript.project import CLIENT, run
from tests.clients.typescript.scripted_agent import ASKS_FOR_TOOL, scripted_agent
from tests.core.agent.conftest import llm, recogniser, speech  # noqa: F401
from tests.core.agent.endpoints import completion, transcription
from tests.support.credentials import ALICE
from tests.support.fakes import SECONDS_PER_WORD, ToneEngine
from tests.support.proxy import Proxy

pytestmark = pytest.mark.typescript

SAMPLES_PER_MS = 24


@pytest.fixture(scope="module")
def pages(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    flags = "--bundle", "--format=esm", f"--outdir={folder}"
    run(CLIENT / "node_modules/.bin/esbuild", "page.js", "recorder.js", *flags, cwd=project.folder)
    shutil.copy(project.folder / "node_modules/voxroute/dist/browser/voxroute-worklet.js", folder)
    (folder / "index.html").write_text(browsers.PAGE)
    return folder


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    with browsers.audio_devices(tmp_path_factory.mktemp("audio")) as env:
        yield env


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def site(request, pages, audio, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with browsers.Site(pages) as site, request.param(site, profile, audio):
        yield site
        site.shutdown()


class App:
    """A site's own server, which starts routers and hands out their tokens."""

    def __init__(self, site, servers, backend):
        self.site, self.servers, self.backend, self.tokens = site, servers, backend, []

    async def start_router(self, **settings):
        allowed = {"allowed_origins": [self.site.origin]}
        self.router = await self.servers.router(
            self.backend, api_keys={"a": ALICE}, router=allowed, **settings
        )
        return self.router

    async def token(self):
        async with httpx.AsyncClient(trust_env=False) as http:
            url = f"http://{self.router.http_address}/v1/tokens"
            answer = await http.post(url, headers={"authorization": f"Bearer {ALICE}"})
        self.tokens.append(answer.json()["token"])
        return self.tokens[-1]

    async def run(self, scenario, agent=None, **cues):
        router = await self.start_router(agent=agent)
        return await self.site.run(scenario, router.http_address, token=self.token, **cues)


@pytest.fixture
async def app(site, servers):
    return App(site, servers, await servers.backend("tone", ToneEngine(times_words=True)))


def values(events, kind, field):
    return [event[field] for event in events if event["type"] == kind]


async def test_every_sample_is_played_with_no_gap_and_every_word_is_told(app):
    result = await app.run("plays")
    events = result["events"]
    received = np.concatenate(values(events, "audio", "data"))
    assert len(received) > 3 * SECONDS_PER_WORD * 24_000
    assert np.array_equal(np.trim_zeros(result["played"]), np.trim_zeros(received))
    assert values(events, "playbackEnded", "gaps") == [0, 0]
    assert values(events, "playbackEnded", "playedMs") == pytest.approx(
        [1000 * seconds for seconds in values(events, "finished", "audioSeconds")], abs=1
    )
    played = [e.get("spoken", e["type"]) for e in events if e["type"].startswith(("play", "word"))]
    assert [name.lower() for name in played if name != "wordTimes"] == [
        *("playbackstarted", "one", "two", "playbackended"),
        *("playbackstarted", "three", "playbackended"),
    ]
    assert values(events, "word", "textStart") == [3, 7, 0]
    assert values(events, "started", "decision")[0]["chosen"]["voice"] == "tone/tone"


async def test_a_page_without_worklets_plays_too(app):
    events = await app.run("playsWithoutWorklets")
    assert values(events, "word", "caption") == ["One ", "two. "]
    (seconds,) = values(events, "finished", "audioSeconds")
    assert values(events, "playbackEnded", "playedMs") == [pytest.approx(1000 * seconds, abs=1)]


async def test_words_wait_for_a_slow_speaker_unless_asking_for_its_delay_could_freeze_the_tab(app):
    result = await app.run("hasASlowSpeaker")
    if "Firefox" in result["browser"]:
        assert not result["wasAsked"]
    else:
        assert result["toldAfterMs"] >= 1000


async def test_no_event_is_lost_when_the_speakers_delay_falls(app):
    events = await app.run("changesToAFasterSpeaker")
    assert values(events, "word", "caption") == ["One ", "two. "]
    assert events[-1]["type"] == "playbackEnded"


async def test_a_listener_may_interrupt_or_close_an_ended_conversation(app):
    told = await app.run("actsInAListener")
    assert told["interrupt"][-3:] == ["word", "interrupted", "closed"]
    assert told["close"] == ["closed"]


async def test_an_interrupt_goes_by_what_was_played_and_spares_another_conversation(app):
    result = await app.run("interruptsOneOfTwo")
    cut, sounded = result["cut"], len(np.trim_zeros(result["played"])) / SAMPLES_PER_MS
    assert cut["playedMs"] == pytest.approx(sounded, abs=40)
    assert cut["heard"].startswith("One two")
    assert cut["unheard"].endswith("and the end.")
    assert cut["droppedTurnIds"] == ["turn-2"]
    assert result["ended"]["turnId"] == result["after"]
    assert result["idle"] is None
    assert values(result["otherEvents"], "word", "caption") == ["Left ", "alone. "]


async def test_lists_and_refusals(app, servers):
    closed = await servers.router(app.backend)
    result = await app.run("listsAndRefuses", closedRouter=lambda: f"http://{closed.http_address}")
    assert (result["voices"], result["routed"]) == (["tone/tone"], "tone/tone")
    assert result["backends"] == [app.backend.address]
    assert result["deaf"]["reason"] == "NO_RECOGNISER"
    assert result["voice"]["reason"] == "UNKNOWN_VOICE"
    assert result["socketToken"]["code"] == result["httpToken"]["code"] == "UNAUTHENTICATED"
    assert result["noToken"]["reason"] == "TOKEN_FAILED"
    assert f"allowed_origins lacks {app.site.origin}" in result["origin"]["message"]
    assert "workletUrl" in result["worklet"]["message"]


async def test_a_conversation_moves_to_the_next_router_with_a_new_token(app):
    old = await app.start_router(drain_seconds=90)
    proxy = await Proxy.to(old.http_address)
    stopping = []

    async def replace():
        proxy.send_new_connections_to((await app.start_router()).http_address)
        stopping.append(asyncio.create_task(old.stop()))

    events = await app.site.run(
        "outlivesItsRouter", proxy.address, token=app.token, replace=replace
    )
    await stopping[0]
    proxy.cut()
    assert values(events, "word", "caption") == ["One. ", "Two. "]
    assert len(app.tokens) == 2


async def test_the_microphone_asks_acknowledges_and_cuts_in(app, audio, speech, recogniser, llm):  # noqa: F811
    def saying(text, samples):
        def say():
            recogniser.answer = lambda _: transcription(text)
            return browsers.say_in_room(audio, samples)

        return say

    llm.script(ASKS_FOR_TOOL, completion(*["It is Paris, on the Seine. "] * 30), completion("Yes."))
    async with scripted_agent(recogniser, llm) as agent:
        result = await app.run(
            "talks",
            agent,
            ask=saying("What is the capital?", speech),
            acknowledge=saying("Mm hmm.", speech[:7000]),
            object=saying("Please stop.", speech),
        )
    events, cut = result["events"], result["cut"]
    assert (result["cancelsEcho"], result["track"]) == (True, "ended")
    said = values(events, "transcript", "text")
    assert said == ["What is the capital?", "Mm hmm.", "Please stop."]
    assert llm.received[1].body["messages"][-1]["content"] == '{"city":"Paris"}'
    kinds = [event["type"] for event in events]
    assert cut["playedMs"] > result["held"] > 0
    assert kinds.index("paused") < kinds.index("resumed") < kinds.index("interrupted")
    words = [e for e in events if e["type"] == "word" and e["turnId"] == cut["turnId"]]
    assert abs(len(cut["heard"].split()) - len(words)) <= 1
    assert llm.received[2].body["messages"][-2]["content"].startswith(cut["heard"])
