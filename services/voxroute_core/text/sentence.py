"""What the splitter releases: cleaned-up text that remembers where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

SENTENCE_PAUSE, CLAUSE_PAUSE, WORD_PAUSE = 0.3, 0.18, 0.06
PLACEHOLDER = "\ufffc"
"""Stands in a sentence for text whose reading is already settled."""


@dataclass(frozen=True, slots=True)
class Override:
    """Text with the caller's own instruction on how to say it."""

    written: str
    spoken: str = ""
    phonemes: str = ""
    say_as: str = ""
    date_order: str = ""


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    starts: Sequence[int]
    """For each character, where its span in the caller's text starts."""
    ends: Sequence[int]
    overrides: Mapping[int, Override]
    """By the index of their placeholder."""
    pause_seconds: float
    rate: float
    language: str = ""
    """A tag, if its markup gives one."""
    voice: str = ""
    """The name that its markup gives: a voice id, or another vendor's name for a voice."""
    gender: str = ""
    """`female` or `male`, if its markup asks for one."""
    volume: float = 1.0
    """A multiple of the usual amplitude."""
    is_draft: bool = False
    """These are its whole words so far. It will come again, with more."""


@dataclass(frozen=True, slots=True)
class Style:
    """The fields of a `Sentence` that markup sets. An engine takes one of each for a segment."""

    rate: float = 1.0
    volume: float = 1.0
    language: str = ""
    voice: str = ""
    gender: str = ""


@dataclass(frozen=True, slots=True)
class Mark:
    """A place whose time the caller wants. It is released before the sentence that it is in."""

    name: str
    position: int
    """In the caller's text."""


@dataclass(frozen=True, slots=True)
class Pause:
    """A silence of this length in all, counting the pause that ended the sentence before it."""

    seconds: float
    is_break: bool = True
    """The caller wrote it. Any other comes from the layout, and follows the speed."""
