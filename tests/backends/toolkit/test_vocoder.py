"""The compiled vocoder against ONNX Runtime, on random graphs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxroute_backends.toolkit.onnx.graph import FLOAT, Graph, UnsupportedGraphError
from voxroute_backends.toolkit.onnx.session import Session
from voxroute_backends.toolkit.vocoder import jit, program
from voxroute_backends.toolkit.vocoder.lanes import Lanes
from voxroute_backends.toolkit.vocoder.network import AUDIO, Network
from voxroute_backends.toolkit.vocoder.plan import SNAKE
from voxroute_backends.toolkit.vocoder.thread_pool import ThreadPool

CREWS = {threads: ThreadPool(threads) for threads in (1, 2, 5)}
pools = st.sampled_from(sorted(CREWS)).map(CREWS.get)


class Builder:
    def __init__(self):
        self.graph, self.chance = Graph([], {}, opset=20), np.random.default_rng(0)
        self.add = self.graph.add

    def random(self, *shape):
        return self.chance.normal(size=shape).astype(np.float32)

    def convolve(self, x, inputs, outputs, taps, kind="Conv", **attributes):
        shape = (outputs, inputs, taps) if kind == "Conv" else (inputs, outputs, taps)
        weights = self.random(*shape) / np.float32(np.sqrt(inputs * taps))
        constants = map(self.graph.constant, (weights, self.random(outputs)))
        return self.add(kind, [x, *constants], **attributes)

    def finish(self, x):
        self.add("Identity", [x], AUDIO)
        return self.graph


def by_onnx_runtime(graph, x):
    return Session(graph.export({"x": FLOAT}, [AUDIO]), threads=1).run(x=x)[AUDIO][0].T.ravel()


def in_windows(run, x, cuts=(), pool=CREWS[2]):
    edges = [0, *sorted({cut for cut in cuts if cut < x.shape[2]}), x.shape[2]]
    windows = (
        run.push({"x": x[:, :, start:end]}, pool, last=end == edges[-1])
        for start, end in pairwise(edges)
    )
    return np.concatenate(list(windows))


def error_db(found, expected):
    assert found.shape == expected.shape
    return 10 * np.log10(np.square(found - expected).sum() / np.square(expected).sum() + 1e-30)


@settings(max_examples=60)
@given(
    lanes=st.sampled_from([8, 16]),  # LLVM compiles AVX-512's shape for any CPU.
    channels=st.tuples(*[st.sampled_from([1, 22, 32, 136])] * 2),
    taps=st.sampled_from([1, 2, 3, 4, 7, 11, 15]),
    dilation=st.integers(1, 12),
    length=st.integers(1, 70) | st.integers(900, 1000),
    pads=st.lists(st.integers(0, 9), min_size=2, max_size=2),
    pool=pools,
)
def test_a_convolution_of_any_shape(lanes, channels, taps, dilation, length, pads, pool):
    builder = Builder()
    graph = builder.finish(builder.convolve("x", *channels, taps, dilations=[dilation], pads=pads))
    x = builder.random(1, channels[0], length + (taps - 1) * dilation)
    with mock.patch.object(jit, "LANES", lanes):
        run = Network(graph, {"x": 1}, {}).start({})
    assert error_db(in_windows(run, x, pool=pool), by_onnx_runtime(graph, x)) < -80


@settings(max_examples=30)
@given(
    lanes=st.sampled_from([8, 16]),
    channels=st.tuples(*[st.sampled_from([64, 70, 136])] * 2),
    taps_and_error=st.sampled_from([(1, -70), (3, -58), (7, -40), (11, -30)]),
    dilation=st.integers(1, 5),
    length=st.integers(20, 70) | st.integers(900, 1000),
    loudness=st.sampled_from([1e-6, 1, 1e6]),
    pool=pools,
)
def test_int16_at_any_loudness(lanes, channels, taps_and_error, dilation, length, loudness, pool):
    builder, (taps, most_error) = Builder(), taps_and_error
    weights = builder.graph.constant(builder.random(*channels, taps))
    graph = builder.finish(builder.add("Conv", ["x", weights], dilations=[dilation]))
    x = builder.random(1, channels[1], length + (taps - 1) * dilation) * np.float32(loudness)
    with mock.patch.object(jit, "LANES", lanes):
        run = Network(graph, {"x": 1}, {}, "int16").start({})
    assert -100 < error_db(in_windows(run, x, [9], pool), by_onnx_runtime(graph, x)) < most_error


def test_int16_holds_the_largest_sums_the_largest_values_and_zeros():
    builder, rows = Builder(), np.zeros((64, 512), np.float32)
    rows[0], rows[1], rows[2, 0], rows[3, -1] = 1, -1, 1, -1
    graph = builder.finish(builder.add("Conv", ["x", builder.graph.constant(rows[:, :, None])]))
    found = in_windows(Network(graph, {"x": 1}, {}, "int16").start({}), rows.T[None])
    np.testing.assert_allclose(found, (rows @ rows.T).ravel(), rtol=1e-3)


@settings(max_examples=20)
@given(
    lanes=st.sampled_from([8, jit.LANES]),
    channels=st.tuples(*[st.sampled_from([32, 70, 136])] * 2),
    taps=st.sampled_from([3, 11]),
    dilation=st.integers(1, 12),
    length=st.integers(20, 70) | st.integers(1900, 2000),
    loudness=st.sampled_from([0, 1e-6, 1, 1e6]),
    pool=pools,
)
def test_int8_at_any_loudness(lanes, channels, taps, dilation, length, loudness, pool):
    builder = Builder()
    weights = builder.graph.constant(builder.random(*channels, taps))
    graph = builder.finish(builder.add("Conv", ["x", weights], dilations=[dilation]))
    x = builder.random(1, channels[1], length + (taps - 1) * dilation) * np.float32(loudness)
    with mock.patch.object(jit, "LANES", lanes):
        run = Network(graph, {"x": 2}, {}, "int8").start({})
    found = in_windows(run, x, [9], pool)
    if loudness:
        assert -50 < error_db(found, by_onnx_runtime(graph, x)) < -37
    else:
        assert not found.any()


@pytest.mark.parametrize("has_instruction", {False, jit.MULTIPLIES_BYTES})
def test_bytes_are_multiplied_exactly(has_instruction, monkeypatch):
    monkeypatch.setattr(jit, "MULTIPLIES_BYTES", has_instruction)
    function = jit.Function("multiply", 3)
    total, first, second = (address.pointer() for address in function.arguments)
    total.store(total.load(8).plus_products_of_bytes(first.load(8), second.load(8)))
    sums, unsigned = np.full(8, -5, np.int32), np.linspace(255, 0, 32).astype(np.uint8)
    signed = np.linspace(-128, 127, 32).astype(np.int8)
    compiled = function.compile()
    compiled.call(*(array.ctypes.data for array in (sums, unsigned, signed)))
    assert sums.tolist() == ((unsigned.astype(int) * signed).reshape(8, 4).sum(1) - 5).tolist()


def random_vocoder(layers, channels):
    builder, x = Builder(), "x"
    add, integers = builder.add, builder.graph.integers

    def residual(x, taps, dilation):
        y = add("LeakyRelu", [x], alpha=0.1)
        shape = {"dilations": [dilation], "pads": [dilation * (taps // 2)] * 2}
        return add("Add", [builder.convolve(y, channels, channels, taps, **shape), x])

    for kind, size, factor in layers:
        if kind == "branches":
            total = add("Add", [residual(x, 3, 1), residual(x, size, factor)])
            total = add("Add", [total, residual(x, 3, 2)])
            x = add("Div", [total, builder.graph.constant(np.array(3, np.float32))])
        elif kind == "gate":
            y = builder.convolve(x, channels, 2 * channels, size, pads=[size // 2] * 2)
            tanh = add("Tanh", [add("Slice", [y, integers(0), integers(channels), integers(1)])])
            flipped = add("Slice", [y, *map(integers, (-1, channels - 1, 1, -1))])
            x = add("Sub", [x, add("Mul", [tanh, add("Sigmoid", [flipped])])])
        else:
            taps, shape = size * factor, {"strides": [size], "pads": [size * (factor - 1) // 2] * 2}
            x = builder.convolve(x, channels, channels, taps, "ConvTranspose", **shape)
            if kind == "up and down":
                x = builder.convolve(x, channels, channels, taps, **shape)
    return builder.finish(builder.convolve(x, channels, 1, 3, pads=[1, 1]))


level = st.tuples(st.sampled_from(["branches", "gate"]), st.sampled_from([1, 7]), st.integers(1, 5))
scaled = st.tuples(
    st.sampled_from(["up", "up and down"]), st.sampled_from([2, 4]), st.integers(2, 3)
)


@settings(max_examples=60)
@given(
    layers=st.lists(level | scaled, max_size=5),
    channels=st.sampled_from([3, 32]),
    frames=st.integers(1, 90),
    cuts=st.lists(st.integers(1, 90), max_size=12),
    slice_frames=st.sampled_from([3, 48]),
    pool=pools,
)
def test_windows_join_to_the_whole_graphs_output(
    layers, channels, frames, cuts, slice_frames, pool
):
    graph, x = random_vocoder(layers, channels), Builder().random(1, channels, frames)
    with mock.patch("voxroute_backends.toolkit.vocoder.network._SLICE_FRAMES", slice_frames):
        joined = in_windows(Network(graph, {"x": 1}, {}).start({}), x, cuts, pool)
    np.testing.assert_allclose(joined, by_onnx_runtime(graph, x), atol=1e-4)


def test_a_norm_and_snake_measured_on_the_whole_can_be_given_to_windows():
    def built(snake):
        builder = Builder()
        constant = builder.graph.constant
        x = builder.add("Pad", ["x", builder.graph.integers(0, 0, 2, 0, 0, 0)], mode="reflect")
        x = builder.add("InstanceNormalization", [x, *map(constant, builder.random(2, 16) * 9)])
        x = snake(builder.add, x, *map(constant, builder.random(2, 1, 16, 1)))
        return builder.finish(builder.convolve(x, 16, 16, 3, pads=[1, 1]))

    def spelt_out(add, x, a, b):
        sine = add("Sin", [add("Mul", [a, x])])
        return add("Add", [x, add("Mul", [b, add("Mul", [sine, sine])])])

    x = Builder().random(1, 16, 3000) + 7
    network = Network(built(lambda add, *inputs: add(SNAKE, inputs)), {"x": 1}, {})
    whole, expected = network.start({}), by_onnx_runtime(built(spelt_out), x)
    assert error_db(in_windows(whole, x), expected) < -90
    assert error_db(in_windows(network.start({}, whole.moments), x, [1, 2, 9, 700]), expected) < -90


@pytest.mark.parametrize(
    ("kind", "exact"), [("Tanh", np.tanh), ("Sigmoid", lambda x: np.tanh(x / 2) / 2 + 0.5)]
)
def test_tanh_and_sigmoid_are_as_exact_as_fp32(kind, exact):
    builder, extremes = Builder(), [0, 1e-30, 1e30, -np.inf, np.inf, np.nan]
    x = np.array([*np.linspace(-20, 20, 63_994), *extremes], np.float32).reshape(1, 32, -1)
    found = in_windows(Network(builder.finish(builder.add(kind, ["x"])), {"x": 1}, {}).start({}), x)
    np.testing.assert_allclose(found, exact(x[0].T.ravel().astype(float)), rtol=0, atol=5e-7)


def test_vectors_and_single_channels_meet_every_channel():
    builder = Builder()
    add, constant = builder.add, builder.graph.constant
    wide = builder.convolve("x", 4, 32, 3, pads=[1, 1])
    wide = add("Sub", [constant(builder.random(1, 32, 1)), wide])
    wide = add("Mul", [wide, constant(builder.random(1))])
    graph = builder.finish(add("Mul", [builder.convolve("x", 4, 1, 1), wide]))
    x = builder.random(1, 4, 20)
    found = in_windows(Network(graph, {"x": 1}, {}).start({}), x, [1, 7])
    assert error_db(found, by_onnx_runtime(graph, x)) < -90


def test_an_addend_of_one_channel_goes_to_every_channel():
    builder = Builder()
    narrow, wide = builder.convolve("x", 4, 1, 1), builder.convolve("x", 4, 4, 1)
    graph, x = builder.finish(builder.add("Add", [narrow, wide])), builder.random(1, 4, 20)
    found = in_windows(Network(graph, {"x": 1}, {}).start({}), x, [7])
    assert error_db(found, by_onnx_runtime(graph, x)) < -90


def test_parallel_branches_are_computed_one_after_another():
    builder = Builder()
    branches = ["x"] * 6
    for _ in range(3):
        branches = [builder.convolve(name, 4, 4, 3, pads=[1, 1]) for name in branches]
    total = branches[0]
    for name in branches[1:]:
        total = builder.add("Mul", [name, total])
    network, held, most = Network(builder.finish(total), {"x": 1}, {}), {"x"}, 0
    for step, spent in zip(network._steps, network._spent, strict=True):
        most, held = max(most, len(held) + 1), held - spent | {step.output}
    assert most == 4  # The input, the product so far, and a layer's input and output.


def test_sentences_on_several_threads_do_not_disturb_each_other():
    graph = random_vocoder([("gate", 7, 1), ("up", 4, 2), ("branches", 7, 3)], 32)
    network, sentences = Network(graph, {"x": 1}, {}), Builder().random(24, 1, 32, 200)

    def speak(x):
        return in_windows(network.start({}), x, range(10, 200, 30), ThreadPool(3))

    with ThreadPoolExecutor(4) as lanes:
        for x, audio in zip(sentences, lanes.map(speak, sentences), strict=True):
            np.testing.assert_allclose(audio, by_onnx_runtime(graph, x), atol=1e-4)


def test_windows_that_follow_at_once_start_no_spare_thread():
    before, pool = set(threading.enumerate()), ThreadPool(2)
    for _ in range(100):
        with pool.polling():
            pass
    assert sum("vocoder" in thread.name for thread in set(threading.enumerate()) - before) == 1


def test_runs_that_pause_inside_a_layer_and_change_threads_give_the_same_samples(monkeypatch):
    builder, lanes = Builder(), Lanes(2, 2)
    graph = builder.finish(builder.convolve("x", 32, 32, 7, dilations=[3], pads=[9, 9]))
    network, sentences = Network(graph, {"x": 1}, {}), builder.random(3, 1, 32, 9000)
    expected = [in_windows(network.start({}), x) for x in sentences]
    monkeypatch.setattr("voxroute_backends.toolkit.vocoder.network._STEP_SECONDS", 0)
    monkeypatch.setattr(program, "_PRODUCTS_AT_ONCE", 1)

    def speak(x):
        yield (yield from network.start({}).push_in_steps({"x": x}, lanes.pool, last=True))

    runs, steps = [speak(x) for x in sentences], []
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        threads = cycle([one, other])
        while not steps or not len(steps[-1][0]):
            steps.append([next(threads).submit(next, run).result() for run in runs])
    assert len(steps) > 4
    np.testing.assert_array_equal(steps[-1], expected)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda b: b.add("Sub", ["x", b.add("ReduceMean", ["x"])]), "ReduceMean"),
        (lambda b: b.add("Add", ["x", b.graph.constant(b.random(1, 4, 8))]), "changes along time"),
        (lambda b: b.add("Add", ["x", b.graph.constant(b.random(4))]), "changes along time"),
        (lambda b: b.add("Slice", ["x", *map(b.graph.integers, (0, 4, 2))]), "Slice"),
        (lambda b: b.add("Slice", ["x", *map(b.graph.integers, (0, 4))]), "Slice"),
        (
            lambda b: b.add(
                "Pad", ["x", b.graph.integers(1, 0), "", b.graph.integers(2)], mode="reflect"
            ),
            "more than mirror",
        ),
        (lambda b: b.add("Mul", ["x", "scales"]), "reads scales"),
        (lambda b: b.convolve("x", 4, 4, 17), "17 taps"),
        (lambda b: b.convolve("x", 2, 4, 3, group=2), "not a plain"),
        (lambda b: b.convolve("x", 4, 4, 5, "ConvTranspose", strides=[2]), "overlap evenly"),
    ],
)
def test_a_graph_that_cannot_stream_is_refused(build, cause):
    builder = Builder()
    with pytest.raises(UnsupportedGraphError, match=cause):
        Network(builder.finish(build(builder)), {"x": 1}, {})
