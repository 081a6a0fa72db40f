"""Calls over every protocol, each on a new connection, that are dropped at random moments.

Each gives the reason for which it failed, or None.
"""

import asyncio
import json
from contextlib import suppress

import httpx
from google.protobuf.json_format import MessageToJson, Parse
from websockets.asyncio.client import connect

import voxroute
from tests.benchmarks.common import SENTENCES
from tests.chaos.common import Listener
from voxroute.v1 import conversation_pb2 as protocol


async def grpc_stream(router, text, chance):
    options = {"paced": chance.random() < 0.5, "batch": chance.random() < 0.3}
    async with voxroute.connect(router.address) as client:
        error = (await Listener().follow(client.synthesize(text, **options))).error
    return error and error.reason


async def grpc_conversation(router, text, chance):
    options = {"paced": chance.random() < 0.5, "batch": chance.random() < 0.3}
    async with voxroute.connect(router.address) as client, client.converse(**options) as call:
        turn = call.say(text)
        await asyncio.sleep(chance.uniform(0, 0.3))
        await call.interrupt(turn)
        call.say("Sorry.")
        call.end()
        error = (await Listener().follow(call)).error
    return error and error.reason


async def socket_conversation(router, text, chance):
    is_binary = chance.random() < 0.5
    subprotocol = "voxroute.v1.proto" if is_binary else "voxroute.v1.json"
    url = f"ws://{router.http_address}/v1/converse"
    async with connect(url, subprotocols=[subprotocol], proxy=None, max_size=None) as socket:

        async def send(**fields):
            request = protocol.ConverseRequest(**fields)
            await socket.send(request.SerializeToString() if is_binary else MessageToJson(request))

        async def say(turn_id, words):
            for part in ({"begin": {}}, {"text": words}, {"end": {}}):
                await send(turn_id=turn_id, **part)

        await send(config={})
        await say("first", text)
        await asyncio.sleep(chance.uniform(0, 0.3))
        await send(turn_id="first", interrupt={})
        await say("second", "Sorry.")
        await socket.send(b"" if is_binary else "")
        async for frame in socket:
            event = protocol.ConverseResponse()
            event.ParseFromString(frame) if is_binary else Parse(frame, event)
            if reason := event.failure.reason or event.turn_failed.failure.reason:
                return reason
    return None


async def realtime_session(router, text, chance):
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    url = f"ws://{router.http_address}/v1/realtime"
    async with connect(url, proxy=None, max_size=None) as socket:
        await socket.send(json.dumps({"type": "conversation.item.create", "item": item}))
        await socket.send(json.dumps({"type": "response.create"}))
        async for frame in socket:
            match json.loads(frame):
                case {"type": "error", "error": {"code": code}}:
                    return code.upper()
                case {"type": "response.done", "response": response}:
                    error = (response.get("status_details") or {}).get("error")
                    return error and error["code"].upper()
    return "CLOSED_EARLY"


async def http_speech(router, text, chance):
    body = {"input": text, "response_format": chance.choice(["pcm", "wav", "mp3", "opus"])}
    async with httpx.AsyncClient(verify=False, trust_env=False, timeout=None) as http:
        try:
            response = await http.post(f"http://{router.http_address}/v1/audio/speech", json=body)
        except httpx.RemoteProtocolError:
            return "CLOSED_EARLY"
    return response.json()["error"]["code"].upper() if response.is_error else None


_WEIGHTS = {
    grpc_stream: 2,
    grpc_conversation: 2,
    socket_conversation: 3,
    realtime_session: 1,
    http_speech: 1,
}


async def any_call(router, chance):
    (call,) = chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    patience = chance.choice([chance.uniform(0, 0.3), chance.uniform(0, 3), 60])
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            return await call(router, chance.choice(SENTENCES), chance)
    return None
