"""What is spoken of a sentence before its end is known."""

import pytest

from tests.listening.corpus import LINES
from voxroute_core.text.excerpts import Draft, opening_of
from voxroute_core.text.frontend import Frontend
from voxroute_core.text.lexicon import Lexicon
from voxroute_core.text.sentence import Override, Sentence
from voxroute_core.text.verbalizer import Verbalizer

NO_LEXICON = Lexicon()
TAIL = "and then we can go through all of the other things that you wanted to ask me about today."


def written(text, language="en", lexicon=NO_LEXICON):
    """Word by word. Gives the draft after each word, and the segments in the end."""
    frontend = Frontend(language=language, ssml=False)
    verbalize = Verbalizer(language, lexicon, normalizes=True)
    drafts, items = [], []
    for word in text.split(" "):
        items += [item for released in frontend.push(word + " ") for item in released]
        if (draft := frontend.draft()).text:
            drafts.append(Draft.of(verbalize(draft), lexicon))
    items += frontend.close()
    return drafts, [verbalize(item) for item in items if isinstance(item, Sentence)]


def readings(segment):
    return [
        (
            word.source_start,
            segment.text[word.start : word.end],
            [hint.american for hint in segment.hints if word.start <= hint.start < word.end],
        )
        for word in segment.words
    ]


def check_settled_words(text, **options):
    drafts, segments = written(text, **options)
    final = [reading for segment in segments for reading in readings(segment)]
    for draft in drafts:
        assert all(reading in final for reading in readings(draft.segment)[: draft.settled]), text
    return drafts[-1].settled if drafts else 0


@pytest.mark.parametrize(
    ("language", "opening"),
    [
        ("en", "It will cost between $5 and $10 million"),
        ("en", "4821 is your login code"),
        ("en", "There's 5m left on the roll"),
        ("en", "Call us on 020 7946 0958 or 1 800 555 0199"),
        ("en", "The card is 4111 1111 1111 1111"),
        ("en", "I read the long and very detailed report yesterday"),
        ("en", "We ship to 221 Baker Hill Park St. in London"),
        ("en", "It is due on May 5, 2027 at 3:30 pm EST"),
        ("fr", "Appelez le 06 12 34 56 78"),
        ("es", "Son 21 mil libras el 1 de mayo de 2027"),
    ],
)
def test_no_word_is_settled_while_later_text_could_change_it(language, opening):
    assert check_settled_words(f"{opening} {TAIL}", language=language) > 10


def test_nor_in_any_line_that_agents_say():
    assert sum(map(check_settled_words, LINES)) > 300


def test_nor_the_start_of_a_long_lexicon_entry():
    lexicon = Lexicon([Override("the Bank of the Near North", spoken="B N N")])
    assert check_settled_words(f"Ask at the Bank of the Near North {TAIL}", lexicon=lexicon) > 10


@pytest.mark.parametrize("text", ["We will", "Your 3 items", "The $18.50 fee", "At 3:30 pm we"])
def test_plain_words_and_amounts_wait_only_for_the_look_ahead(text):
    drafts, _ = written(f"{text} go to that place")
    assert drafts[-1].settled == len(drafts[-1].segment.words) - 3


def test_a_draft_stops_short_of_what_may_be_the_end_of_its_sentence():
    drafts, _ = written("You can pick it up at gate 4.")
    assert drafts[-1].segment.text == "You can pick it up at gate"


def test_an_opening_has_a_second_of_speech_and_its_look_ahead():
    _, (segment,) = written(f"I am on my way now {TAIL}")
    opening = opening_of(segment)
    assert (opening.text, opening.stops) == ("I am on my way now and then we", range(5, 7))


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "Your table for two is ready by the window."), ("zh", "您的订单已经发货" * 5 + "。")],
)
def test_short_and_unspaced_sentences_stay_whole(language, text):
    _, (segment,) = written(text, language)
    assert opening_of(segment) is None


def test_an_excerpt_of_a_very_long_draft_fits_the_engine():
    drafts, _ = written(" ".join(["alpha beta gamma"] * 20))
    excerpt = drafts[-1].excerpt(said_until=17 * 12, limit=100)
    assert len(excerpt.text) <= 100
    assert excerpt.words[3].source_start == 17 * 12
    assert excerpt.stops[-1] == len(excerpt.words) - 3
