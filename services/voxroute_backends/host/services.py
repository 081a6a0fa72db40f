"""A backend's gRPC services."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, nullcontext, suppress

from voxroute.v1 import backend_pb2, backend_pb2_grpc, config_pb2, events_pb2, speech_pb2
from voxroute_backends.host.host import Host
from voxroute_backends.host.job import Milestone
from voxroute_backends.host.prepared import MAX_ID_LENGTH, check_reservations
from voxroute_core.audio.samples import RawAudio, Samples
from voxroute_core.base.errors import field_error
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.base.words import RawWordTimes
from voxroute_core.conversation.listening import Agent
from voxroute_core.serving.rpc import Context
from voxroute_core.serving.speech_service import SpeechService
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.call_record import current_record
from voxroute_core.telemetry.metrics import Metrics
from voxroute_core.telemetry.process_usage import process_usage

# While it is busy, routers take a short silence for a freeze.
_IDLE_HEARTBEAT_SECONDS, _BUSY_HEARTBEAT_SECONDS = 0.8, 0.08
_MIN_REPORT_INTERVAL_SECONDS = 0.02
# A whole sentence of float samples can pass gRPC's default limit of 4 MB a message.
_MAX_MESSAGE_SAMPLES = 256 * 1024
_SHORTEST_MESSAGE_SECONDS = 0.25


class BackendSpeechService(SpeechService):
    """Also takes the segments that routers have prepared."""

    def __init__(
        self, host: Host, settings: ServerSettings, metrics: Metrics, agent: Agent | None = None
    ) -> None:
        super().__init__(host, settings, metrics, agent)
        self._host = host

    def check_new_stream(self) -> None:
        self.drain.refuse_if_begun()

    async def speak_prepared(self, segment: speech_pb2.PreparedSegment, context: Context) -> None:
        current_record().is_part_of_another = True
        audio_seconds, engine = 0.0, self._host.engine_for(segment)
        in_hand_at_start = segment.needed_in_ms / 1000 if segment.continues_stream else 0.0
        async with aclosing(self._host.compute(segment, is_routed=True)) as outputs:
            async for output in outputs:
                if output is Milestone.TAKING_UP_TEXT:
                    audio_format = engine.empty_audio(VoiceId.parse(segment.voice))
                    await context.write(_started(segment, audio_format))
                    continue
                if output is Milestone.PAST_TEXT:
                    if segment.router_id:
                        await context.write(_word_times(segment, RawWordTimes(())))
                    continue
                if isinstance(output, RawWordTimes):
                    await context.write(_word_times(segment, output))
                    continue
                for samples in _slices(output, in_hand_at_start + audio_seconds):
                    audio = events_pb2.Audio(data=samples.astype("<f4").tobytes())
                    await context.write(speech_pb2.SynthesizeResponse(audio=audio))
                audio_seconds += output.seconds
        finished = events_pb2.Finished(audio_seconds=audio_seconds)
        await context.write(speech_pb2.SynthesizeResponse(finished=finished))


def _slices(audio: RawAudio, seconds_in_hand: float) -> Iterator[Samples]:
    """None is longer than the audio before it. A message is heard only when all of it has come,
    and after a pause, TCP no more than doubles what it sends in a round trip."""
    ahead, start = round(seconds_in_hand * audio.sample_rate), 0
    shortest = round(_SHORTEST_MESSAGE_SECONDS * audio.sample_rate)
    while start < len(audio.samples):
        end = start + min(max(ahead + start, shortest), _MAX_MESSAGE_SAMPLES)
        yield audio.samples[start:end]
        start = end


def _started(segment: speech_pb2.PreparedSegment, chunk: RawAudio) -> speech_pb2.SynthesizeResponse:
    raw = config_pb2.AudioFormat(
        encoding=config_pb2.AUDIO_ENCODING_PCM_F32LE, sample_rate_hz=chunk.sample_rate
    )
    started = events_pb2.Started(stream_id=segment.stream_id, format=raw, gain_db=chunk.gain_db)
    return speech_pb2.SynthesizeResponse(started=started)


def _word_times(
    segment: speech_pb2.PreparedSegment, raw: RawWordTimes
) -> speech_pb2.SynthesizeResponse:
    words = [
        events_pb2.WordTime(
            text_start=segment.words[time.word].start,
            text_end=segment.words[time.word].end,
            start_seconds=time.start_seconds,
            end_seconds=time.end_seconds,
            estimated=raw.estimated,
        )
        for time in raw.times
    ]
    return speech_pb2.SynthesizeResponse(word_times=events_pb2.WordTimes(words=words))


class BackendService(backend_pb2_grpc.BackendServiceServicer):
    def __init__(self, host: Host, engine_threads: int) -> None:
        self._host = host
        self._engine_threads = engine_threads
        self._instance_id = uuid.uuid4().hex

    async def Watch(
        self, request: backend_pb2.WatchRequest, context: Context
    ) -> AsyncIterator[backend_pb2.WatchResponse]:
        if len(request.router_id) > MAX_ID_LENGTH:
            raise field_error("router_id", f"is over {MAX_ID_LENGTH} characters")
        loads = self._host.loads
        with loads.watched_by(request.router_id) if request.router_id else nullcontext():
            async for report in self._reports():
                yield report

    async def Reserve(
        self, request: backend_pb2.ReserveRequest, context: Context
    ) -> backend_pb2.ReserveResponse:
        check_reservations(request.reservations, "reservations")
        self._host.loads.reserve(request.reservations)
        return backend_pb2.ReserveResponse()

    async def _reports(self) -> AsyncIterator[backend_pb2.WatchResponse]:
        sent_catalog = None
        while not self._host.withdrawn:
            changed, (replica,) = self._host.changed, self._host.replicas()
            status = replica.status()
            if replica.catalog is not sent_catalog:
                sent_catalog = replica.catalog
                status.capabilities.CopyFrom(sent_catalog.capabilities)
            usage = process_usage(self._engine_threads)
            yield backend_pb2.WatchResponse(
                status=status, instance_id=self._instance_id, usage=usage
            )
            await asyncio.sleep(_MIN_REPORT_INTERVAL_SECONDS)
            with suppress(TimeoutError):
                wait = _BUSY_HEARTBEAT_SECONDS if replica.streams else _IDLE_HEARTBEAT_SECONDS
                async with asyncio.timeout(wait):
                    await changed.wait()
