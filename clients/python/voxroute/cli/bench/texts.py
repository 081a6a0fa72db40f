"""What is spoken. No numbers or names, whose spelling would count against a voice."""

import random

SENTENCE_LENGTHS = range(80, 101)
_USUAL_LENGTH = 85

SENTENCES = (
    "The morning train was late again, so we walked along the river and talked about the weather.",
    "Could you please tell me whether the library is open on weekends during the summer months?",
    "Your order has left our shop and should arrive at your door before the end of the week.",
    "She folded the letter carefully, placed it in the drawer, and never spoke about it again.",
    "If the light keeps flashing, turn the machine off and wait a minute before you start it.",
    "A thick fog covered the island, and the fishing boats stayed close to shore until noon.",
    "Thank you for waiting, I have found your booking and moved it to a room with a better view.",
    "The children built a tall tower out of wooden blocks and cheered loudly when it fell down.",
    "Most people agree that fresh bread tastes best with a little butter and a pinch of salt.",
    "We are sorry about the delay, and we will call you as soon as the parts have been delivered.",
    "How long would it take to drive to the coast if we avoided the busy roads around the city?",
    "The judge listened to both sides with great patience before she announced her decision.",
    "Heavy snow is expected in the mountains this evening, with strong winds from the north.",
    "My brother plays the violin in a small orchestra that gives concerts in the village church.",
    "To change your password, open the settings page and follow the instructions on the screen.",
    "Scientists have discovered that these birds can remember human faces for several years.",
    "What a wonderful surprise it was to see the whole family waiting for us at the station!",
    "The museum has added a new gallery of paintings, and students may visit it free of charge.",
    "Take the second turning on the left, cross the bridge, and you will see the hospital ahead.",
    "He measured the kitchen twice, yet the new table was still much too large for the corner.",
)

# Just under the 400 characters at which a server cuts a sentence, so an engine gets all it takes.
LONG_SENTENCE = (
    "When the storm had finally passed and the water began to drain from the streets, the people "
    "of the town came out of their houses with buckets and shovels, cleared the mud from the "
    "school and the market, carried the broken branches down to the river, shared whatever food "
    "was left in their kitchens, and promised each other that they would build a stronger wall "
    "before the next winter."
)

# With no comma, at which a server could begin to speak it.
WRITTEN_SENTENCE = (
    "I have looked through the notes from your last visit and it seems that the doctor would like "
    "to see you again before the end of the month if possible."
)
WORDS_PER_SECOND = 15
"""About as fast as a language model writes."""

SHORT_SENTENCE = "Your table is ready now."

_PEOPLE = (
    "baker teacher farmer doctor painter sailor driver waiter singer writer student soldier "
    "dentist lawyer pilot nurse tailor dancer banker builder"
)
_MOODS = (
    "tired young famous careful friendly nervous cheerful quiet clever patient curious polite "
    "busy honest gentle serious"
)
_DEEDS = "carried found painted dropped noticed borrowed opened cleaned wrapped moved left mended"
_LOOKS = "heavy broken yellow little wooden dusty narrow purple golden plain strange square"
_THINGS = (
    "basket ladder mirror bottle bucket blanket picture candle jacket pillow camera hammer "
    "wallet carpet kettle trumpet"
)
_SIDES = "behind beside near outside inside opposite"
_PLACES = (
    "station garden market kitchen museum library bridge castle hotel office school factory "
    "church garage hospital cottage"
)
_ORDERS = "before after during"
_EVENTS = "breakfast dinner lunch practice work class supper rehearsal"
_PATTERN = (
    *("The", _MOODS, _PEOPLE, _DEEDS, "the", _LOOKS, _THINGS),
    *(_SIDES, "the", _LOOKS, _PLACES, _ORDERS, _EVENTS),
)


def fresh_sentence() -> str:
    """One of billions, so that no phrase cache has it from this run or an earlier one."""
    while True:
        sentence = _filled(_PATTERN)
        if len(sentence) in SENTENCE_LENGTHS:
            return sentence


def fresh_greeting() -> str:
    return _filled(("Hello", "from", "the", _MOODS, _PEOPLE, _SIDES, "the", _PLACES))


def _filled(pattern: tuple[str, ...]) -> str:
    return " ".join(random.choice(words.split()) for words in pattern) + "."


def fresh_text(characters: int) -> str:
    """Whole sentences, of about this length together."""
    if characters < SENTENCE_LENGTHS.start:
        return SHORT_SENTENCE
    return " ".join(fresh_sentence() for _ in range(round(characters / _USUAL_LENGTH)))
