"""What has been said, heard and done in one call, within bounds."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import grpc

from voxroute import VoxrouteError
from voxroute.v1.conversation_pb2 import HistoryEntry, Remember, ToolCall
from voxroute_core.agent.tool_round import MAX_CALLS, ToolRound
from voxroute_core.base.errors import field_error, quoted, too_large
from voxroute_core.conversation.resume import (
    MAX_HISTORY_ENTRIES,
    MAX_HISTORY_LENGTH,
    check_entry,
    entry_length,
)
from voxroute_core.conversation.turn import Turn
from voxroute_core.conversation.turn_registry import MAX_ID_LENGTH

_MAX_OUTPUT = 100_000

_Item = HistoryEntry | ToolRound | Turn


class History:
    """It keeps turns rather than their text, since a late interrupt can change what was heard."""

    def __init__(self, max_entries: int, max_characters: int) -> None:
        self._items: list[_Item] = []
        self._max_entries = max_entries
        self._max_characters = max_characters

    def add(self, entry: str | Turn, entry_id: str = "") -> None:
        """A transcript of the caller with its utterance's id, or a turn spoken to them."""
        if isinstance(entry, str):
            self._insert(HistoryEntry(from_caller=True, text=entry, id=entry_id))
        else:
            self._insert(entry)

    def add_calls(self, calls: Iterable[ToolCall], turn: Turn) -> None:
        """Gives a new id to each call whose own would not do: some models repeat theirs."""
        made = ToolRound()
        for call in calls:
            is_taken = call.call_id in made.calls or self._is_taken(call.call_id)
            if is_taken or not 0 < len(call.call_id) <= MAX_ID_LENGTH:
                call.call_id = secrets.token_hex(5)[:9]  # Mistral takes no other length.
            made.calls[call.call_id] = HistoryEntry(id=call.call_id, tool_call=call)
        self._insert(made, self._items.index(turn) + 1 if turn in self._items else None)

    def add_result(self, entry: HistoryEntry, field: str) -> bool:
        """Whether it was its round's last. The round then becomes the newest thing to reply to."""
        call_id = entry.tool_result.call_id
        if len(entry.tool_result.output) > _MAX_OUTPUT:
            raise too_large(f"{field}.output", f"is over the limit of {_MAX_OUTPUT} code points")
        made = self._round_of(call_id)
        if made is None or call_id in made.results:
            problem = "is not in the history" if made is None else "already has its result"
            raise _not_found(f"{field}.call_id", f"call {quoted(call_id)} {problem}")
        made.results[call_id] = entry
        made.results = made.cut_to(self._max_characters).results
        if made.is_complete:
            self._items.remove(made)
            self._insert(made)
        return made.is_complete

    def remember(self, request: Remember) -> None:
        entry, field = request.entry, "remember.entry"
        check_entry(entry, field)
        if self._index_of(entry.id) is not None:
            raise field_error(f"{field}.id", f"{quoted(entry.id)} is already in the history")
        index = len(self._items)
        if request.HasField("after_id"):
            index = self._find(request.after_id, "remember.after_id") + 1 if request.after_id else 0
        if not entry.HasField("tool_result") and entry_length(entry) > self._max_characters:
            problem = f"is over this server's agent.history_characters of {self._max_characters}"
            raise too_large(field, problem)
        self._place(entry, index, field)

    def forget(self, entry_id: str) -> None:
        index = self._find(entry_id, "forget.id")
        if isinstance(item := self._items[index], ToolRound):
            item.remove(entry_id)
            if item.calls:
                return
        del self._items[index]

    def restore(self, entries: Iterable[HistoryEntry]) -> None:
        """What does not fit is left out, and so is a result whose call is not there."""
        for entry in entries:
            if len(entry.tool_call.arguments) <= self._max_characters:
                with suppress(VoxrouteError):
                    self._place(_cut(entry, self._max_characters), len(self._items), "")

    def handover(self) -> list[HistoryEntry]:
        """Audio that has been sent counts as heard, since it plays on after the call."""
        room = min(self._max_characters, MAX_HISTORY_LENGTH)
        entries: list[HistoryEntry] = []
        length = 0
        for item in reversed(self._newest(self._items, room, _text_once_played)):
            older = list(item) if isinstance(item, ToolRound) else [_cut(item, room)]
            length += sum(map(entry_length, older))
            if length > MAX_HISTORY_LENGTH or len(entries) + len(older) > MAX_HISTORY_ENTRIES:
                break
            entries[:0] = older
        return entries

    def unanswered(self) -> HistoryEntry | ToolRound | None:
        """The caller's words or the tools' results, if nothing has followed them or is about to."""
        for item in reversed(self._items):
            if isinstance(item, Turn):
                if _is_unwritten(item) or _text_in_the_end(item).strip():
                    return None
            elif isinstance(item, ToolRound):
                return item if item.is_complete else None
            elif item.text and not item.is_instruction:
                return item if item.from_caller else None
        return None

    def context_of(self, reply: Turn) -> list[HistoryEntry | ToolRound]:
        """What a reply is written from. Whatever came while it waited is moved ahead of it."""
        start = self._items.index(reply) if reply in self._items else len(self._items)
        since = self._items[start:]
        before = self._items[:start] + [item for item in since if not isinstance(item, Turn)]
        self._items = before + [item for item in since if isinstance(item, Turn)]
        return self._newest(before, self._max_characters, _text_in_the_end)

    def _place(self, entry: HistoryEntry, index: int, field: str) -> None:
        if entry.HasField("tool_result"):
            self.add_result(entry, f"{field}.tool_result")
        elif entry.HasField("tool_call"):
            call_id = entry.tool_call.call_id
            if self._round_of(call_id):
                problem = f"{quoted(call_id)} is already in the history"
                raise field_error(f"{field}.tool_call.call_id", problem)
            previous = self._items[index - 1] if index else None
            if isinstance(previous, ToolRound) and self._has_room(previous, entry):
                previous.calls[call_id] = entry
            else:
                self._insert(ToolRound({call_id: entry}), index)
        else:
            self._insert(entry, index)

    def _has_room(self, made: ToolRound, call: HistoryEntry) -> bool:
        fits = made.arguments_length + entry_length(call) <= self._max_characters
        return fits and not made.results and len(made.calls) < MAX_CALLS

    def _insert(self, item: _Item, index: int | None = None) -> None:
        self._items.insert(len(self._items) if index is None else index, item)
        if len(self._items) > self._max_entries:
            counted = [at for at, kept in enumerate(self._items) if not _is_unwritten(kept)]
            for at in reversed(counted[: -self._max_entries]):
                del self._items[at]

    def _is_taken(self, call_id: str) -> bool:
        return self._round_of(call_id) is not None or self._index_of(call_id) is not None

    def _round_of(self, call_id: str) -> ToolRound | None:
        rounds = (item for item in self._items if isinstance(item, ToolRound))
        return next((made for made in rounds if call_id in made.calls), None)

    def _index_of(self, entry_id: str) -> int | None:
        for index in reversed(range(len(self._items)) if entry_id else ()):
            item = self._items[index]
            ids = [entry.id for entry in item] if isinstance(item, ToolRound) else [item.id]
            if entry_id in ids:
                return index
        return None

    def _find(self, entry_id: str, field: str) -> int:
        if (index := self._index_of(entry_id)) is None:
            raise _not_found(field, f"{quoted(entry_id)} is not in the history")
        return index

    def _newest(
        self, items: Sequence[_Item], room: int, text_of: Callable[[Turn], str]
    ) -> list[HistoryEntry | ToolRound]:
        """Those that fit, oldest first. The caller's last words always do. The newest is cut."""
        said = [
            HistoryEntry(id=item.id, text=text_of(item).strip()) if isinstance(item, Turn) else item
            for item in items
        ]
        said = [item for item in said if isinstance(item, ToolRound) or item.text]
        del said[: -self._max_entries]
        callers = (item for item in reversed(said) if isinstance(item, HistoryEntry))
        question = next((entry for entry in callers if entry.from_caller), None)
        room -= entry_length(question) if question else 0
        newest: list[HistoryEntry | ToolRound] = []
        for item in reversed(said):
            if item is not question:
                if room < 0 and newest:
                    continue
                if isinstance(item, ToolRound):
                    item = item.cut_to(room)
                elif not newest:
                    if room <= 0:
                        continue
                    item = _cut(item, room)
                room -= sum(map(entry_length, item if isinstance(item, ToolRound) else [item]))
                if room < 0 and newest:
                    continue
            newest.append(item)
        return newest[::-1]


def _is_unwritten(item: _Item) -> bool:
    """A reply that is still to come pushes nothing out of its own context."""
    if not isinstance(item, Turn):
        return False
    return item.is_reply and not (item.length or item.is_stopped or item.has_all_text)


def _text_once_played(turn: Turn) -> str:
    return turn.heard_text(once_played=True)


def _text_in_the_end(turn: Turn) -> str:
    """A reply is spoken after the turns before it, so it follows all that is not stopped."""
    return _text_once_played(turn) if turn.is_stopped else turn.without_omissions(turn.text)


def _cut(entry: HistoryEntry, length: int) -> HistoryEntry:
    cut = HistoryEntry()
    cut.CopyFrom(entry)
    cut.text = entry.text[-length:]
    return cut


def _not_found(field: str, problem: str) -> VoxrouteError:
    return field_error(field, problem, code=grpc.StatusCode.NOT_FOUND, reason="UNKNOWN_ENTRY")
