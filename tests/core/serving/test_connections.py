"""Proxies in the environment, servers that restart, and clients that dawdle."""

import asyncio
import socket

import pytest

import voxroute
from tests.support.commands import run
from tests.support.credentials import refusal
from tests.support.fakes import ToneEngine
from tests.support.observed import server_process
from tests.support.servers import eventually, hear
from voxroute.channels import NO_PROXY, client_options

pytestmark = pytest.mark.fleet


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


async def test_backends_and_loopback_bypass_a_proxy(servers, closed_port):
    proxied = dict.fromkeys(["https_proxy", "http_proxy"], f"http://127.0.0.1:{closed_port}")
    backend = await servers.backend("tone", ToneEngine(), host="127.0.0.2")
    with server_process("router", "--backend", backend.address, **proxied) as router:
        await router.ready()
        listed = await asyncio.to_thread(run, "voices", "--server", router.address, env=proxied)
    assert "tone/tone" in listed.stdout, listed.stderr


@pytest.mark.parametrize(
    ("server", "is_direct"),
    [
        ("localhost:50051", True),
        ("[::1]:50051", True),
        ("dns:///127.0.0.1:50051", True),
        ("0.0.0.0:50051", True),
        ("tts.example.com:443", False),
        ("localhost.example.com:443", False),
    ],
)
def test_only_this_machine_is_called_directly(server, is_direct):
    assert (NO_PROXY in client_options(server)) is is_direct


async def test_a_new_client_does_not_inherit_anothers_back_off(servers):
    backend = await servers.backend("tone", ToneEngine())
    await backend.stop()
    async with voxroute.connect(backend.address) as early:
        assert (await refusal(early.voices())).code.name == "UNAVAILABLE"
        port = int(backend.address.rpartition(":")[2])
        restarted = await servers.backend("tone", ToneEngine(), port=port)
        assert await restarted.client.voices()

        async def has_reconnected():
            return (await asyncio.gather(early.voices(), return_exceptions=True))[0] == voices

        voices = await restarted.client.voices()
        await eventually(has_reconnected)
    assert ("grpc.max_reconnect_backoff_ms", 2000) in client_options(backend.address)


@pytest.mark.parametrize(
    "sent", [b"", b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"], ids=["new", "kept alive"]
)
async def test_headers_that_never_end_are_hung_up_on(servers, sent):
    backend = await servers.backend("tone", ToneEngine(), max_first_message_seconds=0.3)
    reader, writer = await asyncio.open_connection(*backend.http_address.split(":"))
    if sent:
        writer.write(sent)
        await reader.readuntil(b"ok\n")
    writer.write(b"GET /healthz HTTP/1.1\r\nHost:")
    assert await asyncio.wait_for(reader.read(), 30) == b""
    writer.close()


async def test_half_a_surrogate_pair_is_named(servers):
    client = (await servers.router(await servers.backend("tone", ToneEngine()))).client
    async with client.converse() as call:
        attempts = [
            hear(client, "Half \ud83d"),
            hear(client, ["Half ", "\ud83d"]),
            hear(client, "Hi.", lexicon={"\ud83d": "half"}),
            client.route("Half \ud83d"),
            call.update(voice="\ud83d"),
        ]
        for attempt in attempts:
            with pytest.raises(ValueError, match=r"U\+D83D, which is half of a surrogate pair"):
                await attempt
