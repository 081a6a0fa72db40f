"""The quality gate: each half of a model is judged by what it decides.

A change of pitch that nobody can hear moves every later phase, and so the log-mel distance too. The
front is therefore judged by its durations and pitch, and the rest is given the stock ones.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from unittest.mock import patch

import numpy as np

from voxroute_backends.toolkit.fidelity import level_difference_db, log_mel_distance_db

DURATION_LIMITS = "95%; 99.9%; 2%"
PITCH_LIMITS = "15 cents; 60"
SOUND_LIMITS = "1.2 dB; 2 dB; 1.5 dB"
# Lower values are the model's way from no voice to a voice, and no pitch.
_LOWEST_PITCH_HZ = 50


@dataclass
class FrontErrors:
    moves: list[int] = field(default_factory=list)
    """Of each token's duration, in frames."""
    lengths: list[float] = field(default_factory=list)
    """Of each sentence, as a share."""
    cents: list[float] = field(default_factory=list)

    def add_durations(self, ours, stock):
        self.moves.extend(np.abs(ours - stock).ravel().tolist())
        self.lengths.append(abs(ours.sum() / stock.sum() - 1))

    def add_pitch(self, ours, stock):
        voiced = stock > _LOWEST_PITCH_HZ
        self.cents.extend(np.abs(1200 * np.log2(ours[voiced].clip(min=1) / stock[voiced])).tolist())

    def share_within(self, frames):
        return np.mean(np.array(self.moves) <= frames)

    @property
    def durations_pass(self):
        tokens_pass = self.share_within(0) >= 0.95 and self.share_within(1) >= 0.999
        return tokens_pass and max(self.lengths) <= 0.02

    @property
    def durations(self):
        return (
            f"{self.share_within(0):.1%} equal, {self.share_within(1):.2%} within a frame, "
            f"a sentence within {max(self.lengths):.1%}"
        )

    @property
    def pitch_passes(self):
        return np.median(self.cents) <= 15 and np.percentile(self.cents, 95) <= 60

    @property
    def pitch(self):
        return f"median {np.median(self.cents):.1f} cents, p95 {np.percentile(self.cents, 95):.0f}"


@dataclass
class SoundErrors:
    distances: list[float] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)

    def add(self, ours, stock, sample_rate):
        self.distances.append(log_mel_distance_db(ours, stock, sample_rate))
        self.levels.append(abs(level_difference_db(ours, stock)))

    @property
    def passes(self):
        distances_pass = np.mean(self.distances) <= 1.2 and max(self.distances) <= 2
        return distances_pass and max(self.levels) <= 1.5

    def __str__(self):
        return (
            f"log-mel mean {np.mean(self.distances):.2f} dB, worst {max(self.distances):.2f} dB, "
            f"level within {max(self.levels):.2f} dB"
        )


def stock_timing_and_pitch(engine, stock=None):
    """Meanwhile a Kokoro engine speaks with those. The prosody is still its own front's."""
    front = engine._model.front
    in_int8 = front.in_int8

    def encode(tokens, style, precise):
        given = stock or front.as_published(tokens, style)
        return replace(in_int8(tokens, style, given.durations, precise=precise), f0=given.f0)

    return patch.object(front, "in_int8", encode)


def stock_durations(model, durations):
    """Meanwhile a Piper voice whose front is rewritten speaks with those."""
    return patch.object(model.front, "encode", partial(model.front.encode, durations=durations))
