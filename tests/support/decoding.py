"""Decodes audio with libsndfile, which shares no code with the server's muxers."""

import io

import av
import numpy as np
import soundfile

_HEADERLESS = {"pcm_s16le": "PCM_16", "pcm_f32le": "FLOAT", "mulaw": "ULAW", "alaw": "ALAW"}
_BLOCK = 256


class _Stream(soundfile.SoundFile):
    """A stream's header gives no length to seek within."""

    def seekable(self):
        return False


def decode(data, encoding, rate=24_000):
    """The samples of a mono stream, which must be at this rate."""
    if encoding == "aac":
        return _decode_aac(data, rate)
    raw = {"format": "RAW", "subtype": _HEADERLESS.get(encoding), "samplerate": rate, "channels": 1}
    with _Stream(io.BytesIO(data), **raw if encoding in _HEADERLESS else {}) as file:
        assert (file.samplerate, file.channels) == (rate, 1)
        blocks = []
        while len(block := file.read(_BLOCK, "float32")):
            blocks.append(block)
        return np.concatenate(blocks)


def _decode_aac(data, rate):
    """libsndfile has no AAC, so this is FFmpeg's decoder."""
    with av.open(io.BytesIO(data), format="aac") as file:
        frames = list(file.decode(audio=0))
    assert {(frame.sample_rate, frame.layout.nb_channels) for frame in frames} == {(rate, 1)}
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])
