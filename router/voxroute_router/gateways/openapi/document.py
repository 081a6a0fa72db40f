"""The routes, each with the models or messages that its handler reads and writes."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import get_args

from voxroute.v1 import conversation_pb2, events_pb2, router_pb2, speech_pb2
from voxroute_router.gateways.native.api import Token, TokenRequest
from voxroute_router.gateways.native.converse import JSON, PROTO
from voxroute_router.gateways.openai import bodies, replies, request
from voxroute_router.gateways.openapi.schemas import Body, Json, Schemas
from voxroute_router.gateways.realtime.api import Secret, SecretRequest
from voxroute_router.gateways.realtime.session_config import SessionConfig

_LANGUAGE: Json = {
    "name": "language",
    "in": "query",
    "description": "Only voices that speak this BCP 47 language.",
    "schema": {"type": "string"},
}
_MODEL_ID: Json = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
_Operations = Iterator[tuple[str, Json]]


def document() -> Json:
    schemas = Schemas()
    paths: dict[str, Json] = {}
    for operations in (_openai, _realtime, _native, _operational):
        for route, operation in operations(schemas):
            method, path = route.split()
            paths.setdefault(path, {})[method.lower()] = operation
    key = {"type": "http", "scheme": "bearer", "description": "An API key or a token."}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Voxroute",
            "version": version("voxroute"),
            "description": "Streaming text-to-speech. Schemas named `voxroute.v1.*` are "
            "protobuf's JSON, which leaves out fields that have their default.",
        },
        "security": [{"key": []}, {}],  # A router may have no keys.
        "paths": paths,
        "components": {"schemas": schemas.by_name, "securitySchemes": {"key": key}},
    }


def _openai(schemas: Schemas) -> _Operations:
    def call(name: str, summary: str, gives: Body, takes: Body | None = None) -> Json:
        return _json_call(schemas, name, summary, gives, takes, bodies.ErrorReply)

    speak = call("createSpeech", "Speak a text", bodies.TimedFile, request.SpeechRequest)
    speak["parameters"] = [
        {"name": header, "in": "header", "description": f"As `{field}`.", "schema": {}}
        for field, header in request.HEADERS.items()
    ]
    speech = speak["responses"]["200"]
    speech["description"] = (
        "Audio; or events, with `sse`; or JSON, with `word_times` and `stream` set to false."
    )
    speech["headers"] = {
        f"x-voxroute-{name}": {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in replies.HEADERS.items()
    }
    events = [schemas.of(event) for event in get_args(bodies.SpeechEvent)]
    speech["content"] = {
        **{media_type: {} for _, media_type in request.FORMATS.values()},
        # OpenAPI 3.1 has no word for a stream's items.
        "text/event-stream": {"schema": {"description": "An event's data.", "oneOf": events}},
        **speech["content"],
    }
    yield "POST /v1/audio/speech", speak
    voices = call("listAudioVoices", "List the aliases and the ready voices", bodies.VoiceList)
    yield "GET /v1/audio/voices", voices | {"parameters": [_LANGUAGE]}
    yield "GET /v1/models", call("listModels", "List the models", bodies.ModelList)
    model = call("getModel", "Get one model", bodies.Model)
    yield "GET /v1/models/{id}", model | {"parameters": [_MODEL_ID]}
    yield "GET /v1/audio/models", call("listAudioModels", "List the models", bodies.AudioModelList)
    yield "GET /v1/", call("getRoot", "List the models", bodies.ModelList)


def _realtime(schemas: Schemas) -> _Operations:
    yield "GET /v1/realtime", _socket("realtime", "Converse in OpenAI's Realtime protocol")
    summary = "Make a token that carries a Realtime session"
    secret = _json_call(schemas, "createSecret", summary, Secret, SecretRequest, bodies.ErrorReply)
    # The handler reads it in a step of its own.
    session = schemas.of(SessionConfig, "validation")
    schemas.by_name[SecretRequest.__name__]["properties"]["session"] = session
    yield "POST /v1/realtime/client_secrets", secret


def _native(schemas: Schemas) -> _Operations:
    def call(name: str, summary: str, gives: Body, takes: Body | None = None) -> Json:
        return _json_call(schemas, name, summary, gives, takes, events_pb2.Failure)

    yield "POST /v1/tokens", call("createToken", "Make a short-lived token", Token, TokenRequest)
    voices = call("listVoices", "List the ready voices", speech_pb2.ListVoicesResponse)
    yield "GET /v1/voices", voices | {"parameters": [_LANGUAGE]}
    backends = call("listBackends", "List the backends", router_pb2.ListBackendsResponse)
    yield "GET /v1/backends", backends
    route = call(
        "route",
        "Choose a voice without speaking",
        router_pb2.RouteResponse,
        router_pb2.RouteRequest,
    )
    yield "POST /v1/route", route
    converse = _socket("converse", f"Converse, with the subprotocol `{JSON}` or `{PROTO}`")
    converse["x-websocket"] = {
        "request": schemas.of(conversation_pb2.ConverseRequest),
        "response": schemas.of(conversation_pb2.ConverseResponse),
    }
    yield "GET /v1/converse", converse


def _operational(schemas: Schemas) -> _Operations:
    def text(name: str, summary: str, *statuses: tuple[str, str]) -> Json:
        responses = {
            status: {"description": meaning, "content": {"text/plain": {}}}
            for status, meaning in statuses
        }
        return {"operationId": name, "summary": summary, "responses": responses}

    no_key: Json = {"security": []}
    yield "GET /healthz", text("checkLife", "Liveness", ("200", "It runs.")) | no_key
    ready = ("200", "A backend is ready."), ("503", "None is, or the router is draining.")
    yield "GET /readyz", text("checkReadiness", "Readiness", *ready) | no_key
    scraped = ("200", "In Prometheus's format."), ("404", "They are on the admin port.")
    yield "GET /metrics", text("getMetrics", "Metrics", *scraped, ("401", "A key is needed."))
    responses = {
        "200": _response("OpenAPI 3.1.", {"type": "object"}),
        "default": _response("An error.", schemas.of(events_pb2.Failure)),
    }
    own = {"operationId": "getOpenApi", "summary": "This document", "responses": responses}
    yield "GET /v1/openapi.json", own


def _json_call(
    schemas: Schemas, name: str, summary: str, gives: Body, takes: Body | None, error: Body
) -> Json:
    responses = {
        "200": _response("The answer.", schemas.of(gives)),
        "default": _response("An error.", schemas.of(error)),
    }
    operation: Json = {"operationId": name, "summary": summary, "responses": responses}
    if takes:
        schema = schemas.of(takes, "validation")
        operation["requestBody"] = {
            "required": "required" in schemas.by_name[schema["$ref"].rpartition("/")[2]],
            "content": {"application/json": {"schema": schema}},
        }
    return operation


def _socket(name: str, summary: str) -> Json:
    responses = {
        "101": {"description": "The WebSocket is open."},
        "403": {"description": "The page's origin is not allowed.", "content": {"text/plain": {}}},
    }
    return {"operationId": name, "summary": summary, "responses": responses}


def _response(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
