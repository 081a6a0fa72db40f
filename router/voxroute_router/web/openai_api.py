"""OpenAI's speech API."""

import base64
import json
from dataclasses import replace
from urllib.parse import quote

import grpc
from starlette.responses import JSONResponse
from starlette.routing import Mount

from voxroute import VoxrouteError
from voxroute.v1 import config_pb2, decision_pb2, speech_pb2
from voxroute.v1.voice_pb2 import VOICE_KIND_CLONE, VOICE_KIND_DESIGN
from voxroute_core.errors import field_error, quoted
from voxroute_core.options import SpeechOptions
from voxroute_core.voice_id import VoiceId
from voxroute_router.fleet import Fleet
from voxroute_router.settings import RouterSettings
from voxroute_router.web.exchange import Exchange
from voxroute_router.web.gateway import Gateway
from voxroute_router.web.openai_request import FORMATS, SpeechRequest

_PARAMETERS = {
    "config.voice": "voice",
    "config.language": "language",
    "config.speed": "speed",
    "config.format.sample_rate_hz": "sample_rate",
    "config.routing.budget_ms": "budget_ms",
    "config.routing.engines": "model",
    "text": "input",
}
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAiApi:
    def __init__(self, gateway: Gateway, fleet: Fleet, settings: RouterSettings) -> None:
        self._gateway = gateway
        self._fleet = fleet
        self._budgets = settings.model_budgets_ms
        self._aliases = {
            name: tuple(map(VoiceId.parse, ids)) for name, ids in settings.voice_aliases.items()
        }

    def mount(self) -> Mount:
        endpoints = {
            "POST /v1/audio/speech": self._speak,
            "GET /v1/audio/voices": self._list_voices,
            "GET /v1/models": self._list_models,
            "GET /v1/": self._list_models,  # LiveKit opens its connection with this.
        }
        return Mount("/v1", self._gateway.app(endpoints, _error_body))

    async def _speak(self, exchange: Exchange) -> None:
        request = SpeechRequest.parse(await exchange.body(), exchange.request.headers)
        options = await self._options(request)
        async with exchange.streaming():
            await self._gateway.speak(options, request.input, _Reply(exchange, request).write)

    async def _options(self, request: SpeechRequest) -> SpeechOptions:
        pinned, voice = self._pinned_engine(request.model), request.voice_name
        aliased = self._aliases.get(voice)
        if aliased is None and "/" not in voice:
            if not pinned:
                problem = f"{quoted(voice)} is not engine/voice, nor {', '.join(self._aliases)}"
                raise field_error("voice", problem, reason="UNKNOWN_VOICE")
            voice = f"{pinned}/{voice}"
        config = config_pb2.SynthesisConfig(
            voice=voice if aliased is None else "",
            language=request.language or "",
            speed=request.speed,
            routing=config_pb2.RoutingPreferences(
                budget_ms=request.budget_ms or self._budgets.get(request.model) or 0,
                strict=bool(request.strict),
                engines=[pinned] if pinned else [],
                priority=config_pb2.PRIORITY_BATCH if request.batch else config_pb2.PRIORITY_LIVE,
            ),
            format=config_pb2.AudioFormat(
                encoding=FORMATS[request.format][0], sample_rate_hz=request.sample_rate or 0
            ),
        )
        options = await self._gateway.speech.options(config)
        steady = not (request.budget_ms or request.strict)
        return replace(options, preferred_voices=aliased or (), steady=steady)

    def _pinned_engine(self, model: str) -> str | None:
        if model in self._budgets:
            return None
        # A backend that has not answered yet may be of that engine, which routing will tell.
        engines = {replica.catalog.engine for replica in self._fleet.replicas()}
        if model in engines or not (engines and all(engines)):
            return model
        problem = f"there is no {quoted(model)}; there are {', '.join(self._models())}"
        raise field_error(
            "model", problem, code=grpc.StatusCode.NOT_FOUND, reason="MODEL_NOT_FOUND"
        )

    def _models(self) -> list[str]:
        engines = {replica.catalog.engine for replica in self._fleet.replicas() if replica.ready}
        return [*self._budgets, *sorted(engines - self._budgets.keys())]

    async def _list_models(self, exchange: Exchange) -> None:
        models = [
            {"id": name, "object": "model", "created": 0, "owned_by": "voxroute"}
            for name in self._models()
        ]
        await exchange.respond(JSONResponse({"object": "list", "data": models}))

    async def _list_voices(self, exchange: Exchange) -> None:
        language = exchange.request.query_params.get("language", "")
        found = self._gateway.speech.list_voices(speech_pb2.ListVoicesRequest(language=language))
        aliases = [
            {"id": name, "name": name, "prefers": [voice.text for voice in voices]}
            for name, voices in self._aliases.items()
        ]
        presets = [
            {"id": v.id, "name": v.id, "languages": list(v.languages), "quality": v.quality}
            for v in found.voices
            if v.kind not in (VOICE_KIND_CLONE, VOICE_KIND_DESIGN)
        ]
        await exchange.respond(JSONResponse({"voices": [*aliases, *presets]}))


class _Reply:
    """The headers wait for the first audio. Until then, an error can still have its own status."""

    def __init__(self, exchange: Exchange, request: SpeechRequest) -> None:
        self._exchange = exchange
        self._request = request
        self._is_sse = request.stream_format == "sse"
        self._decision = decision_pb2.Decision()

    async def write(self, response: speech_pb2.SynthesizeResponse) -> None:
        match response.WhichOneof("event"):
            case "started":
                self._decision = response.started.decision
            case "rerouted":
                self._decision.chosen.CopyFrom(response.rerouted.chosen)
            case "audio" if self._is_sse:
                audio = base64.b64encode(response.audio.data).decode()
                await self._send(_event("speech.audio.delta", audio=audio))
            case "audio":
                await self._send(response.audio.data)
            case "finished":
                count = len(self._request.input)
                usage = {"input_tokens": count, "output_tokens": 0, "total_tokens": count}
                await self._send(_event("speech.audio.done", usage=usage) if self._is_sse else b"")

    async def _send(self, data: bytes) -> None:
        if self._exchange.status is None:
            media_type = "text/event-stream" if self._is_sse else FORMATS[self._request.format][1]
            await self._exchange.begin(media_type, self._headers())
        await self._exchange.write(data)

    def _headers(self) -> dict[str, str]:
        chosen = self._decision.chosen
        values = {
            "backend": chosen.engine,
            "voice": chosen.voice,
            "language": chosen.language,
            "over-budget": "true" if self._decision.over_budget else "",
            "ignored": "instructions" if self._request.instructions else "",
        }
        return {f"x-voxroute-{name}": quote(v, safe="/@:+") for name, v in values.items() if v}


def _event(kind: str, **fields: object) -> bytes:
    return f"data: {json.dumps({'type': kind, **fields})}\n\n".encode()


def _error_body(error: VoxrouteError, status: int) -> object:
    parameter = _PARAMETERS.get(error.field, error.field)
    usual_type = "invalid_request_error" if status < 500 else "server_error"
    return {
        "error": {
            "message": error.message.replace(f"{error.field}: ", f"{parameter}: ", 1),
            "type": _ERROR_TYPES.get(status, usual_type),
            "param": parameter if parameter in SpeechRequest.model_fields else None,
            "code": error.reason.lower() or None,
        }
    }
