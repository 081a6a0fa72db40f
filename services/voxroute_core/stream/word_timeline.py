"""Places a segment's words in the stream's time, across excerpts and failovers."""

from collections import deque
from typing import NamedTuple

from voxroute.v1 import events_pb2
from voxroute_core.base.words import RawWordTimes, WordTime
from voxroute_core.text.segments import Segment


class _Due(NamedTuple):
    time: WordTime
    estimated: bool


class WordTimeline:
    """A word's time is given only as its audio leaves, since a failover would move later words."""

    def __init__(self) -> None:
        self._waiting: deque[_Due] = deque()
        self._last_end = 0.0
        self._placed = 0
        self._exact_ends: list[float] = []
        self._repeats = 0
        """Words to come that had their times in an excerpt, or before a failover."""
        self.follows_seam = False
        """Of the next word."""

    def restart(self) -> None:
        """A new attempt at a segment begins."""
        self._waiting.clear()
        self._placed, self._exact_ends = 0, []

    def expect(self, raw: RawWordTimes) -> None:
        self._waiting.extend(_Due(time, raw.estimated) for time in raw.times)

    def place(
        self, segment: Segment, began: float, shift: float, until: float
    ) -> events_pb2.WordTimes:
        """The words that start before `until`. `shift` leads from engine time to stream time."""
        message = events_pb2.WordTimes()
        while self._waiting:
            (index, start, end), estimated = self._waiting[0]
            if start == end:  # It makes no sound, and may lie in silence that was cut.
                start = end = -shift
            if start + shift >= until:
                break
            self._waiting.popleft()
            self._placed += 1
            if not estimated:
                self._exact_ends.append(end + shift)
            if self._repeats:
                self._repeats -= 1
                continue
            word = segment.words[index]
            start = max(start + shift, began, self._last_end)
            self._last_end = max(end + shift, start)
            message.words.add(
                text_start=word.source_start,
                text_end=word.source_end,
                start_seconds=start,
                end_seconds=self._last_end,
                estimated=estimated,
                spoken=segment.text[word.start : word.end],
                caption=word.caption,
                follows_seam=self.follows_seam,
            )
            self.follows_seam = False
        return message

    @property
    def placed(self) -> int:
        """How many of the attempt's first words have their times."""
        return self._placed

    def whole_words(self, sent_seconds: float) -> int:
        """How many of the attempt's first words are surely all sent. Estimates are not sure."""
        cut = (index for index, end in enumerate(self._exact_ends) if end > sent_seconds + 1e-3)
        return next(cut, len(self._exact_ends))

    def rewind(self, first_word: int) -> None:
        """The next attempt's text starts at this word of the last one's."""
        self._repeats += self._placed - first_word
        self.restart()

    def skip(self, count: int) -> None:
        """The next attempt's text starts with so many words that have been said."""
        self._repeats += count
        self.restart()

    def end_sentence(self) -> None:
        self._repeats = 0
