"""What HTTP shares with gRPC: streaming, cancelling, keys, limits, metrics and draining."""

import asyncio

import httpx
import openai
import pytest

import voxroute
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, hear, metric

SPEECH = "/v1/audio/speech"
KEY = "a-key-of-some-length"


def saying(text, **fields):
    return {"model": "tts-1", "voice": "alloy", "input": text, "response_format": "pcm"} | fields


async def stack(servers, **settings):
    engine = ToneEngine()
    return engine, await servers.router(await servers.backend("tone", engine), **settings)


async def has_no_streams(router):
    return await metric(router, "voxroute_active_streams") == 0


@pytest.mark.parametrize("response_format", ["pcm", "mp3", "opus", "aac", "flac"])
async def test_audio_comes_before_the_rest_is_computed_and_leaving_stops_that(
    servers, http, response_format
):
    engine, router = await stack(servers)
    engine.hold()
    engine.permits.release()
    body = saying("One two three four five.", response_format=response_format)
    async with http(router).stream("POST", SPEECH, json=body) as response:
        assert await anext(response.aiter_bytes())
        assert engine.words == ["One"]
    await eventually(lambda: has_no_streams(router))
    await eventually(lambda: engine.permits.release() or engine.abandoned)
    assert "five." not in engine.words


async def test_leaving_before_the_first_audio_stops_the_work_too(servers, http):
    engine, router = await stack(servers)
    engine.hold()
    call = asyncio.create_task(http(router).post(SPEECH, json=saying("One two three.")))
    await eventually(lambda: engine.reached == "One")
    call.cancel()
    await eventually(lambda: has_no_streams(router))


@pytest.mark.parametrize("stream_format", ["audio", "sse"])
async def test_a_failure_in_mid_stream_aborts_the_connection(servers, http, caplog, stream_format):
    _, router = await stack(servers)
    with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
        await http(router).post(
            SPEECH, json=saying("One explode now.", stream_format=stream_format)
        )
    assert await metric(router, "voxroute_errors_total", code="INTERNAL") == 1
    assert not [record for record in caplog.records if record.name.startswith("uvicorn")]


async def test_a_client_that_never_reads_is_dropped(servers, http):
    _, router = await stack(servers, max_idle_seconds=0.5)
    body = saying("One two three four five six. " * 2000, response_format="pcm_f32le")
    async with http(router).stream("POST", SPEECH, json=body):
        await eventually(lambda: metric(router, "voxroute_errors_total", code="DEADLINE_EXCEEDED"))
        await eventually(lambda: has_no_streams(router))


async def test_keys_and_their_limits_span_both_protocols(servers, sdk):
    limited = {"key": KEY, "max_streams": 1, "max_characters_per_minute": 40}
    engine, router = await stack(servers, api_keys={"app": limited}, admin_port=0)
    with pytest.raises(openai.AuthenticationError, match="not one of this server"):
        await sdk(router).models.list()
    speech = sdk(router, KEY).audio.speech
    async with voxroute.connect(router.address, api_key=KEY) as client:
        engine.hold()
        call = asyncio.create_task(hear(client, "Thirty characters go by gRPC."))
        await eventually(lambda: engine.requests)
        with pytest.raises(openai.RateLimitError, match="1 open streams"):
            await speech.create(**saying("Hi."))
        engine.let_go()
        await call
    with pytest.raises(openai.RateLimitError, match="40 characters a minute") as refused:
        await speech.create(**saying("These are more than is left of it."))
    assert int(refused.value.response.headers["retry-after"]) > 0
    assert (await speech.create(**saying("Hi."))).content
    assert await metric(router, "voxroute_decisions_total") == 2


async def test_a_draining_router_finishes_its_speech_and_sends_new_requests_away(servers, http):
    engine, router = await stack(servers, drain_seconds=30)
    client = http(router)
    engine.hold()
    call = asyncio.create_task(client.post(SPEECH, json=saying("One two.", batch=True)))
    await eventually(lambda: engine.requests)
    stopping = asyncio.create_task(router.stop())

    async def refuses():
        response = await client.get("/v1/models")
        return response.status_code == 503 and response.headers["connection"] == "close"

    await eventually(refuses)
    engine.let_go()
    assert (await call).content
    await stopping


async def test_an_old_connection_is_closed_after_its_response(servers, http):
    _, router = await stack(servers, max_connection_age_seconds=1)
    client = http(router)
    assert "connection" not in (await client.get("/v1/models")).headers
    await asyncio.sleep(1.1)
    assert (await client.get("/v1/models")).headers["connection"] == "close"
    assert "connection" not in (await client.get("/v1/models")).headers


def page_at(host, site=None):
    return {"origin": f"http://{host}", "host": host} | ({"sec-fetch-site": site} if site else {})


@pytest.mark.parametrize("path", [SPEECH, "/v1/route"])
async def test_only_the_routers_own_page_may_call_it(servers, http, path):
    _, router = await stack(servers, router={"browser_hosts": ["TTS.example.com"]})
    client, body = http(router), saying("Hi.") if path == SPEECH else {"text": "Hi."}
    for headers, status in [
        (page_at(router.http_address), 200),
        (page_at("localhost:8080"), 200),
        (page_at("[::1]:8080"), 200),
        (page_at("tts.example.com"), 200),
        (page_at("tts.example.com", "same-origin") | {"host": "behind-a-proxy"}, 200),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        (page_at("localhost:8080", "same-site"), 403),
        (page_at("rebound.example.org:8080", "same-origin"), 403),
    ]:
        assert (await client.post(path, json=body, headers=headers)).status_code == status, headers


async def test_the_pages_files_need_no_key_and_are_all_that_is_served(servers, http):
    _, router = await stack(servers, api_keys={"app": KEY})
    client = http(router)
    assert "default-src 'self'" in (await client.get("/")).headers["content-security-policy"]
    assert (await client.get("/playground/main.js")).status_code == 200
    assert (await client.get("/v1/voices")).status_code == 401
    for path in ("/playground/routes.py", "/playground/%2e%2e", "/playground/..%2froutes.py"):
        assert (await client.get(path)).status_code in (401, 404)
