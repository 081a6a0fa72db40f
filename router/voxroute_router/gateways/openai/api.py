"""OpenAI's speech API."""

import re
from dataclasses import replace

import grpc
from pydantic import BaseModel
from starlette.responses import JSONResponse
from starlette.routing import Mount

from voxroute import VoxrouteError
from voxroute.audio_file import wire_encoding
from voxroute.enums import ENCODING, GENDER, gender_number
from voxroute.requests import lexicon_messages
from voxroute.v1 import config_pb2, speech_pb2
from voxroute.v1.voice_pb2 import VOICE_KIND_CLONE, VOICE_KIND_DESIGN
from voxroute_core.base.errors import field_error, quoted
from voxroute_core.request.options import SpeechOptions
from voxroute_router.fleet.fleet import Fleet
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.http_routes import http_app
from voxroute_router.gateways.openai import bodies
from voxroute_router.gateways.openai.replies import StreamedReply, WholeReply
from voxroute_router.gateways.openai.request import FORMATS, SpeechRequest
from voxroute_router.gateways.openai.voices import VoiceNames
from voxroute_router.gateways.openai.whole_files import FileMemory, expected_bytes
from voxroute_router.settings import RouterSettings

_SPEECH = "POST /v1/audio/speech"
_PARAMETERS = {
    "config.voice": "voice",
    "config.language": "language",
    "config.gender": "gender",
    "config.speed": "speed",
    "config.format.sample_rate_hz": "sample_rate",
    "config.routing.budget_ms": "budget_ms",
    "config.routing.engines": "model",
    "text": "input",
}
_LEXICON_ENTRY = re.compile(r"config\.text\.lexicon\[(\d+)\]")
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAiApi:
    def __init__(self, gateway: Gateway, fleet: Fleet, settings: RouterSettings) -> None:
        self._gateway = gateway
        self._fleet = fleet
        self._file_memory = FileMemory()
        self._settings = settings
        self._voices = VoiceNames(fleet, settings)

    def mount(self) -> Mount:
        endpoints = {
            _SPEECH: self._speak,
            "GET /v1/audio/voices": self._list_voices,
            "GET /v1/models": self._list_models,
            "GET /v1/models/{id:path}": self._get_model,
            "GET /v1/audio/models": self._list_audio_models,
            "GET /v1/": self._list_models,  # LiveKit opens its connection with this.
        }
        return Mount("/v1", http_app(self._gateway, endpoints, _error_body, speaking=[_SPEECH]))

    async def _speak(self, exchange: Exchange) -> None:
        request = SpeechRequest.parse(await exchange.body(), exchange.request.headers)
        options = await self._options(request)
        async with exchange.streaming():
            if request.stream is False:
                await self._speak_whole(exchange, request, options)
            else:
                reply = StreamedReply(exchange, request)
                await self._gateway.speak(options, request.input, reply.write)

    async def _speak_whole(
        self, exchange: Exchange, request: SpeechRequest, options: SpeechOptions
    ) -> None:
        on_wire = ENCODING.number(wire_encoding(ENCODING.name(options.encoding)), "encoding")
        with self._file_memory.reserve(expected_bytes(request.input, options)) as grow_to:
            reply = WholeReply(exchange, request, options, grow_to)
            spoken = replace(options, encoding=on_wire)
            await self._gateway.speak(spoken, request.input, reply.write)

    async def _options(self, request: SpeechRequest) -> SpeechOptions:
        pinned = self._pinned_engine(request.model)
        config = config_pb2.SynthesisConfig(
            voice=self._voices.voice_id(request.voice_name, pinned),
            language=request.language_tag,
            gender=gender_number(request.gender),
            speed=request.speed,
            routing=config_pb2.RoutingPreferences(
                budget_ms=request.budget_ms or self._budgets.get(request.model or "") or 0,
                strict=bool(request.strict),
                engines=[pinned] if pinned else [],
                priority=config_pb2.PRIORITY_BATCH
                if request.is_batch
                else config_pb2.PRIORITY_LIVE,
            ),
            text=config_pb2.TextOptions(
                ssml=bool(request.ssml), lexicon=lexicon_messages(request.lexicon or {})
            ),
            format=config_pb2.AudioFormat(
                encoding=FORMATS[request.format][0], sample_rate_hz=request.sample_rate or 0
            ),
        )
        try:
            options = await self._gateway.speech.options(config)
        except VoxrouteError as error:
            if not (entry := _LEXICON_ENTRY.fullmatch(error.field)):
                raise
            written = config.text.lexicon[int(entry[1])].written
            problem = error.message.removeprefix(f"{error.field}: ")
            raise field_error("lexicon", f"the entry {quoted(written)} {problem}") from None
        steady = not (request.budget_ms or request.strict)
        return replace(self._voices.preferring(request.voice_name, options), steady=steady)

    @property
    def _budgets(self) -> dict[str, int | None]:
        return self._settings.model_budgets_ms

    def _pinned_engine(self, model: str | None) -> str | None:
        if model is None or model in self._budgets:
            return None
        # A backend that has not answered yet may be of that engine, which routing will tell.
        engines = {replica.catalog.engine for replica in self._fleet.replicas()}
        if model in engines or not (engines and all(engines)):
            return model
        raise self._unknown_model(model)

    def _unknown_model(self, model: str) -> VoxrouteError:
        problem = f"there is no {quoted(model)}; there are {', '.join(self._models())}"
        return field_error(
            "model", problem, code=grpc.StatusCode.NOT_FOUND, reason="MODEL_NOT_FOUND"
        )

    def _models(self) -> list[str]:
        engines = {replica.catalog.engine for replica in self._fleet.replicas() if replica.ready}
        return [*self._budgets, *sorted(engines - self._budgets.keys())]

    async def _list_models(self, exchange: Exchange) -> None:
        models = [bodies.Model(id=name) for name in self._models()]
        await _respond(exchange, bodies.ModelList(data=models))

    async def _list_audio_models(self, exchange: Exchange) -> None:
        models = [bodies.Model(id=name) for name in self._models()]
        await _respond(exchange, bodies.AudioModelList(models=models))

    async def _get_model(self, exchange: Exchange) -> None:
        name = exchange.request.path_params["id"]
        if name not in self._models():
            raise self._unknown_model(name)
        await _respond(exchange, bodies.Model(id=name))

    async def _list_voices(self, exchange: Exchange) -> None:
        language = exchange.request.query_params.get("language", "")
        found = self._gateway.speech.list_voices(speech_pb2.ListVoicesRequest(language=language))
        aliases = [
            bodies.Alias(id=name, name=name, prefers=[v.text for v in self._voices.voices_of(name)])
            for name in self._voices.aliases
        ]
        presets = [
            bodies.PresetVoice(
                id=v.id,
                name=v.id,
                languages=list(v.languages),
                quality=v.quality,
                display_name=v.display_name or None,
                gender=GENDER.name(v.gender) if v.gender else None,
                accent=v.accent or None,
            )
            for v in found.voices
            if v.kind not in (VOICE_KIND_CLONE, VOICE_KIND_DESIGN)
        ]
        await _respond(exchange, bodies.VoiceList(voices=[*aliases, *presets]))


async def _respond(exchange: Exchange, body: BaseModel) -> None:
    await exchange.respond(JSONResponse(body.model_dump()))


def _error_body(error: VoxrouteError, status: int) -> object:
    parameter = _PARAMETERS.get(error.field, error.field)
    usual_type = "invalid_request_error" if status < 500 else "server_error"
    problem = bodies.Problem(
        message=error.message.replace(f"{error.field}: ", f"{parameter}: ", 1),
        type=_ERROR_TYPES.get(status, usual_type),
        param=parameter if parameter in SpeechRequest.model_fields else None,
        code=error.reason.lower() or None,
    )
    return bodies.ErrorReply(error=problem).model_dump()
