"""A backend that computes nothing, and sends audio as a fast engine would."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import numpy as np

from voxroute.v1 import (
    backend_pb2,
    backend_pb2_grpc,
    config_pb2,
    events_pb2,
    speech_pb2,
    speech_pb2_grpc,
    voice_pb2,
)

RATE = 24_000
VOICE = "synthetic/tone"
FIRST_AUDIO_SECONDS = 0.05
WINDOW_SECONDS = (0.2, 0.8, 1.5, 1.5, 1.5)
STATUS = backend_pb2.BackendStatus(
    state=backend_pb2.BACKEND_STATE_READY,
    capabilities=backend_pb2.Capabilities(
        engine="synthetic",
        voices=[voice_pb2.Voice(id=VOICE, languages=["en-US"], quality=50, cost_profile="tone")],
        max_segment_length=300,
    ),
    costs=[backend_pb2.Cost(profile="tone", first_audio_base_ms=50, real_time_factor=0.002)],
)


def window(seconds):
    tone = 0.3 * np.cos(np.arange(int(seconds * RATE)) * 0.1)
    return speech_pb2.SynthesizeResponse(audio=events_pb2.Audio(data=tone.astype("<f4").tobytes()))


WINDOWS = list(map(window, WINDOW_SECONDS))
RAW = config_pb2.AudioFormat(encoding=config_pb2.AUDIO_ENCODING_PCM_F32LE, sample_rate_hz=RATE)


class Synthetic(speech_pb2_grpc.SpeechServiceServicer, backend_pb2_grpc.BackendServiceServicer):
    async def Watch(self, request, context):
        yield backend_pb2.WatchResponse(status=STATUS)
        report = backend_pb2.BackendStatus(state=STATUS.state, costs=STATUS.costs)
        while True:
            await asyncio.sleep(0.1)
            yield backend_pb2.WatchResponse(status=report)

    async def Synthesize(self, requests, context):
        await anext(requests)
        yield speech_pb2.SynthesizeResponse(started=events_pb2.Started(format=RAW))
        await asyncio.sleep(FIRST_AUDIO_SECONDS)
        for response, seconds in zip(WINDOWS, WINDOW_SECONDS, strict=True):
            yield response
            await asyncio.sleep(seconds / 2)  # The next is ready before this one has played.
        await asyncio.sleep(sum(WINDOW_SECONDS) / 2)  # The stream stays open while it plays.


@asynccontextmanager
async def synthetic_backends(count):
    """Gives their addresses."""
    server, backend = grpc.aio.server(), Synthetic()
    speech_pb2_grpc.add_SpeechServiceServicer_to_server(backend, server)
    backend_pb2_grpc.add_BackendServiceServicer_to_server(backend, server)
    addresses = [f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}" for _ in range(count)]
    await server.start()
    try:
        yield addresses
    finally:
        await server.stop(0)
