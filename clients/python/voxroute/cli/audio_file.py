"""Which encoding `say` asks for, and how it writes that."""

from pathlib import Path
from typing import BinaryIO

from voxroute.cli.common import CommandError
from voxroute.enums import ENCODING
from voxroute.wav import WavWriter, amend

_BY_ENDING = {
    ".aac": "aac",
    ".alaw": "alaw",
    ".flac": "flac",
    ".mp3": "mp3",
    ".opus": "ogg_opus",
    ".ogg": "ogg_opus",
    ".oga": "ogg_opus",
    ".pcm": "pcm_s16le",
    ".raw": "pcm_s16le",
    ".ulaw": "mulaw",
    ".mulaw": "mulaw",
    ".wav": "wav",
}
_OTHER_AUDIO = (".aif", ".aiff", ".au", ".caf", ".m4a", ".m4b", ".mka", ".mp4", ".webm", ".wma")
# The low 32 bits of the count of samples, in the header's STREAMINFO block.
_FLAC_LENGTH_OFFSET = 22


def choose_encoding(flag: str | None, output: str) -> str:
    ending = Path(output).suffix.lower()
    if flag is None and ending in _OTHER_AUDIO:
        raise CommandError(f"cannot write {ending}; name one of {', '.join(_BY_ENDING)}")
    encoding = (flag or _BY_ENDING.get(ending, "wav")).lower()
    if encoding not in ENCODING.choices:
        raise CommandError(f"--encoding takes {', '.join(ENCODING.choices)}, not {flag!r}")
    return encoding


def default_output(flag: str | None) -> str:
    encoding = choose_encoding(flag, "")
    return "speech" + next((end for end, name in _BY_ENDING.items() if name == encoding), ".raw")


class AudioFile:
    """A stream's header cannot know its length, so `finish` puts that in wherever it can seek."""

    def __init__(self, file: BinaryIO, encoding: str, sample_rate: int) -> None:
        self.wire_encoding = "pcm_s16le" if encoding == "wav" else encoding
        self._file = file
        self._sample_rate = sample_rate
        self._wav = WavWriter(file, sample_rate) if encoding == "wav" else None
        self._flac_start = file.tell() if encoding == "flac" and file.seekable() else None

    def write(self, data: bytes) -> None:
        (self._wav or self._file).write(data)
        self._file.flush()

    def finish(self, seconds: float) -> None:
        samples = round(seconds * self._sample_rate)
        if self._wav:
            self._wav.finish()
        elif self._flac_start is not None and 0 < samples < 2**32:
            amend(self._file, self._flac_start + _FLAC_LENGTH_OFFSET, samples.to_bytes(4))
