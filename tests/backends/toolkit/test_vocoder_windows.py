import numpy as np
import pytest

from voxroute_backends.engine import AUDIO_IS_URGENT
from voxroute_backends.toolkit.onnx.graph import Graph
from voxroute_backends.toolkit.vocoder.network import AUDIO, Network
from voxroute_backends.toolkit.vocoder.thread_pool import ThreadPool
from voxroute_backends.toolkit.vocoder.windows import Extent, Schedule, speak_in_windows

SCHEDULE = Schedule(opening=10, largest=20, largest_if_urgent=20, frame_seconds=0.01)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("voxroute_backends.toolkit.vocoder.network._STEP_SECONDS", np.inf)


def speak(signal, **extent):
    """Through a vocoder that changes nothing. Gives the chunks, and the frames that it computed."""
    graph = Graph([], {}, opset=17)
    weights = graph.constant(np.array([[[0, 0, 1, 0, 0]]], np.float32))
    graph.add("Conv", ["x", weights], AUDIO, pads=[2, 2])
    network = Network(graph, {"x": 1}, {})
    run, computed = network.start({}), []

    def compute(start, end):
        computed.extend(range(start, end))
        return run.push_in_steps(
            {"x": signal[None, None, start:end]}, lambda: ThreadPool(1), last=end == len(signal)
        )

    extent = Extent(frames=len(signal), **{"heard": range(len(signal))} | extent)
    return list(speak_in_windows(network, SCHEDULE, compute, extent)), computed


def sound(start, end, frames=200):
    signal = np.zeros(frames, np.float32)
    signal[start:end] = 0.5
    return signal


def test_silence_at_either_end_is_not_computed():
    chunks, computed = speak(sound(40, 140), silent=30, closing=40)
    np.testing.assert_allclose(np.concatenate(chunks), sound(40, 140), atol=1e-5)
    assert computed == list(range(30, 162))


def test_an_excerpt_is_computed_with_only_a_margin_around_it():
    chunks, computed = speak(sound(0, 200), heard=range(50, 90))
    np.testing.assert_allclose(np.concatenate(chunks), sound(50, 90, frames=90), atol=1e-5)
    assert computed == list(range(49, 92))


@pytest.mark.parametrize("end", [155, 161, 190, 200])
def test_speech_that_runs_into_the_closing_pause_is_not_cut(end):
    chunks, computed = speak(sound(0, end), closing=40)
    np.testing.assert_allclose(np.concatenate(chunks), sound(0, end), atol=1e-5)
    assert computed == list(range(200))


def test_the_first_chunk_has_enough_sound_to_cover_the_next_window():
    chunks, _ = speak(sound(55, 200))
    assert np.count_nonzero(next(filter(len, chunks)) > 0.1) >= 7


def test_only_windows_after_the_first_sound_pause(monkeypatch):
    monkeypatch.setattr("voxroute_backends.toolkit.vocoder.network._STEP_SECONDS", 0)
    chunks, _ = speak(sound(0, 200))
    assert [len(chunk) for chunk in chunks[:2]] == [SCHEDULE.opening, 0]
    np.testing.assert_allclose(np.concatenate(chunks), sound(0, 200), atol=1e-5)


def test_a_known_onset_gives_the_first_sound_in_one_window():
    chunks, _ = speak(sound(55, 200), onset=55)
    assert np.count_nonzero(chunks[0] > 0.1) == SCHEDULE.opening


@pytest.mark.parametrize(("real_time_factor", "size"), [(0.05, 40), (0.125, 27), (0.8, 13)])
def test_windows_grow_as_fast_as_the_machine_affords(real_time_factor, size):
    schedule = Schedule(opening=10, largest=50, largest_if_urgent=30, frame_seconds=0.5)
    assert schedule.after(10, real_time_factor * 0.5) == size
    assert schedule.after(45, real_time_factor * 0.5) == 50
    token = AUDIO_IS_URGENT.set(True)
    urgent_size = schedule.after(45, real_time_factor * 0.5)
    AUDIO_IS_URGENT.reset(token)
    assert urgent_size == 30
