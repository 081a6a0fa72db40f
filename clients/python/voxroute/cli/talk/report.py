"""Shows a conversation as it goes."""

import json
import re
import sys
from dataclasses import asdict, fields
from typing import Any, TextIO

from voxroute.cli.speech import as_last_spoken, omitting, rerouting, summary, switching
from voxroute.conversation.events import (
    ConversationEvent,
    Interrupted,
    Rejected,
    ReplyText,
    StageTimes,
    Transcript,
    TurnFailed,
)
from voxroute.errors import VoxrouteError
from voxroute.events import Audio, Finished, Omitted, Rerouted, Started, Switched


class JsonReport:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def take(self, event: ConversationEvent) -> None:
        if isinstance(event, Rerouted) and self._file is not sys.stderr:
            print(f"{event.turn_id}: {rerouting(event)}", file=sys.stderr)
        if not isinstance(event, Audio):
            name = re.sub(r"\B([A-Z])", r"_\1", type(event).__name__).lower()
            line = {"event": name} | {f.name: getattr(event, f.name) for f in fields(event)}
            print(json.dumps(line, ensure_ascii=False, default=_plain), file=self._file, flush=True)


def _plain(value: Any) -> dict[str, Any]:
    if isinstance(value, VoxrouteError):
        return {"code": value.code.name, "message": value.message, "reason": value.reason}
    return asdict(value)


class PlainReport:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._started: Started | None = None
        self._times: dict[str, StageTimes] = {}
        """Held until their turn ends, so that they do not cut its text in two."""
        self._unfinished_reply: str | None = None

    def take(self, event: ConversationEvent) -> None:
        match event:
            case Started():
                self._started = event
            case Rerouted() if self._started:
                self._show(f"{event.turn_id}: {rerouting(event)}", sys.stderr)
                self._started = as_last_spoken(self._started, event)
            case Switched() if self._started:
                self._show(f"{event.turn_id}: {switching(event)}", sys.stderr)
                self._started = as_last_spoken(self._started, event)
            case Omitted() if event.unclosed:  # The others would cut a reply's text to pieces.
                self._show(f"{event.turn_id}: {omitting(event)}", sys.stderr)
            case StageTimes():
                self._times[event.turn_id] = event
            case Transcript() if event.text and event.is_ignored:
                self._show(f"you, in passing: {event.text}")
            case Transcript() if event.text:
                self._show(f"you: {event.text}")
            case ReplyText():
                self._show_reply(event)
            case Finished():
                self._show_end(event.turn_id, summary(self._started, event, event.turn_id))
            case Interrupted():
                how_far = f'after {event.played_ms / 1000:.1f} s; heard "{event.heard}"'
                self._show_end(event.turn_id, f"{event.turn_id}: interrupted {how_far}")
            case TurnFailed() | Rejected():
                failure = f"{event.turn_id or 'a turn'} failed: {event.error}"
                self._show_end(event.turn_id, failure, sys.stderr)

    def _show_reply(self, piece: ReplyText) -> None:
        text = piece.text
        if piece.turn_id != self._unfinished_reply:
            self._end_reply_line()
            text, self._unfinished_reply = f"{piece.turn_id}: {text.lstrip()}", piece.turn_id
        print(text, end="", file=self._file, flush=True)

    def _show_end(self, turn_id: str, line: str, file: TextIO | None = None) -> None:
        self._show(line, file)
        if times := self._times.pop(turn_id, None):
            self._show(
                f"{turn_id}: began after {times.total_ms:.0f} ms: "
                f"endpointing {times.endpointing_ms:.0f}, recognition {times.recognition_ms:.0f}, "
                f"first token {times.first_token_ms:.0f}, synthesis {times.synthesis_ms:.0f}"
            )

    def _show(self, line: str, file: TextIO | None = None) -> None:
        self._end_reply_line()
        print(line, file=file or self._file, flush=True)

    def _end_reply_line(self) -> None:
        if self._unfinished_reply is not None:
            print(file=self._file, flush=True)
            self._unfinished_reply = None


Report = JsonReport | PlainReport
