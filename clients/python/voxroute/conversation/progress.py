"""How much of a turn its listener has heard."""

import re
import unicodedata
from array import array
from bisect import bisect_right

from voxroute.conversation.player import Player
from voxroute.v1 import conversation_pb2, events_pb2

_ENDS_A_CLAUSE = re.compile(r"FULL STOP|COMMA\b|COLON|QUESTION|EXCLAMATION|INTERROBANG|DANDA")


class Progress:
    """Follows one turn's words and audio on their way to the listener."""

    def __init__(self, player: Player) -> None:
        self.sent_seconds = 0.0
        self._player = player
        self._end_in_call = 0.0
        """Where its audio so far ends in that of the whole call."""
        self._mark: tuple[float, float] | None = None
        self._frozen_at: float | None = None
        self._word_middles, self._word_ends = array("d"), array("L")

    def add_words(self, times: events_pb2.WordTimes) -> None:
        for word in times.words:
            self._word_middles.append((word.start_seconds + word.end_seconds) / 2)
            self._word_ends.append(word.text_end)

    def add_audio(self, seconds: float) -> None:
        """The player has just been sent it."""
        if self._mark:  # A player that ran dry has not been playing meanwhile.
            self.mark(self.played_seconds())
        self.sent_seconds += seconds
        self._end_in_call = self._player.sent_seconds

    def mark(self, played_seconds: float) -> None:
        self._mark = played_seconds, self._player.clock()

    def freeze(self, played_seconds: float) -> None:
        self._frozen_at = played_seconds

    def played_seconds(self) -> float:
        """By the last mark, or else by the call's player."""
        if self._frozen_at is not None:
            return self._frozen_at
        if self._mark:
            seconds, marked_at = self._mark
            return min(self.sent_seconds, seconds + self._player.clock() - marked_at)
        sent_since = self._player.sent_seconds - self._end_in_call
        unplayed = max(0.0, self._player.seconds_in_player() - sent_since)
        return max(0.0, self.sent_seconds - unplayed)

    def account(
        self, text: str, played_seconds: float, *, is_whole: bool
    ) -> conversation_pb2.Interrupted:
        """`is_whole` says that every word of the text has its time."""
        played_seconds = min(played_seconds, self.sent_seconds)
        cut = self._heard_length(text, played_seconds, is_whole)
        return conversation_pb2.Interrupted(
            heard=conversation_pb2.TextSpan(start=0, end=cut, text=text[:cut]),
            unheard=conversation_pb2.TextSpan(start=cut, end=len(text), text=text[cut:]),
            played_ms=round(played_seconds * 1000),
        )

    def _heard_length(self, text: str, played_seconds: float, is_whole: bool) -> int:
        count = bisect_right(self._word_middles, played_seconds) if played_seconds else 0
        if is_whole and played_seconds and count == len(self._word_middles):
            return len(text)
        if not count:
            return 0
        end = self._word_ends[count - 1]
        while end < len(text) and _closes_a_word(text[end]):
            end += 1
        return end


def _closes_a_word(mark: str) -> bool:
    category, name = unicodedata.category(mark), unicodedata.name(mark, "")
    if category in ("Pe", "Pf") or mark in "…\"'*_`":
        return True
    return category == "Po" and "INVERTED" not in name and bool(_ENDS_A_CLAUSE.search(name))
