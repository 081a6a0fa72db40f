"""Turns one stream's samples into bytes, in any encoding."""

import io
from dataclasses import dataclass, field
from typing import Protocol

from voxroute.v1 import config_pb2
from voxroute.wav import wav_header
from voxroute_core.audio.pcm import to_bytes
from voxroute_core.audio.samples import Samples

_MPEG_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
_MAX_BIT_RATE = 96_000
# Two MP3 frames, or an Ogg page with Opus's frame and look-ahead.
_MOST_HELD_SAMPLES, _MOST_HELD_SECONDS = 2 * 1152, 0.09


@dataclass(frozen=True)
class Compression:
    """An FFmpeg muxer and encoder, with options that keep them from holding audio back."""

    muxer: str
    encoder: str
    sample_format: str
    sample_rates: tuple[int, ...] = ()
    """Empty if it takes any."""
    muxer_options: dict[str, str] = field(default_factory=dict)
    encoder_options: dict[str, str] = field(default_factory=dict)


COMPRESSIONS: dict[int, Compression] = {
    config_pb2.AUDIO_ENCODING_OGG_OPUS: Compression(
        "ogg",
        "libopus",
        "flt",
        (8_000, 12_000, 16_000, 24_000, 48_000),
        muxer_options={"page_duration": "40000"},  # Microseconds; a second by default.
        encoder_options={"compression_level": "5"},
    ),
    config_pb2.AUDIO_ENCODING_MP3: Compression(
        "mp3",
        "libmp3lame",
        "fltp",
        _MPEG_RATES,
        muxer_options={"write_xing": "0", "id3v2_version": "0"},
        encoder_options={"reservoir": "0"},
    ),
    config_pb2.AUDIO_ENCODING_FLAC: Compression(
        "flac",
        "flac",
        "s16",
        muxer_options={"metadata_header_padding": "0"},
        encoder_options={"frame_size": "1024"},
    ),
    config_pb2.AUDIO_ENCODING_AAC: Compression(
        "adts", "aac", "fltp", _MPEG_RATES, encoder_options={"aac_coder": "fast"}
    ),
}


class Codec(Protocol):
    def encode(self, samples: Samples) -> bytes:
        """May keep the last of them for the next call."""

    def finish(self) -> bytes: ...

    def close(self) -> None:
        """Frees megabytes that the garbage collector cannot see, and so is in no hurry to."""


def open_codec(encoding: int, sample_rate: int) -> Codec:
    if compression := COMPRESSIONS.get(encoding):
        return _Compressor(compression, sample_rate)
    if encoding == config_pb2.AUDIO_ENCODING_WAV:
        return _Pcm(config_pb2.AUDIO_ENCODING_PCM_S16LE, wav_header(sample_rate))
    return _Pcm(encoding)


def bit_rate(sample_rate: int) -> int:
    """What the lossy encodings aim at."""
    return min(sample_rate * 8 // 3, _MAX_BIT_RATE)


def held_seconds(encoding: int, sample_rate: int) -> float:
    """The most audio that a codec keeps until it is given more."""
    is_compressed = encoding in COMPRESSIONS
    return max(_MOST_HELD_SAMPLES / sample_rate, _MOST_HELD_SECONDS) if is_compressed else 0.0


def load_codecs() -> None:
    """Spares the first compressed stream, and all those beside it, the wait for FFmpeg to load."""
    import av  # noqa: F401


class _Pcm:
    def __init__(self, encoding: int, header: bytes = b"") -> None:
        self._encoding = encoding
        self._header = header

    def encode(self, samples: Samples) -> bytes:
        header, self._header = self._header, b""
        return header + to_bytes(samples, self._encoding)

    def finish(self) -> bytes:
        return b""

    def close(self) -> None:
        pass


class _Pipe(io.BytesIO):
    """Muxers would go back to amend a header that has already been sent."""

    def seekable(self) -> bool:
        return False

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


class _Compressor:
    def __init__(self, compression: Compression, sample_rate: int) -> None:
        import av  # FFmpeg costs memory, and most backends never need it.

        self._pipe = _Pipe()
        options = {"flush_packets": "1", **compression.muxer_options}
        self._muxer = av.open(self._pipe, "w", compression.muxer, container_options=options)
        stream = self._muxer.add_stream(
            compression.encoder,
            sample_rate,
            compression.encoder_options,
            layout="mono",
            format=compression.sample_format,
            bit_rate=bit_rate(sample_rate),
        )
        assert isinstance(stream, av.AudioStream)
        self._stream = stream
        self._frame_from = av.AudioFrame.from_ndarray
        self._position = 0

    def encode(self, samples: Samples) -> bytes:
        frame = self._frame_from(samples.clip(-1, 1)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = self._stream.sample_rate, self._position
        self._position += len(samples)
        self._muxer.mux(self._stream.encode(frame))
        return self._pipe.take()

    def finish(self) -> bytes:
        self._muxer.mux(self._stream.encode(None))
        self._muxer.close()
        return self._pipe.take()

    def close(self) -> None:
        self._muxer.close()
        del self._stream, self._muxer
