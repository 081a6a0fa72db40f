"""Writes WAV as the audio arrives."""

import struct
from typing import BinaryIO

_UNKNOWN_SIZE = 0xFFFFFFFF
_HEADER_BYTES = 44


def wav_header(sample_rate: int, data_bytes: int = _UNKNOWN_SIZE) -> bytes:
    riff_bytes = min(data_bytes + _HEADER_BYTES - 8, _UNKNOWN_SIZE)
    pcm, channels, sample_bytes = 1, 1, 2
    byte_rate = sample_rate * sample_bytes
    return (
        struct.pack("<4sI4s", b"RIFF", riff_bytes, b"WAVE")
        + struct.pack("<4sIHH", b"fmt ", 16, pcm, channels)
        + struct.pack("<IIHH", sample_rate, byte_rate, sample_bytes, 8 * sample_bytes)
        + struct.pack("<4sI", b"data", min(data_bytes, _UNKNOWN_SIZE))
    )


def amend(file: BinaryIO, offset: int, data: bytes) -> None:
    """Overwrites part of a header."""
    end = file.tell()
    file.seek(offset)
    file.write(data)
    file.flush()
    if file.tell() > end:  # A file opened for appending ignores the seek.
        file.truncate(end)
    file.seek(end)


class WavWriter:
    """Mono 16-bit WAV. `finish` puts the true sizes in the header wherever it can seek; a pipe
    keeps the sizes that players read as "until the stream ends"."""

    def __init__(self, file: BinaryIO, sample_rate: int) -> None:
        self._file = file
        self._sample_rate = sample_rate
        self._start = file.tell() if file.seekable() else None
        self._data_bytes = 0
        file.write(wav_header(sample_rate))

    def write(self, pcm: bytes) -> None:
        self._data_bytes += len(pcm)
        self._file.write(pcm)
        self._file.flush()

    def finish(self) -> None:
        if self._start is not None:
            amend(self._file, self._start, wav_header(self._sample_rate, self._data_bytes))
        self._file.flush()
