"""The official SDK's Realtime connection, with every event checked against its types."""

import asyncio
import json
from base64 import b64decode, b64encode

from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

_SERVER_EVENT = TypeAdapter(RealtimeServerEvent)


class RealtimeClient:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, kind, **fields):
        await self.connection.send({"type": kind, **fields})

    async def next(self):
        async with asyncio.timeout(60):
            frame = await self.connection.recv_bytes()
        event = _SERVER_EVENT.validate_json(frame, strict=True)
        assert event.type == json.loads(frame)["type"]
        return event

    async def until(self, kind):
        events = [await self.next()]
        while events[-1].type != kind:
            assert events[-1].type != "error", events[-1].error
            events.append(await self.next())
        return events

    async def update(self, **session):
        await self.send("session.update", session={"type": "realtime", **session})
        return (await self.until("session.updated"))[-1].session

    async def refusal(self, kind, **fields):
        await self.send(kind, event_id="mine", **fields)
        error = (await self.until("error"))[-1].error
        assert error.event_id == "mine"
        return error

    async def write(self, text, role="user", item_id=None, **fields):
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
        item = {"type": "message", "role": role, "content": content, "id": item_id}
        await self.send("conversation.item.create", item=item, **fields)
        return await self.until("conversation.item.done")

    async def append(self, data):
        await self.send("input_audio_buffer.append", audio=b64encode(data).decode())

    async def respond(self, **response):
        await self.send("response.create", response=response)
        return await self.until("response.done")

    async def truncate(self, item_id, milliseconds):
        """Gives the transcript that is left."""
        fields = {"item_id": item_id, "content_index": 0, "audio_end_ms": milliseconds}
        await self.send("conversation.item.truncate", **fields)
        await self.until("conversation.item.truncated")
        await self.send("conversation.item.retrieve", item_id=item_id)
        return (await self.until("conversation.item.retrieved"))[-1].item.content[0].transcript


def kinds(events):
    """With each run of one type given once."""
    names = [event.type for event in events]
    return [name for name, last in zip(names, [None, *names], strict=False) if name != last]


def audio_of(events):
    return b"".join(b64decode(e.delta) for e in events if e.type == "response.output_audio.delta")
