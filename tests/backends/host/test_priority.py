import time

import pytest

from voxroute.v1 import backend_pb2, config_pb2, speech_pb2
from voxroute_backends.host.priority import Claim, next_claim

COST = backend_pb2.Cost(first_audio_base_ms=100, longest_step_ms=100)


def claim(in_hand=None, **fields):
    if in_hand is not None:
        fields |= {"continues_stream": True, "needed_in_ms": round(1000 * in_hand)}
    return Claim.of(speech_pb2.PreparedSegment(**fields), COST, 80, time.monotonic())


def first(*claims, **state):
    return next_claim(claims, time.monotonic(), **state)


@pytest.mark.parametrize(("playing", "gives_way"), [(1, True), (12, False)])
def test_a_new_stream_waits_if_the_playing_ones_together_could_not(playing, gives_way):
    new = claim()
    assert (first(new, *(claim(in_hand=2.5) for _ in range(playing))) is new) == gives_way


def test_a_stream_that_goes_on_after_a_pause_does_not_cut_into_a_playing_one():
    playing = claim(in_hand=0.3)
    assert first(claim(in_hand=0), playing) is playing


def test_a_new_stream_waits_for_an_excerpt_since_its_sentence_has_yet_to_be_read():
    new, excerpt = claim(), claim(in_hand=1.2, excerpt_end={"earliest": 3, "latest": 4})
    assert first(new, excerpt) is excerpt
    assert first(new, claim(in_hand=1.2)) is new


def test_admitted_turns_go_first_but_do_not_starve_a_new_call():
    new, turn = claim(needed_in_ms=500), claim(needed_in_ms=500, admitted=True)
    assert first(new, turn) is turn
    assert first(new, claim(needed_in_ms=2000, admitted=True)) is new


@pytest.mark.parametrize("work", [{"priority": config_pb2.PRIORITY_BATCH}, {"in_hand": 60}])
def test_batch_work_and_work_far_ahead_rest_only_beside_live_calls(work):
    alone, beside, now = claim(**work), claim(**work, beside_live_calls=True), time.monotonic()
    assert (alone.rest_after(0.1, now, True), beside.rest_after(0.1, now, True)) == (0, 0.2)
    assert (first(beside), first(beside, is_resting=True)) == (beside, None)
    live = claim(in_hand=15)
    assert first(beside, live, is_resting=True) is live
