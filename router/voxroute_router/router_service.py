"""`RouterService`: decisions without speech, and the state of the fleet."""

from voxroute.v1 import router_pb2, router_pb2_grpc
from voxroute_core.routing.admission import Admission
from voxroute_core.routing.prediction import Work
from voxroute_core.security.tokens import is_speech_only, not_granted
from voxroute_core.serving.rpc import Context
from voxroute_core.serving.speech_service import check_text_size, read_config
from voxroute_core.settings.server import ServerSettings
from voxroute_core.stream.segmenter import Segmenter
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.stream.text_scheduler import TextScheduler
from voxroute_core.telemetry.process_usage import process_usage
from voxroute_core.text.language_tracker import LanguageTracker
from voxroute_core.text.segments import Segment
from voxroute_router.fleet.fleet import Fleet

# Enough for a first sentence, and too little to fill a queue that nobody is reading yet.
_OPENING = 512


class RouterService(router_pb2_grpc.RouterServiceServicer):
    def __init__(
        self,
        fleet: Fleet,
        admission: Admission,
        settings: ServerSettings,
        text_scheduler: TextScheduler,
    ) -> None:
        self._text_scheduler = text_scheduler
        self._fleet = fleet
        self._admission = admission
        self._settings = settings

    async def Route(
        self, request: router_pb2.RouteRequest, context: Context
    ) -> router_pb2.RouteResponse:
        return await self.route(request)

    async def ListBackends(
        self, request: router_pb2.ListBackendsRequest, context: Context
    ) -> router_pb2.ListBackendsResponse:
        return self.list_backends(with_usage=request.with_usage)

    async def route(self, request: router_pb2.RouteRequest) -> router_pb2.RouteResponse:
        options = await read_config(request.config, self._settings, self._text_scheduler)
        check_text_size(request.text)
        sentences = SentenceQueue(
            options, self._settings.text, self._text_scheduler, is_spoken=False
        )
        await sentences.push(request.text[:_OPENING])
        is_whole = len(request.text) <= _OPENING
        sentences.close(cut_short=not is_whole)
        segmenter = Segmenter(
            options, LanguageTracker(options.default_language), sentences, self._admission
        )
        first = await anext((s.text async for s in segmenter if isinstance(s, Segment)), "")
        more = not (first and is_whole) or sentences.more_may_follow
        work = Work.opening_with(first, options, more_may_follow=more)
        options = segmenter.role.applied_to(options) if first else options
        decision = self._admission.decide(options, work).decision
        return router_pb2.RouteResponse(decision=decision)

    def list_backends(self, *, with_usage: bool = False) -> router_pb2.ListBackendsResponse:
        if is_speech_only():
            raise not_granted("list the backends")
        return router_pb2.ListBackendsResponse(
            backends=self._fleet.describe(with_usage=with_usage),
            usage=process_usage() if with_usage else None,
        )
