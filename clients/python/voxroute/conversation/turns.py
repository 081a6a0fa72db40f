"""What the SDK remembers of its turns, so that they outlive the call that they began on."""

import enum
from dataclasses import dataclass, field

from voxroute.conversation.player import Player
from voxroute.conversation.progress import Progress
from voxroute.v1 import config_pb2, conversation_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse

_TURNS_KEPT = 512
_ECHOED_ID_LENGTH = 64
_LEAVE_THE_TURN_OPEN = ("TURN_REUSED", "TURN_ENDED")
_SAMPLE_BYTES = {
    config_pb2.AUDIO_ENCODING_PCM_F32LE: 4,
    config_pb2.AUDIO_ENCODING_MULAW: 1,
    config_pb2.AUDIO_ENCODING_ALAW: 1,
}


def sample_bytes(encoding: config_pb2.AudioEncoding.ValueType) -> int:
    return _SAMPLE_BYTES.get(encoding, 2)


class Place(enum.Enum):
    HELD = enum.auto()
    """It waits for the next call."""
    SENT = enum.auto()
    PAST = enum.auto()
    """No server knows it any more."""


@dataclass(eq=False)
class Turn:
    id: str
    place: Place
    progress: Progress
    requests: list[ConverseRequest] = field(default_factory=list)
    """Those that wrote it, for as long as another call could take it from the start."""
    pieces: list[str] = field(default_factory=list)
    has_all_text: bool = False
    is_whole: bool = False
    is_over: bool = False
    is_interrupted: bool = False
    is_muted: bool = False
    """It was interrupted without its server's knowledge."""

    @property
    def is_audible(self) -> bool:
        return not self.is_over or self.progress.played_seconds() < self.progress.sent_seconds

    def cut(self, played_seconds: float) -> conversation_pb2.Interrupted:
        self.is_over = self.is_interrupted = self.is_muted = True
        self.progress.freeze(played_seconds)
        self.requests.clear()
        if self.place is Place.HELD:
            self.place = Place.PAST
        return self.progress.account("".join(self.pieces), played_seconds, is_whole=self.is_whole)


class Turns:
    def __init__(self) -> None:
        self._turns: dict[str, Turn] = {}
        self._bytes_per_second = 0
        self._player = Player()
        self.paused_id: str | None = None

    def get(self, turn_id: str) -> Turn | None:
        return self._turns.get(turn_id[:_ECHOED_ID_LENGTH])

    def at(self, place: Place) -> list[Turn]:
        return [turn for turn in self._turns.values() if turn.place is place]

    def after(self, turn: Turn) -> list[Turn]:
        turns = list(self._turns.values())
        return turns[turns.index(turn) + 1 :]

    def note_request(self, request: ConverseRequest) -> None:
        kind, turn = request.WhichOneof("input"), self.get(request.turn_id)
        if kind in ("begin", "respond") and (turn is None or turn.place is Place.PAST):
            self._add(request.turn_id, Place.HELD).requests.append(request)
        elif turn and kind == "mark":
            turn.progress.mark(request.mark.played_ms / 1000)
        elif turn and kind in ("text", "flush", "end") and not (turn.has_all_text or turn.is_over):
            turn.pieces.append(request.text)
            turn.has_all_text = kind == "end"
            if turn.requests:
                turn.requests.append(request)

    def note_response(self, response: ConverseResponse) -> Turn | None:
        kind, turn = response.WhichOneof("event"), self.get(response.turn_id)
        if kind == "opened":
            audio = response.opened.format
            self._bytes_per_second = audio.sample_rate_hz * sample_bytes(audio.encoding)
        if kind == "paused":
            self.paused_id = response.turn_id
            self._player.pause()
        elif kind == "resumed" or (kind == "interrupted" and response.turn_id == self.paused_id):
            self.resume()
        if kind in ("reply_text", "tool_call") and (turn is None or turn.place is Place.PAST):
            turn = self._add(response.turn_id, Place.SENT)
        if turn is None or turn.place is not Place.SENT:
            return None
        turn.requests.clear()
        match kind:
            case "reply_text":
                turn.pieces.append(response.reply_text.text)
            case "word_times":
                turn.progress.add_words(response.word_times)
            case "audio":
                seconds = len(response.audio.data) / self._bytes_per_second
                self._player.send(seconds)
                turn.progress.add_audio(seconds)
            case "finished":
                turn.is_over = turn.is_whole = True
            case "turn_failed":
                turn.is_over = True
            case "interrupted":
                turn.is_over = turn.is_interrupted = True
                turn.progress.freeze(response.interrupted.played_ms / 1000)
                playing = (t for t in self._turns.values() if t.is_audible and not t.is_interrupted)
                if not any(other.progress.sent_seconds for other in playing):
                    self._player.stop()
            case "rejected":
                turn.is_over |= response.rejected.failure.reason not in _LEAVE_THE_TURN_OPEN
        return turn

    def resume(self) -> None:
        self.paused_id = None
        self._player.resume()

    def _add(self, turn_id: str, place: Place) -> Turn:
        key = turn_id[:_ECHOED_ID_LENGTH]
        self._turns.pop(key, None)
        if len(self._turns) >= _TURNS_KEPT:
            self._turns.pop(next((k for k, old in self._turns.items() if old.is_over), ""), None)
        turn = self._turns[key] = Turn(turn_id, place, Progress(self._player))
        return turn
