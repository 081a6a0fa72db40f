import threading
import time
from types import SimpleNamespace

import pytest

from tests.backends.host.test_priority import claim
from voxroute.v1 import config_pb2
from voxroute_backends.engine import LANE_IS_DIVIDED
from voxroute_backends.host import job as job_module
from voxroute_backends.host.costs import Measurement
from voxroute_backends.host.job import Job
from voxroute_backends.host.lane_table import LaneTable
from voxroute_backends.host.scheduler import Scheduler
from voxroute_backends.toolkit.vocoder.lanes import Lanes

BATCH = {"priority": config_pb2.PRIORITY_BATCH}


def begin_all(table, claims, now):
    waiting, turns = list(claims), []
    while turn := table.begin(waiting, now):
        waiting.remove(turn.claim)
        turns.append(turn)
    return turns


@pytest.mark.parametrize(
    ("lanes", "streams", "parts"),
    [
        (1, [{"in_hand": 5}], [2]),
        (1, [{"in_hand": 5}] * 3, [1, 1]),
        (1, [{"in_hand": 5}, {}], [2]),  # A start is not slowed for a stream that can wait.
        (1, [{"in_hand": 5}, {"in_hand": 0.2}], [2]),
        (1, [{}, {}], [2]),
        (1, [{"in_hand": 0.2}, {}], [2]),
        (1, [{"in_hand": 5}, BATCH], [2]),
        (1, [BATCH, BATCH], [1, 1]),
        (2, [{"in_hand": 5}] * 3, [2, 2]),
        (2, [{"in_hand": 5}] * 4, [1, 1, 1, 1]),
    ],
)
def test_a_lane_is_divided_when_there_is_a_stream_for_every_part(lanes, streams, parts):
    now = time.monotonic()
    turns = begin_all(LaneTable(lanes, 2), [claim(**fields) for fields in streams], now)
    assert [turn.parts for turn in turns] == parts


@pytest.mark.parametrize(
    ("other", "is_pressed"),
    [({}, True), ({"in_hand": 0.2}, True), ({"in_hand": 5}, False), (BATCH, False)],
)
def test_a_step_knows_whether_any_stream_is_urgent(other, is_pressed):
    turn = LaneTable(1, 2).begin([claim(in_hand=5), claim(**other)], time.monotonic())
    assert turn.is_pressed == is_pressed


def test_a_stream_has_the_whole_lane_again_soon_after_the_others_have_gone():
    table, now, stays = LaneTable(1, 2), time.monotonic(), claim(9)
    one, other = begin_all(table, [stays, claim(9)], now)
    table.end(one, [], now, goes_on=True)
    table.end(other, [stays], now, goes_on=False)
    parts = []
    for later in (now + 0.5, now + 1.5):
        (turn,) = begin_all(table, [stays], later)
        table.end(turn, [], later, goes_on=True)
        parts.append(turn.parts)
    assert parts == [1, 2]


def test_batch_work_leaves_a_divided_lane_to_a_live_stream():
    table, now, live, batch = LaneTable(1, 2), time.monotonic(), claim(), claim(**BATCH)
    one, other = begin_all(table, [batch, claim(**BATCH)], now)
    table.end(one, [live], now, goes_on=True)
    assert not begin_all(table, [live, batch], now)
    table.end(other, [live, batch], now, goes_on=True)
    assert [(turn.claim, turn.parts) for turn in begin_all(table, [live, batch], now)] == [
        (live, 2)
    ]
    assert table.begin([batch, other.claim], now) is None


@pytest.mark.parametrize(("threads", "parts", "each"), [(1, 1, 1), (2, 2, 1), (3, 3, 1), (8, 2, 4)])
def test_a_divided_lane_uses_its_part_of_the_threads(threads, parts, each):
    lanes = Lanes(1, threads)
    assert (lanes.parts, lanes.pool().threads) == (parts, threads)
    token = LANE_IS_DIVIDED.set(True)
    assert lanes.pool().threads == each
    LANE_IS_DIVIDED.reset(token)


@pytest.mark.parametrize("streams", [1, 2])
async def test_steps_side_by_side_each_cost_their_part_of_the_lane(streams, monkeypatch):
    clock, together, divided = _Clock(), threading.Barrier(streams, timeout=30), []
    monkeypatch.setattr(job_module, "time", SimpleNamespace(**vars(time) | {"monotonic": clock}))

    def speak():
        together.wait()
        divided.append(LANE_IS_DIVIDED.get())
        clock.seconds += 3
        yield from ()

    jobs = [
        Job(start=speak, sample_rate=1, gain_db=0, measurement=Measurement(1), claim=claim(9))
        for _ in range(streams)
    ]
    scheduler = Scheduler()
    scheduler.set_lanes(1, 2)
    with scheduler._changed:
        for job in jobs:
            scheduler.submit(job)
    await scheduler.start(lambda: None)
    for job in jobs:
        assert [output async for output in job] == []
    scheduler.stop()
    assert divided == [streams > 1] * streams
    assert [job.measurement.compute_seconds for job in jobs] == [3 / streams] * streams


class _Clock(threading.local):
    seconds = 0.0

    def __call__(self):
        return self.seconds
