"""Twilio's side of a bidirectional Media Stream, from its manual. It plays only when told to."""

import base64
import itertools
import json
from collections import deque

STREAM_SID = "MZ" + "0" * 32
CALL = {"accountSid": "AC" + "0" * 32, "callSid": "CA" + "0" * 32}
BYTES_PER_MS, FRAME_BYTES = 8, 160


class Twilio:
    def __init__(self, socket):
        self.socket = socket
        self.buffer = deque()
        """Audio as bytes and marks as names, in order."""
        self.frames, self.clears = [], 0
        self._numbers, self._chunks = itertools.count(1), itertools.count(1)

    async def start(self):
        connected = {"event": "connected", "protocol": "Call", "version": "1.0.0"}
        await self.socket.send(json.dumps(connected))
        media_format = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        stream = {"streamSid": STREAM_SID, "tracks": ["inbound"], "customParameters": {}}
        await self.send("start", CALL | stream | {"mediaFormat": media_format})

    async def send(self, event, body):
        envelope = {"sequenceNumber": str(next(self._numbers)), "streamSid": STREAM_SID}
        await self.socket.send(json.dumps({"event": event, event: body} | envelope))

    async def say(self, mulaw):
        for start in range(0, len(mulaw), FRAME_BYTES):
            chunk = next(self._chunks)
            place = {"track": "inbound", "chunk": str(chunk), "timestamp": str(20 * (chunk - 1))}
            payload = base64.b64encode(mulaw[start : start + FRAME_BYTES]).decode()
            await self.send("media", place | {"payload": payload})

    async def receive(self):
        async for frame in self.socket:
            message = json.loads(frame)
            assert message.pop("streamSid") == STREAM_SID
            match message:
                case {"event": "media", "media": {"payload": payload}}:
                    self.frames.append(base64.b64decode(payload, validate=True))
                    self.buffer.append(self.frames[-1])
                case {"event": "mark", "mark": {"name": str(name)}}:
                    self.buffer.append(name)
                case {"event": "clear"}:
                    dropped, self.buffer = self.buffer, deque()
                    for name in dropped:
                        if isinstance(name, str):
                            await self.send("mark", {"name": name})
                    self.clears += 1
                case _:
                    raise AssertionError(f"Twilio takes no such message: {message}")

    async def play(self, ms):
        """Plays that much of what it holds, and returns each mark that it reaches."""
        while self.buffer and (ms > 0 or isinstance(self.buffer[0], str)):
            if isinstance(item := self.buffer.popleft(), str):
                await self.send("mark", {"name": item})
            else:
                ms -= len(item) / BYTES_PER_MS
