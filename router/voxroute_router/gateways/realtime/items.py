"""The conversation's items, kept in step with what the language model knows."""

from contextlib import suppress
from dataclasses import dataclass

from voxroute import VoxrouteError
from voxroute.conversation.progress import Progress
from voxroute.v1.conversation_pb2 import (
    ConverseRequest,
    Forget,
    HistoryEntry,
    Remember,
    ToolCall,
    ToolResult,
)
from voxroute_core.base.errors import field_error, quoted, too_large
from voxroute_router.gateways.realtime.call import Call
from voxroute_router.gateways.realtime.client_events import (
    NewFunctionCall,
    NewFunctionOutput,
    NewItem,
)
from voxroute_router.gateways.realtime.fields import Json, new_id
from voxroute_router.gateways.realtime.outbox import Outbox, RealtimeError

MAX_ITEMS = 1000
MAX_TEXT = 200_000
"""Code points in all of a session's items."""


@dataclass(eq=False)
class Item:
    id: str
    entry: HistoryEntry
    """Its id is the one that the call knows it by."""
    is_audio: bool = False
    status: str = "completed"
    progress: Progress | None = None
    """Of speech that a response made."""
    whole_text: str = ""
    """That speech's text before any truncation."""
    truncated_ms: int | None = None
    """Where the client cut it, which is its end from then on."""

    @property
    def length(self) -> int:
        entry = self.entry
        text = max(len(entry.text), len(self.whole_text))
        return text + len(entry.tool_call.arguments) + len(entry.tool_result.output)

    @property
    def has_content(self) -> bool:
        entry = self.entry
        return bool(entry.text) or entry.HasField("tool_call") or entry.HasField("tool_result")

    def reported(self) -> Json:
        entry = self.entry
        fields: Json = {"id": self.id, "object": "realtime.item", "status": self.status}
        if entry.HasField("tool_call"):
            call = entry.tool_call
            details = {"call_id": call.call_id, "name": call.name, "arguments": call.arguments}
            return {**fields, "type": "function_call", **details}
        if entry.HasField("tool_result"):
            details = {"call_id": entry.tool_result.call_id, "output": entry.tool_result.output}
            return {**fields, "type": "function_call_output", **details}
        role = "system" if entry.is_instruction else "user" if entry.from_caller else "assistant"
        side = "output" if role == "assistant" else "input"
        if not self.is_audio:
            content: list[Json] = [{"type": f"{side}_text", "text": entry.text}]
        elif self.status != "in_progress":
            content = [{"type": f"{side}_audio", "transcript": entry.text}]
        else:
            content = [{"type": "input_audio", "transcript": None}] if role == "user" else []
        return {**fields, "type": "message", "role": role, "content": content}


class Items:
    """The oldest go when there are too many. They leave the model's history sooner still."""

    def __init__(self, call: Call, outbox: Outbox) -> None:
        self._call = call
        self._outbox = outbox
        self._items: list[Item] = []

    def find(self, item_id: str, param: str = "item_id", code: str = "item_not_found") -> Item:
        if item := next((item for item in self._items if item.id == item_id), None):
            return item
        raise RealtimeError(code, f"there is no item {quoted(item_id)}", param)

    def last_text(self) -> str:
        written = (item.entry for item in reversed(self._items) if not item.is_audio)
        return next((e.text for e in written if e.text and not e.is_instruction), "")

    @property
    def last_id(self) -> str | None:
        return self._items[-1].id if self._items else None

    def add(self, item: Item, position: int | None = None) -> None:
        self._items.insert(len(self._items) if position is None else position, item)
        self._announce("conversation.item.added", item)

    def finish(self, item: Item, status: str = "completed") -> None:
        item.status = status
        if item in self._items:
            self._announce("conversation.item.done", item)
        length = sum(item.length for item in self._items)
        while len(self._items) > MAX_ITEMS or (length > MAX_TEXT and len(self._items) > 1):
            oldest = self._items.pop(0)
            length -= oldest.length
            self._outbox.put("conversation.item.deleted", item_id=oldest.id)

    async def create(self, new: NewItem, previous_id: str | None) -> None:
        item = Item(new.id or new_id("item"), _entry(new))
        if item.length > MAX_TEXT:
            raise too_large("item", f"is over the limit of {MAX_TEXT} code points")
        if any(known.id == item.id for known in self._items):
            message = f"there is already an item {quoted(item.id)}"
            raise RealtimeError("item_create_duplicate_item_id", message, "item.id")
        position = None
        if previous_id == "root":
            position = 0
        elif previous_id and previous_id != self.last_id:
            position = self._items.index(self.find(previous_id, "previous_item_id")) + 1
        await self._remember(item, position)
        self.add(item, position)
        self.finish(item)

    async def delete(self, item: Item) -> None:
        if item.status == "in_progress":
            message = f"the item {quoted(item.id)} is still in progress"
            raise RealtimeError("item_in_progress", message, "item_id")
        await self._forget(item)
        if item in self._items:
            self._items.remove(item)
            self._outbox.put("conversation.item.deleted", item_id=item.id)

    async def rewrite(self, item: Item, text: str) -> None:
        position = self._items.index(item)
        item.entry.text = text
        if await self._forget(item):
            item.entry.id = new_id("entry")
            await self._remember(item, position)

    async def restore(self) -> None:
        """Tells a new call all that the last one knew."""
        for item in list(self._items):
            with suppress(VoxrouteError):  # Such as a result whose call was deleted.
                await self._remember(item, None)

    def _announce(self, kind: str, item: Item) -> None:
        position = self._items.index(item)
        previous_id = self._items[position - 1].id if position else None
        self._outbox.put(kind, previous_item_id=previous_id, item=item.reported())

    async def _remember(self, item: Item, position: int | None) -> None:
        if not (self._call.opened.replies and (item.has_content)):
            return
        request = Remember(entry=item.entry)
        if position is not None:
            # The history lacks the items that have no words, and the oldest.
            earlier = (known for known in reversed(self._items[:position]) if known.has_content)
            request.after_id = next((known.entry.id for known in earlier), "")
            if await self._finds(ConverseRequest(remember=request), "remember.after_id"):
                return
            request.after_id = ""
        await self._call.ask(ConverseRequest(remember=request))

    async def _forget(self, item: Item) -> bool:
        request = ConverseRequest(forget=Forget(id=item.entry.id))
        return self._call.opened.replies and await self._finds(request, "forget.id")

    async def _finds(self, request: ConverseRequest, id_field: str) -> bool:
        """False if the history has no entry with the id in that field."""
        try:
            await self._call.ask(request)
        except VoxrouteError as error:
            if error.field != id_field:
                raise
            return False
        return True


def _entry(new: NewItem) -> HistoryEntry:
    entry_id = new_id("entry")
    if isinstance(new, NewFunctionCall):
        call_id = new.call_id or new_id("call")
        call = ToolCall(call_id=call_id, name=new.name, arguments=new.arguments)
        return HistoryEntry(id=entry_id, tool_call=call)
    if isinstance(new, NewFunctionOutput):
        result = ToolResult(call_id=new.call_id, output=new.output)
        return HistoryEntry(id=entry_id, tool_result=result)
    if any(part.type == "input_audio" and not part.transcript for part in new.content):
        raise field_error("item.content", "audio must come by input_audio_buffer.append")
    return HistoryEntry(
        id=entry_id,
        text="\n".join(part.text or part.transcript for part in new.content),
        from_caller=new.role == "user",
        is_instruction=new.role == "system",
    )
