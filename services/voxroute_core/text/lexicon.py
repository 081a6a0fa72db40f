"""The operator's and the caller's own pronunciations."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Self

import regex

from voxroute_core.text.characters import cleaned_text
from voxroute_core.text.sentence import Override

MAX_ENTRIES, MAX_WRITTEN, MAX_PRONUNCIATION = 1000, 100, 200
# Chinese and Japanese have no spaces, so there a word may start or end at any character.
_SPACED = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_PIECE = regex.compile(rf"(?V1){_SPACED}+(?:(?<=\d)[.,]\d+)*|\S")


def checked_entry(written: str, spoken: str, phonemes: str) -> Override:
    """Raises `ValueError` with the cause."""
    if len(written) > MAX_WRITTEN or len(spoken) + len(phonemes) > MAX_PRONUNCIATION:
        raise ValueError(
            f"may have {MAX_WRITTEN} characters written, and {MAX_PRONUNCIATION} of pronunciation"
        )
    written = cleaned_text(written)
    if not written or bool(spoken.strip()) == bool(phonemes.strip()):
        raise ValueError("needs what is written, and either spoken or phonemes")
    return Override(written, spoken=spoken.strip(), phonemes=phonemes.strip())


class Lexicon:
    """An entry in lower case matches in any case. Later entries replace earlier ones."""

    def __init__(self, entries: Iterable[Override] = ()) -> None:
        self._entries = {entry.written: (rank, entry) for rank, entry in enumerate(entries)}
        self._own_lengths = self._lengths = {len(written) for written in self._entries}
        self._own_most_words = max((len(_PIECE.findall(w)) for w in self._entries), default=0)
        self._below: Lexicon | None = None

    def over(self, below: "Lexicon") -> Self:
        """With `below` for what it lacks, in place of any that it had. No entry is copied."""
        layered = copy(self)
        layered._below, layered._lengths = below, self._own_lengths | below._lengths
        return layered

    def __bool__(self) -> bool:
        return bool(self._lengths)

    @property
    def most_words(self) -> int:
        """That one entry spans."""
        return max(self._own_most_words, self._below.most_words if self._below else 0)

    def find(self, text: str) -> Iterator[tuple[int, int, Override]]:
        """Whole-word matches, the longest at each place, without overlap."""
        if not self:
            return
        longest = max(self._lengths)
        pieces = [piece.span() for piece in _PIECE.finditer(text)]
        ends, position = [end for _, end in pieces], 0
        for index, (start, _) in enumerate(pieces):
            if start < position:
                continue
            for end in reversed(ends[index : bisect_right(ends, start + longest)]):
                if end - start in self._lengths and (entry := self._lookup(text[start:end])):
                    position = end
                    yield start, end, entry
                    break

    def _lookup(self, written: str) -> Override | None:
        found = [self._entries[key] for key in (written, written.lower()) if key in self._entries]
        if found:
            return max(found, key=lambda ranked: ranked[0])[1]
        return self._below._lookup(written) if self._below else None
