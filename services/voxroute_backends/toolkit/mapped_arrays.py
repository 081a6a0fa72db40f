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
    sizes = [-(-array.nbytes // _CACHE_LINE_BYTES) * _CACHE_LINE_BYTES for array in arrays.values()]
    formats = [(array.dtype, array.shape) for array in arrays.values()]
    offsets = np.cumsum([0, *sizes[:-1]]).tolist()
    record = np.zeros((), np.dtype({"names": list(arrays), "formats": formats, "offsets": offsets}))
    for name, array in arrays.items():
        record[name] = array
    file = io.BytesIO()
    npy.write_array(file, record, version=(2, 0))
    return file.getvalue()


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
