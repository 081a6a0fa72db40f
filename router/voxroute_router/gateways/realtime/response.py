"""One turn of the call, as the events of a response."""

from base64 import b64encode

from voxroute import VoxrouteError
from voxroute.conversation.player import Player
from voxroute.conversation.progress import Progress
from voxroute.v1.conversation_pb2 import HistoryEntry, ToolCall
from voxroute_router.gateways.realtime.fields import Json, new_id
from voxroute_router.gateways.realtime.items import Item, Items
from voxroute_router.gateways.realtime.outbox import Outbox, error_fields
from voxroute_router.gateways.realtime.session_config import SessionConfig


class Response:
    def __init__(
        self, items: Items, outbox: Outbox, config: SessionConfig, metadata: dict[str, str] | None
    ) -> None:
        self.id = new_id("resp")
        self.turn_id = new_id("item")
        self.is_open = True
        self.progress = Progress(Player())
        self.speech = Item(
            self.turn_id,
            HistoryEntry(id=self.turn_id),
            is_audio=True,
            status="in_progress",
            progress=self.progress,
        )
        """It joins the output with its first text, since a response may only call functions."""
        self._items = items
        self._outbox = outbox
        self._config = config
        self._metadata = metadata
        self._output: list[Item] = []
        outbox.put("response.created", response=self._reported("in_progress", None))

    def add_text(self, text: str) -> None:
        self._put_speech("response.output_audio_transcript.delta", delta=text)
        self.speech.whole_text += text

    def add_audio(self, data: bytes) -> None:
        self._put_speech("response.output_audio.delta", delta=b64encode(data).decode())
        self.progress.add_audio(len(data) / self._config.bytes_per_second())

    def add_function_call(self, call: ToolCall) -> None:
        entry = HistoryEntry(id=call.call_id, tool_call=call)
        item = Item(new_id("item"), entry, status="in_progress")
        self._add(item)
        place = {**self._place(item), "item_id": item.id, "call_id": call.call_id}
        put = self._outbox.put
        put("response.function_call_arguments.delta", **place, delta=call.arguments)
        put(
            "response.function_call_arguments.done",
            **place,
            name=call.name,
            arguments=call.arguments,
        )
        self._finish(item, "completed")

    def complete(self) -> None:
        self._end("completed", None)

    def cancel(self, reason: str) -> None:
        self._end("cancelled", {"type": "cancelled", "reason": reason})

    def fail(self, error: VoxrouteError) -> None:
        self._end("failed", {"type": "failed", "error": error_fields(error)})

    def _end(self, status: str, details: Json | None) -> None:
        self.is_open = False
        if self.speech in self._output:
            text = self.speech.entry.text = self.speech.whole_text
            self._put_speech("response.output_audio.done")
            self._put_speech("response.output_audio_transcript.done", transcript=text)
            part = {"type": "audio", "transcript": text}
            self._put_speech("response.content_part.done", part=part)
            self._finish(self.speech, "incomplete" if details else "completed")
        self._outbox.put("response.done", response=self._reported(status, details))

    def _put_speech(self, kind: str, **fields: object) -> None:
        if self.speech not in self._output:
            self._add(self.speech)
            part = {"type": "audio", "transcript": ""}
            self._put_speech("response.content_part.added", part=part)
        place = self._place(self.speech)
        self._outbox.put(kind, **place, item_id=self.speech.id, content_index=0, **fields)

    def _add(self, item: Item) -> None:
        self._output.append(item)
        self._outbox.put("response.output_item.added", **self._place(item), item=item.reported())
        self._items.add(item)

    def _finish(self, item: Item, status: str) -> None:
        self._items.finish(item, status)
        self._outbox.put("response.output_item.done", **self._place(item), item=item.reported())

    def _place(self, item: Item) -> Json:
        return {"response_id": self.id, "output_index": self._output.index(item)}

    def _reported(self, status: str, details: Json | None) -> Json:
        output = self._config.audio.output
        return {
            "id": self.id,
            "object": "realtime.response",
            "status": status,
            "status_details": details,
            "output": [item.reported() for item in self._output],
            "output_modalities": ["audio"],
            "max_output_tokens": "inf",
            "audio": {"output": output.model_dump(exclude={"speed"}, exclude_none=True)},
            "metadata": self._metadata,
            "usage": None,
        }
