"""Conversations that outlive their server. Each scenario runs against all three SDKs."""

import asyncio
import base64
import sys
from unittest.mock import patch

import grpc
import pytest

from tests.clients.driven import Refused, driven, values
from tests.core.agent.conftest import llm, question, recogniser, speech  # noqa: F401
from tests.core.agent.endpoints import dialogue
from tests.support.fakes import ToneEngine
from tests.support.proxy import Proxy
from tests.support.servers import eventually, http_get
from voxroute.v1.conversation_pb2 import GoingAway
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.serving.speech_service import SpeechService

PYTHON = pytest.param("python", marks=pytest.mark.fleet)
GO = pytest.param("go", marks=pytest.mark.go)
TYPESCRIPT = pytest.param("typescript", marks=pytest.mark.typescript)


@pytest.fixture(params=[PYTHON, GO, TYPESCRIPT])
def sdk(request):
    """The command that runs its driver."""
    if request.param == "go":
        return [request.getfixturevalue("test_binary"), "-test.run=^TestDriver$"]
    if request.param == "typescript":
        return ["node", request.getfixturevalue("project").folder / "driver.js"]
    return [sys.executable, "-m", "tests.clients.python.driver"]


async def converse_without_resume(service, requests, context, converse=SpeechService.Converse):
    """`Converse` as a server that predates `resume` serves it."""

    async def known_fields():
        async for request in requests:
            if request.HasField("config"):
                request.config.ClearField("resume")
            yield request

    class Context:
        def __getattr__(self, name):
            return getattr(context, name)

        async def write(self, response):
            if response.HasField("going_away"):
                told = response.going_away
                told.CopyFrom(GoingAway(voice=told.voice, language=told.language))
            await context.write(response)

    await converse(service, known_fields(), Context())


class Rollout:
    """Routers that follow each other behind a proxy, which stands for a load balancer."""

    def __init__(self, servers):
        self.servers, self.engine, self.stopping = servers, ToneEngine(times_words=True), []

    async def start(self, *, older=False, **settings):
        self.plain = await self.servers.backend("plain", self.engine)
        better = ToneEngine(quality=90, voices={"tone": "en-US", "ton": "fr-FR"})
        self.best = await self.servers.backend("best", better)
        self.router = await self._router([self.plain], older, settings)
        self.proxy = await Proxy.to(self.router.address)
        return self.proxy.address

    async def drain(self, *backends, older=False, **settings):
        """By default the next router has a better voice too, which a new conversation would get."""
        old = self.router
        self.router = await self._router(backends or [self.plain, self.best], older, settings)
        self.proxy.send_new_connections_to(self.router.address)
        self.stopping.append(asyncio.create_task(old.stop()))

        def is_draining():
            try:
                return http_get(old.http_address, "/readyz")[0] == 503
            except OSError:
                return True

        await eventually(lambda: asyncio.to_thread(is_draining))

    async def replace(self, *backends, **settings):
        """Returns within the test's time only if the client leaves, given the grace period."""
        await self.drain(*backends, **settings)
        await self.stopping[-1]

    async def stall(self, call, text):
        """Begins a turn that stops after its first word."""
        self.engine.hold()
        self.engine.permits.release()
        turn = await call.say(text)
        return turn, await call.until("started", turn)

    async def _router(self, backends, older, settings):
        converse = converse_without_resume if older else SpeechService.Converse
        with patch.object(SpeechService, "Converse", converse):
            return await self.servers.router(*backends, **{"drain_seconds": 90} | settings)


@pytest.fixture
async def rollout(servers):
    rollout = Rollout(servers)
    yield rollout
    rollout.engine.let_go()
    rollout.proxy.cut()
    await asyncio.gather(*rollout.stopping)


async def test_turns_go_on_in_order_with_the_same_voice_and_updates(sdk, rollout):
    async with driven(sdk, await rollout.start()) as call:
        await call.update(speed=1.5)
        first, events = await rollout.stall(call, "One two.")
        await rollout.drain()
        await call.update()  # Its answer comes behind the warning.
        turns = [first, await call.say("Three four."), await call.say("Five six.")]
        rollout.engine.let_go()
        events += await call.end()
    assert values(events, "finished", "turn") == turns
    assert [event["turn"] for event in events] == sorted(event["turn"] for event in events)
    assert values(events, "started", "voice") == ["plain/tone"] * 3
    assert " ".join(rollout.engine.words) == "One two. Three four. Five six."
    assert {request.speed for request in rollout.engine.requests} == {1.5}


async def test_after_a_move_only_an_accepted_update_chooses_anew(sdk, rollout):
    async with driven(sdk, await rollout.start()) as call:
        await call.voice_of("One two.")
        await rollout.replace()
        with pytest.raises(Refused, match="NOT_FOUND"):
            await call.update(voice="best/nobody")
        assert await call.voice_of("Three four.") == "plain/tone"
        await call.update(language="fr")
        assert await call.voice_of("Cinq six.") == "best/ton"


async def test_the_voice_and_updates_outlast_servers_that_predate_resume(sdk, rollout):
    async with driven(sdk, await rollout.start(older=True)) as call:
        await call.update(speed=1.5)
        await call.voice_of("One two.")
        for older, speaks in [(True, False), (False, True), (True, True)]:
            await rollout.replace(older=older)
            await call.update()  # The next call is open.
            assert not speaks or await call.voice_of("Three four.") == "plain/tone"
        assert await call.end() == []
    assert [request.speed for request in rollout.engine.requests] == [1.5] * 3


@pytest.mark.parametrize("older", [False, True])
async def test_an_update_during_the_drain_holds(sdk, rollout, older):
    async with driven(sdk, await rollout.start(older=older)) as call:
        await rollout.stall(call, "One two.")
        await rollout.drain()
        await call.update(voice="")
        rollout.engine.let_go()
        await call.until("finished")
        assert await call.voice_of("Three four.") == "best/tone"


@pytest.mark.parametrize("older", [False, True])
async def test_a_chosen_voice_that_has_gone_is_replaced(sdk, rollout, older):
    async with driven(sdk, await rollout.start()) as call:
        await call.voice_of("One two.")
        await rollout.replace(rollout.best, older=older)
        await call.say("Three four.")
        events = await call.end()
    assert (events[0]["type"], events[0]["voice"]) == ("started", "best/tone")
    assert events[-1]["type"] == "finished"


async def test_a_named_voice_that_has_gone_ends_the_conversation(sdk, rollout):
    async with driven(sdk, await rollout.start(), voice="plain/tone") as call:
        await rollout.replace(rollout.best)
        assert values(await call.until("end"), "end", "code") == ["NOT_FOUND"]


async def test_a_late_interrupt_gets_the_answer_that_the_server_would_give(sdk, rollout):
    text, times = "😀 One two, “très bon” (oui)! Five.", [0, 100, 300, 500, 1000, 1250, 60_000]
    async with driven(sdk, await rollout.start()) as call:
        await call.until("finished", control := await call.say(text))
        expected = [await call.interrupt(control, played) for played in times]
        assert expected[3] == ("😀 One two,", " “très bon” (oui)! Five.", 500, [])
        await call.until("finished", first := await call.say(text))
        await rollout.replace()
        second, _ = await rollout.stall(call, "Never heard.")
        expected[0][-1].append(second)
        assert [await call.interrupt(first, played) for played in times] == expected
        await call.until("interrupted", first)
        rollout.engine.let_go()
        third = await call.say("Heard.")
        assert (await call.interrupt(first, 0))[-1] == []
        assert set(values(await call.end(), "audio", "turn")) == {third}


async def test_an_interrupt_drops_the_turns_that_wait_for_the_next_call(sdk, rollout):
    async with driven(sdk, await rollout.start()) as call:
        first, _ = await rollout.stall(call, "One two.")
        await rollout.drain()
        await call.update()
        second = await call.say("Never heard.")
        assert (await call.interrupt(first, 0))[-1] == [second]
        rollout.engine.let_go()
        events = await call.until("finished", await call.say("Heard."))
    assert values(events, "interrupted", "unheard") == ["Never heard.", "One two."]
    assert "Never" not in rollout.engine.words


@pytest.mark.parametrize("updated", [False, True])
async def test_when_grace_runs_out_turns_that_have_not_started_move(sdk, rollout, updated):
    """Unless an update has followed them, which the next call would apply to them."""
    async with driven(sdk, await rollout.start(drain_seconds=0.5)) as call:
        first, _ = await rollout.stall(call, "One two.")
        second = await call.say("Three four.")
        if updated:
            await call.update(speed=2)
        await rollout.replace()
        rollout.engine.let_go()
        third = await call.say("Five six.")
        events = await call.end()
    failed, spoken = ([first, second], [third]) if updated else ([first], [second, third])
    assert values(events, "turnFailed", "turn") == failed
    assert set(values(events, "turnFailed", "reason")) == {"DRAINING"}
    assert values(events, "finished", "turn") == spoken
    assert set(values(events, "started", "voice")) == {"plain/tone"}


@pytest.mark.parametrize("code", ["CANCELLED", "RESOURCE_EXHAUSTED"])
async def test_a_refusal_that_may_pass_is_tried_again(sdk, rollout, code):
    refusals, converse = [grpc.StatusCode[code]], SpeechService.Converse

    async def refuse_once(service, requests, context):
        if refusals:
            await context.abort(refusals.pop())
        await converse(service, requests, context)

    async with driven(sdk, await rollout.start()) as call:
        await call.voice_of("One two.")
        with patch.object(SpeechService, "Converse", refuse_once):
            await rollout.replace()
        assert await call.voice_of("Three four.") == "plain/tone"
    assert not refusals


async def test_ending_needs_no_next_server(sdk, rollout):
    await rollout.start()
    async with driven(sdk, rollout.router.address) as call:
        await rollout.router.stop()
        await call.interrupt(await call.say("Never heard."), 0)
        assert values(await call.end(), "interrupted", "unheard") == ["Never heard."]


async def test_a_connection_that_breaks_unannounced_is_an_error(sdk, rollout):
    async with driven(sdk, await rollout.start()) as call:
        rollout.proxy.cut()
        assert values(await call.until("end"), "end", "code") == ["UNAVAILABLE"]
        with pytest.raises(Refused, match="UNAVAILABLE"):
            await call.update(speed=2)


async def test_listening_keeps_history_reply_ids_and_times(sdk, rollout, recogniser, llm, question):  # noqa: F811
    settings = AgentSettings(
        recogniser="ears", recogniser_url=recogniser.base_url, llm="brain", llm_url=llm.base_url
    )
    question += bytes(-len(question) % 1024)  # Whole frames, so that both calls hear it alike.
    async with (
        loaded_agent(settings) as agent,
        driven(sdk, await rollout.start(agent=agent)) as call,
    ):
        # The odd byte is the start of a sample that the move cuts in two.
        await call.do("audio", data=base64.b64encode(question + b"\0").decode())
        events = await call.until("finished")
        await rollout.replace(agent=agent)
        await call.do("audio", data=base64.b64encode(question[1:]).decode())
        events += await call.until("finished")
        assert (await call.interrupt("reply-2", 500))[:2] == ("It is", " Paris.")
    assert values(events, "finished", "turn") == ["reply-1", "reply-2"]
    assert values(events, "started", "voice") == ["plain/tone"] * 2
    assert dialogue(llm.received[1]) == [
        ("user", "Question 1."),
        ("assistant", "It is Paris."),
        ("user", "Question 2."),
    ]
    first, second = values(events, "speechStarted", "atSeconds")
    assert second - first == pytest.approx(len(question) / 32_000, abs=0.04)
