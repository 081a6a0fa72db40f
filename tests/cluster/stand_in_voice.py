"""A Piper voice that costs nothing to compute: each phoneme is a piece of noise from a table.

Under emulation a real voice takes minutes to load, and the upgrade starts five backends.
"""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from piper.phoneme_ids import DEFAULT_PHONEME_ID_MAP

_NAME = "stand-in"
_SAMPLE_RATE, _SAMPLES_PER_ID = 16_000, 320


def provide_voice(release, folder):
    """Puts it in a ConfigMap, and returns Helm's flag to have Piper speak with it."""
    _write_voice(folder)
    release.kubectl("create", "configmap", _NAME, f"--from-file={folder}")
    pool = {
        "settings": {"piper": {"folder": "/voices", "voices": [_NAME]}},
        "cache": {"emptyDir": {}},  # The image's own is read-only.
        "volumes": [{"name": "voices", "configMap": {"name": _NAME}}],
        "volumeMounts": [{"name": "voices", "mountPath": "/voices"}],
    }
    (folder / "values.json").write_text(json.dumps({"backends": {"piper": pool}}))
    return f"--values={folder}/values.json"


def _write_voice(folder):
    ids = 1 + max(number for numbers in DEFAULT_PHONEME_ID_MAP.values() for number in numbers)
    table = np.random.default_rng(0).normal(0, 0.1, (ids, _SAMPLES_PER_ID)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input"], ["pieces"]),
            helper.make_node("Flatten", ["pieces"], ["output"]),
        ],
        _NAME,
        [
            helper.make_tensor_value_info("input", TensorProto.INT64, [1, None]),
            helper.make_tensor_value_info("input_lengths", TensorProto.INT64, [1]),
            helper.make_tensor_value_info("scales", TensorProto.FLOAT, [3]),
        ],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, None])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
    config = {
        "audio": {"sample_rate": _SAMPLE_RATE},
        "espeak": {"voice": "en-us"},
        "num_symbols": ids,
        "num_speakers": 1,
        "phoneme_id_map": DEFAULT_PHONEME_ID_MAP,
    }
    (folder / f"{_NAME}.onnx").write_bytes(model.SerializeToString())
    (folder / f"{_NAME}.onnx.json").write_text(json.dumps(config))
