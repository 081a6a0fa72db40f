"""Usage and `call_finished`, as clients of every protocol cause them."""

import json
import logging
import re
from base64 import b64decode
from contextlib import aclosing, suppress

import httpx
import pytest
from websockets import ConnectionClosed
from websockets.asyncio.client import connect
from wyoming.client import AsyncClient
from wyoming.tts import Synthesize, SynthesizeVoice

import voxroute
from tests.support.conversations import until_end
from tests.support.credentials import ALICE, BOB, refusal, spoken
from tests.support.failover import Replicas
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, metric
from voxroute.tracing import request_id

TEXT = "Zoë's parcel is here 📦."
SCRAPER = "scraper-0123456789abcdef"
KEYS = {"alice": ALICE, "bob": BOB, "scraper": {"key": SCRAPER, "reads_all_usage": True}}
BYTES_PER_SECOND = 48_000


class Site:
    """A router with keys, in front of one backend."""

    async def start(self, servers, log, start_seconds=0, **settings):
        log.set_level(logging.INFO)
        self.engine, self._log = ToneEngine(start_seconds=start_seconds), log
        self.backend = await servers.backend("tone", self.engine)
        wyoming = {"wyoming_port": 0, "wyoming_key": "alice"}
        settings = {"api_keys": KEYS, "admin_port": 0, "router": wyoming} | settings
        self.router = await servers.router(self.backend, **settings)
        self.wyoming = re.findall(r"Wyoming is at (\S+)", log.text)[-1]
        return self

    async def records(self, count):
        await eventually(lambda: len(records_in(self._log)) >= count)
        found = records_in(self._log)
        assert len(found) == count
        return found

    async def usage(self, key):
        names = "voxroute_key_characters_total", "voxroute_key_audio_seconds_total"
        return [await metric(self.router, name, key=key) for name in names]

    def http(self, key):
        return httpx.AsyncClient(
            base_url=f"http://{self.router.http_address}", headers=bearer(key), verify=False
        )

    def socket(self, path, key):
        return connect(f"ws://{self.router.http_address}{path}", additional_headers=bearer(key))


def records_in(log):
    return [record.fields for record in log.records if record.msg == "call_finished"]


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def assert_has(record, **fields):
    assert {name: record[name] for name in fields} == fields


@pytest.fixture
async def site(servers, caplog):
    return await Site().start(servers, caplog)


# Each client yields the size of every piece of audio that it receives.


async def over_synthesize(site, key, voice):
    async with voxroute.connect(site.router.address, api_key=key) as client:
        with suppress(voxroute.VoxrouteError):
            async for event in client.synthesize(TEXT, voice=voice):
                if isinstance(event, voxroute.Audio):
                    yield len(event.pcm)


async def over_converse(site, key, voice):
    with suppress(voxroute.VoxrouteError):
        async with (
            voxroute.connect(site.router.address, api_key=key) as client,
            client.converse(voice=voice) as call,
        ):
            call.say(TEXT)
            call.end()
            async for event in call:
                if isinstance(event, voxroute.Audio):
                    yield len(event.pcm)


async def over_http(site, key, voice):
    body = {"input": TEXT, "voice": voice, "response_format": "pcm"}
    async with site.http(key) as http, http.stream("POST", "/v1/audio/speech", json=body) as reply:
        async for chunk in reply.aiter_bytes():
            if reply.is_success:
                yield len(chunk)


async def exchange(opening, *messages):
    with suppress(ConnectionClosed):
        async with opening as socket:
            for message in messages:
                await socket.send(message and json.dumps(message))
            async for frame in socket:
                yield json.loads(frame)


async def over_websocket(site, key, voice):
    turn = [{"turnId": "a", **part} for part in ({"begin": {}}, {"text": TEXT}, {"end": {}})]
    config = {"config": {"synthesis": {"voice": voice}}}
    async with aclosing(exchange(site.socket("/v1/converse", key), config, *turn, "")) as events:
        async for event in events:
            if "audio" in event:
                yield len(b64decode(event["audio"]["data"]))


async def over_realtime(site, key, voice):
    session = {"type": "realtime", "audio": {"output": {"voice": voice}}}
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TEXT}]}
    messages = [
        {"type": "session.update", "session": session},
        {"type": "conversation.item.create", "item": item},
        {"type": "response.create"},
    ]
    async with aclosing(exchange(site.socket("/v1/realtime", key), *messages)) as events:
        async for event in events:
            if event["type"] == "response.output_audio.delta":
                yield len(b64decode(event["delta"]))
            elif event["type"] == "response.done":
                return


async def over_wyoming(site, key, voice):
    async with AsyncClient.from_uri(site.wyoming) as client:
        await client.write_event(Synthesize(TEXT, SynthesizeVoice(voice)).event())
        while (event := await client.read_event()) and event.type != "audio-stop":
            if event.type == "audio-chunk":
                yield len(event.payload)


PROTOCOLS = {
    over_synthesize: "grpc",
    over_converse: "grpc",
    over_http: "http",
    over_websocket: "websocket",
    over_realtime: "realtime",
    over_wyoming: "wyoming",
}


async def seconds_heard(client, site, key=ALICE, voice="tone/tone"):
    return sum([size async for size in client(site, key, voice)]) / BYTES_PER_SECOND


async def test_each_protocol_has_one_record_and_they_add_up_to_the_counters(site, caplog):
    assert await site.usage("alice") == [0, 0]
    for count, (client, protocol) in enumerate(PROTOCOLS.items(), 1):
        seconds = await seconds_heard(client, site)
        record = (await site.records(count))[-1]
        assert_has(record, protocol=protocol, key="alice", status="OK", reason=None, failovers=0)
        assert_has(record, voice="tone/tone", language="en-US", characters=len(TEXT))
        assert record["audio_seconds"] == pytest.approx(seconds, abs=1e-5)
        assert seconds > 1
        assert record["first_audio_ms"] is not None
    records = await site.records(len(PROTOCOLS))
    totals = [sum(record[name] for record in records) for name in ("characters", "audio_seconds")]
    assert await site.usage("alice") == pytest.approx(totals)
    assert await site.usage("bob") == [0, 0]
    assert await metric(site.backend, "voxroute_key_audio_seconds_total") == 0
    assert len({record["request_id"] for record in records}) == len(PROTOCOLS)
    assert not re.search(f"parcel|{ALICE}", json.dumps(records))


async def test_a_refused_call_has_a_record_and_uses_nothing(site):
    keyed = [client for client in PROTOCOLS if client is not over_wyoming]
    for count, client in enumerate(keyed, 1):
        assert not await seconds_heard(client, site, key="not-one-of-the-keys")
        record = (await site.records(count))[-1]
        assert_has(record, protocol=PROTOCOLS[client], key="", characters=0, voice=None)
        assert_has(record, status="UNAUTHENTICATED", reason="API_KEY_INVALID")
    # A Realtime session goes on after a bad request.
    strict = [client for client in PROTOCOLS if client is not over_realtime]
    for count, client in enumerate(strict, len(keyed) + 1):
        assert not await seconds_heard(client, site, voice="tone/nobody")
        record = (await site.records(count))[-1]
        assert_has(record, protocol=PROTOCOLS[client], key="alice", status="NOT_FOUND")
    assert await site.usage("alice") == [0, 0]


# Wyoming learns that its client has left only when it next writes.
@pytest.mark.parametrize("client", [client for client in PROTOCOLS if client is not over_wyoming])
async def test_a_call_that_is_dropped_counts_what_was_sent(site, client):
    site.engine.hold()
    site.engine.permits.release()
    async with aclosing(client(site, BOB, "tone/tone")) as sizes:
        received = await anext(sizes) / BYTES_PER_SECOND
    (record,) = await site.records(1)
    assert_has(record, key="bob", status="CANCELLED", characters=len(TEXT))
    assert received <= record["audio_seconds"] + 1e-5 < 0.5


async def test_a_text_that_is_cut_short_counts_as_far_as_it_was_spoken(site):
    reached = "This is said. Then explode loudly."
    await refusal(spoken(site.router, reached + " Never said." * 50, api_key=ALICE))
    assert_has((await site.records(1))[0], reason="ENGINE_FAILED", characters=len(reached))


async def test_only_the_turns_that_were_spoken_count(site):
    async with (
        voxroute.connect(site.router.address, api_key=ALICE) as client,
        client.converse() as call,
    ):
        await until_end(call, call.say("One two."))
        await until_end(call, call.say("explode"))
        site.engine.hold()
        silent = call.say("This is never heard.")
        call.say("Nor is this.")
        await eventually(lambda: site.engine.reached == "This")
        await call.interrupt(silent)
        # An open conversation is in the counters already.
        assert (await site.usage("alice"))[0] == len("One two.")
    (record,) = await site.records(1)
    assert_has(record, characters=len("One two."), turns=4, failed_turns=1, reason="ENGINE_FAILED")


async def test_a_turn_that_is_computed_but_never_sent_is_not_usage(site):
    first = "One two three four five six."
    async with (
        voxroute.connect(site.router.address, api_key=ALICE) as client,
        client.converse(paced=True) as call,
    ):
        call.say(first)
        call.say("Never heard.")
        call.say("Last.")
        await eventually(lambda: site.engine.reached == "Last.")
    assert_has((await site.records(1))[0], characters=len(first), status="CANCELLED")


async def test_hanging_up_between_turns_is_ok(site):
    for count in range(1, 4):
        async with (
            voxroute.connect(site.router.address, api_key=ALICE) as client,
            client.converse() as call,
        ):
            await until_end(call, call.say("One."))
        assert_has((await site.records(count))[-1], status="OK", characters=4)


async def test_a_wyoming_utterance_that_a_drain_cuts_off_is_recorded_so(servers, caplog):
    site = await Site().start(servers, caplog, drain_seconds=0.05)
    site.engine.hold()
    async with AsyncClient.from_uri(site.wyoming) as client:
        await client.write_event(Synthesize("One two.").event())
        await eventually(lambda: site.engine.reached == "One")
        await site.router.stop()
        assert (await client.read_event()).data["code"] == "DRAINING"
    site.engine.let_go()
    assert_has((await site.records(1))[0], status="UNAVAILABLE", reason="DRAINING")


async def test_text_that_is_refused_for_its_budget_is_not_usage(servers, caplog):
    site = await Site().start(servers, caplog, start_seconds=0.05)
    await refusal(spoken(site.router, options={"budget_ms": 1, "strict": True}, api_key=ALICE))
    await spoken(site.router, "Late.", options={"budget_ms": 1}, api_key=ALICE)
    refused, late = await site.records(2)
    assert_has(refused, reason="OVER_BUDGET", characters=0, audio_seconds=0, first_audio_ms=None)
    assert_has(late, budget_missed=True, budget_ms=1, backend=site.backend.address, characters=5)
    assert late["first_audio_ms"] >= 50


async def test_a_failover_is_in_the_record_and_its_text_counts_once(servers, caplog):
    caplog.set_level(logging.INFO)
    replicas = await Replicas.start(servers)
    router = await servers.router(*replicas.proxies.values())
    request_id.set("call-7")
    finished, spare = await replicas.fail_during(router.client.synthesize("One two three."))
    await eventually(lambda: records_in(caplog))
    (record,) = records_in(caplog)
    assert_has(record, request_id="call-7", key="", failovers=1, backend=spare)
    assert_has(record, characters=14, audio_seconds=pytest.approx(finished.audio_seconds))


async def test_a_token_counts_as_its_key_and_making_it_is_no_call(site):
    async with site.http(BOB) as http:
        token = (await http.post("/v1/tokens")).json()["token"]
        await http.get("/v1/models")
    await seconds_heard(over_websocket, site, key=token)
    assert_has((await site.records(1))[0], key="bob", characters=len(TEXT))


async def test_a_key_sees_only_its_own_usage(servers, caplog):
    site = await Site().start(servers, caplog, admin_port=None)

    async def keys_shown_to(key):
        async with site.http(key) as http:
            return set(re.findall(r'key="(\w+)"', (await http.get("/metrics")).text))

    assert await keys_shown_to(ALICE) == {"alice"}
    assert await keys_shown_to(SCRAPER) == KEYS.keys()
