"""When sounds are heard, by the durations that the model predicts for its tokens."""

import numpy as np

from voxroute_backends.engine import Samples, Speech
from voxroute_backends.engines.kokoro.graphs import SAMPLES_PER_FRAME
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE
from voxroute_backends.toolkit.onnx.session import Tensor
from voxroute_backends.toolkit.phonemes.timing import Heard, Reading

FRAME_SECONDS = SAMPLES_PER_FRAME / SAMPLE_RATE
FRAMES_PER_DURATION = 2
# Sounds come this much before their durations say, and the duration of the
# last sound before a pause includes most of the pause.
_LEAD_SECONDS, _LONGEST_SOUND_SECONDS = 0.055, 0.15


def phoneme_spans(durations: Tensor) -> list[tuple[float, float]]:
    """When each phoneme starts and ends. The padding on either side has durations too."""
    edges = np.cumsum(durations[:-1]) * FRAMES_PER_DURATION * FRAME_SECONDS
    edges = np.maximum(edges - _LEAD_SECONDS, 0)
    ends = np.minimum(edges[1:], edges[:-1] + _LONGEST_SOUND_SECONDS)
    return list(zip(edges[:-1].tolist(), ends.tolist(), strict=True))


def finished_reading(samples: Samples, durations: Tensor) -> Reading:
    """For a model that gives the durations only with the audio."""

    def speak(_heard: Heard) -> Speech:
        yield samples

    spans = phoneme_spans(durations)
    return Reading(spans=spans, seconds=len(samples) / SAMPLE_RATE, speak=speak)
