"""Answers phone calls: a bridge from Twilio Media Streams to a Voxroute server that replies.

    TWILIO_AUTH_TOKEN=... python examples/twilio_bridge.py wss://phone.example.com/stream

See docs/guides/phone.md.
"""

import argparse
import asyncio
import base64
import hmac
import json
import logging
import os
from collections import Counter
from contextlib import suppress
from http import HTTPStatus

from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

import voxroute

FRAME_MS = 20
MARK_EVERY_MS = 100

logger = logging.getLogger("twilio_bridge")


class PhoneCall:
    """Both sides speak mu-law at 8 kHz, so audio passes through as it is."""

    def __init__(self, twilio: ServerConnection, stream_sid: str, call: voxroute.Conversation):
        self._twilio, self._stream_sid, self._call = twilio, stream_sid, call
        self._sent_ms: Counter[str] = Counter()
        self._unplayed: dict[str, tuple[str, int]] = {}
        """The turn and time of each mark that Twilio has yet to reach, by its name."""

    async def hear_caller(self) -> None:
        async for frame in self._twilio:
            match json.loads(frame):
                case {"event": "media", "media": {"payload": payload}}:
                    self._call.send_audio(base64.b64decode(payload))
                case {"event": "mark", "mark": {"name": name}} if name in self._unplayed:
                    self._call.mark(*self._unplayed.pop(name))
                case {"event": "stop"}:
                    return

    async def speak_to_caller(self) -> None:
        async for event in self._call:
            match event:
                case voxroute.Audio(turn_id=turn_id):
                    await self._send(
                        "media", media={"payload": base64.b64encode(event.pcm).decode()}
                    )
                    self._sent_ms[turn_id] += FRAME_MS
                    if self._sent_ms[turn_id] % MARK_EVERY_MS == 0:
                        await self._mark(turn_id)
                case voxroute.Finished(turn_id=turn_id) if self._sent_ms[turn_id] % MARK_EVERY_MS:
                    await self._mark(turn_id)
                case voxroute.Interrupted():  # Not `SpeechStarted`, which may be a mere "mm hmm".
                    self._unplayed.clear()  # Twilio returns these marks too, though none was heard.
                    await self._send("clear")
                case voxroute.TurnFailed() | voxroute.Rejected():
                    logger.warning("%s: %s", event.turn_id, event.error)

    async def _mark(self, turn_id: str) -> None:
        name = f"{turn_id}:{self._sent_ms[turn_id]}"
        self._unplayed[name] = turn_id, self._sent_ms[turn_id]
        await self._send("mark", mark={"name": name})

    async def _send(self, event: str, **fields: object) -> None:
        await self._twilio.send(
            json.dumps({"event": event, "streamSid": self._stream_sid} | fields)
        )


async def answer(twilio: ServerConnection, client: voxroute.Client, greeting: str) -> None:
    while (message := json.loads(await twilio.recv()))["event"] != "start":
        pass
    listening = voxroute.Listening(encoding="mulaw")
    async with client.converse(encoding="mulaw", frame_ms=FRAME_MS, listening=listening) as call:
        if greeting:
            call.say(greeting)
        phone = PhoneCall(twilio, message["start"]["streamSid"], call)
        sides = [asyncio.create_task(s) for s in (phone.hear_caller(), phone.speak_to_caller())]
        try:
            await next(asyncio.as_completed(sides))
        finally:
            for side in sides:
                side.cancel()
            await asyncio.gather(*sides, return_exceptions=True)


def signature(auth_token: str, url: str) -> bytes:
    """Twilio signs the URL and any form fields, of which a handshake has none."""
    return base64.b64encode(hmac.digest(auth_token.encode(), url.encode(), "sha1"))


async def start_bridge(
    client: voxroute.Client, public_url: str, auth_token: str, greeting: str, host: str, port: int
) -> Server:
    # Twilio's manual warns that it may sign a handshake's URL with a slash added.
    signatures = [signature(auth_token, url) for url in (public_url, public_url + "/")]

    def check_signature(twilio: ServerConnection, request: Request) -> Response | None:
        for offered in request.headers.get_all("X-Twilio-Signature"):
            if any(hmac.compare_digest(offered.encode(errors="replace"), s) for s in signatures):
                return None
        return twilio.respond(HTTPStatus.FORBIDDEN, "X-Twilio-Signature is missing or wrong\n")

    async def handle(twilio: ServerConnection) -> None:
        try:
            with suppress(ConnectionClosed):
                await answer(twilio, client, greeting)
        except voxroute.VoxrouteError as error:
            logger.error("hanging up: %s", error)

    return await serve(handle, host, port, process_request=check_signature)


async def main() -> None:
    parser = argparse.ArgumentParser(description="Bridge Twilio Media Streams to Voxroute.")
    parser.add_argument("public_url", help="exactly as in your TwiML's <Stream url>")
    parser.add_argument("--greeting", default="Hello! How can I help?")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8765)
    args = parser.parse_args()
    if not args.public_url.startswith("wss://"):
        parser.error("public_url must start with wss://")
    if not (auth_token := os.environ.get("TWILIO_AUTH_TOKEN")):
        parser.error("set TWILIO_AUTH_TOKEN, with which Twilio signs its requests")
    logging.basicConfig(level=logging.INFO)
    async with voxroute.connect() as client:
        server = await start_bridge(
            client, args.public_url, auth_token, args.greeting, args.host, args.port
        )
        await server.serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())
