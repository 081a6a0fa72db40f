"""The asyncio client."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import Self, Unpack

import grpc

from voxroute.channels import next_response
from voxroute.conversation import Conversation, Listening
from voxroute.errors import translated_errors
from voxroute.events import Event, event_from_proto
from voxroute.fleet import Backend, Decision, Voice
from voxroute.requests import (
    Options,
    Text,
    build_config,
    delta_requests,
    deltas_of,
    route_request,
    server_address,
)
from voxroute.security import Access, Security
from voxroute.v1 import router_pb2, router_pb2_grpc, speech_pb2, speech_pb2_grpc
from voxroute.v1.conversation_pb2 import ConverseRequest


class Client:
    """One connection to a router or a backend. It serves any number of calls at once.

    Failed calls raise `VoxrouteError`.
    """

    def __init__(self, server: str | None = None, **security: Unpack[Security]) -> None:
        self.server = server_address(server)
        access = Access(security)
        options = access.channel_options(self.server)
        self._metadata = access.metadata
        self._channel = (
            grpc.aio.secure_channel(self.server, access.credentials, options)
            if access.credentials
            else grpc.aio.insecure_channel(self.server, options)
        )
        self._speech = speech_pb2_grpc.SpeechServiceStub(self._channel)
        self._router = router_pb2_grpc.RouterServiceStub(self._channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Closes the connection and cancels its calls."""
        await self._channel.close()

    async def synthesize(
        self, text: Text, **options: Unpack[Options]
    ) -> AsyncGenerator[Event, None]:
        """Speaks a text, or deltas as they come. Closing the generator stops the server's work.

        An exception from the deltas' iterator cancels the call and is raised here.
        """
        config = build_config(options)
        text_errors: list[Exception] = []

        async def requests() -> AsyncIterator[speech_pb2.SynthesizeRequest]:
            yield speech_pb2.SynthesizeRequest(config=config)
            try:
                async for delta in deltas_of(text):
                    for request in delta_requests(delta):
                        yield request
            except Exception as error:
                # gRPC would log it and report a bare cancellation.
                text_errors.append(error)
                call.cancel()

        call = self._speech.Synthesize(requests(), metadata=self._metadata())
        try:
            with translated_errors(self.server):
                responses = aiter(call)
                while response := await next_response(responses):
                    if event := event_from_proto(response):
                        yield event
        finally:
            call.cancel()
            if text_errors:
                raise text_errors[0] from None

    def converse(
        self, *, listening: Listening | None = None, **options: Unpack[Options]
    ) -> Conversation:
        """A conversation, to open with `async with`."""

        def converse(requests: AsyncIterator[ConverseRequest]) -> object:
            return self._speech.Converse(requests, metadata=self._metadata())

        return Conversation(converse, self.server, build_config(options), listening)

    async def route(self, text: str = "", **options: Unpack[Options]) -> Decision:
        """What a router would do with this request now. Nothing is spoken."""
        request = route_request(text, options)
        with translated_errors(self.server):
            response = await self._router.Route(request, metadata=self._metadata())
        return Decision.from_proto(response.decision)

    async def voices(self, language: str | None = None) -> list[Voice]:
        """The voices that are ready to speak, highest quality first."""
        request = speech_pb2.ListVoicesRequest(language=language or "")
        with translated_errors(self.server):
            response = await self._speech.ListVoices(request, metadata=self._metadata())
        return list(map(Voice.from_proto, response.voices))

    async def backends(self) -> list[Backend]:
        """A router's backends, up or not."""
        with translated_errors(self.server):
            response = await self._router.ListBackends(
                router_pb2.ListBackendsRequest(), metadata=self._metadata()
            )
        return list(map(Backend.from_proto, response.backends))

    async def usage(self) -> router_pb2.ListBackendsResponse:
        """A router's own message on its backends, with the CPU and memory of each process."""
        request = router_pb2.ListBackendsRequest(with_usage=True)
        with translated_errors(self.server):
            return await self._router.ListBackends(request, metadata=self._metadata())


def connect(server: str | None = None, **security: Unpack[Security]) -> Client:
    """A client for `host:port`; by default `VOXROUTE_SERVER`, else `localhost:50051`."""
    return Client(server, **security)
