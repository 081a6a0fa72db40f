"""What one start leaves in the cache for the next."""

import numpy as np
import pytest

from voxroute_backends.toolkit.vocoder import remembered
from voxroute_backends.toolkit.vocoder.remembered import remembered_precision, remembered_weights

WEIGHTS = np.arange(48, dtype=np.float32).reshape(3, 16)


def test_only_a_win_of_integers_is_remembered_and_only_for_this_machine(tmp_path, monkeypatch):
    outcomes = ["fp32", "int8", "fp32"]

    def start():
        return remembered_precision(tmp_path, "decoder", "int8", lambda: outcomes.pop(0))

    assert [start(), start(), start()] == ["fp32", "int8", "int8"]
    monkeypatch.setattr(remembered, "_circumstances", lambda: "another")
    assert start() == "fp32"


def test_weights_are_packed_once_and_again_when_they_are_damaged(tmp_path):
    packings = []

    def start():
        weights = remembered_weights(
            tmp_path, "fp32", lambda p: packings.append(p.update(a=WEIGHTS))
        )
        np.testing.assert_array_equal(weights["a"], WEIGHTS)
        return len(packings)

    assert [start(), start()] == [1, 1]
    (file,) = tmp_path.rglob("*.npy")
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    assert start() == 2


def test_a_cache_that_cannot_be_written_does_not_stop_a_start(tmp_path, caplog):
    (blocked := tmp_path / "file").touch()
    assert remembered_weights(blocked, "fp32", pytest.fail) is None
    assert "set cache_dir" in caplog.text
    assert remembered_precision(blocked, "decoder", "int8", lambda: "int8") == "int8"
