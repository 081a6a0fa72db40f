"""Answers one connection's requests in order. Each utterance is a `Converse` call of one turn."""

import asyncio
import logging
from collections.abc import AsyncIterator

import grpc
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)

from voxroute import VoxrouteError
from voxroute.v1 import speech_pb2
from voxroute.v1.conversation_pb2 import (
    Begin,
    ConversationConfig,
    ConverseRequest,
    ConverseResponse,
    End,
)
from voxroute_core.base.errors import field_error
from voxroute_core.telemetry.tracing import server_span
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.wyoming.connection import Connection
from voxroute_router.gateways.wyoming.translation import info, synthesis_config, text_of

_TURN = "wyoming"
_WIDTH, _CHANNELS = 2, 1  # Of the default format, signed 16-bit PCM.

logger = logging.getLogger(__name__)


class Session:
    def __init__(self, connection: Connection, gateway: Gateway, key_name: str) -> None:
        self._connection = connection
        self._gateway = gateway
        self._key_name = key_name

    async def run(self) -> None:
        """Until the client leaves, or the first error."""
        try:
            while True:
                event = await self._connection.read()
                if Synthesize.is_type(event.type) or SynthesizeStart.is_type(event.type):
                    # In a task of its own, since its trace and request id are set in its context.
                    if error := await asyncio.create_task(self._traced(event)):
                        break
                elif SynthesizeChunk.is_type(event.type) or SynthesizeStop.is_type(event.type):
                    raise field_error("type", f"{event.type} needs a synthesize-start before it")
                else:
                    await self._answer(event)
        except ConnectionError:
            return
        except Exception as cause:
            error = self._gateway.report(cause)
        logger.info("a Wyoming request failed with %s", error.reason)
        await self._connection.end_with(error)

    async def _answer(self, event: Event) -> None:
        """The protocol has servers skip the events that they do not know."""
        if Describe.is_type(event.type):
            await self._connection.write(self._info())
        elif Ping.is_type(event.type):
            await self._connection.write(Pong(text_of(event) if event.data.get("text") else None))

    def _info(self) -> Info:
        with self._gateway.acting_as(self._key_name):
            voices = self._gateway.speech.list_voices(speech_pb2.ListVoicesRequest()).voices
        if not voices:  # Home Assistant would keep the empty list.
            message = "no backend is ready, so there are no voices to list"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "NO_BACKEND_READY")
        return info(voices)

    async def _traced(self, opening: Event) -> VoxrouteError | None:
        with server_span(f"wyoming {opening.type}", {}, {}), self._gateway.recorded_call("wyoming"):
            try:
                with self._gateway.acting_as(self._key_name):
                    await self._speak(opening)
            except ConnectionError:
                self._connection.close()
            except Exception as cause:
                return self._gateway.report(cause)
        return None

    async def _speak(self, opening: Event) -> None:
        config = ConversationConfig(synthesis=synthesis_config(opening))
        whole_text = text_of(opening) if Synthesize.is_type(opening.type) else None
        send, rate, has_started = self._connection.write, 0, False

        async def requests() -> AsyncIterator[ConverseRequest]:
            yield ConverseRequest(config=config)
            yield ConverseRequest(turn_id=_TURN, begin=Begin())
            if whole_text is None:
                async for text in self._chunks():
                    yield ConverseRequest(turn_id=_TURN, text=text)
            else:
                yield ConverseRequest(turn_id=_TURN, text=whole_text)
            yield ConverseRequest(turn_id=_TURN, end=End())

        async def write(response: ConverseResponse) -> None:
            nonlocal rate, has_started
            kind = response.WhichOneof("event")
            if kind in ("audio", "finished") and not has_started:
                has_started = True
                await send(AudioStart(rate, _WIDTH, _CHANNELS))
            match kind:
                case "opened":
                    rate = response.opened.format.sample_rate_hz
                case "audio":
                    await send(AudioChunk(rate, _WIDTH, _CHANNELS, response.audio.data))
                case "finished":
                    await send(AudioStop())
                    if whole_text is None:
                        await send(SynthesizeStopped())
                case "turn_failed":
                    raise VoxrouteError.from_failure(response.turn_failed.failure)
                case "rejected":
                    raise VoxrouteError.from_failure(response.rejected.failure)

        await self._gateway.converse(requests(), write)

    async def _chunks(self) -> AsyncIterator[str]:
        """Home Assistant ends them with a `synthesize` of the whole text, for older servers."""
        while not SynthesizeStop.is_type((event := await self._connection.read()).type):
            if SynthesizeChunk.is_type(event.type):
                yield text_of(event)
            elif SynthesizeStart.is_type(event.type):
                raise field_error("type", "synthesize-start needs the last one's synthesize-stop")
            else:
                await self._answer(event)
