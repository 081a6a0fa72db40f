import asyncio
import os

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

import voxroute
from tests.support.credentials import ALICE, BOB, http_status, refusal, spoken
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, hear
from voxroute_backends.commands import backend as backend_main
from voxroute_core.base.errors import StartupError
from voxroute_core.serving.server import warn_if_exposed
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.settings.server import ServerSettings

pytestmark = pytest.mark.fleet


async def opened(client):
    async with client.converse() as conversation:
        return conversation.sample_rate


CALLS = [
    lambda client: hear(client, "Hello."),
    opened,
    voxroute.Client.voices,
    voxroute.Client.route,
    voxroute.Client.backends,
]


async def test_every_call_needs_a_key(servers):
    router = await servers.router(
        await servers.backend("tone", ToneEngine()), api_keys={"a": ALICE}
    )
    for key, reason in ((None, "API_KEY_MISSING"), (ALICE[:-1], "API_KEY_INVALID")):
        async with voxroute.connect(router.address, api_key=key) as client:
            for call in CALLS:
                error = await refusal(call(client))
                assert (error.code, error.reason) == (grpc.StatusCode.UNAUTHENTICATED, reason)
    async with voxroute.connect(router.address, api_key=ALICE) as client:
        for call in CALLS:
            assert await call(client)
    with voxroute.connect_sync(router.address, api_key=ALICE) as blocking:
        for call in (blocking.voices, blocking.route, blocking.backends):
            assert await asyncio.to_thread(call)
        assert await asyncio.to_thread(list, blocking.synthesize("Hello."))


async def test_health_is_open_and_reflection_is_not(servers):
    server = await servers.backend("tone", ToneEngine(), api_keys={"a": ALICE})
    async with grpc.aio.insecure_channel(server.address) as channel:
        health, question = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest()
        for answer in (await health.Check(question), await health.Watch(question).read()):
            assert answer.status == health_pb2.HealthCheckResponse.SERVING
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        assert await reflect().code() is grpc.StatusCode.UNAUTHENTICATED
        request = reflection_pb2.ServerReflectionRequest(list_services="")
        call = reflect(iter([request]), metadata=[("authorization", f"bearer {ALICE}")])
        assert (await call.read()).list_services_response.service


async def test_http_needs_a_key_but_for_probes_and_on_the_admin_port(servers):
    server = await servers.backend("tone", ToneEngine(), api_keys={"a": ALICE})
    assert [await http_status(server, path) for path in ("/healthz", "/readyz")] == [200, 200]
    statuses = [await http_status(server, "/metrics", key=key) for key in (None, BOB, "é", ALICE)]
    assert statuses == [401, 401, 401, 200]
    apart = await servers.backend("tone", ToneEngine(), api_keys={"a": ALICE}, admin_port=0)
    assert await http_status(apart, "/metrics") == 200


async def test_a_router_sends_its_own_key_and_can_still_stop_work(servers):
    engine = ToneEngine()
    backend = await servers.backend("tone", engine, api_keys={"router": BOB})
    (unreached,) = await (await servers.router(backend)).client.backends()
    assert "needs an API key" in unreached.error
    router = await servers.router(backend, backend_api_key=BOB)
    await eventually(router.client.voices)
    assert (await spoken(router)).chunks
    engine.step_seconds = 0.1
    speech = asyncio.create_task(spoken(router, "Now " + "on " * 40 + "end."))
    await eventually(lambda: engine.reached == "on")
    speech.cancel()
    await eventually(lambda: engine.abandoned)


async def test_the_file_of_keys_is_followed(servers, tmp_path, caplog):
    file = tmp_path / "keys.yaml"
    file.write_text(f"alice: {ALICE}")
    server = await servers.backend("tone", ToneEngine(), api_keys_file=file)
    assert (await spoken(server, api_key=ALICE)).chunks
    file.write_text(f"bob: {{key: {BOB}}}")
    assert (await refusal(spoken(server, api_key=ALICE))).reason == "API_KEY_INVALID"
    file.write_text(f"bob: {{key: {BOB}")
    assert (await spoken(server, api_key=BOB)).chunks
    assert "is not valid YAML" in caplog.text
    assert BOB not in caplog.text
    file.write_text("{}")
    assert (await refusal(spoken(server))).reason == "API_KEY_MISSING"
    assert (await refusal(spoken(server, api_key=BOB))).reason == "API_KEY_INVALID"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (ALICE, "must be a mapping of names to keys"),
        ("a: 0123456789a", "at least 16"),
        (f"a: {ALICE}\nb: {ALICE}", "a and b have the same key"),
        (f"a: {ALICE}\na: {BOB}", "line 2 repeats the key of line 1"),
        (f"a: {{key: {ALICE}, max_streams: 0}}", "a.max_streams"),
    ],
)
async def test_bad_keys_are_refused_without_being_shown(servers, tmp_path, content, problem):
    (tmp_path / "keys.yaml").write_text(content)
    with pytest.raises(StartupError, match=problem) as raised:
        await servers.backend("tone", ToneEngine(), api_keys_file=tmp_path / "keys.yaml")
    assert "0123456789a" not in str(raised.value)


@pytest.mark.parametrize("content", ["api_keys: {a: 0123456789a", "api_keys: {a: 0123456789a}"])
def test_errors_in_the_settings_file_show_no_key(tmp_path, content):
    (tmp_path / "config.yaml").write_text(content)
    with pytest.raises(StartupError) as raised:
        SettingsLoader(tmp_path / "config.yaml").server({})
    assert "0123456789a" not in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "warns"),
    [
        ({"host": "0.0.0.0"}, True),
        ({"host": "tts.test"}, True),
        ({"host": "0.0.0.0", "api_keys": {"a": ALICE}}, False),
        ({"host": "::1"}, False),
        ({"host": "localhost"}, False),
    ],
)
def test_listening_beyond_loopback_without_keys_is_warned_of(caplog, settings, warns):
    warn_if_exposed(ServerSettings.of(**settings))
    assert ("without API keys" in caplog.text) is warns


def test_a_backend_turns_library_telemetry_off_unless_the_operator_chose(monkeypatch):
    monkeypatch.setattr(os, "environ", {"ORT_DISABLE_TELEMETRY": "0"})
    at_start = {}
    monkeypatch.setattr(backend_main, "run_process", lambda *_, **__: at_start.update(os.environ))
    monkeypatch.setattr(backend_main, "ENGINE_THREAD", "none")  # Other tests' would end pytest.
    backend_main.run("tone", config_file=None, flags={}, supervised=False)
    assert at_start == {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "0"}
