"""`Converse` over a WebSocket, tokens, and pages of other sites."""

import asyncio
import base64
import json
import logging
import time

import httpx
import pytest
import websockets
import yaml

import voxroute
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, hear
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse

KEY, SITE = "alice-0123456789abcdef", "https://shop.example"
JSON, PROTO = "voxroute.v1.json", "voxroute.v1.proto"
BEARER = {"authorization": f"Bearer {KEY}"}


@pytest.fixture
def engine():
    return ToneEngine()


@pytest.fixture
async def start(servers, engine):
    backend = await servers.backend("fake", engine)

    async def router(**settings):
        keys = {} if "api_keys_file" in settings else {"api_keys": {"alice": KEY}}
        origins = {"allowed_origins": [SITE.upper() + ":443/"]}
        return await servers.router(backend, router=origins, **keys | settings)

    return router


async def http(router, method, path, headers=BEARER, **more):
    async with httpx.AsyncClient(verify=False) as client:  # Spares loading the authorities.
        url = f"http://{router.http_address}{path}"
        return await client.request(method, url, headers=headers, **more)


async def token_of(router, **asked):
    return (await http(router, "POST", "/v1/tokens", json=asked)).json()["token"]


def connect(router, token=KEY, protocol=JSON, **more):
    url = f"ws://{router.http_address}/v1/converse"
    return websockets.connect(url, subprotocols=[protocol, f"voxroute.token.{token}"], **more)


def turn(text):
    inputs = {"begin": {}}, {"text": text}, {"end": {}}
    return [{"config": {}}, *({"turnId": "a", **each} for each in inputs)]


async def exchange(router, messages, token=KEY, **more):
    """Sends them, half-closes, and gives the events and the close code."""
    events = []
    async with connect(router, token, **more) as socket:
        try:
            for message in [*messages, ""]:
                await socket.send(json.dumps(message) if isinstance(message, dict) else message)
        except websockets.ConnectionClosed:
            pass
        try:
            while True:
                events.append(json.loads(await socket.recv()))
        except websockets.ConnectionClosed:
            return events, socket.close_code


async def failure_of(router, messages, token=KEY):
    events, code = await exchange(router, messages, token)
    return events[-1]["failure"]["reason"], code


async def test_both_subprotocols_give_the_audio_that_grpc_gives(start):
    router = await start()
    async with voxroute.connect(router.address, api_key=await token_of(router)) as client:
        expected = b"".join((await hear(client, "One two.")).chunks)
    events, code = await exchange(router, turn("One two."), await token_of(router), origin=SITE)
    audio = b"".join(base64.b64decode(e["audio"]["data"]) for e in events if "audio" in e)
    assert (audio, code) == (expected, 1000)
    async with connect(router, protocol=PROTO) as socket:
        for message in turn("One two."):
            request = ConverseRequest(turn_id=message.pop("turnId", ""), **message)
            await socket.send(request.SerializeToString())
        await socket.send(b"")
        responses = [ConverseResponse.FromString(frame) async for frame in socket]
    assert b"".join(response.audio.data for response in responses) == expected


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("{", ("INVALID_FIELD", 4400)),
        ("[1]", ("INVALID_FIELD", 4400)),
        ('{"cofnig": {}}', ("INVALID_FIELD", 4400)),
        (b"\x1a\x00", ("INVALID_FIELD", 4400)),
        pytest.param(" " * 1_000_001, ("MESSAGE_TOO_LARGE", 4413), id="large"),
    ],
)
async def test_a_bad_frame_is_named_before_the_close(start, frame, expected):
    assert await failure_of(await start(), [frame]) == expected


async def test_json_that_is_no_object_is_named(start):
    router = await start()
    for frame in ("null", "[]", '"text"'):
        events, _ = await exchange(router, [frame])
        assert events[-1]["failure"]["message"] == "frame: must be a JSON object"


async def test_a_request_that_lost_its_upgrade_is_told_so(start):
    router = await start()
    for path in ("/v1/converse", "/v1/realtime"):
        response = await http(router, "GET", path, {})
        assert response.status_code == 400
        assert f"{path} is a WebSocket" in response.json()["error"]["message"]


async def test_the_limit_on_the_first_message_does_not_end_a_call_that_has_begun(start):
    router = await start(max_first_message_seconds=0.6)
    async with connect(router) as silent, connect(router) as talking:
        await talking.send('{"config": {}}')
        assert json.loads(await silent.recv())["failure"]["reason"] == "IDLE_TOO_LONG"
        await asyncio.sleep(0.05)
        await talking.send('{"update": {"speed": 2}}')
        assert [json.loads(await talking.recv()).popitem()[0] for _ in "12"][1] == "updated"


async def test_a_client_that_leaves_stops_its_speech_and_frees_its_stream(start, engine):
    router = await start(api_keys={"alice": {"key": KEY, "max_streams": 1}})
    engine.hold()
    async with connect(router, await token_of(router)) as socket:
        for message in turn("One two."):
            await socket.send(json.dumps(message))
        await socket.send("")
        await eventually(lambda: engine.reached)
        assert await failure_of(router, turn("Hi.")) == ("STREAM_LIMIT", 4429)

    async def is_free():
        return "opened" in (await exchange(router, [{"config": {}}]))[0][0]

    await eventually(is_free)


@pytest.mark.fleet
async def test_a_slow_reader_holds_back_the_engine_and_loses_nothing(start, engine):
    async with connect(await start(), protocol=PROTO, max_queue=1) as socket:
        for message in turn("One two three four five six seven eight. " * 400):
            request = ConverseRequest(turn_id=message.pop("turnId", ""), **message)
            await socket.send(request.SerializeToString())
        await socket.send(b"")
        counts = [-1, 0]
        while counts[-1] != counts[-2] or not counts[-1]:
            await asyncio.sleep(0.5)
            counts.append(len(engine.requests))
        assert counts[-1] < 200
        responses = [ConverseResponse.FromString(frame) async for frame in socket]
    assert sum(len(response.word_times.words) for response in responses) == 8 * 400


async def test_a_token_works_on_any_replica_until_it_expires_or_its_key_changes(
    start, tmp_path, monkeypatch
):
    (keys := tmp_path / "keys.yaml").write_text(yaml.safe_dump({"alice": KEY}))
    first, second = await start(), await start(api_keys_file=keys)
    token = await token_of(first)
    assert (await exchange(second, turn("Hi."), token))[1] == 1000
    with monkeypatch.context() as earlier:
        earlier.setattr("voxroute_core.security.tokens.time", type("", (), {"time": lambda: 0}))
        expired = await token_of(first)
    assert await failure_of(second, [], expired) == ("TOKEN_EXPIRED", 4401)
    header, _, signature = token.split(".")
    longer = base64.urlsafe_b64encode(json.dumps({"exp": time.time() + 1e6, "jti": "a"}).encode())
    forged = f"{header}.{longer.decode().rstrip('=')}.{signature}"
    assert await failure_of(second, [], forged) == ("API_KEY_INVALID", 4401)
    keys.write_text(yaml.safe_dump({"alice": KEY + "-new"}))
    assert await failure_of(second, [], token) == ("API_KEY_INVALID", 4401)


async def test_a_token_neither_makes_tokens_nor_reads_metrics(start):
    router = await start()
    bearer = {"authorization": f"Bearer {await token_of(router)}"}
    asked = ("POST", "/v1/tokens"), ("GET", "/metrics"), ("GET", "/v1/voices")
    assert [(await http(router, *each, bearer)).status_code for each in asked] == [403, 403, 200]


async def test_a_token_for_speech_only_cannot_listen(start):
    router = await start()
    token = await token_of(router, speech_only=True)
    assert (await exchange(router, turn("Hi."), token))[1] == 1000
    for request in ({"audio": {"data": "AAAA"}}, {"respond": {}}):
        assert await failure_of(router, [{"config": {}}, request], token) == (
            "TOKEN_TOO_NARROW",
            4403,
        )
    bearer = {"authorization": f"Bearer {token}"}
    assert (await http(router, "GET", "/v1/backends", bearer)).status_code == 403


async def test_a_tokens_allowance_spans_its_calls(start):
    router = await start()
    token = await token_of(router, max_characters=12)
    first, second = [(await exchange(router, turn("One two."), token))[0][-1] for _ in "12"]
    assert "finished" in first
    assert second["turnFailed"]["failure"]["reason"] == "TOKEN_SPENT"


async def test_a_router_without_keys_does_not_pretend_to_narrow_a_token(start):
    router = await start(api_keys={})
    assert (await exchange(router, turn("Hi."), await token_of(router)))[1] == 1000
    answer = await http(router, "POST", "/v1/tokens", json={"max_characters": 5})
    assert answer.json()["reason"] == "NO_KEYS"


@pytest.mark.parametrize("keys", [{}, {"alice": KEY}])
async def test_only_allowed_sites_may_call(start, keys):
    router, other = await start(api_keys=keys), "https://other.example"
    with pytest.raises(websockets.InvalidStatus) as refused:
        await connect(router, origin=other)
    assert refused.value.response.status_code == 403
    for origin, status, allowed in [(SITE, 200, SITE), (other, 403, None)]:
        answer = await http(router, "GET", "/v1/voices", BEARER | {"origin": origin})
        assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == (
            status,
            allowed,
        )
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    preflight = await http(router, "OPTIONS", "/v1/audio/speech", asking | {"origin": SITE})
    assert preflight.headers["access-control-allow-origin"] == SITE


async def test_without_keys_the_backends_are_not_listed_under_a_strangers_name(start):
    router = await start(api_keys={})
    for host, status in [("localhost:8080", 200), ("rebound.example:8080", 403)]:
        assert (await http(router, "GET", "/v1/backends", {"host": host})).status_code == status


async def test_neither_text_nor_token_is_logged(start, caplog):
    router = await start()
    caplog.set_level(logging.DEBUG)
    await exchange(router, turn("Zebra."), token := await token_of(router))
    logged = " ".join(r.getMessage() for r in caplog.records if r.name != "websockets.client")
    assert "Zebra" not in logged
    assert token[-20:] not in logged
