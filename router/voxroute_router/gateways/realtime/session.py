"""One client's session: its events become requests, and the call's events become its own."""

import asyncio
from base64 import b64decode
from contextlib import suppress
from functools import partial

from voxroute import VoxrouteError
from voxroute.v1 import conversation_pb2, events_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse
from voxroute_core.base.errors import field_error
from voxroute_core.security.tokens import is_speech_only, not_granted
from voxroute_core.telemetry.call_record import current_record
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.openai.voices import VoiceNames
from voxroute_router.gateways.realtime import client_events
from voxroute_router.gateways.realtime.call import Call
from voxroute_router.gateways.realtime.fields import Json, new_id
from voxroute_router.gateways.realtime.items import Items
from voxroute_router.gateways.realtime.outbox import Outbox, RealtimeError
from voxroute_router.gateways.realtime.response import Response
from voxroute_router.gateways.realtime.session_config import SessionConfig
from voxroute_router.gateways.realtime.utterances import Utterances
from voxroute_router.gateways.sockets import Socket


class Session:
    def __init__(
        self, gateway: Gateway, voices: VoiceNames, socket: Socket, config: SessionConfig
    ) -> None:
        self._id = new_id("sess")
        self._gateway = gateway
        self._voices = voices
        self._socket = socket
        self._outbox = outbox = Outbox(socket.send)
        self._config = config
        self._tasks = asyncio.TaskGroup()
        self._call = Call(gateway, self._tasks, outbox, self._on_call_event)
        self._items = Items(self._call, outbox)
        self._utterances = Utterances(self._items, outbox, config.audio.input)
        self._response: Response | None = None
        """The latest."""
        self._owes_response = False
        self._is_obeying = False
        self._has_refused_audio = False
        self._is_going_away = False
        self._is_over = asyncio.Event()

    async def run(self) -> None:
        """Returns when the client should go to another server."""
        try:
            async with self._tasks:
                reading = self._tasks.create_task(self._read())
                await self._is_over.wait()
                await self._outbox.flush()
                reading.cancel()
                await self._call.close()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            current_record().is_complete = not self._open_response

    @property
    def _open_response(self) -> Response | None:
        return self._response if self._response and self._response.is_open else None

    async def _read(self) -> None:
        await self._open_call(self._config)
        self._outbox.put("session.created", session=self._config.reported(self._id))
        await self._outbox.flush()
        while True:
            frame = await self._socket.receive()
            given: Json = {}
            self._is_obeying = True
            try:
                given = client_events.read_object(frame, "event")
                await self._obey(client_events.parse_event(given))
            except (VoxrouteError, RealtimeError) as error:
                self._outbox.put_error(error, given.get("event_id"))
            self._is_obeying = False
            self._go_on()
            await self._outbox.flush()

    async def _obey(self, event: client_events.ClientEvent) -> None:
        match event:
            case client_events.AppendAudio():
                await self._append(event.audio)
            case client_events.UpdateSession():
                await self._update(self._config.updated(event.session))
            case client_events.CommitAudio():
                await self._commit()
            case client_events.ClearAudio():
                await self._clear()
            case client_events.CreateItem():
                await self._create_item(event.item, event.previous_item_id)
            case client_events.DeleteItem():
                item = self._items.find(event.item_id)
                if (response := self._open_response) and item is response.speech:
                    await self._interrupt(response.turn_id, 0)
                await self._items.delete(item)
            case client_events.RetrieveItem():
                item = self._items.find(event.item_id, code="item_retrieve_invalid_item_id")
                self._outbox.put("conversation.item.retrieved", item=item.reported())
            case client_events.TruncateItem():
                await self._truncate(event.item_id, event.audio_end_ms)
            case client_events.CreateResponse():
                await self._create_response(event.response)
            case client_events.CancelResponse():
                await self._cancel(event.response_id)

    async def _open_call(self, config: SessionConfig) -> None:
        synthesis = config.synthesis(self._voices.voice_id(config.voice))
        await self._call.open(synthesis, partial(self._voices.preferring, config.voice))
        await self._call.listen(config.listening())

    async def _update(self, config: SessionConfig) -> None:
        """All that can be refused is checked before anything changes."""
        old = self._config
        needs_new_call = not _sound_alike(old, config)
        if needs_new_call and (self._response or self._utterances.are_being_transcribed):
            message = "the voice and the output format are fixed once there has been speech"
            raise RealtimeError("cannot_update_voice", message, "session.audio.output")
        update = conversation_pb2.Update()
        if config.audio.output.speed != old.audio.output.speed:
            update.speed = config.audio.output.speed
        if config.language != old.language:
            update.language = config.language
        if needs_new_call or update.ListFields():
            await self._gateway.speech.options(
                config.synthesis(self._voices.voice_id(config.voice))
            )
        await self._call.listen(config.listening())
        if needs_new_call:
            await self._open_call(config)
            self._utterances.drop_unended()
            await self._items.restore()
        elif update.ListFields():
            await self._call.ask(ConverseRequest(update=update))
        self._config, self._utterances.config = config, config.audio.input
        self._outbox.put("session.updated", session=config.reported(self._id))

    async def _append(self, encoded: str) -> None:
        try:
            data = b64decode(encoded, validate=True)
        except ValueError:
            raise field_error("audio", "is not base64") from None
        if self._call.opened.listens:
            await self._call.send(ConverseRequest(audio=events_pb2.Audio(data=data)))
        elif not self._has_refused_audio:  # An open microphone sends many pieces a second.
            self._has_refused_audio = True
            raise _cannot_listen()

    async def _commit(self) -> None:
        if not self._call.opened.listens:
            raise _cannot_listen()
        try:
            await self._call.ask(ConverseRequest(commit=conversation_pb2.Commit()))
        except VoxrouteError as error:
            if error.reason == "NO_UTTERANCE":
                raise RealtimeError("input_audio_buffer_commit_empty", error.message) from None
            raise

    async def _clear(self) -> None:
        if self._call.opened.listens:
            await self._call.ask(ConverseRequest(discard_audio=conversation_pb2.DiscardAudio()))
        self._utterances.drop_unended()
        self._outbox.put("input_audio_buffer.cleared")

    async def _create_item(self, new: client_events.NewItem, previous_id: str | None) -> None:
        if isinstance(new, client_events.NewMessage) and new.role != "system":
            # Speech joins the model's history with its transcript, and would come after this.
            await self._utterances.committed_are_transcribed()
        await self._items.create(new, previous_id)

    async def _create_response(self, options: client_events.ResponseOptions) -> None:
        if response := self._open_response:
            message = f"the response {response.id} is still in progress"
            raise RealtimeError("conversation_already_has_active_response", message)
        output = options.audio.output.model_dump(exclude_unset=True)
        changes = options.model_dump(include={"instructions", "tools", "tool_choice"})
        config = self._config.updated({**changes, "audio": {"output": output}})
        if "speed" in output or not _sound_alike(config, self._config):
            raise field_error("response.audio.output", "must be as the session has it")
        if self._call.opened.replies:
            await self._call.listen(config.listening())
            self._ask_model(options.metadata)
        elif text := self._items.last_text():
            self._speak(text, options.metadata)
        else:
            message = "this server has no language model, and there is no text item to speak"
            raise RealtimeError("nothing_to_speak", message)

    def _begin_response(self, metadata: dict[str, str] | None) -> Response:
        self._owes_response = False
        self._utterances.note_response()
        self._response = Response(self._items, self._outbox, self._config, metadata)
        return self._response

    def _ask_model(self, metadata: dict[str, str] | None) -> None:
        turn_id = self._begin_response(metadata).turn_id
        self._call.post(ConverseRequest(turn_id=turn_id, respond=conversation_pb2.Respond()))

    def _speak(self, text: str, metadata: dict[str, str] | None) -> None:
        response = self._begin_response(metadata)
        response.add_text(text)
        self._call.post(ConverseRequest(turn_id=response.turn_id, begin=conversation_pb2.Begin()))
        self._call.post(ConverseRequest(turn_id=response.turn_id, text=text))
        self._call.post(ConverseRequest(turn_id=response.turn_id, end=conversation_pb2.End()))

    async def _cancel(self, response_id: str | None) -> None:
        response = self._open_response
        if response is None or response_id not in (None, response.id):
            # LiveKit knows this harmless race by its first two words.
            message = "Cancellation failed: no such response is in progress"
            raise RealtimeError("response_cancel_not_active", message)
        await self._interrupt(response.turn_id, None)

    async def _truncate(self, item_id: str, played_ms: int) -> None:
        item = self._items.find(item_id)
        if item.progress is None:
            message = "only the audio of a response can be truncated"
            raise RealtimeError("unsupported_content_type", message, "item_id")
        if item.truncated_ms is not None:
            played_ms = min(played_ms, item.truncated_ms)
        item.truncated_ms = played_ms
        if self._response and item is self._response.speech:
            cut = await self._interrupt(item.id, played_ms)
        else:  # An interrupt would drop the later turns too.
            is_whole = item.status == "completed"
            cut = item.progress.account(item.whole_text, played_ms / 1000, is_whole=is_whole)
            await self._items.rewrite(item, cut.heard.text)
        self._outbox.put(
            "conversation.item.truncated",
            item_id=item.id,
            content_index=0,
            audio_end_ms=cut.played_ms,
        )

    async def _interrupt(self, turn_id: str, played_ms: int | None) -> conversation_pb2.Interrupted:
        interrupt = conversation_pb2.Interrupt(played_ms=played_ms)
        answer = await self._call.ask(ConverseRequest(turn_id=turn_id, interrupt=interrupt))
        return answer.interrupted

    def _on_call_event(self, event: ConverseResponse) -> None:
        response = self._open_response
        match event.WhichOneof("event"):
            case "speech_started":
                self._utterances.start(event.speech_started)
            case "speech_ended":
                self._utterances.end(event.speech_ended, is_commit=bool(event.request_id))
            case "transcript":
                self._on_transcript(event.transcript)
            case "interrupted":
                self._on_interrupted(event)
            case "going_away":
                self._is_going_away = True
            case _ if response and event.turn_id == response.turn_id:
                _continue(response, event)
            case "turn_failed":  # Of the server's own, which is how a recogniser's failure comes.
                self._utterances.fail_oldest(VoxrouteError.from_failure(event.turn_failed.failure))
        self._go_on()

    def _on_transcript(self, transcript: conversation_pb2.Transcript) -> None:
        wants_response = self._utterances.transcribe(transcript)
        detection = self._config.audio.input.turn_detection
        if detection and detection.create_response and self._call.opened.replies:
            self._owes_response |= wants_response

    def _on_interrupted(self, event: ConverseResponse) -> None:
        is_barge_in = not event.request_id
        if is_barge_in:
            self._utterances.release_interrupting()
        if (response := self._open_response) and event.turn_id == response.turn_id:
            response.cancel("turn_detected" if is_barge_in else "client_cancelled")
        with suppress(RealtimeError):  # It had no words, or has been deleted.
            self._items.find(event.turn_id).entry.text = event.interrupted.heard.text

    def _go_on(self) -> None:
        """Does what has to wait until neither side is speaking."""
        if self._is_obeying or self._open_response or not self._utterances.are_settled:
            return
        if self._owes_response:
            self._call.listen_again(self._config.listening())  # A response may have had its own.
            self._ask_model(None)
        elif self._is_going_away:
            self._is_over.set()


def _continue(response: Response, event: ConverseResponse) -> None:
    match event.WhichOneof("event"):
        case "audio":
            response.add_audio(event.audio.data)
        case "reply_text":
            response.add_text(event.reply_text.text)
        case "word_times":
            response.progress.add_words(event.word_times)
        case "tool_call":
            response.add_function_call(event.tool_call)
        case "finished":
            response.complete()
        case "turn_failed":
            response.fail(VoxrouteError.from_failure(event.turn_failed.failure))
        case "rejected":
            response.fail(VoxrouteError.from_failure(event.rejected.failure))


def _sound_alike(one: SessionConfig, other: SessionConfig) -> bool:
    formats = one.audio.output.format.type, other.audio.output.format.type
    return one.voice == other.voice and formats[0] == formats[1]


def _cannot_listen() -> VoxrouteError | RealtimeError:
    if is_speech_only():
        return not_granted("listen")
    message = "this server does not listen; its operator must set agent.recogniser"
    return RealtimeError("no_recogniser", message)
