"""Which words of a sentence can be spoken before the rest of it is written, or read by a model."""

from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

from voxroute_core.text.length import spoken_length
from voxroute_core.text.lexicon import Lexicon
from voxroute_core.text.normalize.english.rule import CLAUSE_CHARACTERS
from voxroute_core.text.pronunciation import homographs
from voxroute_core.text.segments import Segment

LOOK_AHEAD = 3
"""Words that a model reads past an excerpt. With fewer, it takes the excerpt for an ending."""
LONGEST_WHOLE_OPENING, USUAL_OPENING = 60, 45
"""A longer first sentence opens with an excerpt, which with its look-ahead is about this long."""
MIN_WORDS = 3
# About a second of speech, in which the next part is computed.
_MIN_LENGTH = 15
# The places for a seam that a backend may choose from.
_OPENING_CHOICES, _LATER_CHOICES = 2, 3
_PLAIN_WORD = regex.compile(r"\p{L}[\p{Ll}\p{Lo}\p{M}'-]*")
# Money, a small number, a time of day or a title, with its punctuation.
_SELF_CONTAINED = regex.compile(
    r"(?:\p{Sc}\d[\d,.]*|\d\d?(?:st|nd|rd|th|%|(?::\d\d)?(?: ?[ap]m| ?[AP]M)?)|Mrs?\.|Ms\.),? "
)


class Draft(NamedTuple):
    """A sentence that is still being written."""

    segment: Segment
    settled: int
    """So many of its first words are read the same way, however it goes on."""

    @classmethod
    def of(cls, segment: Segment, lexicon: Lexicon) -> "Draft":
        look_ahead = max(LOOK_AHEAD, lexicon.most_words - 1)
        unsettled_from = homographs.first_unsettled(segment.text) if segment.hints else None
        words = segment.words
        is_plain = [_is_plain(segment.text[word.start : word.end], word.caption) for word in words]
        characters_after, settled = sum(len(word.caption) for word in words), 0
        for index, word in enumerate(words[:-look_ahead]):
            characters_after -= len(word.caption)
            is_complete = _SELF_CONTAINED.fullmatch(word.caption) and all(
                is_plain[index + 1 : index + 1 + LOOK_AHEAD]
            )
            # The rules for other numbers, capitals and symbols look along the rest of the clause.
            if not (is_plain[index] or is_complete or characters_after >= CLAUSE_CHARACTERS):
                break
            if unsettled_from is not None and word.end > unsettled_from:
                break
            settled += 1
        return cls(segment, settled)

    def excerpt(self, said_until: int, limit: int) -> Segment | None:
        """All that can be spoken now, if that is worth a seam."""
        said = words_before(self.segment, said_until)
        # Too long a draft keeps only the last of its words that were said.
        dropped = max(0, said - LOOK_AHEAD) if spoken_length(self.segment.text) > limit else 0
        piece = next(self.segment.from_word(dropped).split_to_fit(limit))
        latest = min(self.settled - dropped, len(piece.words) - LOOK_AHEAD)
        earliest = _earliest_stop(piece, said - dropped)
        if not said and latest - earliest + 1 < _OPENING_CHOICES:
            return None
        if not said:  # A short first excerpt is heard sooner.
            return _with_stops(piece, range(earliest, earliest + _OPENING_CHOICES))
        return _with_stops(piece, range(max(earliest, latest + 1 - _LATER_CHOICES), latest + 1))


def opening_of(segment: Segment) -> Segment | None:
    """The first words of a whole sentence, if they would be heard sooner by themselves."""
    if spoken_length(segment.text) <= LONGEST_WHOLE_OPENING:
        return None
    earliest = _earliest_stop(segment, 0)
    opening = _with_stops(segment, range(earliest, earliest + _OPENING_CHOICES))
    return opening if opening and len(opening.words) < len(segment.words) else None


def words_before(segment: Segment, position: int) -> int:
    """How many of its words start before this place in the caller's text."""
    return sum(1 for _ in takewhile(lambda word: word.source_start < position, segment.words))


def _is_plain(spoken: str, caption: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(spoken)) and spoken in caption


def _earliest_stop(segment: Segment, first: int) -> int:
    words = segment.words
    places = range(first + MIN_WORDS, len(words))
    return next(
        (i for i in places if words[i].start - words[first].start >= _MIN_LENGTH), len(words)
    )


def _with_stops(segment: Segment, stops: range) -> Segment | None:
    """Cut after its look-ahead. Where no spaces divide words, a cut could change their reading."""
    count = stops.stop - 1 + LOOK_AHEAD
    if not stops or count > len(segment.words):
        return None
    for before, word in pairwise(segment.words[stops.start - 1 : stops.stop]):
        is_apart = " " in segment.text[before.end : word.start]
        if not is_apart or before.source_start >= word.source_start:
            return None
    return replace(segment.first_words(count), stops=stops)
