"""Measures a voice with one call at a time."""

import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from statistics import median
from typing import TypeVar

from voxroute.cli.bench import texts
from voxroute.cli.bench.call import Caller, Take, TimedCall, was_refused
from voxroute.cli.bench.results import (
    BackendResult,
    Length,
    Percentiles,
    Plan,
    Rendering,
    Sample,
    Sentence,
    Written,
)
from voxroute.cli.bench.truncation import checked_by_duration
from voxroute.errors import VoxrouteError

STAGE_SECONDS = 120
_LENGTHS = (25, 90, 300, 1000, 3000)
_CALLS_FOR_SHORT_TEXTS, _SHORT_TEXT = 3, 300
# None has a comma, where a server could cut written text without marking a seam.
_SAMPLE_TEXTS = (texts.SENTENCES[2], texts.SENTENCES[10], texts.WRITTEN_SENTENCE)
_WRITTEN_CALLS = 5
_NO_EXACT = "it has no exact samples, since the server is too old to be asked for them"

_T = TypeVar("_T")


@dataclass
class Recordings:
    """Audio by its text: PCM to be scored, and MP3 to be listened to."""

    pcm: dict[str, bytes] = field(default_factory=dict)
    mp3: dict[tuple[str, Rendering], bytes] = field(default_factory=dict)


@dataclass
class SingleCalls:
    """Each stage fills in the result as it goes, so a failure keeps what came before it."""

    caller: Caller
    plan: Plan
    result: BackendResult
    recordings: Recordings
    show: Callable[[str], None]

    async def first_audio(self) -> None:
        warm_up = await self.caller.timed(texts.SHORT_SENTENCE, batch=True)
        self.result.hardware = warm_up.hardware
        sentences = self.result.sentences
        wanted = list(islice(cycle(texts.SENTENCES), self.plan.sentences))
        for text in self._in_time("first audio", wanted):
            call, live = await _live_if_admitted(partial(self.caller.timed, text))
            self.recordings.pcm.setdefault(text, bytes(call.audio))
            first_audio_ms, seconds = round(call.first_audio_ms, 1), round(call.audio_seconds, 3)
            sentences.append(
                Sentence(text, first_audio_ms, call.server_first_audio_ms, seconds, live)
            )
            self.result.first_audio_ms = Percentiles.of([s.first_audio_ms for s in sentences])

    async def written(self) -> None:
        wanted = [texts.WRITTEN_SENTENCE] * min(self.plan.sentences, _WRITTEN_CALLS)
        calls = []
        for text in self._in_time("word by word", wanted):
            try:
                calls.append(await self.caller.timed(text, written=True))
            except VoxrouteError as error:
                if not was_refused(error):
                    raise
                self.result.notes.append("a sentence written word by word was refused")
                return
            self.result.written = Written(
                round((len(text.split()) - 1) / texts.WORDS_PER_SECOND * 1000, 1),
                Percentiles.of([call.first_audio_ms for call in calls]),
                round(max(call.longest_gap_ms for call in calls), 1),
            )

    async def lengths(self) -> None:
        most = self.plan.max_characters
        wanted = [*(length for length in _LENGTHS if length < 0.8 * most), most]
        for length in self._in_time("text lengths", wanted):
            count = _CALLS_FOR_SHORT_TEXTS if length <= _SHORT_TEXT else 1
            calls = [
                await self.caller.timed(texts.fresh_text(length), batch=True) for _ in range(count)
            ]
            self.result.lengths.append(
                Length(
                    round(median(len(call.text) for call in calls)),
                    round(median(t.last_audio_seconds / t.audio_seconds for t in calls), 4),
                    round(median(call.audio_seconds for call in calls), 3),
                )
            )
            if length == most and length > _SHORT_TEXT:
                self._keep_long(calls[0])

    async def long_sentence(self) -> None:
        self._keep_long(await self.caller.timed(texts.LONG_SENTENCE, batch=True))

    async def samples(self) -> None:
        for text in self._in_time("samples", _SAMPLE_TEXTS):
            if exact := await self._exact_take(text):
                self._keep_sample(text, "exact", exact)
            elif _NO_EXACT not in self.result.notes:
                self.result.notes.append(_NO_EXACT)
            take = partial(self.caller.take, text)
            streamed, live = await _live_if_admitted(take)
            self._keep_sample(text, "streamed", streamed)
            if live:  # Batch work waits for whole sentences, however they are written.
                written, _ = await _live_if_admitted(partial(take, written=True))
                self._keep_sample(text, "written", written)

    async def _exact_take(self, text: str) -> Take | None:
        """An older router ignores the option, and a newer one refuses it for an older backend."""
        try:
            take = await self.caller.take(text, batch=True, exact=True)
        except VoxrouteError as error:
            if error.field != "config.exact":
                raise
            return None
        return take if take.is_exact else None

    def _keep_sample(self, text: str, rendering: Rendering, take: Take) -> None:
        self.recordings.mp3[text, rendering] = bytes(take.mp3)
        self.result.samples.append(Sample(text, rendering, take.seams))

    def _keep_long(self, call: TimedCall) -> None:
        self.recordings.pcm[call.text] = bytes(call.audio)
        checked = checked_by_duration(call.text, call.audio_seconds, self.result.sentences)
        self.result.long_texts.append(checked)
        self.result.truncated = self.result.truncated or checked.truncated

    def _in_time(self, stage: str, items: Iterable[_T]) -> Iterator[_T]:
        """As many as can begin within the stage's time."""
        wanted, end = list(items), time.monotonic() + STAGE_SECONDS
        for done, item in enumerate(wanted):
            if done and time.monotonic() > end:
                self.result.notes.append(
                    f"{stage}: only {done} of {len(wanted)} fitted into {STAGE_SECONDS} s"
                )
                return
            self.show(f"{stage}, {done + 1} of {len(wanted)}")
            yield item


async def _live_if_admitted(call: Callable[..., Awaitable[_T]]) -> tuple[_T, bool]:
    try:
        return await call(), True
    except VoxrouteError as error:
        if not was_refused(error):
            raise
    return await call(batch=True), False
