"""Collects cleaned-up text, and releases it a sentence at a time."""

from array import array
from dataclasses import asdict, replace

import regex

from voxroute_core.base.languages import primary_language
from voxroute_core.text.boundaries import LOOKAHEAD, MARKS, ends_sentence
from voxroute_core.text.omission import Omission
from voxroute_core.text.pauses import DEFAULT_PAUSES, Ending, Pauses
from voxroute_core.text.sentence import (
    CLAUSE_PAUSE,
    PLACEHOLDER,
    SENTENCE_PAUSE,
    WORD_PAUSE,
    Mark,
    Override,
    Pause,
    Sentence,
    Style,
)

MAX_SENTENCE = 400
_MIN_FIRST_CLAUSE = 12
_LAST_MARKS = 5
"""A full stop, and the quotes and brackets that close after it."""
_SAYABLE = regex.compile(r"[\p{L}\p{N}\p{S}%&@#]")
_LAST_CLAUSE = regex.compile(r"(?r)(?<!\d)[,;:—–] |[，、；：،]")
# Where endless text is cut. A number keeps its neighbours, which decide how it is read.
_CUTS = (
    (_LAST_CLAUSE, CLAUSE_PAUSE),
    (regex.compile(r"(?r)(?<=\p{L}) (?=\p{L})"), WORD_PAUSE),
    (regex.compile(r"(?r) "), WORD_PAUSE),
)
_ENDS_IN_WORD = regex.compile(r"(?r)[^.!?…,;:。！？，、；：।؟ ] ?$")
_CLAUSE_MARKS = ",;，、；"
_CLOSING_MARKS = f"{_CLAUSE_MARKS}.!?:)。！？："
# Where the style changes, these stay with the words that they close or open.
_CLOSES = regex.compile(r"[ .,;:!?…。！？，、；：।؟،\p{Pe}\p{Pf}]|(?<! )[\"']")
_OPENS = regex.compile(r"(?r)(?:[¿¡\p{Ps}]|(?<= )[\"'\p{Pi}])*$")
_SPACED_CHAR = r"(?![\p{Han}\p{Hiragana}\p{Katakana}])[\p{L}\p{N}]"
_TWO_WORDS = regex.compile(f"(?:{_SPACED_CHAR}|[.,;:!?]){_SPACED_CHAR}")


class Splitter:
    """Scanners write to it. What it has released waits in `released`."""

    def __init__(self, language: str | None, pauses: Pauses = DEFAULT_PAUSES) -> None:
        self.language = language
        self.released: list[Sentence | Pause | Mark | Omission] = []
        self.pending = ""
        self.style = Style()
        """Of the text to come. A change ends the segment when its first word does come."""
        self._pending_style = self.style
        self._pauses = pauses
        # A sentence leaves before it is known what it ends, and a pause can only be lengthened.
        self._least_pause = min(SENTENCE_PAUSE, *pauses.values())
        self._ending: Ending | None = None
        """What the last sentence has ended, until its pause is settled."""
        self._last_rate = 1.0
        self._was_cut_short = False
        """A flush released the last sentence in the middle."""
        # Arrays: a backlog of lists would cost ten times the memory, and long collector pauses.
        self._starts, self._ends = array("q"), array("q")
        self._overrides: dict[int, Override] = {}
        self._checked = 0
        self._after_number = self._after_omission = False

    def add(self, text: str, start: int) -> None:
        """Text exactly as the caller wrote it, from this offset."""
        if self._after_omission:
            rest = self._close_gap(text, start)
            text, start = rest, start + len(text) - len(rest)
        while text and self.style is not self._pending_style:
            self._after_number = False
            self.add_for(text[0], start, start + 1)
            text, start = text[1:], start + 1
        if self._after_number and text[:1].isdigit():
            self.add_for(" ", start, start)
        self._after_number = False
        self.pending += text
        end = start + len(text)
        self._starts.extend(range(start, end))
        self._ends.extend(range(start + 1, end + 1))

    def add_for(self, text: str, start: int, end: int) -> None:
        """Text that stands for a span of the caller's."""
        if self._after_omission:
            text = self._close_gap(text, start)
        self._after_number = False
        for char in text:
            if self.style is not self._pending_style:
                self._change_style_before(char)
            if char != " " or self.pending[-1:] not in ("", " "):
                self.pending += char
                self._starts.append(start)
                self._ends.append(end)

    def keep_numbers_apart(self) -> None:
        """Markup was dropped here, and must not join two numbers into one."""
        self._after_number = self.pending[-1:].isdigit()

    def omit(self, omission: Omission) -> None:
        """Reports text that is left out here. What follows closes up to what went before."""
        self.report(omission)
        self._after_omission = True

    def report(self, item: Mark | Omission) -> None:
        self.advance()  # So that what is pending does not depend on the deltas.
        self.released.append(item)

    def add_override(self, override: Override, start: int, end: int) -> None:
        self._overrides[start] = override
        self.add_for(PLACEHOLDER, start, end)

    def end_clause(self, start: int, end: int) -> None:
        self.add_for(", " if _ENDS_IN_WORD.search(self.pending[-2:]) else " ", start, end)

    def end_block(self, ending: Ending = Ending.SENTENCE) -> None:
        """Ends a heading, a list item or a paragraph, as a sentence even if it has no mark."""
        self.advance(complete=True)
        self._strip_end(", ")
        if _ENDS_IN_WORD.search(self.pending[-1:]):
            self.add_for(".", self._ends[-1], self._ends[-1])
        self._release(len(self.pending), SENTENCE_PAUSE)
        self._was_cut_short = False
        if self._ending is Ending.SENTENCE:
            self._ending = ending

    def add_pause(self, seconds: float) -> None:
        self.flush(WORD_PAUSE)  # A segment's own pause follows the speed, and this one must not.
        self.released.append(Pause(seconds))
        self._ending = None

    def flush(self, pause_seconds: float = SENTENCE_PAUSE) -> None:
        self.advance(complete=True)
        self._release(len(self.pending), pause_seconds)

    def clause_end(self) -> int | None:
        """Where the pending text's last whole clause ends, if it is worth saying alone."""
        found = _LAST_CLAUSE.search(self.pending)
        if found and (found.start() >= _MIN_FIRST_CLAUSE or not found[0].isascii()):
            return found.end()
        return None

    def release_clause(self) -> None:
        if end := self.clause_end():
            self._release(end, CLAUSE_PAUSE)

    def draft(self) -> Sentence:
        """The pending text's whole words, short of any mark that may yet end a sentence."""
        text = self.pending[: self.pending.rfind(" ", 0, self._checked) + 1].rstrip()
        return replace(self._sentence(text, WORD_PAUSE), is_draft=True)

    def advance(self, *, complete: bool = False) -> None:
        """Releases every sentence that is safely complete."""
        self._release_sentences(complete=complete)
        if self._ending and _SAYABLE.search(self.pending):
            self._settle_pause()

    def _release_sentences(self, *, complete: bool) -> None:
        marked = self._pending_style.language
        language = primary_language(marked) if marked else self.language
        while True:
            mark = MARKS.search(self.pending, self._checked)
            if mark and mark.start() < MAX_SENTENCE:
                verdict = ends_sentence(self.pending, mark, language, complete=complete)
                if verdict is None:
                    self._checked = mark.start()
                    return
                self._checked = mark.end()
                if verdict:
                    self._release(mark.end(), SENTENCE_PAUSE)
            elif len(self.pending) > MAX_SENTENCE + LOOKAHEAD:
                self._cut_endless_text()
            else:
                self._checked = mark.start() if mark else len(self.pending)
                return

    def _settle_pause(self) -> None:
        """More speech follows. The pause plays while it is written, and never ends a text."""
        seconds = self._pauses[self._ending] if self._ending and not self._was_cut_short else 0
        if seconds > self._least_pause:
            self.released.append(Pause(seconds / self._last_rate, is_break=False))
        self._ending = None

    def _change_style_before(self, char: str) -> None:
        if self.style != self._pending_style and self.pending:
            if _CLOSES.match(self.pending[-1] + char, 1):
                return
            self.advance(complete=True)
            opening = _OPENS.search(self.pending)
            end = opening.start() if opening else len(self.pending)
            ends_clause = self.pending[:end].rstrip().endswith((*_CLAUSE_MARKS, ":", "："))
            self._release(end, CLAUSE_PAUSE if ends_clause else WORD_PAUSE)
        self._pending_style = self.style

    def _close_gap(self, text: str, start: int) -> str:
        """What to add of the text after an omission, without a stray or doubled mark."""
        last = self.pending.rstrip()[-1:]
        if not self.pending:
            text = text.lstrip(_CLOSING_MARKS)
            self._after_omission = not text
            return text.lstrip(" ")
        if last == "(" and text[:1] in (*_CLAUSE_MARKS, ")"):  # As in "([1], [2])".
            if text[0] == ")":
                self._strip_end("( ")
            return self._close_gap(text[1:], start + 1)
        if text and text[0] in _CLOSING_MARKS:
            self._strip_end(f" :{_CLAUSE_MARKS}{text[0]}".replace(")", ""))
        elif _TWO_WORDS.match(self.pending[-1] + text[:1]):
            self._after_omission = False
            self.add_for(" ", start, start)
        self._after_omission = not text
        return text

    def _strip_end(self, chars: str) -> None:
        self.pending = self.pending.rstrip(chars)
        length = len(self.pending)
        del self._starts[length:], self._ends[length:]
        self._checked = min(self._checked, length)

    def _cut_endless_text(self) -> None:
        for pattern, pause_seconds in _CUTS:
            if found := pattern.search(self.pending, MAX_SENTENCE // 3, MAX_SENTENCE):
                self._release(found.end(), pause_seconds)
                return
        self._release(MAX_SENTENCE, WORD_PAUSE)

    def _release(self, end: int, pause_seconds: float) -> None:
        text = self.pending[:end].rstrip()
        if _SAYABLE.search(text):
            self._settle_pause()
            if pause_seconds == SENTENCE_PAUSE:
                pause_seconds = self._least_pause
                self._ending, self._last_rate = Ending.SENTENCE, self._pending_style.rate
                self._was_cut_short = not MARKS.search(text, max(0, len(text) - _LAST_MARKS))
            sentence = self._sentence(text, pause_seconds)
            for index in sentence.overrides:
                del self._overrides[sentence.starts[index]]
            self.released.append(sentence)
        rest = self.pending[end:].lstrip()
        taken = len(self.pending) - len(rest)
        del self._starts[:taken], self._ends[:taken]
        self.pending, self._checked = rest, 0

    def _sentence(self, text: str, pause_seconds: float) -> Sentence:
        """Of the start of the pending text."""
        starts, ends = self._starts[: len(text)], self._ends[: len(text)]
        places = (found.start() for found in regex.finditer(PLACEHOLDER, text))
        overrides = {index: self._overrides[starts[index]] for index in places}
        return Sentence(text, starts, ends, overrides, pause_seconds, **asdict(self._pending_style))
