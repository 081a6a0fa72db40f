"""When a stream speaks from a sentence that is still being written."""

import math

from voxroute_core.audio.playback import Playback
from voxroute_core.request.options import SpeechOptions
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.roles import Role
from voxroute_core.text.excerpts import Draft
from voxroute_core.text.splitter import MAX_SENTENCE

# It waits for more words until the listener has only this, and twice the usual wait, in hand.
_MARGIN_SECONDS = 0.3


class DraftGate:
    """The later a draft is spoken from, the more of its sentence is known, and the fewer seams."""

    def __init__(self, options: SpeechOptions, placement: Placement, playback: Playback) -> None:
        self._options = options
        self._placement = placement
        self._playback = playback
        self._was_declined = False

    def seconds_until_due(self) -> float:
        if self._options.batch or self._options.exact:
            return math.inf
        spare = self._playback.seconds_in_hand() - _MARGIN_SECONDS
        if not self._placement.is_placed:
            return math.inf if self._was_declined else spare
        chosen = self._placement.reservation.chosen
        return spare - 2 * chosen.first_audio_ms / 1000 if chosen.speaks_excerpts else math.inf

    def admits(self, draft: Draft, role: Role, said_until: int) -> bool:
        """A stream is not placed for a draft that its voice could do nothing with."""
        if not (excerpt := draft.excerpt(said_until, MAX_SENTENCE)):
            return False
        is_able = self._placement.would_speak_excerpts(self._options, role, excerpt.text)
        self._was_declined = not is_able
        return is_able
