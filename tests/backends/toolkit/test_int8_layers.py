"""Products in 8 bits, on inputs that plain rounding would spoil."""

import numpy as np
import pytest

from voxroute_backends.toolkit.onnx.graph import FLOAT
from voxroute_backends.toolkit.onnx.int8_layers import Int8Layers, Observer, _rounded
from voxroute_backends.toolkit.onnx.layers import Layers
from voxroute_backends.toolkit.onnx.session import Session


def random(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def relative_error(write, measured_on, x):
    def run(layers):
        return Session(layers.export({"x": FLOAT}, {"y": write(layers)}), 1).run(x=x)["y"]

    observer = Observer()
    write(observer)
    found, expected = run(Int8Layers(observer.spreads([{"x": measured_on}]))), run(Layers())
    return (found - expected).std() / expected[1:-1].std(axis=0).mean()


def test_an_offset_and_a_channel_in_other_units_cost_no_bits():
    weights, x = random(64, 32), random(200, 64, seed=1)
    weights[-1] /= 30
    x[:, -1] *= 30
    x[:, 0] += 500

    def write(layers):
        return layers.linear("x", weights, np.ones(32, np.float32), "layer")

    assert 0 < relative_error(write, x[:100], x[100:]) < 0.02


@pytest.mark.parametrize("floor", [-np.inf, 0])
def test_a_convolution_holds_up_where_most_channels_were_never_seen_to_move(floor):
    weights, x = random(32, 64, 3), random(200, 64, seed=1).clip(min=floor)
    x[:100, :40] = 0

    def write(layers):
        return layers.convolution("x", weights, np.ones(32, np.float32), "layer")

    assert 0 < relative_error(write, x[:100], x[100:]) < 0.03


def test_no_pair_of_products_overflows_on_avx2():
    integers, _ = _rounded(np.abs(random(64, 500)))
    assert (integers[::2].astype(int) + integers[1::2]).max() * 255 <= np.iinfo(np.int16).max
