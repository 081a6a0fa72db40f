"""Resamples, encodes and frames one stream."""

from typing import NamedTuple

import soxr

from voxroute_core.audio.codecs import held_seconds, open_codec
from voxroute_core.audio.pcm import SAMPLE_BYTES
from voxroute_core.audio.samples import Samples, silence


class Encoded(NamedTuple):
    data: bytes
    seconds: float


class Encoder:
    """One codec serves the whole stream, and one resampler as long as the source's rate holds, so
    chunks join without clicks."""

    def __init__(self, target_rate: int, encoding: int, frame_ms: int = 0) -> None:
        self.source_rate = self._target_rate = target_rate
        self._codec = open_codec(encoding, target_rate)
        self.codec_seconds = held_seconds(encoding, target_rate)
        """So much of the audio that counts as encoded may still be inside the codec."""
        self._frame_samples = round(target_rate * frame_ms / 1000)
        self._frame_bytes = self._frame_samples and self._frame_samples * SAMPLE_BYTES[encoding]
        self._resampler: soxr.ResampleStream | None = None
        self._has_begun = False
        self._unsent, self._unsent_samples = b"", 0

    def encode(self, samples: Samples, source_rate: int) -> list[Encoded]:
        if source_rate != self.source_rate:
            self._drain_resampler()
            self.source_rate = source_rate
            if source_rate != self._target_rate:
                self._resampler = soxr.ResampleStream(source_rate, self._target_rate, 1)
        self._add(self._resampler.resample_chunk(samples) if self._resampler else samples)
        return self._take()

    def finish(self) -> list[Encoded]:
        """What is still held, with silence to fill the last frame."""
        self._drain_resampler()
        if self._frame_samples:
            self._add(silence(-self._unsent_samples % self._frame_samples))
        if self._has_begun:
            self._unsent += self._codec.finish()
        return self._take()

    def close(self) -> None:
        self._codec.close()

    def _drain_resampler(self) -> None:
        resampler, self._resampler = self._resampler, None
        if resampler:
            self._add(resampler.resample_chunk(silence(0), last=True))

    def _add(self, samples: Samples) -> None:
        if len(samples):
            self._has_begun = True
            self._unsent += self._codec.encode(samples)
            self._unsent_samples += len(samples)

    def _take(self) -> list[Encoded]:
        data = self._unsent
        size = self._frame_bytes or len(data) or 1
        count, samples = len(data) // size, self._frame_samples or self._unsent_samples
        self._unsent = data[count * size :]
        self._unsent_samples -= count * samples
        seconds = samples / self._target_rate
        return [Encoded(data[i * size : (i + 1) * size], seconds) for i in range(count)]
