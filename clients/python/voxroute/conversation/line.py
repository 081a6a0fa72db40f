"""One `Converse` call after another, made to look like a single one."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc

from voxroute.channels import next_response
from voxroute.conversation.old_servers import check_listening, explain_rejection
from voxroute.conversation.turns import Place, Turn, Turns, sample_bytes
from voxroute.errors import VoxrouteError, translated_errors
from voxroute.v1 import conversation_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse

OPENING_ID = "open"
_RESTORING_ID = "restore"
REOPEN_SECONDS = 30.0
_FIRST_RETRY_SECONDS, _MAX_RETRY_SECONDS = 0.05, 0.5
# gRPC cancels a call that reaches a server just as it stops.
_MAY_PASS = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED")
_IN_ORDER_WITH_TURNS = ("update", "remember", "forget")
_IN_ORDER_WITH_AUDIO = ("audio", "commit", "discard_audio", "listening")

_Requests = asyncio.Queue[ConverseRequest | None]


class Line:
    """After `going_away`, open turns end where they are, and new ones wait for the next call."""

    def __init__(
        self,
        converse: Any,
        server: str,
        config: conversation_pb2.ConversationConfig,
        deliver: Callable[[ConverseResponse], None],
    ) -> None:
        self._converse = converse
        self._server = server
        self._config = config
        self._deliver = deliver
        self._turns = Turns()
        self._requests: _Requests | None = None
        """Of the call, from when it has opened until it is half-closed."""
        self._held: list[ConverseRequest] = []
        self._unanswered: dict[str, ConverseRequest] = {}
        self._also_dropped: dict[str, list[str]] = {}
        self._follow_ups: dict[str, ConverseResponse] = {}
        self._leaving = self._ending = self._caller_speaks = False
        self._awaits_commit = False
        """The call has audio that only a `commit` will make an utterance of."""
        self._reopen_by: float | None = None
        self._sample_bytes = sample_bytes(config.listening.encoding)
        self._audio_bytes = self._bytes_to_skip = self._bytes_before_listening = 0

    def send(self, request: ConverseRequest) -> None:
        self._turns.note_request(request)
        if request.HasField("interrupt") and (turn := self._turns.get(request.turn_id)):
            self._interrupt(turn, request)
        else:
            self._route(request)

    def prefer_voice(self, voice: str, language: str) -> None:
        self._config.resume.voice, self._config.resume.language = voice, language

    def half_close(self) -> None:
        self._ending = True
        self._leave_if_due()

    async def run(self) -> None:
        """Returns when the last call has ended, and raises its error if it had one."""
        wait = _FIRST_RETRY_SECONDS
        while True:
            try:
                await self._call()
                if not self._leaving:
                    return
            except VoxrouteError as error:
                # A reader that stood still for the whole grace period was never warned.
                self._leaving |= error.reason == "DRAINING" and bool(self._turns.at(Place.SENT))
                if not (self._leaving and error.code is grpc.StatusCode.UNAVAILABLE):
                    if self._reopen_by and self._ending and not self._held:
                        return  # There is nothing left to open a call for.
                    if not self._may_try_again(error):
                        raise
                    await asyncio.sleep(wait * random.uniform(0.5, 1))
                    wait = min(2 * wait, _MAX_RETRY_SECONDS)
                    continue
                self._take_back_turns(error)
            self._forget_call()
            if self._ending and not self._held:
                return
            self._reopen_by, wait = time.monotonic() + REOPEN_SECONDS, _FIRST_RETRY_SECONDS

    async def _call(self) -> None:
        requests: _Requests = asyncio.Queue()

        async def messages() -> AsyncIterator[ConverseRequest]:
            while request := await requests.get():
                yield request

        requests.put_nowait(ConverseRequest(request_id=OPENING_ID, config=self._config))
        call = self._converse(messages())
        try:
            patience = self._reopen_by and max(self._reopen_by - time.monotonic(), 1.0)
            async with asyncio.timeout(patience) as opening:
                with translated_errors(self._server):
                    responses = aiter(call)
                    while response := await next_response(responses):
                        if response.HasField("opened"):
                            opening.reschedule(None)
                            self._start_sending(requests, response.opened)
                        self._receive(response)
        except TimeoutError:
            message = f"{self._server} did not open a new call within {REOPEN_SECONDS:g} s"
            raise VoxrouteError(grpc.StatusCode.UNAVAILABLE, message) from None
        finally:
            call.cancel()
            requests.put_nowait(None)
            self._requests = None

    def _may_try_again(self, error: VoxrouteError) -> bool:
        if self._reopen_by is None and error.reason == "DRAINING":
            self._reopen_by = time.monotonic() + REOPEN_SECONDS
        if self._reopen_by is None or time.monotonic() >= self._reopen_by:
            return False
        return error.code.name in _MAY_PASS

    def _start_sending(self, requests: _Requests, opened: conversation_pb2.Opened) -> None:
        self._reopen_by = None
        check_listening(self._config.listening, opened)
        self._requests = requests
        resume = self._config.resume
        if self._config.HasField("resume") and not opened.resumed:  # The server predates it.
            updates = [resume.update]
            if resume.voice and not self._config.synthesis.WhichOneof("custom_voice"):
                updates.append(conversation_pb2.Update(voice=resume.voice))
            for update in updates:
                requests.put_nowait(ConverseRequest(request_id=_RESTORING_ID, update=update))
        held, self._held = self._held, []
        for request in held:
            self._route(request)
        self._leave_if_due()

    def _route(self, request: ConverseRequest) -> None:
        turn = self._turns.get(request.turn_id)
        if turn and turn.place is Place.PAST:
            return
        kind = request.WhichOneof("input")
        if kind in _IN_ORDER_WITH_TURNS:
            waits = bool(self._held)
        elif kind in _IN_ORDER_WITH_AUDIO:
            # A manual utterance has no silence to move in, so a new one starts on the next call.
            is_manual = self._config.listening.manual_turns
            waits = self._leaving and is_manual and not self._awaits_commit
        else:
            waits = self._leaving and turn is not None and turn.place is Place.HELD
        if self._requests and not waits:
            self._put(self._requests, request, turn)
        elif not (request.HasField("keep_alive") or request.HasField("mark")):
            self._held.append(request)

    def _put(self, requests: _Requests, request: ConverseRequest, turn: Turn | None) -> None:
        if turn:
            turn.place = Place.SENT
        elif request.HasField("update"):
            for earlier in self._turns.at(Place.SENT):
                earlier.requests.clear()  # The next call would speak it with the wrong settings.
        elif request.HasField("audio"):
            data = request.audio.data
            self._audio_bytes += len(data)
            self._awaits_commit = self._config.listening.manual_turns
            if skip := self._bytes_to_skip:
                request.audio.data, self._bytes_to_skip = data[skip:], max(0, skip - len(data))
        elif request.HasField("commit") or request.HasField("discard_audio"):
            self._awaits_commit = False
        elif request.HasField("listening"):
            self._bytes_before_listening = self._audio_bytes
        if request.request_id:
            self._unanswered[request.request_id] = request
        requests.put_nowait(request)

    def _receive(self, response: ConverseResponse) -> None:
        if response.request_id == _RESTORING_ID:
            return
        kind, turn = response.WhichOneof("event"), self._turns.note_response(response)
        asked = self._unanswered.pop(response.request_id, None)
        dropped = self._also_dropped.pop(response.request_id, [])
        resume = self._config.resume
        match kind:
            case "going_away":
                self._leaving = True
                if response.going_away.HasField("update"):  # An older server tells only a part.
                    resume.Clear()
                resume.MergeFrom(response.going_away)
            case "updated" if asked:
                self._note_accepted(asked)
            case "rejected":
                # Of the requests that an old server lacks, only this awaits no answer.
                asked_for = asked.WhichOneof("input") if asked else None
                explain_rejection(response.rejected, asked_for or "respond")
            case "interrupted":
                response.interrupted.dropped_turn_ids.extend(dropped)
            case "speech_started" | "transcript" | "turn_failed":
                self._caller_speaks = kind == "speech_started"
        if not (turn and turn.is_muted):
            self._deliver(response)
        if follow_up := self._follow_ups.pop(response.request_id, None):
            self._deliver(follow_up)
        if kind != "audio":
            self._leave_if_due()

    def _note_accepted(self, request: ConverseRequest) -> None:
        resume, listening = self._config.resume, request.listening
        match request.WhichOneof("input"):
            case "update":
                resume.update.MergeFrom(request.update)
                if request.update.HasField("voice"):
                    resume.voice = resume.language = ""
            case "listening":
                if listening.encoding != self._config.listening.encoding:
                    self._sample_bytes = sample_bytes(listening.encoding)
                    self._audio_bytes -= self._bytes_before_listening
                self._config.listening.CopyFrom(listening)
                self._awaits_commit &= listening.manual_turns
            case "discard_audio":
                self._caller_speaks = False

    def _leave_if_due(self) -> None:
        if self._requests is None:
            return
        if self._ending or (self._leaving and self._is_between_turns()):
            self._requests.put_nowait(None)
            self._requests = None

    def _is_between_turns(self) -> bool:
        is_listening = self._caller_speaks or self._awaits_commit or self._turns.paused_id
        is_busy = self._unanswered or is_listening
        return not is_busy and all(turn.is_over for turn in self._turns.at(Place.SENT))

    def _take_back_turns(self, error: VoxrouteError) -> None:
        """The grace period is over. Turns that have not started move, and the others fail."""
        moved: list[ConverseRequest] = []
        for turn in self._turns.at(Place.SENT):
            if turn.requests:
                turn.place = Place.HELD
                moved += turn.requests
            elif not turn.is_over:
                turn.is_over = True
                failed = conversation_pb2.TurnFailed(failure=error.to_failure())
                self._deliver(ConverseResponse(turn_id=turn.id, turn_failed=failed))
        asked, self._unanswered = self._unanswered.values(), {}
        # A turn that an update followed does not move, so updates go first.
        self._held[:0] = [request for request in asked if not request.HasField("interrupt")] + moved
        for request in asked:
            if request.HasField("interrupt"):
                self.send(request)
        while self._follow_ups:
            self._deliver(self._follow_ups.popitem()[1])

    def _forget_call(self) -> None:
        for turn in self._turns.at(Place.SENT):
            turn.place, turn.is_over = Place.PAST, True
        self._leaving = self._caller_speaks = self._awaits_commit = False
        if paused_id := self._turns.paused_id:  # The next server knows of no pause to end.
            self._turns.resume()
            self._deliver(ConverseResponse(turn_id=paused_id, resumed=conversation_pb2.Resumed()))
        # The rest of a sample that was cut in two would turn all later audio into noise.
        self._bytes_to_skip = -self._audio_bytes % self._sample_bytes

    def _interrupt(self, turn: Turn, request: ConverseRequest) -> None:
        """Does the part of it that the present server cannot."""
        stated = request.interrupt.HasField("played_ms")
        later = [] if turn.is_interrupted else self._turns.after(turn)
        later = [t for t in later if not t.is_interrupted and (stated or t.is_audible)]
        moved_on = not (stated or turn.is_audible)
        on_server = [t for t in [turn, *later] if self._requests and t.place is Place.SENT]
        dropped = [other.id for other in later if other not in on_server]
        for other in later:
            if other not in on_server:
                cut = other.cut(other.progress.played_seconds() if moved_on else 0.0)
                self._deliver(ConverseResponse(turn_id=other.id, interrupted=cut))
        gone = dropped if turn in on_server else [turn.id, *dropped]
        self._held = [held for held in self._held if held.turn_id not in gone]
        if turn in on_server:
            self._also_dropped[request.request_id] = dropped
            self._route(request)
            return
        played = request.interrupt.played_ms / 1000 if stated else turn.progress.played_seconds()
        answer = turn.cut(played)
        if self._turns.paused_id in (turn.id, *dropped):
            self._turns.resume()
        answer.dropped_turn_ids.extend(self._also_dropped.pop(request.request_id, []))
        answer.dropped_turn_ids.extend(other.id for other in later)
        response = ConverseResponse(
            turn_id=turn.id, request_id=request.request_id, interrupted=answer
        )
        if not on_server:
            self._deliver(response)
            return
        # The caller's answer waits for the server's, after which no dropped audio can come.
        relay_id = f"for-{request.request_id}"
        self._follow_ups[relay_id] = response
        stop = conversation_pb2.Interrupt(played_ms=None if moved_on else 0)
        self._route(ConverseRequest(turn_id=on_server[0].id, request_id=relay_id, interrupt=stop))
