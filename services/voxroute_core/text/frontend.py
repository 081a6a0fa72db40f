"""The text front end of one stream: deltas in, sentences, pauses, marks and omissions out."""

from collections.abc import Iterator

import regex

from voxroute_core.base.languages import primary_language
from voxroute_core.text.asides.filter import AsideFilter
from voxroute_core.text.boundaries import looks_finished
from voxroute_core.text.markdown import MarkdownScanner
from voxroute_core.text.omission import Omission
from voxroute_core.text.pauses import DEFAULT_PAUSES, Pauses
from voxroute_core.text.sentence import Mark, Pause, Sentence
from voxroute_core.text.splitter import Splitter
from voxroute_core.text.ssml import SsmlScanner

Item = Sentence | Pause | Mark | Omission

# Words are passed over in runs, while each other character has its own rules tried.
_PLAIN, _MARK_COST = r"\p{L}\p{M}\p{N} ", 8
_MARK = regex.compile(f"[^{_PLAIN}]")
# So little that even the worst text takes a millisecond or two.
_SLICE = regex.compile(f"(?s)(?:[{_PLAIN}]{{1,{_MARK_COST}}}|.){{1,24}}")
_MIN_OPENING = 80


def slices(delta: str) -> Iterator[str]:
    return (found[0] for found in _SLICE.finditer(delta))


def reading_cost(text: str) -> int:
    """As so many letters."""
    return len(text) + (_MARK_COST - 1) * len(_MARK.findall(text))


class Frontend:
    """It knows nothing of time: whoever feeds it decides when a wait has been long enough."""

    def __init__(
        self, *, language: str | None, ssml: bool, pauses: Pauses = DEFAULT_PAUSES
    ) -> None:
        self._splitter = Splitter(language and primary_language(language), pauses)
        self._scanner = (SsmlScanner if ssml else MarkdownScanner)(self._splitter)
        self._asides = AsideFilter(self._scanner, ssml=ssml)
        self._opening = ""
        self._opening_length = _MIN_OPENING

    @property
    def opening(self) -> str:
        """The start of the text to tell its language by: a first sentence, and more if short."""
        return (self._opening + self._splitter.pending)[: self._opening_length]

    @property
    def knows_opening(self) -> bool:
        """Whether more text would leave `opening` as it is."""
        return len(self.opening) == self._opening_length

    @property
    def is_waiting(self) -> bool:
        return bool(self._splitter.pending) or self._holds_words

    @property
    def looks_finished(self) -> bool:
        return looks_finished(self._splitter.pending) and not self._holds_words

    @property
    def _holds_words(self) -> bool:
        return self._scanner.holds_words or self._asides.holds_word

    @property
    def has_clause(self) -> bool:
        return self._splitter.clause_end() is not None

    def push(self, delta: str) -> Iterator[list[Item]]:
        """Works a slice at a time, and yields what each one released."""
        return map(self.push_slice, slices(delta))

    def push_slice(self, text: str) -> list[Item]:
        self._asides.push(text)
        self._splitter.advance()
        return self._take()

    def draft(self) -> Sentence:
        return self._splitter.draft()

    def release_clause(self) -> list[Item]:
        self._splitter.release_clause()
        return self._take()

    def flush(self) -> list[Item]:
        """Releases all the text so far. Half a tag, link or aside waits for its other half."""
        self._asides.flush()
        self._scanner.flush()
        self._splitter.flush()
        return self._take()

    def close(self) -> list[Item]:
        self._asides.close()
        self._scanner.close()
        self._splitter.flush()
        return self._take()

    def _take(self) -> list[Item]:
        items, self._splitter.released = self._splitter.released, []
        for item in items:
            if isinstance(item, Sentence) and len(self._opening) < _MIN_OPENING:
                if not self._opening:
                    self._opening_length = max(len(item.text), _MIN_OPENING)
                self._opening += item.text + " "
        return items
