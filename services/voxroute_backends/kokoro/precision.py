"""Chooses the decoder's precision by trying both on this machine."""

import logging
import math
import time

from voxroute_backends.fidelity import log_mel_distance_db
from voxroute_backends.kokoro.model import CutModel, Encoding, Precision
from voxroute_backends.kokoro.stock import SAMPLE_RATE

_MAX_DISTANCE_DB = 0.3
# A gain smaller than this is not worth any loss.
_MAX_SHARE_OF_TIME = 0.9
_TRIES = 3

logger = logging.getLogger(__name__)


def choose_precision(model: CutModel, sample: Encoding) -> Precision:
    model.hold_decoder("int8")
    seconds: dict[Precision, float] = {"fp32": math.inf, "int8": math.inf}
    sentences = {}
    for precision in [*seconds] * _TRIES:
        began = time.process_time()
        sentences[precision] = model.decode(sample, precision)
        seconds[precision] = min(seconds[precision], time.process_time() - began)
    share = seconds["int8"] / seconds["fp32"]
    reference, audio = (model.generator.render(sentences[precision]).audio for precision in seconds)
    distance = log_mel_distance_db(audio, reference, SAMPLE_RATE)
    logger.info("in int8, the decoder takes %.2f of the time and is %.2f dB away", share, distance)
    return "int8" if share <= _MAX_SHARE_OF_TIME and distance <= _MAX_DISTANCE_DB else "fp32"
