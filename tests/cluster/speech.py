"""Sentences to speak, and whether they all arrived."""

import itertools

import numpy as np

from tests.support.whisper import transcribe, word_error_rate
from voxroute import Audio, Started, WordTimes

_SENTENCES = (
    "Your table is ready. ",
    "Please follow the waiter. ",
    "The garden is very quiet. ",
    "We hope you like the food. ",
    "The kitchen closes soon. ",
    "Thank you for coming. ",
)


def sentences():
    return itertools.cycle(_SENTENCES)


def words_of(events):
    return [word for event in events if isinstance(event, WordTimes) for word in event.words]


def assert_all_words_timed(text, events):
    assert [word.caption.strip() for word in words_of(events)] == text.split()


def assert_heard(said, events):
    """Whisper drops repeats, so it gets each of the sentences in `said` by itself."""
    (rate,) = {event.sample_rate for event in events if isinstance(event, Started)}
    pcm = b"".join(event.pcm for event in events if isinstance(event, Audio))
    samples, words = np.frombuffer(pcm, "<i2") / 2**15, words_of(events)
    firsts = itertools.accumulate(len(sentence.split()) for sentence in said[:-1])
    pauses = [(words[i - 1].end_seconds + words[i].start_seconds) / 2 for i in firsts]
    pieces = np.split(samples, [round(seconds * rate) for seconds in pauses])
    heard = [transcribe(piece, rate) for piece in pieces]
    print(*heard, sep="\n")
    for sentence, transcript in zip(said, heard, strict=True):
        assert word_error_rate(sentence, transcript) <= 0.25, transcript
    assert word_error_rate("".join(said), " ".join(heard)) <= 0.1, heard
