"""Decides whether the caller's speech stops the turn that they are hearing."""

from dataclasses import dataclass

from voxroute.v1 import conversation_pb2
from voxroute_core.agent.phrases import has_heard_closing_question, is_acknowledgement, is_noise
from voxroute_core.agent.transcriber import Recognised
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.turn import Turn

_LONGEST_ACKNOWLEDGEMENT_SECONDS = 1.2


@dataclass(eq=False)
class Overlap:
    """An utterance that began while a turn was audible."""

    turn: Turn
    is_callers_turn: bool
    """Any word counts: they were asked a question, or have heard nothing to acknowledge."""
    is_long: bool = False

    def is_ignorable(self, said: Recognised) -> bool:
        if self.is_long or self.turn.is_interrupted:
            return False
        if is_noise(said.text):
            return True
        return not self.is_callers_turn and is_acknowledgement(said.text, said.language)


class BargeIn:
    """Holds a turn for as long as any utterance may yet interrupt it."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._undecided: set[Overlap] = set()

    def find_overlap(self) -> Overlap | None:
        if not (turn := self._conversation.audible_turn):
            return None
        heard = turn.account(turn.progress.played_seconds()).heard
        was_asked = has_heard_closing_question(turn.text, heard.end)
        return Overlap(turn, is_callers_turn=was_asked or not turn.progress.sent_seconds)

    def hold(self, overlap: Overlap, listening: conversation_pb2.Listening) -> None:
        self._undecided.add(overlap)
        # A turn with no audio out yet can wait, whatever the client is able to do.
        if listening.can_pause or not overlap.turn.progress.sent_seconds:
            self._conversation.hold(overlap.turn, tells_caller=listening.can_pause)

    def note_length(self, overlap: Overlap, speech_seconds: float) -> None:
        if speech_seconds > _LONGEST_ACKNOWLEDGEMENT_SECONDS:
            overlap.is_long = True
            self.settle(overlap, interrupts=True)

    def settle(self, overlap: Overlap, *, interrupts: bool) -> None:
        if overlap not in self._undecided:
            return
        self._undecided.remove(overlap)
        # If it has been stopped meanwhile, what plays now was begun in spite of this speech.
        if interrupts and not overlap.turn.is_interrupted:
            self._conversation.barge_in()
        if all(other.turn.is_interrupted for other in self._undecided):
            self._conversation.release()

    def give_up(self) -> None:
        """No speech so far will interrupt."""
        self._undecided.clear()
        self._conversation.release()
