"""Where one rendering takes over from another."""

import numpy as np
import pytest

from voxroute_core.audio.seam import Seam

RATE = 24_000


def tone(hertz, phase=0.0):
    return np.sin(2 * np.pi * hertz * np.arange(RATE // 5) / RATE + phase).astype(np.float32)


@pytest.mark.parametrize("hertz", [85, 130, 220])
@pytest.mark.parametrize("phase", np.linspace(0, 2 * np.pi, 6, endpoint=False))
def test_a_voice_goes_on_without_a_click_or_a_dip(hertz, phase):
    seam = Seam(RATE)
    joined = np.concatenate([seam.push(tone(hertz)), *seam.join(tone(hertz, phase))])
    unbroken = np.sin(2 * np.pi * hertz * np.arange(len(joined)) / RATE)
    np.testing.assert_allclose(joined, unbroken, atol=0.05)


def test_with_nothing_to_follow_it_fades_to_silence():
    seam = Seam(RATE)
    ending = np.concatenate([seam.push(np.ones(1000, np.float32)), seam.fade_out()])
    assert (len(ending), ending[-1]) == (700, 0)  # Half of the 600 that ran on.
    assert np.abs(np.diff(ending)).max() < 0.01
