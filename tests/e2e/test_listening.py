"""A sample of what agents say, through the router and beside the stock libraries."""

from functools import partial

import numpy as np
import pytest

import voxroute
from tests.listening import stock
from tests.listening.corpus import LINES
from tests.listening.hearing import Score, characters, transcribe, words
from tests.support.servers import Heard

pytestmark = pytest.mark.corpus

KOKORO, PIPER = "kokoro/af_heart", "piper/en_US-ljspeech-medium"
# Without its noise Piper differs little from its library, so a few lines would be a toss-up.
SAMPLES = {KOKORO: LINES[::31], PIPER: LINES[2::5]}
# Whisper takes as long over one line as over half a minute.
LINES_PER_WINDOW = 7


@pytest.fixture(scope="module")
def speak(server):
    def speak(voice, text):
        return Heard(list(client.synthesize(text, voice=voice, batch=True))).samples, 24_000

    with voxroute.connect_sync(server) as client:
        yield speak


@pytest.fixture
def hear(speak):
    return lambda text, voice: transcribe(*speak(voice, text))


def transcribed(speak, voice):
    lines = SAMPLES[voice]
    for start in range(0, len(lines), LINES_PER_WINDOW):
        window = lines[start : start + LINES_PER_WINDOW]
        clips = [speak(voice, line) for line in window]
        rate = clips[0][1]
        audio = np.concatenate([np.pad(samples, (0, rate // 2)) for samples, _ in clips])
        yield " ".join(window), transcribe(audio, rate)


@pytest.mark.parametrize(("voice", "library"), [(KOKORO, "kokoro_onnx"), (PIPER, "piper")])
def test_agents_lines_are_heard_as_well_as_the_stock_librarys(speak, voice, library):
    pytest.importorskip(library)
    ours = list(transcribed(speak, voice))
    theirs = list(transcribed(partial(stock.speak, noise=False), voice))
    assert Score.of(ours).lost <= Score.of(theirs).lost, ours
    assert Score.of(ours).errors <= Score.of(theirs).errors, ours


@pytest.mark.parametrize("voice", [KOKORO, "kokoro/am_michael", "kokoro/bf_emma"])
def test_kokoro_says_the_word_i(hear, voice):
    text = "I apologize for the delay. Yes, I have cancelled your order."
    assert words(hear(text, voice)) == words(text)


@pytest.mark.parametrize("voice", [KOKORO, PIPER])
def test_the_letter_a_is_heard_as_a_letter(hear, voice):
    assert characters(hear("Your code is KA7AB5.", voice)).endswith("ka7ab5")


def test_the_score_counts_lost_words_apart_from_other_errors():
    pairs = [("I apologize for the delay.", "Apologise for a delay"), ("Gate B2", "gate B two")]
    assert Score.of(pairs) == Score(said=8, lost=1, errors=2)
