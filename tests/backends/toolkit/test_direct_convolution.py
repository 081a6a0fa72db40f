"""The convolutions of Kokoro's decoder, against plain arithmetic."""

import numpy as np
import pytest

from voxroute_backends.toolkit.mapped_arrays import MappedArrays, arrays_file
from voxroute_backends.toolkit.pauses import without_pauses
from voxroute_backends.toolkit.vocoder import direct_kernels, jit
from voxroute_backends.toolkit.vocoder.direct import Activation, convolve, layer_rows, pack
from voxroute_backends.toolkit.vocoder.network import in_steps
from voxroute_backends.toolkit.vocoder.thread_pool import ThreadPool

WAYS = ["fours", "pairs"] if jit.VECTOR_UNIT.startswith("avx") else ["fours"]


def convolved(x, activation, weights, precision, bias=0.0):
    target, pool = layer_rows(len(x), len(weights), bias), ThreadPool(2)
    calls = convolve(layer_rows(*x.shape, x), activation, pack(weights, precision), target)
    without_pauses(in_steps(calls, lambda: pool))
    return target


def plainly(x, weights):
    taps = weights.shape[2]
    padded = np.pad(x.astype(np.float64), ((taps // 2,) * 2, (0, 0)))
    return sum(padded[tap : tap + len(x)] @ weights[:, :, tap].T for tap in range(taps))


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("int8", 0.02)])
@pytest.mark.parametrize(("rows", "inputs", "outputs", "taps"), [(2, 66, 1, 1), (37, 130, 70, 5)])
def test_a_norm_and_a_slope_come_before_the_products(precision, error, rows, inputs, outputs, taps):
    rng = np.random.default_rng(0)
    x = rng.normal(3, 20, (rows, inputs)).astype(np.float32)
    weights = rng.normal(size=(outputs, inputs, taps)).astype(np.float32)
    scale, shift = rng.normal(size=(2, inputs)).astype(np.float32)
    found = convolved(x, Activation(scale, shift, 0.2, normalised=True), weights, precision, 7.0)
    x = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-5) * scale + shift
    expected = plainly(np.maximum(x, 0.2 * x), weights)
    assert np.abs(found - 7 - expected).mean() < error * np.sqrt(inputs * taps)


@pytest.mark.parametrize("way", WAYS)
def test_in_bytes_no_sum_overflows_and_quiet_rows_are_as_exact_as_loud_ones(way, monkeypatch):
    monkeypatch.setattr(jit, "LANES", 8)
    monkeypatch.setattr(direct_kernels, "best_byte_products", lambda: way)
    x = np.outer([1e-4, 0, 1, -5, 1e4, 2], np.r_[-0.1, np.ones(1099)]).astype(np.float32)
    weights = np.outer(np.linspace(-1, 1, 40), np.ones(1100))[:, :, None].astype(np.float32)
    found = convolved(x, Activation(), weights, "int8")
    np.testing.assert_allclose(found, plainly(x, weights), rtol=1e-4, atol=1e-20)


def test_mapped_arrays_are_aligned_and_outlast_their_file(tmp_path):
    arrays = {"a/odd": np.arange(3, dtype=np.float32), "b": np.eye(5, dtype=np.int32)}
    (path := tmp_path / "arrays.npy").write_bytes(arrays_file(arrays))
    mapped = MappedArrays(path)
    path.unlink()
    mapped.release()
    for name, array in arrays.items():
        np.testing.assert_array_equal(mapped[name], array, strict=True)
        assert mapped[name].ctypes.data % 64 == 0
