"""First audio, gaps and total time through the router, beside other libraries."""

import asyncio
import re
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import numpy as np

import voxroute
from tests.benchmarks.common import SENTENCES, UNBROKEN_SENTENCES, Result
from tests.benchmarks.peers.libraries import (
    KOKORO_VOICE,
    PIPER_VOICE,
    Timing,
    kokoro_peers,
    piper_peers,
)
from tests.benchmarks.targets import TARGETS
from tests.support.memory import peak_megabytes
from voxroute.cli.bench.texts import WORDS_PER_SECOND
from voxroute.cli.stack import DEFAULT_ENGINES, LocalStack
from voxroute_core.audio.samples import audible_span

ROUNDS = 2
OVERHEAD_ROUNDS = 3
OTHER_PEERS_SENTENCES = 6
LONG_TEXT = " ".join(SENTENCES[:11])
MAX_SHARE_OF_WRITING = 0.4
MEMORY_LIMITS_MB = {"router": 150, "piper": 400, "kokoro": 900}
MAX_READY_SECONDS = 6
# Lets the threads of whatever ran last stop spinning.
SETTLE_SECONDS = 0.2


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


async def word_by_word(text):
    began = time.perf_counter()
    for index, word in enumerate(re.findall(r"\s*\S+", text)):
        await asyncio.sleep(began + index / WORDS_PER_SECOND - time.perf_counter())
        yield word


async def written_row(client, what, voice):
    texts = UNBROKEN_SENTENCES * ROUNDS
    runs = [await time_ours(client, word_by_word(text), voice) for text in texts]
    writing = [len(text.split()) / WORDS_PER_SECOND for text in texts]
    shares = [run.first_audio / seconds for run, seconds in zip(runs, writing, strict=True)]
    gaps = sum(run.longest_gap > 0 for run in runs)
    return Result(
        f"{what}, 30 words with no comma, written at {WORDS_PER_SECOND} a second",
        f"heard after {median(run.first_audio for run in runs) * 1000:.0f} ms: "
        f"{median(shares):.0%} of the writing (worst {max(shares):.0%}); "
        f"gaps in {gaps} of {len(runs)}",
        f"{MAX_SHARE_OF_WRITING:.0%}; no gap",
        max(shares) <= MAX_SHARE_OF_WRITING and not gaps,
    )


async def take_turns(client, voice, peer, texts):
    ours, theirs = [], []
    for text in texts:
        await asyncio.sleep(SETTLE_SECONDS)
        ours.append(await time_ours(client, text, voice))
        await asyncio.sleep(SETTLE_SECONDS)
        theirs.append(await peer.time(text))
    return ours, theirs


def first_audio_row(what, peer, ours, theirs, sooner=0):
    first, peer_first = (median(t.first_audio for t in runs) * 1000 for runs in (ours, theirs))
    p95 = quantiles([t.first_audio for t in ours], n=20, method="inclusive")[-1] * 1000
    return Result(
        f"{what}, first audible sample",
        f"{first:.0f} ms (p95 {p95:.0f}); {peer.name} {peer_first:.0f} ms: "
        f"{peer_first / first:.1f}x sooner",
        f"{sooner}x {TARGETS.column}" if sooner else "",
        peer_first / first >= sooner,
    )


def whole_sentence_row(what, peer, ours, theirs):
    total, peer_total = (median(t.total for t in runs) * 1000 for runs in (ours, theirs))
    return Result(
        f"{what}, whole sentence",
        f"{total:.0f} ms; {peer.name} {peer_total:.0f} ms: {total / peer_total:.2f}x",
        "1.2x",
        total <= 1.2 * peer_total,
    )


def long_text_row(what, peer, ours, theirs, faster=0):
    total, peer_total = (median(t.total for t in runs) for runs in (ours, theirs))
    return Result(
        f"{what}, {len(LONG_TEXT)} characters",
        f"{total:.2f} s; {peer.name} {peer_total:.2f} s: {peer_total / total:.2f}x faster",
        f"{faster}x {TARGETS.column}" if faster else "",
        peer_total / total >= faster,
    )


async def compare(client, engine, voice_name, usual, others):
    name, voice = engine.title(), f"{engine}/{voice_name}"
    await usual.time(SENTENCES[0])
    ours, theirs = await take_turns(client, voice, usual, SENTENCES * ROUNDS)
    ours_long, theirs_long = await take_turns(client, voice, usual, [LONG_TEXT] * ROUNDS)
    gaps = sum(t.longest_gap > 0 for t in ours)
    results = [
        first_audio_row(name, usual, ours, theirs, TARGETS.sooner[engine]),
        whole_sentence_row(name, usual, ours, theirs),
        Result(f"{name}, runs with a playback gap", f"{gaps} of {len(ours)}", "0", not gaps),
        long_text_row(name, usual, ours_long, theirs_long, TARGETS.faster[engine]),
        await written_row(client, name, voice),
    ]
    few = SENTENCES[:OTHER_PEERS_SENTENCES]
    ours_on_few = [t for t, text in zip(ours, SENTENCES * ROUNDS, strict=True) if text in few]
    for peer in others:
        *theirs, long = await asyncio.to_thread(peer.time_each, [*few, LONG_TEXT])
        what = f"{name} beside {peer.name}"
        results.append(first_audio_row(what, peer, ours_on_few, theirs))
        results.append(long_text_row(what, peer, ours_long, [long]))
    return results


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


async def memory(stack, client):
    # The longest segments, and Kokoro's exact path, are what need the most.
    longest = " ".join(SENTENCES[:4]).replace(".", ",")
    for voice in ("kokoro/am_onyx+bf_alice", "kokoro/af_heart", "piper/en_US-ljspeech-medium"):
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
        return [
            *await compare(client, "kokoro", KOKORO_VOICE, *kokoro_peers(scratch)),
            *await compare(client, "piper", PIPER_VOICE, *piper_peers()),
            await router_overhead(client, direct),
            *await memory(stack, client),
        ]


def start_kokoro(stack):
    began = time.perf_counter()
    stack.start_backend("kokoro")
    seconds = time.perf_counter() - began
    what = "Kokoro, from process start to ready on a warm cache"
    return Result(what, f"{seconds:.1f} s", f"{MAX_READY_SECONDS} s", seconds <= MAX_READY_SECONDS)


def run():
    for engine in DEFAULT_ENGINES:  # Fills the graph cache, which is not part of serving.
        with LocalStack(["--log-level=warning"]) as stack:
            if not stack.start_backend(engine):
                raise RuntimeError(f"{engine} did not start")
    with LocalStack(["--log-level=warning"]) as stack, tempfile.TemporaryDirectory() as scratch:
        yield start_kokoro(stack)
        stack.start_backend("piper")
        stack.start_router([backend.address for backend in stack.children])
        yield from asyncio.run(measure(stack, Path(scratch)))
