import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxroute_backends.onnx.cache import derived_graphs
from voxroute_backends.onnx.graph import FLOAT, Graph, UnsupportedGraphError
from voxroute_backends.onnx.session import Session
from voxroute_backends.onnx.streaming import Timing, make_streaming
from voxroute_backends.onnx.windows import AUDIO, Schedule, StreamingVocoder
from voxroute_core.errors import StartupError

CHANNELS = 3
residual = st.tuples(st.just("residual"), st.sampled_from([1, 3, 7]), st.integers(1, 5))
upsample = st.tuples(st.just("upsample"), st.sampled_from([2, 4]), st.integers(2, 3))


def random_vocoder(layers, rng):
    graph, x = Graph([], {}, opset=17), "x"

    def weights(out, kernel):
        return graph.constant(rng.normal(0, 0.3, (out, CHANNELS, kernel)).astype(np.float32))

    for kind, size, factor in layers:
        if kind == "residual":
            pads = [factor * (size // 2)] * 2
            y = graph.add("LeakyRelu", [x], alpha=0.1) if factor % 2 else x
            y = graph.add("Conv", [y, weights(CHANNELS, size)], dilations=[factor], pads=pads)
            x = graph.add("Add", [x, graph.add("Tanh", [y])])
        else:
            pads = [size * (factor - 1) // 2] * 2
            kernel = weights(CHANNELS, size * factor)
            x = graph.add("ConvTranspose", [x, kernel], strides=[size], pads=pads)
    graph.add("Conv", [x, weights(1, 3)], AUDIO, pads=[1, 1])
    return graph


@settings(max_examples=40)
@given(
    layers=st.lists(residual | upsample, max_size=5),
    frames=st.integers(1, 120),
    opening=st.integers(1, 9),
    largest=st.integers(1, 30),
)
def test_windows_join_to_the_whole_graphs_output(layers, frames, opening, largest):
    rng = np.random.default_rng(0)
    graph, x = random_vocoder(layers, rng), rng.normal(size=(1, CHANNELS, frames)).astype("f4")
    whole = Session(graph.export({"x": FLOAT}, [AUDIO]), threads=1).run(x=x)[AUDIO].ravel()
    streaming = Session(make_streaming(graph, {"x": Timing()}, {"x": x}), threads=1)
    vocoder = StreamingVocoder(streaming, Schedule(opening, largest, frame_seconds=0.01))
    windows = vocoder.speak(lambda start, end, _: {"x": x[:, :, start:end]}, frames)
    np.testing.assert_allclose(np.concatenate(list(windows)), whole, atol=1e-4)


def test_a_graph_that_needs_the_whole_sentence_is_refused():
    graph = Graph([], {}, opset=17)
    graph.add("Sub", ["x", graph.add("ReduceMean", ["x"], axes=[2])], AUDIO)
    with pytest.raises(UnsupportedGraphError, match="ReduceMean"):
        make_streaming(graph, {"x": Timing()}, {"x": np.ones((1, 1, 8), np.float32)})


class CountingBuilder:
    builds = 0

    def __call__(self):
        self.builds += 1
        return [("a.onnx", b"first"), ("b.onnx", b"second")]


def test_graphs_are_built_once_for_each_model_file(tmp_path):
    build = CountingBuilder()
    folders = [derived_graphs(tmp_path, "r", sha256, build) for sha256 in ("aa", "aa", "bb")]
    assert build.builds == 2
    assert folders[0] == folders[1] != folders[2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "a.onnx").write_bytes(b"frost"),
        lambda folder: (folder / "a.onnx").unlink(),
        lambda folder: (folder / "manifest.json").write_text("{"),
        lambda folder: (folder / "manifest.json").write_text("{}"),
    ],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    build = CountingBuilder()
    damage(derived_graphs(tmp_path, "r", "aa", build))
    assert (derived_graphs(tmp_path, "r", "aa", build) / "a.onnx").read_bytes() == b"first"
    assert build.builds == 2


def test_a_build_that_fails_leaves_nothing_behind(tmp_path):
    def build():
        yield "a.onnx", b"first"
        raise MemoryError

    with pytest.raises(MemoryError):
        derived_graphs(tmp_path, "r", "aa", build)
    assert not list(tmp_path.rglob("*.onnx"))


def test_an_unwritable_cache_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StartupError, match="VOXROUTE_CACHE_DIR"):
        derived_graphs(tmp_path / "file", "r", "aa", CountingBuilder())


@pytest.mark.parametrize(("real_time_factor", "size"), [(0.05, 40), (0.25, 20), (0.8, 13)])
def test_windows_grow_as_fast_as_the_machine_affords(real_time_factor, size):
    schedule = Schedule(opening=10, largest=50, frame_seconds=0.5)
    assert schedule.after(10, real_time_factor * 0.5) == size
    assert schedule.after(45, real_time_factor * 0.5) == 50
