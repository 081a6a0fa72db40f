"""Keeps in the cache what a vocoder works out for this machine, so that later starts are quick."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from llvmlite import binding as llvm

from voxroute_backends.toolkit.mapped_arrays import MappedArrays, arrays_file
from voxroute_backends.toolkit.onnx.cache import derived_graphs
from voxroute_backends.toolkit.vocoder.convolution import PackedWeights
from voxroute_core.base.errors import StartupError

_WEIGHTS = "weights.npy"
_Integers = TypeVar("_Integers", bound=Literal["int8", "int16"])

logger = logging.getLogger(__name__)


def remembered_weights(
    graphs: Path, name: str, pack: Callable[[PackedWeights], object]
) -> MappedArrays | None:
    """What `pack` adds to an empty set, or None if the cache lacks it and is read-only.

    `graphs` is the folder of derived graphs that the weights come from.
    """

    def build() -> Iterator[tuple[str, bytes]]:
        packed: PackedWeights = {}
        pack(packed)
        yield _WEIGHTS, arrays_file(packed)

    try:
        return MappedArrays(derived_graphs(graphs, name, _circumstances(), build) / _WEIGHTS)
    except StartupError as error:
        logger.warning("starting more slowly, and with more memory: %s", error)
        return None


def remembered_precision(
    graphs: Path,
    name: str,
    integers: _Integers,
    trial: Callable[[], _Integers | Literal["fp32"]],
) -> _Integers | Literal["fp32"]:
    """Only a win is remembered, since a busy moment can make integers lose."""
    mark = graphs / f"{name}-{integers}-{_circumstances()}.won"
    if mark.exists():
        return integers
    if (chosen := trial()) == integers:
        with suppress(OSError):  # The cache may be read-only.
            mark.touch()
    return chosen


@cache
def _circumstances() -> str:
    """Changes with the CPU, the compiler, and this package's code."""
    machine = llvm.get_host_cpu_name(), sorted(llvm.get_host_cpu_features().items())
    digest = hashlib.sha256(repr((machine, llvm.llvm_version_info)).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
