"""Wires the stages of a stream.

text deltas -> SentenceQueue -> Segmenter -> SegmentDispatcher -> AudioAssembler -> EventQueue
                                                    |
                                Speaker: a backend's scheduler, or a router's fleet
"""

from collections.abc import Sequence
from contextlib import closing

from google.protobuf.message import Message

from voxroute.v1 import events_pb2
from voxroute_core.request.options import SpeechOptions
from voxroute_core.stream.accounting import Usage, recorded_stream
from voxroute_core.stream.assembler import AudioAssembler
from voxroute_core.stream.call_voices import CallVoices
from voxroute_core.stream.context import ServerContext
from voxroute_core.stream.dispatcher import SegmentDispatcher
from voxroute_core.stream.draft_gate import DraftGate
from voxroute_core.stream.event_queue import EventSink
from voxroute_core.stream.meter import StreamMeter
from voxroute_core.stream.omission_reporter import OmissionReporter
from voxroute_core.stream.placement import Placement
from voxroute_core.stream.segmenter import Segmenter
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.text.omission import Omission
from voxroute_core.text.segments import Segment
from voxroute_core.text.sentence import Mark, Pause

# Agent frameworks take a text that gives no audio for a failure.
_MOMENT_SECONDS = 0.2


async def run_stream(
    options: SpeechOptions,
    sentences: SentenceQueue,
    placement: Placement,
    voices: CallVoices,
    events: EventSink,
    usage: Usage,
    server: ServerContext,
) -> None:
    """Speaks one text: a `Synthesize` call's, or a turn's."""
    meter = StreamMeter(server.metrics, events.playback, is_live=not options.batch)
    drafts = DraftGate(options, placement, events.playback)
    segmenter = Segmenter(
        options,
        voices.tracker,
        sentences,
        server.admission,
        record_text=server.record_text,
        seconds_until_draft=drafts.seconds_until_due,
    )
    assembler = AudioAssembler(options, events, meter)
    dispatcher = SegmentDispatcher(placement, assembler, events, server)
    omissions = OmissionReporter(events, server.metrics)

    async def start(started: events_pb2.Started, changes: Sequence[Message] = ()) -> None:
        started.format.CopyFrom(options.audio_format)
        for event in (started, *changes):
            events.put(event)
        omissions.on_started()
        await assembler.on_started()

    async def find_voice(segment: Segment, more_may_follow: bool) -> None:
        if not placement.is_placed:
            meter.began_at = sentences.first_segment_at or meter.began_at
            meter.first_text_at = sentences.first_text_at
            await start(*placement.place(options, segmenter.role, segment.text, more_may_follow))
        elif segmenter.role != placement.role:
            dispatcher.switch(options, segmenter.role, segment.source_start)
        usage.reach(segment.source_end)

    with closing(assembler), recorded_stream(placement, meter):
        with placement.stream(meter, voices):
            async for item in segmenter:
                if isinstance(item, Omission):
                    omissions.report(item)
                elif isinstance(item, Pause):
                    await assembler.add_pause(item)
                elif isinstance(item, Mark):
                    assembler.marks.expect(item)
                elif isinstance(item, Segment):
                    more_may_follow = sentences.more_may_follow
                    await find_voice(item, more_may_follow)
                    await dispatcher.speak(item, more_may_follow=more_may_follow)
                    omissions.on_speech()
                elif drafts.admits(item, segmenter.role, dispatcher.said_until):
                    segmenter.notice_draft_spoken()
                    await find_voice(item.segment, more_may_follow=True)
                    await dispatcher.speak_draft(item)
        if sentences.first_text_at is not None:
            if not placement.is_placed:
                await start(events_pb2.Started())
            if not assembler.seconds:
                await assembler.pause(_MOMENT_SECONDS)
        usage.reach(sentences.characters)
        events.put(meter.summary(assembler.finish()))
