"""From the end of a caller's speech to the reply's first audio, beside the last release."""

import asyncio
import statistics
import sys
import time

import numpy as np
import soxr

import voxroute
from tests.benchmarks.common import Result
from tests.core.agent.calls import encoded, pause
from tests.core.agent.endpoints import DONE, delta, stream
from tests.engines.upstream.speech_server import speech_server
from tests.support.conversations import Wire
from tests.support.released import RELEASE, released_environment
from tests.support.servers import Heard
from tests.support.whisper import model_folder
from voxroute.cli.stack import LocalStack
from voxroute_core.audio.samples import audible_span

VOICE, WHISPER = "piper/en_US-ljspeech-medium", "whisper-tiny"
UTTERANCES = [
    "What is the capital of France?",
    "I would like a table for two.",
    "When do you open tomorrow?",
    "Please cancel my last order.",
    "Can I pay by card?",
    "My parcel has not arrived yet.",
    "How long is the train ride to Boston?",
]
REPLY = "Certainly, I can help you with that. ", "One moment, please."
CHAT_DELAY_SECONDS, MESSAGE_SECONDS, MIN_SAVING = 0.2, 0.02, 0.3
STAGES = "endpointing", "recognition", "first_token", "synthesis"


def chat(_):
    return stream(lambda: time.sleep(CHAT_DELAY_SECONDS), *map(delta, REPLY), DONE)


def recordings(address):
    """At 16 kHz, with no silence around them."""
    with voxroute.connect_sync(address) as client:
        for text in UTTERANCES:
            events = client.synthesize(text, voice=VOICE, sample_rate=24_000)
            samples = np.asarray(Heard(list(events)).samples, np.float32)
            samples = soxr.resample(samples, 24_000, 16_000)
            yield samples[slice(*audible_span(samples))]


async def send_in_real_time(wire, samples, began_at):
    """Each message leaves when its last sample would have been recorded."""
    size = round(MESSAGE_SECONDS * 16_000)
    for start in range(0, len(samples), size):
        await asyncio.sleep(began_at + (start + size) / 16_000 - time.monotonic())
        wire.send({"audio": {"data": encoded(samples[start : start + size])}})


async def time_reply(address, speech):
    """Milliseconds until the first audio, and the server's own account of them."""
    said = np.concatenate([pause(0.3), speech])
    async with Wire(address) as wire, asyncio.timeout(30):
        wire.send({"config": {"synthesis": {"voice": VOICE}}})
        responses = aiter(wire)
        await anext(responses)
        began_at = time.monotonic()
        samples = np.concatenate([said, pause(20)])
        sending = asyncio.create_task(send_in_real_time(wire, samples, began_at))
        waited = stages = None
        async for response in responses:
            if response.HasField("audio") and waited is None:
                waited = 1000 * (time.monotonic() - began_at - len(said) / 16_000)
            elif response.HasField("stage_times"):
                stages = response.stage_times
            elif response.HasField("turn_failed") or response.HasField("failure"):
                raise RuntimeError(f"the reply failed: {response}")
            elif response.HasField("finished"):
                sending.cancel()
                wire.half_close()
    return waited, stages


def described(timings):
    waits = [waited for waited, _ in timings]
    stages = ", ".join(
        f"{stage} {statistics.median(getattr(times, f'{stage}_ms') for _, times in timings):.0f}"
        for stage in STAGES
    )
    return f"{statistics.median(waits):.0f} ms ({min(waits):.0f} to {max(waits):.0f}; {stages})"


def run():
    if not (released := released_environment()):
        raise RuntimeError(f"this checkout's history lacks the release, {RELEASE}")
    with speech_server(chat) as model, LocalStack(["--log-level=error"]) as stack:
        agent = {
            "VOXROUTE_AGENT_RECOGNISER": str(model_folder(WHISPER)),
            "VOXROUTE_AGENT_LLM": "fixed",
            "VOXROUTE_AGENT_LLM_URL": model.base_url,
        }
        addresses = []
        for environment in ({}, released):
            backend = stack.start_backend("piper", env=environment)
            addresses.append(stack.start_router([backend.address], env=environment | agent).address)
        speeches = list(recordings(addresses[0]))
        ours, theirs = [], []
        # By turns, so that a slow spell falls on both. The first of each only warms up.
        for number, speech in enumerate([speeches[0], *speeches]):
            for address, timings in zip(addresses, (ours, theirs), strict=True):
                timings.append(asyncio.run(time_reply(address, speech)))
            print(f"reply: {number} of {len(speeches)}", file=sys.stderr, flush=True)
    now, then = (statistics.median(waited for waited, _ in each[1:]) for each in (ours, theirs))
    yield Result(
        f"End of speech to first audio, {WHISPER}, a model that takes {CHAT_DELAY_SECONDS:g} s",
        f"{described(ours[1:])}. The release: {described(theirs[1:])}. {1 - now / then:.0%} less",
        f"{MIN_SAVING:.0%} less",
        now <= (1 - MIN_SAVING) * then,
        timed=True,
    )
