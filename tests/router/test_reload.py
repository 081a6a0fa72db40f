"""A router's process, while its settings file changes."""

import asyncio
import signal
from contextlib import AsyncExitStack
from types import SimpleNamespace

import httpx
import pytest

import voxroute
from tests.support.conversations import until_end
from tests.support.credentials import Authority
from tests.support.fakes import ToneEngine
from tests.support.mounted_settings import MountedSettings
from tests.support.observed import server_process
from tests.support.servers import eventually, hear, metric

pytestmark = pytest.mark.fleet

SITE = "https://shop.example.com"
SECRET = "sk-0123456789abcdefghij"


@pytest.fixture
async def start(tmp_path):
    async def router(settings, *flags, **variables):
        file = MountedSettings(tmp_path, settings)
        starting = server_process("router", f"--config={file.path}", *flags, **variables)
        process = resources.enter_context(starting)
        await process.ready()
        http = httpx.AsyncClient(base_url=f"http://{process.http_address}", trust_env=False)
        return SimpleNamespace(
            process=process,
            file=file,
            admin_address=process.http_address,
            client=await resources.enter_async_context(voxroute.connect(process.address)),
            http=await resources.enter_async_context(http),
            edit=lambda new, *text: file.swap_until_logged(new, process, *text),
        )

    async with AsyncExitStack() as resources:
        yield router


def listing(*backends, **more):
    return {"router": {"backends": [getattr(b, "address", b) for b in backends], **more}}


async def states(router):
    return {backend.address: backend.state for backend in await router.client.backends()}


async def test_an_open_conversation_gets_a_corrected_word_on_its_next_turn(servers, start):
    settings = listing(await servers.backend("tone", engine := ToneEngine()))
    router = await start(settings | {"lexicon": {"SQL": "squeal", "Vox": "box"}})

    async def turn(call):
        engine.forget()
        await until_end(call, call.say("SQL Vox."))
        return engine.words

    async with router.client.converse(lexicon={"Vox": "fox"}) as call:
        assert await turn(call) == ["squeal", "fox."]
        assert await turn(call) == []  # From the phrase cache.
        log = await router.edit(settings | {"lexicon": {"SQL": "sequel", "Vox": "socks"}})
        assert "reloaded lexicon" in log
        assert await turn(call) == ["sequel", "fox."]
        await router.edit(settings)
        assert await turn(call) == ["S", "Q", "L", "fox."]
    assert await metric(router, "voxroute_settings_reloads_total") == 2


async def test_ranks_aliases_budgets_and_origins_follow_the_file(servers, start):
    fine = await servers.backend("fine", ToneEngine(quality=80))
    plain = await servers.backend("plain", ToneEngine(quality=40))
    router = await start(listing(fine, plain))

    async def observe():
        def speech(**fields):
            return router.http.post("/v1/audio/speech", json={"input": "Hi."} | fields)

        asking = {"origin": SITE, "access-control-request-method": "POST"}
        answers = [
            await speech(voice="host", model="tts-1"),
            await speech(voice="alloy", model="narration"),
            await router.http.get("/v1/models", headers={"origin": SITE}),
            await router.http.options("/v1/audio/speech", headers=asking),
        ]
        heard, voices = await hear(router.client, "Hi.", batch=True), await router.client.voices()
        return heard.started.backend, voices[0].quality, [a.status_code for a in answers]

    before = "fine", 80, [400, 404, 403, 400]
    assert await observe() == before
    edit = {
        "quality": {"plain": 90},
        "voice_aliases": {"host": ["plain/tone"]},
        "model_budgets_ms": {"narration": None},
        "allowed_origins": [SITE],
    }
    await router.edit(listing(fine, plain, **edit))
    assert await observe() == ("plain", 90, [200] * 4)
    await router.edit(listing(fine, plain))
    assert await observe() == before


@pytest.mark.parametrize("successor", ["tone", "other"])
async def test_a_backend_that_leaves_the_list_loses_no_word(servers, start, successor):
    old = await servers.backend("tone", first := ToneEngine())
    new = await servers.backend(successor, second := ToneEngine())
    router = await start(listing(old))
    first.hold()
    text = "One two. Three four. Five six."
    hearing = asyncio.create_task(hear(router.client, text, voice="tone/tone", batch=True))
    await eventually(lambda: first.reached == "One")
    await router.edit(listing(new))
    assert await states(router) == {old.address: "draining", new.address: "ready"}
    first.let_go()
    assert isinstance((await hearing).finished, voxroute.Finished)
    assert first.words + second.words == text.split()
    assert bool(second.words) == (successor == "tone")

    async def has_left():
        return await states(router) == {new.address: "ready"}

    await eventually(has_left)


async def test_a_backend_that_is_listed_again_or_renamed_takes_calls(servers, start):
    one, two = [await servers.backend(name, ToneEngine()) for name in ("one", "two")]
    router = await start(listing(one))
    async with router.client.converse(voice="one/tone") as call:
        await until_end(call, call.say("Hi."))
        renamed = one.address.replace("127.0.0.1", "localhost")
        for listed in (two.address, one.address, renamed):
            await router.edit(listing(listed))
            assert (await states(router))[listed] == "ready"
            events = await until_end(call, call.say(f"Now {listed}."))
            assert isinstance(events[-1], voxroute.Finished)


async def test_a_corrected_server_name_lets_the_router_connect(servers, start, tmp_path):
    ca = Authority(tmp_path / "ca")
    backend = await servers.backend("tone", ToneEngine(), **ca.server("tts.test"))
    trust = {"backend_ca": str(ca.file)}
    router = await start(trust | listing(backend, server_names={backend.address: "typo.test"}))
    assert await states(router) == {backend.address: "down"}
    await router.edit(trust | listing(backend, server_names={backend.address: "tts.test"}))
    await eventually(router.client.voices)


async def test_a_bad_edit_changes_nothing_and_is_reported(servers, start):
    backend = await servers.backend("tone", engine := ToneEngine())
    head = f"phrase_cache_mb: 0\nrouter:\n  backends: [{backend.address}]\n"
    router = await start(head + "lexicon:\n  SQL: sequel\n")
    changed = head + "lexicon: {SQL: squeal}\n"

    async def assert_kept():
        engine.forget()
        await hear(router.client, "SQL", batch=True)
        assert engine.words == ["sequel"]
        assert await metric(router, "voxroute_settings_refused", cause="invalid") == 1
        assert await metric(router, "voxroute_settings_refused") == 1

    for text, problem in [
        (changed + f"backend_api_key: *{SECRET}\n", "not valid YAML at line 5"),
        (changed + f"threads: {SECRET}\n", "setting threads: Input should be a valid integer"),
        (changed + "prot: 1\n", "unknown setting prot"),
        ("", "is empty"),
        (changed.replace(backend.address, ""), "no backends"),
    ]:
        assert "keeping the last good settings" in await router.edit(text, problem)
        await assert_kept()
    target = router.file.path.readlink()
    router.file.path.unlink()
    await eventually(lambda: "No such file" in router.process.log)
    await assert_kept()
    router.file.path.symlink_to(target)
    await router.edit(changed.rstrip())  # As some editors save it.
    assert await metric(router, "voxroute_settings_refused") == 0
    assert SECRET not in router.process.log


async def test_what_needs_a_restart_is_named_and_the_rest_reloads(servers, start):
    backend = await servers.backend("tone", engine := ToneEngine())
    router = await start(listing(backend))
    # The new backend may take only the new key, so it waits too.
    edit = listing("127.0.0.1:1", playground=False) | {"backend_api_key": SECRET}
    for spoken in ("sequel", "squeal"):
        log = await router.edit(edit | {"lexicon": {"SQL": spoken}}, "restart")
        assert "reloaded lexicon\n" in log
        assert "to change backend_api_key, router.backends, router.playground\n" in log
        assert await metric(router, "voxroute_settings_refused", cause="needs_restart") == 1
        await hear(router.client, "SQL", batch=True)
        assert engine.words[-1] == spoken
    await router.edit(listing(backend))
    assert await metric(router, "voxroute_settings_refused") == 0
    assert SECRET not in router.process.log


async def test_flags_and_variables_still_win_and_sighup_reads_again(servers, start):
    backend = await servers.backend("tone", engine := ToneEngine())
    router = await start({}, "--backend", backend.address, VOXROUTE_LEXICON='{"SQL": "sequel"}')
    edit = listing("127.0.0.1:1") | {"lexicon": {"SQL": "squeal"}, "port": 1}
    await router.edit(edit, "as before")
    router.process.process.send_signal(signal.SIGHUP)
    await eventually(lambda: router.process.log.count("as before") == 2)
    await hear(router.client, "SQL", batch=True)
    assert (engine.words, await states(router)) == (["sequel"], {backend.address: "ready"})
