import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from voxroute_backends.onnx.graph import FLOAT, Graph
from voxroute_backends.onnx.session import Session
from voxroute_backends.onnx.winograd import with_fast_convolutions


def convolution(channels, taps, *, bias=True, **attributes):
    chance, graph = np.random.default_rng(taps), Graph([], {}, opset=20)
    shapes = [(channels + 8, channels, taps), *[(channels + 8,)] * bias]
    weights = [graph.constant(chance.normal(size=shape).astype(np.float32)) for shape in shapes]
    graph.add("Conv", ["x", *weights], "y", **attributes)
    return graph


def has_plain_convolution(graph):
    return any(node.op_type == "Conv" for node in graph.nodes)


@settings(max_examples=40)
@given(
    taps=st.integers(3, 11),
    dilation=st.integers(1, 5),
    length=st.integers(1, 70),
    pads=st.lists(st.integers(0, 9), min_size=2, max_size=2),
    bias=st.booleans(),
)
def test_the_result_is_the_plain_convolutions_at_any_length(taps, dilation, length, pads, bias):
    plain = convolution(128, taps, bias=bias, dilations=[dilation], pads=pads)
    fast = with_fast_convolutions(plain)
    assert not has_plain_convolution(fast)
    shape = 1, 128, length + (taps - 1) * dilation
    x = np.random.default_rng(length).normal(size=shape).astype(np.float32)
    expected, found = (
        Session(graph.export({"x": FLOAT}, ["y"]), threads=1).run(x=x)["y"]
        for graph in (plain, fast)
    )
    assert found.shape == expected.shape
    assert 20 * np.log10((found - expected).std() / expected.std()) < -80


def test_convolutions_that_would_not_gain_or_fit_are_left_alone():
    for graph in (
        convolution(32, 7),
        convolution(512, 1),
        convolution(128, 13),
        convolution(128, 7, strides=[2]),
    ):
        assert has_plain_convolution(with_fast_convolutions(graph))
