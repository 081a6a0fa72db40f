import pytest

from voxroute import Marked, Switched, Voice
from voxroute.events import event_from_proto
from voxroute.requests import build_config
from voxroute.v1 import config_pb2, voice_pb2
from voxroute.v1.speech_pb2 import SynthesizeResponse


def test_switches_and_marks_become_events():
    chosen = {"engine": "piper", "voice": "piper/a", "language": "es"}
    switch = SynthesizeResponse(switched={"chosen": chosen, "text_start": 7, "at_seconds": 1.5})
    assert event_from_proto(switch, "t") == Switched("piper/a", "piper", "es", 7, 1.5, "t")
    mark = SynthesizeResponse(marked={"name": "here", "text_start": 3, "at_seconds": 0.5})
    assert event_from_proto(mark) == Marked("here", 3, 0.5)


def test_finished_says_that_it_came_from_the_cache():
    assert event_from_proto(SynthesizeResponse(finished={"from_cache": True})).from_cache
    assert not event_from_proto(SynthesizeResponse(finished={})).from_cache


def test_a_pause_of_nothing_is_sent_and_an_unset_one_is_not():
    config = build_config({"gender": "male", "pauses": {"sentence_ms": 0, "heading_ms": None}})
    assert config.text.pauses == config_pb2.Pauses(sentence_ms=0)
    assert config.gender == voice_pb2.GENDER_MALE


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gender": "tall"}, "gender must be one of female, male"),
        ({"pauses": {"comma_ms": 1}}, "not comma_ms"),
        ({"pauses": {"heading_ms": 10_001}}, "heading_ms must be from 0 to 10000"),
    ],
)
def test_a_bad_gender_or_pause_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        build_config(options)


def test_an_unknown_gender_is_empty():
    voices = [voice_pb2.Voice(), voice_pb2.Voice(gender=voice_pb2.GENDER_FEMALE)]
    assert [Voice.from_proto(voice).gender for voice in voices] == ["", "female"]
