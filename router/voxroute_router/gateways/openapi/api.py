"""`GET /v1/openapi.json`."""

import asyncio
import json
from functools import cache

from google.protobuf.json_format import MessageToDict
from starlette.responses import Response
from starlette.routing import BaseRoute

from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.http_routes import http_routes
from voxroute_router.gateways.openapi.document import document


def openapi_routes(gateway: Gateway) -> list[BaseRoute]:
    endpoints = {"GET /v1/openapi.json": _serve}
    return http_routes(gateway, endpoints, lambda error, _: MessageToDict(error.to_failure()))


async def _serve(exchange: Exchange) -> None:
    content = await asyncio.to_thread(_content)  # Making it would hold up live calls.
    await exchange.respond(Response(content, media_type="application/json"))


@cache
def _content() -> bytes:
    return json.dumps(document()).encode()
