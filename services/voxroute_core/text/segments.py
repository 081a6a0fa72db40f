"""The pieces in which text is spoken."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from voxroute_core.base.words import Hint
from voxroute_core.text.length import spoken_length
from voxroute_core.text.sentence import CLAUSE_PAUSE, WORD_PAUSE

_BREAKS = (
    (re.compile(r"[,;:—–] |[，、；：،] ?"), CLAUSE_PAUSE),
    (re.compile(" "), WORD_PAUSE),
)


class SpokenWord(NamedTuple):
    """One written word, however many it takes to say."""

    start: int
    """In the segment's text."""
    end: int
    source_start: int
    """In the caller's text."""
    source_end: int
    caption: str
    phonemes: str = ""


@dataclass(frozen=True, slots=True)
class Segment:
    """Text for one run of an engine, as it is to be said."""

    text: str
    words: Sequence[SpokenWord]
    pause_seconds: float
    """The silence that follows it."""
    rate: float
    source_start: int
    """The span of its whole sentence in the caller's text."""
    source_end: int
    hints: Sequence[Hint] = ()
    volume: float = 1.0
    stops: range = range(0)
    """An excerpt's speech ends before one of these words. The rest is there for the intonation."""

    def split_to_fit(self, limit: int) -> Iterator["Segment"]:
        """Pieces no longer than `limit`, cut at clauses, else at words, else anywhere."""
        start = 0
        while start < len(self.text):
            end, pause_seconds = self._cut(start, limit)
            piece = self._part(start, end, pause_seconds)
            if piece.words:
                yield piece
            start = end + self.text.startswith(" ", end)

    def from_word(self, index: int) -> "Segment":
        start = self.words[index].start if index else 0
        return self._part(start, len(self.text), self.pause_seconds)

    def first_words(self, count: int) -> "Segment":
        end = self.words[count].start if count < len(self.words) else len(self.text)
        return self._part(0, end, self.pause_seconds)

    def _cut(self, start: int, limit: int) -> tuple[int, float]:
        end = min(start + limit, len(self.text))
        while (excess := spoken_length(self.text[start:end]) - limit) > 0:
            end -= max(1, excess // 3)
        if end == len(self.text):
            return end, self.pause_seconds
        near = [word for word in self.words if word.start < end and word.end > start]
        inside = {place for word in near for place in range(word.start + 1, min(word.end, end + 1))}
        # Inside a written word, such as a long number, only when there is no other place.
        for avoided in (inside, set()):
            for pattern, pause_seconds in _BREAKS:
                found = pattern.finditer(self.text, start + (end - start) // 3, end)
                if places := [match.end() for match in found if match.end() not in avoided]:
                    return places[-1], pause_seconds
        return max(end, start + 1), WORD_PAUSE

    def _part(self, start: int, end: int, pause_seconds: float) -> "Segment":
        text = self.text[start:end].rstrip()
        if text == self.text:
            return self
        words = [
            word._replace(
                start=max(word.start - start, 0),
                end=min(word.end - start, len(text)),
                caption=word.caption if word.start >= start else "",
                phonemes=word.phonemes if word.start >= start else "",
            )
            for word in self.words
            if word.start < start + len(text) and word.end > start
        ]
        hints = [
            hint._replace(start=hint.start - start, end=hint.end - start)
            for hint in self.hints
            if start <= hint.start and hint.end <= start + len(text)
        ]
        return replace(self, text=text, words=words, hints=hints, pause_seconds=pause_seconds)
