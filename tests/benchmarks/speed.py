"""First audio, gaps and total time through the router, beside each model's usual library."""

import asyncio
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil
from kokoro_onnx import Kokoro
from piper import PiperVoice

import voxroute
from tests.benchmarks.common import SENTENCES, Result
from voxroute.stack import DEFAULT_ENGINES, LocalStack
from voxroute_backends.kokoro.files import model_path
from voxroute_backends.kokoro.settings import KokoroSettings
from voxroute_backends.kokoro.voices import load_voices
from voxroute_backends.piper.files import voice_files
from voxroute_core.audio.samples import audible_span
from voxroute_core.settings import SettingsLoader

ROUNDS = 3
OVERHEAD_ROUNDS = 15
LONG_TEXT = " ".join(SENTENCES[:11])
MEMORY_LIMITS_MB = {"router": 150, "piper": 400, "kokoro": 1200}
# Lets the threads of whatever ran last stop spinning.
SETTLE_SECONDS = 0.2


@dataclass
class Timing:
    first_audio: float
    total: float
    longest_gap: float = 0.0


async def time_ours(client, text, voice):
    """As a player that starts on the first chunk would find it."""
    began, first_audio, runs_dry_at, longest_gap = time.perf_counter(), None, None, 0.0
    async for event in client.synthesize(text, voice=voice):
        if isinstance(event, voxroute.Audio):
            now = time.perf_counter() - began
            samples = np.frombuffer(event.pcm, "<i2") / 32767
            plays_at = max(now, runs_dry_at or now)
            longest_gap = max(longest_gap, plays_at - (runs_dry_at or now))
            if first_audio is None and (span := audible_span(samples)):
                first_audio = plays_at + span[0] / 24_000
            runs_dry_at = plays_at + len(samples) / 24_000
    return Timing(first_audio, time.perf_counter() - began, longest_gap)


async def time_peer(chunks):
    """To its first chunk. Silence at that chunk's start is not held against it."""
    began = time.perf_counter()
    arrivals = [time.perf_counter() - began async for _ in chunks]
    return Timing(arrivals[0], arrivals[-1])


def kokoro_peer(scratch):
    voice = load_voices(SettingsLoader().section("kokoro", KokoroSettings))["af_heart"]
    np.savez(scratch / "voices.npz", af_heart=voice.styles[:, None, :])
    peer = Kokoro(str(model_path(None)), str(scratch / "voices.npz"))
    return lambda text: peer.create_stream(text, "af_heart")


def piper_peer():
    peer = PiperVoice.load(voice_files("en_US-ljspeech-medium", None)[0])

    async def chunks(text):
        for chunk in peer.synthesize(text):
            yield chunk

    return chunks


async def compare(client, name, voice, peer, peer_name, sooner):
    await time_peer(peer(SENTENCES[0]))
    ours, theirs = [], []
    for text in SENTENCES * ROUNDS:
        await asyncio.sleep(SETTLE_SECONDS)
        ours.append(await time_ours(client, text, voice))
        await asyncio.sleep(SETTLE_SECONDS)
        theirs.append(await time_peer(peer(text)))
    first, peer_first = (median(t.first_audio for t in runs) * 1000 for runs in (ours, theirs))
    total, peer_total = (median(t.total for t in runs) * 1000 for runs in (ours, theirs))
    p95 = quantiles([t.first_audio for t in ours], n=20, method="inclusive")[-1] * 1000
    gaps = sum(t.longest_gap > 0 for t in ours)
    return [
        Result(
            f"{name}, first audible sample",
            f"{first:.0f} ms (p95 {p95:.0f}); {peer_name} {peer_first:.0f} ms: "
            f"{peer_first / first:.1f}x sooner",
            f"{sooner}x",
            peer_first / first >= sooner,
        ),
        Result(
            f"{name}, whole sentence",
            f"{total:.0f} ms; {peer_name} {peer_total:.0f} ms: {total / peer_total:.2f}x",
            "1.2x",
            total <= 1.2 * peer_total,
        ),
        Result(f"{name}, runs with a playback gap", f"{gaps} of {len(ours)}", "0", not gaps),
    ]


async def compare_long_text(client, name, voice, peer, peer_name, faster):
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append((await time_ours(client, LONG_TEXT, voice)).total)
        await asyncio.sleep(SETTLE_SECONDS)
        theirs.append((await time_peer(peer(LONG_TEXT))).total)
        await asyncio.sleep(SETTLE_SECONDS)
    total, peer_total = median(ours), median(theirs)
    return Result(
        f"{name}, {len(LONG_TEXT)} characters",
        f"{total:.2f} s; {peer_name} {peer_total:.2f} s: {peer_total / total:.2f}x faster",
        f"{faster}x",
        peer_total / total >= faster,
    )


async def router_overhead(routed, direct):
    """The same sentences straight to Piper and through the router, in alternating order."""

    async def first_audio(client, text):
        began = time.perf_counter()
        arrivals = [
            time.perf_counter() - began
            async for event in client.synthesize(text, backend="piper", batch=True)
            if isinstance(event, voxroute.Audio)
        ]
        await asyncio.sleep(0.05)
        return arrivals[0]

    added = []
    for index, text in enumerate(SENTENCES * OVERHEAD_ROUNDS):
        order = (routed, direct) if index % 2 else (direct, routed)
        times = {client: await first_audio(client, text) for client in order}
        added.append((times[routed] - times[direct]) * 1000)
    measured = f"{median(added):.1f} ms, median of {len(added)} pairs"
    return Result("Router, added first-audio time", measured, "5 ms", median(added) <= 5)


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status")
    if not status.exists():  # Only Linux knows the peak.
        return psutil.Process(pid).memory_info().rss / 1e6
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


async def memory(stack, client):
    # The longest segments, and Kokoro's exact path, are what need the most.
    longest = " ".join(SENTENCES[:4]).replace(".", ",")
    for voice in ("kokoro/af_bella+af_sky", "kokoro/af_heart", "piper/en_US-ljspeech-medium"):
        async for _ in client.synthesize(longest, voice=voice, batch=True):
            pass
    results = []
    for child in stack.children:
        megabytes, limit = peak_megabytes(child.process.pid), MEMORY_LIMITS_MB[child.name]
        what = f"{child.name.title()}, peak resident memory"
        results.append(Result(what, f"{megabytes:.0f} MB", f"{limit} MB", megabytes <= limit))
    return results


async def measure(stack, scratch):
    _, piper, router = stack.children
    async with (
        voxroute.connect(router.address) as client,
        voxroute.connect(piper.address) as direct,
    ):
        on_kokoro = client, "Kokoro", "kokoro/af_heart", kokoro_peer(scratch), "kokoro-onnx"
        on_piper = client, "Piper", "piper/en_US-ljspeech-medium", piper_peer(), "piper-tts"
        return [
            *await compare(*on_kokoro, sooner=6),
            await compare_long_text(*on_kokoro, faster=1.4),
            *await compare(*on_piper, sooner=3),
            await compare_long_text(*on_piper, faster=1.1),
            await router_overhead(client, direct),
            *await memory(stack, client),
        ]


def run():
    with LocalStack(["--log-level=warning"]) as stack:
        stack.start(DEFAULT_ENGINES)  # Fills the graph cache, which is not part of serving.
    with LocalStack(["--log-level=warning"]) as stack, tempfile.TemporaryDirectory() as scratch:
        stack.start(DEFAULT_ENGINES)
        return asyncio.run(measure(stack, Path(scratch)))
