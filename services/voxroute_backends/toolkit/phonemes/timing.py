"""Word times from a model's own durations."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from voxroute_backends.engine import (
    SEAM_SECONDS,
    EngineRequest,
    Speech,
    TimedSpeech,
    boundary_before,
)
from voxroute_backends.phoneme import Run
from voxroute_backends.toolkit.phonemes.seams import best_stop
from voxroute_core.audio.samples import silence
from voxroute_core.base.words import RawWordTimes, WordTime


class Heard(NamedTuple):
    """The seconds of a run that will be played. Before them may be silence, and after, nothing."""

    start: float = 0.0
    end: float = math.inf

    def frames(self, frame_seconds: float, count: int) -> range:
        """Of so many."""
        end = math.ceil(min(self.end / frame_seconds, count))
        return range(int(self.start / frame_seconds), end)


WHOLE = Heard()


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A run whose timing a model has settled, but whose audio it has yet to compute."""

    spans: Sequence[tuple[float, float]] | None = None
    """When each phoneme starts and ends, in seconds into the run. None if the model never tells."""
    seconds: float = 0.0
    speak: Callable[[Heard], Speech]


def timed_speech(
    runs: Iterable[Run], read: Callable[[Run], Reading], request: EngineRequest, sample_rate: int
) -> TimedSpeech:
    """The runs' audio, each after the times of its words."""
    runs = list(runs)
    stop = best_stop(runs, request.stop_words) if request.stop_words else None
    first_word_is_due = any(map(_words, runs))
    times: dict[int, WordTime] = {}
    unspoken: list[tuple[float, Reading]] = []
    offset = 0.0
    for run, following in pairwise([*runs, []]):
        reading = read(run)
        if reading.spans is None:
            yield from reading.speak(WHOLE)
            continue
        yield silence(0)
        for (_, word), (start, end) in zip(run, reading.spans, strict=True):
            if word is not None:
                began = times[word].start_seconds if word in times else offset + start
                times[word] = WordTime(word, began, offset + end)
        unspoken.append((offset, reading))
        offset += reading.seconds
        # Audio waits for a word that ends in the next run. It also waits for the first word,
        # or the host would take it that no times are coming.
        if _words(run) & _words(following) or (first_word_is_due and not times):
            continue
        if said := [time for time in times.values() if stop is None or time.word < stop]:
            yield RawWordTimes(said)
        heard_from = _heard_from(times.values(), request.resume_word)
        seam = None if stop is None else boundary_before(stop, times.values())
        heard_to = math.inf if seam is None else seam + SEAM_SECONDS * request.stretch
        while unspoken and unspoken[0][0] < heard_to:
            began, reading = unspoken.pop(0)
            heard = Heard(min(max(heard_from - began, 0.0), reading.seconds), heard_to - began)
            yield from _up_to(reading.speak(heard), heard.end * sample_rate)
        if heard_to < math.inf:
            return
        times, first_word_is_due = {}, False


def _up_to(speech: Speech, count: float) -> Speech:
    with closing(speech):
        for samples in speech:
            if len(samples) >= count:
                yield samples[: round(count)]
                return
            count -= len(samples)
            yield samples


def _heard_from(times: Collection[WordTime], resume_word: int) -> float:
    if not any(time.word < resume_word for time in times):
        return 0.0
    seam = boundary_before(resume_word, times)
    return max(time.end_seconds for time in times) if seam is None else seam


def _words(run: Run) -> set[int]:
    return {phoneme.word for phoneme in run if phoneme.word is not None}
