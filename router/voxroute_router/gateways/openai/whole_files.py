"""Bounds the memory that responses with `stream: false` hold."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from voxroute.v1 import config_pb2
from voxroute_core.audio.codecs import bit_rate
from voxroute_core.audio.pcm import SAMPLE_BYTES
from voxroute_core.base.errors import busy_error, too_large
from voxroute_core.request.options import SpeechOptions
from voxroute_core.text.length import spoken_length

MAX_FILE_BYTES = 50_000_000
MAX_TOTAL_BYTES = 200_000_000
_CHARACTERS_PER_SECOND = 15
_TAG = re.compile("<[^<>]*>")
_SIXTEEN_BIT = (config_pb2.AUDIO_ENCODING_WAV, config_pb2.AUDIO_ENCODING_FLAC)


def expected_bytes(text: str, options: SpeechOptions) -> int:
    spoken = _TAG.sub("", text) if options.ssml else text
    seconds = spoken_length(spoken) / _CHARACTERS_PER_SECOND / options.speed
    width = 2 if options.encoding in _SIXTEEN_BIT else SAMPLE_BYTES.get(options.encoding)
    rate = options.sample_rate
    return round(seconds * (width * rate if width else bit_rate(rate) / 8))


class FileMemory:
    def __init__(self) -> None:
        self._reserved = 0

    @contextmanager
    def reserve(self, size: int) -> Iterator[Callable[[int], None]]:
        """Gives a function to call with the file's size as it grows."""
        own = 0

        def grow_to(size: int) -> None:
            nonlocal own
            if size > MAX_FILE_BYTES:
                raise too_large(
                    "input",
                    f"would make a file over the limit of {MAX_FILE_BYTES} bytes; "
                    "send less, or leave out stream: false",
                )
            more = max(0, size - own)
            if self._reserved + more > MAX_TOTAL_BYTES:
                raise busy_error("too many whole files are being made; try again", "NO_CAPACITY")
            self._reserved += more
            own += more

        try:
            grow_to(size)
            yield grow_to
        finally:
            self._reserved -= own
