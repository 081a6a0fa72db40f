import pytest

from voxroute_core.agent.language import transcribe_following
from voxroute_core.audio.samples import silence
from voxroute_core.text.language_tracker import LanguageTracker

SPANISH = "Quisiera reservar una mesa para esta noche, por favor."
GERMAN = "Ich möchte gerne einen Tisch für heute Abend reservieren, bitte."


@pytest.mark.parametrize(
    ("heard", "seconds", "speakable", "asked", "language"),
    [
        (SPANISH, 3, {"en", "es"}, [None], "es"),
        (SPANISH, 1, {"en", "es"}, ["en"], "en"),
        (SPANISH, 3, {"es"}, ["es"], "en"),
        (GERMAN, 3, {"en", "es"}, [None, "en"], "en"),
    ],
    ids=["follows the caller", "too short to tell", "a named voice", "no voice for it"],
)
async def test_the_recognisers_language(heard, seconds, speakable, asked, language):
    hints, tracker = [], LanguageTracker("en")

    class Recogniser:
        async def transcribe(self, samples, language):
            hints.append(language)
            return heard

    samples = silence(16_000 * seconds)
    _, found = await transcribe_following(Recogniser(), samples, tracker, speakable)
    assert (hints, found or tracker.current) == (asked, language)
