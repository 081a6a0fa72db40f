"""The operator's and the caller's own pronunciations."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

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
        self._lengths = {len(written) for written in self._entries}
        self._longest = max(self._lengths, default=0)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def most_words(self) -> int:
        """That one entry spans."""
        return max((len(_PIECE.findall(written)) for written in self._entries), default=0)

    def find(self, text: str) -> Iterator[tuple[int, int, Override]]:
        """Whole-word matches, the longest at each place, without overlap."""
        if not self._entries:
            return
        pieces = [piece.span() for piece in _PIECE.finditer(text)]
        ends, position = [end for _, end in pieces], 0
        for index, (start, _) in enumerate(pieces):
            if start < position:
                continue
            for end in reversed(ends[index : bisect_right(ends, start + self._longest)]):
                if end - start in self._lengths and (entry := self._lookup(text[start:end])):
                    position = end
                    yield start, end, entry
                    break

    def _lookup(self, written: str) -> Override | None:
        found = [self._entries[key] for key in (written, written.lower()) if key in self._entries]
        return max(found, key=lambda ranked: ranked[0])[1] if found else None
