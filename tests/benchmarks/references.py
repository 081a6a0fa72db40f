"""Keeps what the stock graphs made of each input, since that takes most of a comparison's time."""

import hashlib
from functools import cache

import numpy as np
import onnxruntime

from tests.support.whisper import BUILD
from voxroute_backends.toolkit.onnx.cache import file_sha256

_model_hash = cache(file_sha256)


def kept(model, compute, *inputs):
    """`compute(*inputs)`, which is arrays by name. The runtime's version decides its rounding."""
    key = hashlib.sha256(f"{_model_hash(model)} {onnxruntime.__version__}".encode())
    for value in map(np.asarray, inputs):
        key.update(repr(value.shape).encode() + value.tobytes())
    path = BUILD / "fidelity" / f"{compute.__name__}-{key.hexdigest()[:32]}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **compute(*inputs))
        partial.replace(path)
    with np.load(path) as arrays:
        return dict(arrays)
