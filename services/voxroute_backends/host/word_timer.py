"""Gives every word of a segment one time, whatever its engine reports."""

from collections.abc import Iterable, Iterator

from voxroute_backends.engine import EngineRequest
from voxroute_core.audio.samples import RawAudio, audible_span
from voxroute_core.base.words import RawWordTimes, WordTime
from voxroute_core.text.length import spoken_length

# A first chunk that has this share of the expected speech, and then falls silent, is all of it.
_SHARE_OF_A_WHOLE_SEGMENT = 0.6
_CLOSING_SILENCE_SECONDS = 0.005


class WordTimer:
    """Stands between an engine's output for one segment and its reader.

    Times wait for the next audio, so an engine that fails before it speaks has reported nothing.
    """

    def __init__(self, request: EngineRequest, expected_seconds: float) -> None:
        self._text = request.text
        self._words = request.words
        self._due = request.stop_words.start or len(request.words)
        self._expected_seconds = expected_seconds
        self._waiting: list[RawWordTimes] = []
        self._timed_words = 0
        self._timed_seconds = 0.0
        self._audio_seconds = 0.0

    def push(self, output: RawAudio | RawWordTimes) -> Iterator[RawAudio | RawWordTimes]:
        if isinstance(output, RawWordTimes):
            self._accept(output.times, estimated=output.estimated)
            return
        if self._words and not self._timed_words:
            self._accept(self._estimate(output), estimated=True)
        self._audio_seconds += output.seconds
        yield from self._release()
        yield output

    def finish(self) -> list[RawWordTimes]:
        """Words that are still without a time were never said, and take none."""
        last = WordTime(self._due - 1, self._timed_seconds, self._timed_seconds)
        self._accept([last], estimated=True)
        return self._release()

    def _release(self) -> list[RawWordTimes]:
        waiting, self._waiting = self._waiting, []
        return waiting

    def _accept(self, times: Iterable[WordTime], *, estimated: bool) -> None:
        orderly = []
        for time in times:
            if self._timed_words <= time.word < len(self._words):
                start = max(self._timed_seconds, time.start_seconds)
                end = max(start, time.end_seconds)
                skipped = range(self._timed_words, time.word)
                orderly += [WordTime(word, start, start) for word in skipped]
                orderly.append(WordTime(time.word, start, end))
                self._timed_words, self._timed_seconds = time.word + 1, end
        if orderly:
            self._waiting.append(RawWordTimes(orderly, estimated))

    def _estimate(self, chunk: RawAudio) -> Iterator[WordTime]:
        """Shares the speech out by length, if it starts in this chunk."""
        span = audible_span(chunk.levelled())
        if span is None:
            return
        onset, ending = (sample / chunk.sample_rate for sample in span)
        seconds = ending - onset
        is_whole = (
            seconds >= _SHARE_OF_A_WHOLE_SEGMENT * self._expected_seconds
            and chunk.seconds - ending >= _CLOSING_SILENCE_SECONDS
        )
        if not is_whole:
            seconds = max(seconds, self._expected_seconds)
        first = self._words[0].start
        seconds_per_unit = seconds / spoken_length(self._text[first : self._words[-1].end])

        def time_at(position: int) -> float:
            units = spoken_length(self._text[first:position])
            return self._audio_seconds + onset + units * seconds_per_unit

        for index, word in enumerate(self._words):
            yield WordTime(index, time_at(word.start), time_at(word.end))
