"""Words among phonemes, without a model."""

from itertools import groupby

import numpy as np
import pytest

from tests.support.engines import words_of
from voxroute_backends.engine import EngineRequest
from voxroute_backends.engines.kokoro.files import load_vocabulary
from voxroute_backends.engines.kokoro.g2p import Tokenizer
from voxroute_backends.engines.kokoro.symbols import Symbols
from voxroute_backends.phoneme import Phoneme, split_runs
from voxroute_backends.toolkit.phonemes.seams import best_stop
from voxroute_backends.toolkit.phonemes.timing import Reading, timed_speech
from voxroute_core.base.words import RawWordTimes, Word


@pytest.fixture(scope="module")
def pronounce():
    return Tokenizer(load_vocabulary(None)).pronouncer("en-US").pronounce


def spelled(phonemes):
    return "".join(phoneme.symbol for phoneme in phonemes)


def by_word(phonemes):
    sounds = [phoneme for phoneme in phonemes if phoneme.word is not None]
    return [spelled(group) for _, group in groupby(sounds, lambda phoneme: phoneme.word)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wait for the train.", ["wˈAt", "fɔɹ", "ðə", "tɹˈAn"]),
        ("Cats & dogs 😀 run", ["kˈæts", "dˈɔɡz", "ɹˈʌn"]),
        ("Yes? I am, now.", ["jˈɛs", "ˌI", "æm", "nˈW"]),
    ],
)
def test_each_word_gets_its_own_sounds(pronounce, text, expected):
    phonemes = pronounce(text, words_of(text))
    assert by_word(phonemes) == expected
    assert spelled(phonemes) == spelled(pronounce(text, []))


def test_a_word_may_be_several_spoken_words(pronounce):
    phonemes = pronounce("Pay ten dollars now", [Word(0, 3), Word(4, 15), Word(16, 19)])
    assert by_word(phonemes) == ["pˈA", "tˈɛndˈɑləɹz", "nˈW"]


@pytest.mark.parametrize(
    ("ipa", "expected"),
    [("ðiː", "fɔɹ ði"), ("ˈ", "fɔɹ ðə"), ("123 日", "fɔɹ ðə")],
)
def test_an_override_leaves_the_other_words_alone(pronounce, ipa, expected):
    text = "Wait for the train."
    assert spelled(pronounce(text, words_of(text, the=ipa))) == f"wˈAt {expected} tɹˈAn."


@pytest.mark.parametrize(
    ("language", "ipa", "expected"),
    [
        ("en-US", "/təˈmeɪ.toʊ/", "təmˈAtO"),
        ("en-US", "'gɝd͡ʒ", "ɡˈɜɹʤ"),
        ("en-GB", "ˈtʃeə", "ʧˈɛː"),
        ("it", "ˈɡrattsje", "ɡrˈatʦje"),
    ],
)
def test_standard_ipa_becomes_kokoros_symbols(language, ipa, expected):
    assert Symbols(language).from_ipa(ipa) == expected


def test_runs_are_cut_at_spaces_and_need_a_sound():
    runs = split_runs([Phoneme(symbol) for symbol in "ab cd ..!? efghijk"], limit=5)
    assert list(map(spelled, runs)) == ["ab cd", "efghi", "jk"]


def spoken(runs, sample_rate=1, **fields):
    """With a second for each phoneme. Gives the word times, and the length of each chunk."""

    def read(run):
        def speak(_heard):
            yield np.ones(len(run) * sample_rate)

        spans = [(index, index + 1) for index in range(len(run))]
        return Reading(spans=spans, seconds=len(run), speak=speak)

    runs = [[Phoneme("a", word) for word in words] for words in runs]
    request = EngineRequest(text="", voice=None, language="", speed=1, cost_profile="", **fields)
    outputs = timed_speech(runs, read, request, sample_rate)
    return list(filter(None, (o.times if isinstance(o, RawWordTimes) else len(o) for o in outputs)))


def test_a_word_across_runs_is_timed_once_before_any_of_its_audio():
    expected = [[(0, 1, 2), (1, 2, 5), (2, 5, 6)], 1, 2, 3, [(3, 6, 7)], 1]
    assert spoken([[None], [0, 1], [1, 1, 2], [3]]) == expected


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([[0, 1, 2, 3], [4]], [[(0, 0, 1), (1, 1, 2)], 2025]),
        ([[0, 1], [2, 3]], [[(0, 0, 1), (1, 1, 2)], 2000, 25]),
        ([[0, 1, None, None, None, 2]], [[(0, 0, 1), (1, 1, 2)], 3025]),
        ([[0, 1, 3]], [[(0, 0, 1), (1, 1, 2)], 2025]),
    ],
)
def test_an_excerpt_runs_just_past_the_boundary_before_the_word_that_it_leaves(runs, expected):
    assert spoken(runs, sample_rate=1000, stop_words=range(2, 3)) == expected


@pytest.mark.parametrize(
    ("text", "first_unsaid"),
    [
        ("Well, we know some more", "we"),
        ("We will send you more", "send"),
        ("We all go in now", "go"),
        ("We all know you now", "now"),
    ],
)
def test_a_seam_goes_where_there_is_least_voice(pronounce, text, first_unsaid):
    words = words_of(text)
    start, end, _ = words[best_stop([pronounce(text, words)], range(1, len(words)))]
    assert text[start:end] == first_unsaid
