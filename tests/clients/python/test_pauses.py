"""What the SDK counts as played while a turn is paused."""

from types import SimpleNamespace

import pytest

from voxroute.conversation import player
from voxroute.conversation.turns import Turns
from voxroute.v1.conversation_pb2 import ConverseRequest, ConverseResponse


@pytest.mark.parametrize("marks", [False, True])
@pytest.mark.parametrize("ending", ["resumed", "interrupted"])
def test_the_clock_stands_still(monkeypatch, marks, ending):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(player, "time", clock)
    turns = Turns()

    def receive(turn_id, **event):
        turns.note_response(ConverseResponse(turn_id=turn_id, **event))

    def speak(turn_id):
        receive(turn_id, reply_text={"text": "Well."})
        receive(turn_id, audio={"data": bytes(4 * 16_000)})
        return turns.get(turn_id).progress

    receive("", opened={"format": {"sample_rate_hz": 8000}})
    progress = speak("a")
    if marks:
        turns.note_request(ConverseRequest(turn_id="a", mark={"played_ms": 0}))
    clock.now += 1
    receive("a", paused={})
    clock.now += 60
    assert progress.played_seconds() == 1
    receive("a", **{ending: {}})
    if ending == "interrupted":
        progress = speak("b")
    clock.now += 2
    assert progress.played_seconds() == (3 if ending == "resumed" else 2)
