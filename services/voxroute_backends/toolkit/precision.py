"""Chooses between fp32 and integers for a part of a model, by trying both on this machine."""

import logging
import math
import time
from collections.abc import Callable
from typing import Literal, TypeVar

from voxroute_backends.toolkit.fidelity import log_mel_distance_db
from voxroute_core.audio.samples import Samples

_MAX_DISTANCE_DB = 0.3
# A gain smaller than this is not worth any loss.
_MAX_SHARE_OF_TIME = 0.9
_TRIES = 3

_Integers = TypeVar("_Integers", bound=Literal["int8", "int16"])
_Output = TypeVar("_Output")

logger = logging.getLogger(__name__)


def choose_precision(
    part: str,
    integers: _Integers,
    compute: Callable[[_Integers | Literal["fp32"]], _Output],
    to_audio: Callable[[_Output], Samples],
    sample_rate: int,
) -> _Integers | Literal["fp32"]:
    """`compute` runs the part on a sentence, and is all that is timed."""
    precisions: list[_Integers | Literal["fp32"]] = ["fp32", integers]
    seconds, outputs = dict.fromkeys(precisions, math.inf), {}
    for precision in precisions * _TRIES:
        began = time.process_time()
        outputs[precision] = compute(precision)
        seconds[precision] = min(seconds[precision], time.process_time() - began)
    share = seconds[integers] / seconds["fp32"]
    reference, audio = (to_audio(outputs[precision]) for precision in precisions)
    distance = log_mel_distance_db(audio, reference, sample_rate)
    logger.info(
        "in %s, the %s takes %.2f of the time and is %.2f dB away", integers, part, share, distance
    )
    return integers if share <= _MAX_SHARE_OF_TIME and distance <= _MAX_DISTANCE_DB else "fp32"
