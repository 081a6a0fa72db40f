"""What a rule is, and how one looks at the words around its match."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from voxroute_core.text.normalize.english.dialect import Dialect
from voxroute_core.text.tables import table as table

Match = re.Match[str]
Reader = Callable[[Match, Dialect], str | None]

# An abbreviation's dot, unless it also ends the sentence.
DOT = r"""(?:\.(?!["')\]]*$))?"""
# The end of an item: "5 m" is not the start of "5 miles", nor "1.2" of "1.2.3".
END = r"(?![^\W_]|\.[0-9])"
# What joins the two ends of a range.
DASH = r"(?:[-–—~]| [-–] )"

_CONTEXT_CHARACTERS = 40
CLAUSE_CHARACTERS = 80
_NEXT_WORD = re.compile(r" ([^\W\d_]+)")
_NOT_PLURAL = table(
    "afterwards always as does expires has his is its perhaps plus thanks this was works"
)
_IRREGULAR_PLURALS = table("children feet men people women")


class Rule(NamedTuple):
    """One kind of written item. `read` returns None to leave a match to later rules."""

    pattern: re.Pattern[str]
    read: Reader


def rule(pattern: str) -> Callable[[Reader], Rule]:
    return lambda read: Rule(re.compile(pattern), read)


def any_of(spellings: Iterable[str]) -> str:
    """A pattern for the longest of `spellings` that fits."""
    ordered = sorted(spellings, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, ordered))})"


def text_before(match: Match) -> str:
    """Enough to hold the clause that leads up to the match."""
    return match.string[max(0, match.start() - CLAUSE_CHARACTERS) : match.start()]


def text_after(match: Match) -> str:
    """Enough to hold the rest of the clause."""
    return match.string[match.end() : match.end() + CLAUSE_CHARACTERS]


def words_before(match: Match) -> list[str]:
    """The last few words before the match, as written."""
    start = match.start()
    return match.string[max(0, start - _CONTEXT_CHARACTERS) : start].split()


def word_before(match: Match) -> str:
    before = words_before(match)
    return before[-1].lstrip("(\"'") if before else ""


def word_after(match: Match) -> str:
    """The next word, or "" if punctuation or a number comes first."""
    following = _NEXT_WORD.match(match.string, match.end())
    return following[1] if following else ""


def looks_plural(word: str) -> bool:
    if word in _IRREGULAR_PLURALS:
        return True
    return word.islower() and word[-1] == "s" and word[-2:] != "ss" and word not in _NOT_PLURAL


def counts_something(match: Match) -> bool:
    """Whether a plural seems to follow, as in "1906 tickets"."""
    return looks_plural(word_after(match))


def is_attributive(match: Match) -> bool:
    """Whether the match describes a noun, which keeps it singular: "a $5 bill"."""
    return word_before(match).lower() in ("a", "an") and bool(word_after(match))
