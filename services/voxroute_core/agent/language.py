"""Has speech transcribed in the language that it is in."""

from collections.abc import Collection

from voxroute_core.agent.decoder import SAMPLE_RATE
from voxroute_core.agent.recognisers import Recogniser
from voxroute_core.audio.samples import Samples
from voxroute_core.base.languages import primary_language
from voxroute_core.text.language_tracker import LanguageTracker

# A recogniser's guess from a word or two is poor.
_LEAST_SECONDS = 1.5


def expected_language(tracker: LanguageTracker, speakable: Collection[str]) -> str:
    current = primary_language(tracker.current)
    return min(speakable) if speakable and current not in speakable else current


async def transcribe_following(
    recogniser: Recogniser, samples: Samples, tracker: LanguageTracker, speakable: Collection[str]
) -> tuple[str, str | None]:
    """Keeps to languages that the reply can be spoken in. Gives the text, and any that it shows."""
    current = expected_language(tracker, speakable)
    if len(speakable) == 1 or len(samples) < _LEAST_SECONDS * SAMPLE_RATE:
        return await recogniser.transcribe(samples, current), None
    text = await recogniser.transcribe(samples, None)
    found = tracker.evident_in(text, speakable)
    if found and primary_language(found) not in speakable:  # An accent can mislead it so.
        return await recogniser.transcribe(samples, current), None
    return text, found
