"""Where a segment's audio starts when its first words have been said."""

import numpy as np
import pytest

from voxroute_backends.host.resume import resumed
from voxroute_core.base.words import RawWordTimes, WordTime


def test_it_starts_in_the_gap_so_that_a_sound_before_its_words_time_is_kept():
    def speech():
        yield RawWordTimes([WordTime(0, 0.0, 0.2), WordTime(1, 0.5, 1.0)])
        yield np.arange(1000, dtype=np.float32)

    times, samples = resumed(speech(), 1000, first_word=1)
    assert times.times == [pytest.approx((1, 0.2, 0.7))]
    np.testing.assert_array_equal(samples[5:], np.arange(305, 1000))
