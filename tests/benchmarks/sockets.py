"""First audio on a WebSocket, beside gRPC's."""

import asyncio
import json
import time
from statistics import median

import grpc
import websockets
from google.protobuf.json_format import MessageToDict

from tests.benchmarks.common import Result
from voxroute.cli.stack import LocalStack
from voxroute.v1 import speech_pb2_grpc
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse

TURNS, MAX_ADDED_MS = 60, 3
TEXT = "Your table is ready, by the window."


async def first_audio_ms(turn_id, send, receive_kind):
    began, first = time.perf_counter(), None
    for step in ({"begin": {}}, {"text": TEXT}, {"end": {}}):
        await send(ConverseRequest(turn_id=turn_id, **step))
    while (kind := await receive_kind()) != "finished":
        if kind == "audio":
            first = first or time.perf_counter() - began
    # Or the next turn would count as queued behind this one's playback.
    await send(ConverseRequest(turn_id=turn_id, interrupt={}))
    while await receive_kind() != "interrupted":
        pass
    return first * 1000


async def measure(router):
    url = f"ws://{router.http_address}/v1/converse"
    async with (
        grpc.aio.insecure_channel(router.address) as channel,
        websockets.connect(url, subprotocols=["voxroute.v1.proto"]) as binary,
        websockets.connect(url, subprotocols=["voxroute.v1.json"]) as text,
    ):
        call = speech_pb2_grpc.SpeechServiceStub(channel).Converse()

        async def from_grpc():
            return (await call.read()).WhichOneof("event")

        async def from_binary():
            return ConverseResponse.FromString(await binary.recv()).WhichOneof("event")

        async def from_text():
            return json.loads(await text.recv()).popitem()[0]

        ways = {
            "gRPC": (call.write, from_grpc),
            "binary": (lambda request: binary.send(request.SerializeToString()), from_binary),
            "JSON": (lambda request: text.send(json.dumps(MessageToDict(request))), from_text),
        }
        times = {name: [] for name in ways}
        for send, _ in ways.values():
            await send(ConverseRequest(config={}))
        for turn in range(TURNS):
            for name, way in ways.items():
                await asyncio.sleep(0.05)
                times[name].append(await first_audio_ms(str(turn), *way))
        call.cancel()
    return {name: median(each) for name, each in times.items()}


def run():
    with LocalStack(["--log-level=warning"]) as stack:
        times = asyncio.run(measure(stack.start(["piper"])))
    for name in ("binary", "JSON"):
        yield Result(
            f"First audio on a WebSocket in {name}, median of {TURNS} turns",
            f"{times[name]:.1f} ms; gRPC {times['gRPC']:.1f} ms",
            f"within {MAX_ADDED_MS} ms",
            times[name] - times["gRPC"] <= MAX_ADDED_MS,
        )
