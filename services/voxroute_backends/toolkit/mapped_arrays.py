"""Named arrays in a file, which take memory only once they are read."""

import io
import mmap
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from voxroute_backends.toolkit.onnx.session import Tensor

_CACHE_LINE_BYTES = 64


def arrays_file(arrays: Mapping[str, Tensor]) -> bytes:
    """A `.npy` file of one record, each of whose fields starts on a cache line."""
    fields: list[tuple[object, ...]] = []
    parts: list[bytes | memoryview] = []
    for name, array in arrays.items():
        fields.append((name, array.dtype.str, array.shape))
        parts.append(np.ascontiguousarray(array).data)
        if spare := -array.nbytes % _CACHE_LINE_BYTES:
            fields.append(("", f"|V{spare}"))
            parts.append(bytes(spare))
    # By hand, since making the record and saving it would hold three more copies.
    header = io.BytesIO()
    npy.write_array_header_2_0(header, {"descr": fields, "fortran_order": False, "shape": ()})
    return b"".join([header.getvalue(), *parts])


class MappedArrays(dict[str, Tensor]):
    """The file may be deleted meanwhile, but not overwritten."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            npy.read_magic(file)
            *_, fields = npy.read_array_header_2_0(file, max_header_size=1 << 20)
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            record = np.frombuffer(self._memory, fields, offset=file.tell())
        super().__init__({name: record[name][0] for name in fields.names or ()})

    def release(self) -> None:
        """Gives the memory back until they are next read, which may be at any time."""
        self._memory.madvise(mmap.MADV_DONTNEED)
