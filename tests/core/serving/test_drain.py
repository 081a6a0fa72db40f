"""Servers that stop while they are speaking, and conversations that outlive them."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest

import voxroute
from tests.support.conversations import Wire, pcm_of, until_end
from tests.support.credentials import refusal
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, hear, http_get
from voxroute.conversation import line
from voxroute_router import main as router_main

pytestmark = pytest.mark.fleet


async def stopping(server):
    """Starts the server's drain, and leaves its client open."""
    server.resources, resources = type(server.resources)(), server.resources
    task = asyncio.create_task(resources.aclose())

    async def is_not_ready():
        try:
            return (await asyncio.to_thread(http_get, server.http_address, "/readyz"))[0] == 503
        except OSError:
            return True

    await eventually(is_not_ready)
    return task


@pytest.mark.parametrize("through", ["backend", "router", "router, which stays"])
async def test_running_speech_finishes_and_new_work_is_refused(servers, through, monkeypatch):
    monkeypatch.setattr(router_main, "NOTICE_SECONDS", 60)
    monkeypatch.setattr(line, "REOPEN_SECONDS", 1)
    engine = ToneEngine()
    front = leaving = await servers.backend("tone", engine, drain_seconds=60)
    if through != "backend":
        front = await servers.router(front, drain_seconds=60)
        leaving = front if through == "router" else leaving
    async with voxroute.connect(front.address) as client, voxroute.connect(leaving.address) as late:
        engine.hold()
        hearing = asyncio.create_task(hear(client, "One two three. Four five six.", batch=True))
        await eventually(lambda: engine.requests)
        stopped = await stopping(leaving)
        with pytest.raises(voxroute.VoxrouteError) as raised:
            await (late.converse().__aenter__() if through == "router" else hear(late, "Too late."))
        assert (raised.value.code, raised.value.reason) == (grpc.StatusCode.UNAVAILABLE, "DRAINING")
        if through == "router":  # It has no way yet to send a stream's caller elsewhere.
            assert (await hear(late, "😀")).finished.audio_seconds
        assert not stopped.done()
        engine.let_go()
        assert isinstance((await hearing).finished, voxroute.Finished)
        assert " ".join(engine.words) == "One two three. Four five six."
        await asyncio.wait_for(stopped, 30)


async def test_a_router_whose_last_call_has_ended_begins_none_that_it_would_cut_off(
    servers, monkeypatch
):
    is_leaving, may_leave = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def slow_to_close(*_):
        yield
        is_leaving.set()
        await may_leave.wait()

    monkeypatch.setattr(router_main, "serve_wyoming", slow_to_close)
    router = await servers.router(await servers.backend("tone", ToneEngine()), drain_seconds=60)
    stopped = await stopping(router)
    await is_leaving.wait()
    try:
        async with voxroute.connect(router.address) as client:
            with pytest.raises(voxroute.VoxrouteError, match="UNAVAILABLE"):
                await anext(client.synthesize("Too late."))
    finally:
        may_leave.set()
        await stopped


async def test_a_router_with_a_short_grace_period_closes_its_port_before_it_cuts_calls_off(servers):
    engine = ToneEngine()
    router = await servers.router(await servers.backend("tone", engine), drain_seconds=0.6)
    async with voxroute.connect(router.address) as client, voxroute.connect(router.address) as late:
        engine.hold()
        hearing = asyncio.create_task(hear(client, "One two three.", batch=True))
        await eventually(lambda: engine.requests)
        stopped = await stopping(router)
        assert (await refusal(hearing)).reason == "DRAINING"
        engine.let_go()
        with pytest.raises(voxroute.VoxrouteError, match="UNAVAILABLE"):
            await anext(late.synthesize("Too late."))
        await stopped


async def test_speech_that_outlasts_the_grace_period_fails(servers):
    engine = ToneEngine()
    backend = await servers.backend("tone", engine, drain_seconds=0.2)
    async with voxroute.connect(backend.address) as client:
        engine.hold()
        hearing = asyncio.create_task(hear(client, "One two three.", batch=True))
        await eventually(lambda: engine.requests)
        stopped = await stopping(backend)
        with pytest.raises(voxroute.VoxrouteError) as raised:
            await hearing
        assert raised.value.reason == "DRAINING"
        engine.let_go()
        await stopped


async def test_going_away_tells_the_voice_again_once_it_is_chosen(servers):
    backend = await servers.backend("tone", ToneEngine())
    router = await servers.router(backend, drain_seconds=60)
    async with Wire(router.address) as wire:
        wire.send({"config": {}})
        responses = aiter(wire)
        assert (await anext(responses)).HasField("opened")
        stopped = await stopping(router)
        first = (await anext(responses)).going_away
        assert (first.voice, 0 < first.grace_seconds <= 60) == ("", True)
        wire.send({"turn_id": "a", "begin": {}}, {"turn_id": "a", "text": "Hello there."})
        wire.half_close()
        second, *rest = [response async for response in responses]
        assert (second.going_away.voice, second.going_away.language) == ("tone/tone", "en-US")
        assert rest[-1].HasField("finished")
        await stopped


async def test_a_client_finds_a_new_router_on_the_port_of_one_that_still_drains(servers):
    backend = await servers.backend("tone", ToneEngine())
    old = await servers.router(backend, drain_seconds=60)
    port = int(old.address.rpartition(":")[2])
    async with voxroute.connect(old.address) as client, client.converse() as call:
        async with Wire(old.address) as lingering:
            lingering.send({"config": {}})
            await anext(aiter(lingering))
            await until_end(call, call.say("One two."))
            stopped = await stopping(old)

            async def port_is_closed():
                try:
                    (await asyncio.open_connection("127.0.0.1", port))[1].close()
                except OSError:
                    return True

            await eventually(port_is_closed)
            await servers.router(backend, port=port)
            assert pcm_of(await until_end(call, call.say("Three four.")))
            assert not stopped.done()
        await stopped


async def test_reopening_gives_up_in_the_end(servers, monkeypatch):
    monkeypatch.setattr(line, "REOPEN_SECONDS", 0.3)
    backend = await servers.backend("tone", ToneEngine(), drain_seconds=60)
    async with voxroute.connect(backend.address) as client, client.converse() as call:
        await backend.stop()
        with pytest.raises(voxroute.VoxrouteError, match="UNAVAILABLE"):
            await anext(aiter(call))
