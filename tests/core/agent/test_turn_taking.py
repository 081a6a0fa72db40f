"""Whose turn it is, message by message. Loud audio stands for speech, so its times are exact."""

import asyncio
import threading
from contextlib import AsyncExitStack

import numpy as np
import pytest

from tests.core.agent.endpoints import dialogue, transcription
from tests.core.agent.test_listening import uploaded_seconds
from tests.engines.upstream.speech_server import HANG, Reply
from tests.support.conversations import Wire
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually
from voxroute.v1 import events_pb2
from voxroute_core.agent import phrases
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.stream.event_queue import EventQueue

pytestmark = pytest.mark.agent

STORY = " ".join(["We sing la la la la today."] * 30)


def audio(*seconds, rate=16_000):
    """Sound and silence by turns, in whole frames."""
    counts = [round(length / 0.032) * 512 * rate // 16_000 for length in seconds]
    parts = [np.full(count, 0 if n % 2 else 9000, "<i2") for n, count in enumerate(counts)]
    return {"audio": {"data": np.concatenate(parts).tobytes()}}


class Call:
    def __init__(self, wire):
        self.wire, self.send, self.seen = wire, wire.send, []
        self._responses = aiter(wire)

    async def until(self, kind):
        async with asyncio.timeout(60):
            while True:
                self.seen.append(response := await anext(self._responses))
                if response.HasField(kind):
                    return response

    async def say(self, text):
        self.send(*({"turn_id": "a", **r} for r in ({"begin": {}}, {"text": text}, {"end": {}})))
        await self.until("audio")

    async def settle(self):
        """Returns once the server has taken all that was sent."""
        self.send({"update": {}})
        await self.until("updated")

    async def hang_up(self):
        self.wire.half_close()
        self.seen += [response async for response in self._responses]

    def kinds(self, *among):
        return [kind for r in self.seen if (kind := r.WhichOneof("event")) in among]

    def all(self, kind):
        return [getattr(r, kind) for r in self.seen if r.HasField(kind)]


@pytest.fixture
async def dial(servers, recogniser, llm, monkeypatch):
    monkeypatch.setattr(
        "voxroute_core.agent.vad.VoiceDetector.speech_probability",
        lambda _, frame: 0.8 * float(np.abs(frame).mean() > 0.1),
    )
    settings = AgentSettings(
        recogniser="ears", recogniser_url=recogniser.base_url, llm="brain", llm_url=llm.base_url
    )
    async with AsyncExitStack() as stack:
        agent = await stack.enter_async_context(loaded_agent(settings))
        address = (await servers.backend("tone", ToneEngine(), agent)).address

        async def dial(**listening):
            call = Call(await stack.enter_async_context(Wire(address)))
            synthesis = {"language": "en"}
            call.send({"config": {"listening": listening, "synthesis": synthesis}})
            return call

        yield dial


OUTCOMES = "paused", "resumed", "interrupted"


@pytest.mark.parametrize(
    ("text", "listening", "outcome", "is_ignored"),
    [
        ("Mm-hmm.", {"can_pause": True}, ["paused", "resumed"], True),
        ("", {"can_pause": True}, ["paused", "resumed"], True),
        ("Okay.", {}, [], True),
        ("No.", {"can_pause": True}, ["paused", "interrupted"], False),
        ("No.", {}, ["interrupted"], False),
        ("No.", {"can_pause": True, "no_barge_in": True}, [], False),
    ],
)
async def test_a_short_sound_in_a_turn(dial, recogniser, llm, text, listening, outcome, is_ignored):
    recogniser.script(transcription(text))
    call = await dial(**listening)
    await call.say(STORY)
    call.send(audio(0.4, 0.6))
    await call.hang_up()
    (started,), (transcript,) = call.all("speech_started"), call.all("transcript")
    assert call.kinds(*OUTCOMES) == outcome
    assert started.overlaps_turn == ("no_barge_in" not in listening)
    assert (transcript.is_ignored, transcript.utterance_id) == (is_ignored, started.utterance_id)
    assert [dialogue(r)[-1] for r in llm.received] == ([] if is_ignored else [("user", text)])


@pytest.mark.parametrize(("text", "outcome"), [("Yes.", "interrupted"), ("(coughs)", "resumed")])
async def test_yes_answers_a_closing_question(dial, recogniser, text, outcome):
    recogniser.script(transcription(text))
    call = await dial(can_pause=True)
    await call.say("Shall we " + "sing la la la " * 30 + "today?")
    seconds = (await call.until("finished")).finished.audio_seconds
    call.send({"turn_id": "a", "mark": {"played_ms": round(600 * seconds)}}, audio(0.4, 0.6))
    await call.hang_up()
    assert call.kinds(*OUTCOMES) == ["paused", outcome]


async def test_long_speech_interrupts_where_the_turn_was_held(dial, recogniser):
    call = await dial(can_pause=True)
    await call.say(STORY)
    call.send(audio(0.3))
    await call.until("paused")
    call.send({"turn_id": "a", "mark": {"played_ms": 10}})
    await call.settle()
    await asyncio.sleep(0.05)
    call.send(audio(1))
    assert (await call.until("interrupted")).interrupted.played_ms == 10
    assert recogniser.received == []


async def test_no_audio_leaves_a_paused_queue():
    events = EventQueue(10)
    outgoing = aiter(events)
    events.put(events_pb2.Audio(), 60)
    await anext(outgoing)
    events.pause()
    in_player = events.playback.seconds_in_player()
    events.put(events_pb2.Audio(), 1)
    following = asyncio.ensure_future(anext(outgoing))
    await asyncio.sleep(0.02)
    assert (following.done(), events.playback.seconds_in_player()) == (False, in_player)
    events.resume()
    assert (await following).audio_seconds == 1


@pytest.mark.parametrize("way", ["discard", "failure", "no_barge_in"])
async def test_a_turn_is_never_left_held(dial, recogniser, way):
    recogniser.script(Reply([b""], status=404))
    call = await dial(can_pause=True)
    await call.say(STORY)
    request = {
        "discard": {"discard_audio": {}},
        "failure": audio(0, 0.6),
        "no_barge_in": {"listening": {"no_barge_in": True}},
    }[way]
    call.send(audio(0.4), request)
    assert (await call.until("resumed")).turn_id == "a"


@pytest.mark.parametrize(
    ("text", "listening", "silence_ms"),
    [
        ("A table for two.", {}, 320),
        ("A table for two.", {"end_silence_ms": 640}, 640),
        ("a table for two", {}, 512),
        ("A table for", {}, 1504),
    ],
)
async def test_the_words_set_the_closing_silence(
    dial, recogniser, monkeypatch, text, listening, silence_ms
):
    judged = asyncio.Event()

    def ending_of(*arguments):
        judged.set()
        return phrases.ending_of(*arguments)

    monkeypatch.setattr("voxroute_core.agent.listener.ending_of", ending_of)
    recogniser.script(transcription(text))
    call = await dial(**listening)
    call.send(audio(1, 0.16))
    await judged.wait()
    call.send(audio(0, 2))
    assert (await call.until("stage_times")).stage_times.endpointing_ms == silence_ms
    assert ([t.text for t in call.all("transcript")], len(recogniser.received)) == ([text], 1)


async def test_an_early_result_is_dropped_if_speech_goes_on(dial, recogniser):
    may_answer = threading.Event()
    recogniser.script(
        transcription("A table.", lambda: may_answer.wait(60)), transcription("A table for two.")
    )
    call = await dial(transcripts_only=True)
    call.send(audio(1, 0.16))
    await eventually(lambda: recogniser.received)
    call.send(audio(0.5, 0.6))
    await call.hang_up()
    may_answer.set()
    assert [transcript.text for transcript in call.all("transcript")] == ["A table for two."]


async def test_a_partial_transcript_comes_and_never_holds_up_the_final_one(dial, recogniser):
    recogniser.script(transcription("A table"), transcription("A table for two."))
    call = await dial(transcripts_only=True, partial_transcripts=True)
    call.send(audio(0.6))
    partial = (await call.until("partial_transcript")).partial_transcript
    call.send(audio(0.3, 0.6))
    final = (await call.until("transcript")).transcript
    assert (partial.text, final.text) == ("A table", "A table for two.")
    assert partial.utterance_id == final.utterance_id

    recogniser.script(Reply([HANG]), transcription("Tonight."))
    call.send(audio(0.6))
    await eventually(lambda: len(recogniser.received) == 3)
    call.send(audio(0, 0.6))
    assert (await call.until("transcript")).transcript.text == "Tonight."


async def test_manual_turns_with_a_change_of_format(dial, recogniser, llm):
    manual = {"manual_turns": True, "manual_replies": True}
    call = await dial(**manual)
    await call.say(STORY)
    call.send(audio(0.64), {"discard_audio": {}}, {"commit": {}, "request_id": "empty"})
    call.send(audio(0.32, 0.96), {"listening": manual | {"sample_rate_hz": 8000}})
    call.send(audio(0.32, rate=8000), {"commit": {}, "request_id": "full"}, audio(0.32, rate=8000))
    rejected, ended = await call.until("rejected"), await call.until("speech_ended")
    await call.hang_up()
    assert (rejected.request_id, rejected.rejected.failure.reason) == ("empty", "NO_UTTERANCE")
    (transcript,), (request,) = call.all("transcript"), recogniser.received
    assert (ended.request_id, ended.speech_ended.utterance_id) == ("full", transcript.utterance_id)
    assert (transcript.start_seconds, transcript.end_seconds) == pytest.approx((0.64, 2.24))
    assert uploaded_seconds(request) == pytest.approx(1.6)
    assert (call.kinds("speech_started", *OUTCOMES), llm.received) == ([], [])


async def test_thresholds_change_in_mid_call_unless_they_are_bad(dial):
    call = await dial()
    call.send({"listening": {"speech_threshold": 0.9}}, {"listening": {"speech_threshold": 1}})
    call.send({"listening": {"end_silence_ms": 10_001}}, audio(1, 1))
    await call.hang_up()
    fields = [rejected.failure.field.rpartition(".")[2] for rejected in call.all("rejected")]
    assert (fields, call.all("speech_started")) == (["speech_threshold", "end_silence_ms"], [])
