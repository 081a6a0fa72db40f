"""One call's use of the recogniser: its language and its time limit."""

import asyncio
from typing import NamedTuple

from voxroute_core.agent.endpoint import stage_timeout
from voxroute_core.agent.language import expected_language, transcribe_following
from voxroute_core.agent.recognisers import Recogniser
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.audio.samples import Samples
from voxroute_core.base.languages import primary_language
from voxroute_core.conversation.conversation import Conversation


class Recognised(NamedTuple):
    text: str
    language: str
    """A tag's first part."""
    evident_language: str | None = None
    """A tag for the call to follow, if the text shows one."""


class Transcriber:
    """It changes nothing, so a result can be thrown away."""

    def __init__(
        self, recogniser: Recogniser, conversation: Conversation, settings: AgentSettings
    ) -> None:
        self.recogniser = recogniser
        self._conversation = conversation
        self._settings = settings

    async def transcribe(self, samples: Samples) -> Recognised:
        patience = self._settings.recogniser_timeout_seconds
        try:
            async with asyncio.timeout(patience):
                return await self._transcribe(samples)
        except TimeoutError:
            raise stage_timeout("recogniser", patience) from None

    async def _transcribe(self, samples: Samples) -> Recognised:
        tracker, speakable = self._conversation.language, self._conversation.speakable_languages()
        expected, tag = expected_language(tracker, speakable), self._settings.language
        if not len(samples):  # The audio ended just where an utterance was cut for its length.
            return Recognised("", expected)
        if tag:
            named = None if tag == "auto" else tag.partition("-")[0]
            return Recognised(await self.recogniser.transcribe(samples, named), named or expected)
        text, found = await transcribe_following(self.recogniser, samples, tracker, speakable)
        return Recognised(text, primary_language(found) if found else expected, found)
