"""The `Converse` call behind a session."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from itertools import count

from voxroute import VoxrouteError
from voxroute.v1.config_pb2 import SynthesisConfig
from voxroute.v1.conversation_pb2 import (
    ConversationConfig,
    ConverseRequest,
    ConverseResponse,
    Listening,
    Opened,
)
from voxroute_core.request.options import SpeechOptions
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.realtime.outbox import Outbox


class Call:
    """It runs in the session's task group, so that its failure ends the session."""

    def __init__(
        self,
        gateway: Gateway,
        tasks: asyncio.TaskGroup,
        outbox: Outbox,
        on_event: Callable[[ConverseResponse], None],
    ) -> None:
        self.opened = Opened()
        self._gateway = gateway
        self._tasks = tasks
        self._outbox = outbox
        self._on_event = on_event
        self._task: asyncio.Task[None] | None = None
        self._listening: Listening | None = None
        self._requests: deque[ConverseRequest] = deque()
        self._posted, self._taken = asyncio.Event(), asyncio.Event()
        self._answers: dict[str, asyncio.Future[ConverseResponse]] = {}
        self._numbers = count()

    async def open(
        self, synthesis: SynthesisConfig, adjust: Callable[[SpeechOptions], SpeechOptions]
    ) -> None:
        """Any earlier call ends first, since a key may have room for only one."""
        await self.close()
        self._requests.clear()
        self._listening = None
        self._task = self._tasks.create_task(self._run(adjust))
        first = ConverseRequest(config=ConversationConfig(synthesis=synthesis))
        self.opened = (await self.ask(first)).opened

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def post(self, request: ConverseRequest) -> None:
        self._requests.append(request)
        self._taken.clear()
        self._posted.set()

    async def send(self, request: ConverseRequest) -> None:
        """Waits until the call has taken it, which holds back a client that is too fast."""
        self.post(request)
        await self._taken.wait()

    async def ask(self, request: ConverseRequest) -> ConverseResponse:
        """Raises if it is rejected. `on_event` has seen any other answer when this returns."""
        request.request_id = str(next(self._numbers))
        answered = self._answers[request.request_id] = asyncio.Future()
        self.post(request)
        answer = await answered
        if answer.HasField("rejected"):
            raise VoxrouteError.from_failure(answer.rejected.failure)
        return answer

    async def listen(self, listening: Listening) -> None:
        if self._needs(listening):
            before, self._listening = self._listening, listening
            try:
                await self.ask(ConverseRequest(listening=listening))
            except VoxrouteError:
                self._listening = before
                raise

    def listen_again(self, listening: Listening) -> None:
        """For settings that the call has accepted before."""
        if self._needs(listening):
            self._listening = listening
            self.post(ConverseRequest(listening=listening))

    def _needs(self, listening: Listening) -> bool:
        return (self.opened.listens or self.opened.replies) and listening != self._listening

    async def _run(self, adjust: Callable[[SpeechOptions], SpeechOptions]) -> None:
        await self._gateway.converse(self._outgoing(), self._receive, adjust)

    async def _outgoing(self) -> AsyncIterator[ConverseRequest]:
        while True:
            await self._posted.wait()
            while self._requests:
                yield self._requests.popleft()
            self._posted.clear()
            self._taken.set()

    async def _receive(self, event: ConverseResponse) -> None:
        answered = self._answers.pop(event.request_id, None)
        if not (answered and event.HasField("rejected")):
            self._on_event(event)
        if answered and not answered.done():
            answered.set_result(event)
        await self._outbox.flush()
