"""Tokens, and the calls that are not streams, in protobuf's JSON."""

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from pydantic import BaseModel, Field, ValidationError
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute

from voxroute.v1 import router_pb2, speech_pb2
from voxroute_core.base.errors import field_error
from voxroute_core.security.tokens import DEFAULT_TTL_SECONDS, MAX_TTL_SECONDS, Grant
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.http_routes import http_routes
from voxroute_router.gateways.native.converse import converse_route
from voxroute_router.gateways.native.messages import from_json
from voxroute_router.router_service import RouterService


class TokenRequest(BaseModel, extra="forbid", strict=True, use_attribute_docstrings=True):
    ttl_seconds: int = Field(default=DEFAULT_TTL_SECONDS, ge=1, le=MAX_TTL_SECONDS)
    """For how long it opens calls. One that is open goes on."""
    speech_only: bool = False
    """No listening, no language model, and no list of backends."""
    max_characters: int | None = Field(default=None, ge=1)
    """Code points of text in all its calls, in each replica."""


class Token(BaseModel, use_attribute_docstrings=True):
    token: str
    expires_at: int
    """In Unix time."""


class NativeApi:
    def __init__(self, gateway: Gateway, routing: RouterService) -> None:
        self._gateway = gateway
        self._routing = routing

    def routes(self) -> list[BaseRoute]:
        endpoints = {
            "POST /v1/tokens": self._make_token,
            "GET /v1/voices": self._list_voices,
            "GET /v1/backends": self._list_backends,
            "POST /v1/route": self._route,
        }
        calls = http_routes(
            self._gateway, endpoints, lambda error, _: MessageToDict(error.to_failure())
        )
        return [converse_route(self._gateway), *calls]

    async def _make_token(self, exchange: Exchange) -> None:
        try:
            asked = TokenRequest.model_validate_json(await exchange.body() or b"{}")
        except ValidationError as error:
            problem = error.errors()[0]
            raise field_error(str([*problem["loc"], "body"][0])[:64], problem["msg"]) from None
        grant = Grant(speech_only=asked.speech_only, max_characters=asked.max_characters)
        token, expires_at = self._gateway.issue_token(asked.ttl_seconds, grant)
        await exchange.respond(JSONResponse(Token(token=token, expires_at=expires_at).model_dump()))

    async def _list_voices(self, exchange: Exchange) -> None:
        request = speech_pb2.ListVoicesRequest(
            language=exchange.request.query_params.get("language", "")
        )
        await _respond(exchange, self._gateway.speech.list_voices(request))

    async def _list_backends(self, exchange: Exchange) -> None:
        self._gateway.refuse_other_names(exchange.request.headers)
        await _respond(exchange, self._routing.list_backends())

    async def _route(self, exchange: Exchange) -> None:
        request = from_json(await exchange.body() or b"{}", router_pb2.RouteRequest(), "body")
        await _respond(exchange, await self._routing.route(request))


async def _respond(exchange: Exchange, message: Message) -> None:
    await exchange.respond(JSONResponse(MessageToDict(message)))
