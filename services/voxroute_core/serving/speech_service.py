"""`SpeechService`, as routers and backends both serve it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

from voxroute.v1 import config_pb2, events_pb2, speech_pb2, speech_pb2_grpc, voice_pb2
from voxroute.v1.conversation_pb2 import ConverseRequest, Update
from voxroute.v1.speech_pb2 import SynthesizeResponse
from voxroute_core.base.errors import field_error, too_large
from voxroute_core.conversation.listening import Agent
from voxroute_core.request.custom_voice import References
from voxroute_core.request.options import (
    SpeechOptions,
    apply_update,
    parse_config,
    parse_language,
    require_headerless,
)
from voxroute_core.routing.admission import Admission
from voxroute_core.routing.speaker import Speaker
from voxroute_core.security.caller import spend_characters, wait_for_characters
from voxroute_core.security.tokens import current_grant, is_speech_only, not_granted
from voxroute_core.serving.converse_call import ConverseCall, Respond
from voxroute_core.serving.drain import Drain
from voxroute_core.serving.rpc import Context
from voxroute_core.settings.server import ServerSettings
from voxroute_core.stream.accounting import Usage
from voxroute_core.stream.call_voices import CallVoices
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.event_queue import EventQueue
from voxroute_core.stream.pipeline import run_stream
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.segmenter import load_text_tools
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.stream.text_scheduler import Allowance, TextScheduler
from voxroute_core.telemetry.call_record import current_record
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.text.language_tracker import LanguageTracker

MAX_DELTA_CODE_POINTS = 1_000_000
_FOR_THE_AGENT = ("audio", "commit", "listening", "remember", "respond", "tool_result")

Requests = AsyncIterator[speech_pb2.SynthesizeRequest]
Write = Callable[[SynthesizeResponse], Awaitable[None]]
Adjust = Callable[[SpeechOptions], SpeechOptions]
"""Adds what another protocol can ask for and a config cannot, such as preferred voices."""


class SpeechService(speech_pb2_grpc.SpeechServiceServicer):
    def __init__(
        self,
        speaker: Speaker,
        settings: ServerSettings,
        metrics: Metrics,
        agent: Agent | None = None,
    ) -> None:
        self.admission = Admission(speaker, metrics)
        self.drain = Drain(settings.listener.drain_seconds)
        self.text_scheduler = TextScheduler()
        load_text_tools(settings.text.default_language)
        self._speaker = speaker
        self._settings = settings
        self._metrics = metrics
        self._server = ServerContext(
            speaker,
            self.admission,
            metrics,
            settings.text,
            settings.limits,
            settings.telemetry.record_text,
            self.text_scheduler,
        )
        self._agent = agent
        self._references = References(settings.voices.max_reference_seconds)

    async def Synthesize(  # type: ignore[override]  # The stubs omit the writing style.
        self, request_iterator: Requests, context: Context
    ) -> None:
        with self._metrics.active_streams.track_inprogress():
            first = await anext(request_iterator, speech_pb2.SynthesizeRequest())
            if first.HasField("segment"):
                if current_grant():
                    raise not_granted("send prepared segments")
                if first.segment.priority != config_pb2.PRIORITY_BATCH:
                    self.text_scheduler.notice_speech(self)
                async with self.drain.waiting_for_call():
                    await self.speak_prepared(first.segment, context)
            elif first.HasField("config"):
                self.check_new_stream()
                async with self.drain.waiting_for_call():
                    options = await self.options(first.config)
                    await self._speak_text(options, request_iterator, context.write, is_paid=False)
            else:
                raise field_error("config", "must be the stream's first message")

    async def Converse(  # type: ignore[override]
        self, request_iterator: AsyncIterator[ConverseRequest], context: Context
    ) -> None:
        await self.converse(request_iterator, context.write)

    async def converse(
        self, requests: AsyncIterator[ConverseRequest], write: Respond, adjust: Adjust | None = None
    ) -> None:
        agent = self._agent
        if is_speech_only():
            agent, requests = None, _only_speech(requests)
        with self._metrics.active_conversations.track_inprogress():
            first = await anext(requests, ConverseRequest())
            if not first.HasField("config"):
                raise field_error("config", "must be the call's first message")
            self.drain.refuse_if_begun()
            async with self.drain.waiting_for_call():
                options = await self.options(first.config.synthesis, first.config.resume.update)
                require_headerless(options.encoding, "config.format.encoding", "a conversation")
                options = adjust(options) if adjust else options
                call = ConverseCall(first, options, self._server, self.drain, agent)
                try:
                    await call.serve(requests, write)
                finally:  # gRPC shows a hang-up between turns as a half-close or as a cancellation.
                    current_record().is_complete = call.is_between_turns

    async def ListVoices(
        self, request: speech_pb2.ListVoicesRequest, context: Context
    ) -> speech_pb2.ListVoicesResponse:
        return self.list_voices(request)

    def list_voices(self, request: speech_pb2.ListVoicesRequest) -> speech_pb2.ListVoicesResponse:
        language = parse_language(request.language, "language")
        voices: dict[str, voice_pb2.Voice] = {}
        for replica in self._speaker.replicas():
            catalog = replica.catalog
            found = catalog.speakers_of(language) if language else catalog.capabilities.voices
            if replica.ready:
                voices.update((v.id, v) for v in found if self._may_use(v))
        ranked = sorted(voices.values(), key=lambda voice: -voice.quality)
        return speech_pb2.ListVoicesResponse(voices=ranked)

    async def speak(self, options: SpeechOptions, text: str, write: Write) -> None:
        """`Synthesize` for a whole text that came by another way than gRPC."""

        async def requests() -> Requests:
            yield speech_pb2.SynthesizeRequest(text=text)

        with self._metrics.active_streams.track_inprogress():
            async with self.drain.waiting_for_call():
                await self._speak_text(options, requests(), write, is_paid=True)

    def _may_use(self, voice: voice_pb2.Voice) -> bool:
        if voice.kind == voice_pb2.VOICE_KIND_CLONE and not self._settings.voices.allow_cloning:
            return False
        return self._settings.voices.allow_non_commercial or not voice.non_commercial

    def check_new_stream(self) -> None:
        """Backends override this. A draining router serves what comes before its port closes."""

    async def speak_prepared(self, segment: speech_pb2.PreparedSegment, context: Context) -> None:
        """Backends override this."""
        raise field_error("segment", "only backends take prepared segments; send a config")

    async def options(
        self, config: config_pb2.SynthesisConfig, resumed: Update | None = None
    ) -> SpeechOptions:
        options = await read_config(config, self._settings, self.text_scheduler)
        if resumed:
            options = apply_update(options, resumed, "config.resume.update")
        self.admission.refuse_impossible(options)
        return replace(options, custom_voice=await self._references.compacted(options.custom_voice))

    async def _speak_text(
        self, options: SpeechOptions, requests: Requests, write: Write, *, is_paid: bool
    ) -> None:
        sentences = SentenceQueue(options, self._settings.text, self.text_scheduler)
        events = EventQueue(self._settings.limits.lead_seconds, options.pacing_lead_seconds)
        placement = Placement(self.admission, events.playback, takes_turns=False)
        voices = CallVoices(LanguageTracker(options.default_language))
        usage = Usage()
        stream = run_stream(options, sentences, placement, voices, events, usage, self._server)

        async def push(text: str) -> None:
            if is_paid:
                await sentences.push(text)
            elif options.batch:
                await sentences.push(text, pay=wait_for_characters)
            else:
                spend_characters(len(text))
                await sentences.push(text)

        try:
            async with events.filled_by(stream, _read_text(requests, sentences, push)):
                async for queued in events:
                    usage.add_sent(queued)
                    if isinstance(queued.event, events_pb2.Finished):
                        current_record().is_complete = True  # A client may leave once it has this.
                    await write(SynthesizeResponse(**queued.as_field_of(SynthesizeResponse)))
        finally:
            sentences.stop_timer()


async def read_config(
    config: config_pb2.SynthesisConfig, settings: ServerSettings, scheduler: TextScheduler
) -> SpeechOptions:
    """A lexicon far longer than usual is bulk work. A byte of one costs less than one of text."""
    cost = config.text.ByteSize() // 8
    return await Allowance(scheduler, is_live=True).run(
        cost, lambda: parse_config(config, settings)
    )


async def _only_speech(requests: AsyncIterator[ConverseRequest]) -> AsyncIterator[ConverseRequest]:
    async for request in requests:
        if request.WhichOneof("input") in _FOR_THE_AGENT or request.config.HasField("listening"):
            raise not_granted("listen or use the language model")
        yield request


async def _read_text(
    requests: Requests, sentences: SentenceQueue, push: Callable[[str], Awaitable[None]]
) -> None:
    async for request in requests:
        match request.WhichOneof("input"):
            case "text":
                check_text_size(request.text)
                await push(request.text)
            case "flush":
                await sentences.flush()
            case "config":
                raise field_error("config", "may be sent only once, as the first message")
            case "segment":
                raise field_error("segment", "must be the call's only message")
            case _:
                raise field_error("input", "is empty, or of a kind that this server does not know")
    sentences.close()


def check_text_size(text: str) -> None:
    if len(text) > MAX_DELTA_CODE_POINTS:
        raise too_large(
            "text",
            f"{len(text)} code points is over the limit of {MAX_DELTA_CODE_POINTS} a message; "
            "send it in pieces",
        )
