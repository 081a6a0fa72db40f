"""The OpenAPI document says what the router does."""

import json
from unittest.mock import patch

import pytest
from jsonschema import Draft202012Validator
from starlette.routing import Mount

from tests.support.fakes import ToneEngine
from voxroute_core.serving import server
from voxroute_router.gateways import http_routes
from voxroute_router.gateways.openai import api as openai_api

pytestmark = pytest.mark.fleet

KEY = "alice-0123456789abcdef"
SPEECH = {"input": '<speak>One <mark name="a"/>two.</speak>', "ssml": True, "voice": "alloy"}
CALLS = [
    ("POST /v1/audio/speech", SPEECH, 200),
    ("POST /v1/audio/speech", SPEECH | {"word_times": True, "stream_format": "sse"}, 200),
    ("POST /v1/audio/speech", SPEECH | {"word_times": True, "stream": False, "odd": 1}, 200),
    ("POST /v1/audio/speech", {"input": "One.", "response_format": "midi"}, 400),
    ("GET /v1/audio/voices", None, 200),
    ("GET /v1/audio/models", None, 200),
    ("GET /v1/models", None, 200),
    ("GET /v1/models/{id}", None, 200),
    ("GET /v1/", None, 200),
    ("POST /v1/tokens", {"ttl_seconds": 5}, 200),
    ("POST /v1/tokens", {"ttl_seconds": 0}, 400),
    ("POST /v1/realtime/client_secrets", {"session": {"instructions": "Be brief."}}, 200),
    ("POST /v1/realtime/client_secrets", {"session": {"colour": "red"}}, 400),
    ("GET /v1/voices", None, 200),
    ("GET /v1/backends", None, 200),
    ("POST /v1/route", {"config": {"routing": {"budgetMs": 500, "engines": ["tone"]}}}, 200),
    ("POST /v1/route", {"config": {"gender": "TALL"}}, 400),
    ("GET /v1/openapi.json", None, 200),
    ("GET /healthz", None, 200),
    ("GET /readyz", None, 200),
    ("GET /metrics", None, 200),
]


@pytest.fixture
async def served(servers, http):
    """A client, and the routes that the router set up. The playground's pages are no API."""
    backend = await servers.backend("tone", ToneEngine())
    with (
        patch.object(http_routes, "http_app", side_effect=http_routes.http_app) as gateways,
        patch.object(openai_api, "http_app", gateways),
        patch.object(server, "Starlette", side_effect=server.Starlette) as apps,
    ):
        router = await servers.router(backend, api_keys={"a": KEY}, router={"playground": False})
    routes = {e.replace(":path}", "}") for call in gateways.call_args_list for e in call.args[1]}
    paths = {route.split()[1] for route in routes}
    for call in apps.call_args_list:
        plain = (route for route in call.kwargs["routes"] if not isinstance(route, Mount))
        routes |= {f"GET {route.path}" for route in plain if route.path not in paths}
    client = http(router)
    client.headers["authorization"] = f"Bearer {KEY}"
    return client, routes


def closed(schema):
    """The document allows for later fields. Today's responses must have none that it lacks."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


async def test_it_has_every_route_and_real_calls_match_it(served):
    client, routes = served
    document = (await client.get("/v1/openapi.json")).json()
    operations = {
        f"{method.upper()} {path}": operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }
    assert operations.keys() == routes
    sockets = {route for route in routes if "101" in operations[route]["responses"]}
    assert {route for route, _, _ in CALLS} == routes - sockets
    schemas = {name: closed(s) for name, s in document["components"]["schemas"].items()}

    def validator(content):
        return Draft202012Validator({**content["schema"], "components": {"schemas": schemas}})

    for route, body, status in CALLS:
        operation = operations[route]
        response = await client.request(*route.format(id="tone").split(), json=body)
        assert response.status_code == status, response.text
        if body:
            takes = operation["requestBody"]["content"]["application/json"]
            assert validator(takes).is_valid(body) == (status == 200), route
        described = operation["responses"].get(str(status)) or operation["responses"]["default"]
        own_headers = {name for name in response.headers if name.startswith("x-voxroute-")}
        assert own_headers <= described.get("headers", {}).keys()
        media_type = response.headers["content-type"].partition(";")[0]
        content = described["content"][media_type]
        if media_type == "application/json":
            validator(content).validate(response.json())
        elif media_type == "text/event-stream":
            events = [json.loads(line[5:]) for line in response.text.splitlines() if line]
            assert len({event["type"] for event in events}) == len(content["schema"]["oneOf"])
            for event in events:
                validator(content).validate(event)
