"""Starts a segment's audio at one of its words, after an excerpt or a failover."""

from contextlib import closing

import numpy as np

from voxroute_backends.engine import TimedSpeech
from voxroute_core.audio.samples import Samples, audible_span, silence
from voxroute_core.audio.seam import boundary_before
from voxroute_core.base.words import RawWordTimes, WordTime

_FADE_SECONDS = 0.005


def resumed(speech: TimedSpeech, sample_rate: int, first_word: int) -> TimedSpeech:
    """Only audio that is known to come before that word is dropped."""
    cut, position, is_found = None, 0, False
    held: list[Samples] = []
    with closing(speech):
        for output in speech:
            if isinstance(output, RawWordTimes):
                times = [time for time in output.times if time.word >= first_word]
                if output.times and not is_found:
                    seam = boundary_before(first_word, output.times)
                    seconds = output.times[-1].end_seconds if seam is None else seam
                    cut, is_found, held = round(seconds * sample_rate), bool(times), []
                if times and cut is not None:
                    shift = cut / sample_rate
                    shifted = [WordTime(word, a - shift, b - shift) for word, a, b in times]
                    yield RawWordTimes(shifted, output.estimated)
                continue
            if cut is None and audible_span(output):  # The engine times no words.
                yield output
                yield from speech
                return
            samples = silence(0) if cut is None else _after(output, cut - position, sample_rate)
            position += len(output)
            if not is_found:
                held.append(samples)
            yield samples if is_found else silence(0)
        yield from held


def _after(samples: Samples, skipped: int, sample_rate: int) -> Samples:
    if skipped < 0:
        return samples
    samples = samples[skipped:].copy()
    fade = min(len(samples), round(_FADE_SECONDS * sample_rate))
    samples[:fade] *= np.linspace(0, 1, fade)  # The cut would click.
    return samples
