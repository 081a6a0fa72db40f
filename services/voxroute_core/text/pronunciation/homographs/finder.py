"""Finds the homographs in a sentence and says how to read each."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from voxroute_core.base.words import Hint
from voxroute_core.text.pronunciation.homographs.features import REACH, features
from voxroute_core.text.pronunciation.homographs.table import Homograph, Reading, homographs
from voxroute_core.text.pronunciation.homographs.tokens import Token, tokenize
from voxroute_core.text.pronunciation.homographs.weights import WEIGHTS_FILE, Weights, hashed
from voxroute_core.text.pronunciation.homographs.word_classes import listed_classes

# Much cheaper than tokens, and most sentences need nothing more.
_LETTERS = re.compile("[a-zé]+")


@cache
def _weights() -> Weights:
    return Weights.read(WEIGHTS_FILE)


def load() -> None:
    """Reads the model now, so that the first sentence does not wait for it."""
    homographs()
    listed_classes()
    _weights()


def find(text: str) -> Iterator[Hint]:
    """A hint for each homograph in one normalised sentence, in order."""
    table = homographs()
    if table.keys().isdisjoint(_LETTERS.findall(text.lower())):
        return
    tokens = tokenize(text)
    for at, token in enumerate(tokens):
        if homograph := table.get(token.word):
            reading = _reading(homograph, tokens, at)
            yield Hint(token.start, token.end, reading.american, reading.british)


def first_unsettled(text: str) -> int | None:
    """Where the first homograph starts whose reading more of the sentence could change."""
    table = homographs()
    for token in tokenize(text)[-REACH:]:
        if (homograph := table.get(token.word)) and len(homograph.readings) > 1:
            return token.start
    return None


def _reading(homograph: Homograph, tokens: Sequence[Token], at: int) -> Reading:
    if len(homograph.readings) == 1:
        return homograph.readings[0]
    # Grammar settles this one: only "used to" can be a habit.
    if homograph.word == "used" and [token.word for token in tokens[at + 1 : at + 2]] != ["to"]:
        return homograph.readings[1]
    return homograph.readings[_weights().choose(hashed(features(homograph, tokens, at)))]
