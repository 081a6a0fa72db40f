"""What a stream says: its sentences, each written out in its language."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from functools import partial

from cachetools import LRUCache

from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.admission import Admission
from voxroute_core.security.caller import spend_characters, wait_for_characters
from voxroute_core.stream.roles import Role, RoleFinder
from voxroute_core.stream.sentence_queue import SentenceQueue
from voxroute_core.telemetry.tracing import span
from voxroute_core.text import detect, normalize, pronunciation
from voxroute_core.text.excerpts import Draft
from voxroute_core.text.language_tracker import LanguageTracker
from voxroute_core.text.lexicon import Lexicon
from voxroute_core.text.omission import Omission, OmissionKind
from voxroute_core.text.segments import Segment
from voxroute_core.text.sentence import Mark, Pause, Sentence
from voxroute_core.text.verbalizer import Verbalizer

_loaded_languages: set[str] = set()
_MAX_REMEMBERED, _MAX_VERBALIZERS = 256, 8


def load_text_tools(default_language: str) -> None:
    """Loads at start what the first request would otherwise wait for."""
    detect.load()
    normalize.load(default_language)
    pronunciation.load()
    _loaded_languages.add(default_language)


def _expansion(lexicon: Lexicon, text: str) -> int:
    """The characters that it adds. Those that were sent are paid for already."""
    return sum(
        max(0, len(entry.spoken or entry.phonemes) - (end - start))
        for start, end, entry in lexicon.find(text)
    )


class Segmenter:
    """Yields the segments that have words, their drafts, and the pauses and omissions between."""

    def __init__(
        self,
        options: SpeechOptions,
        tracker: LanguageTracker,
        sentences: SentenceQueue,
        admission: Admission,
        *,
        record_text: bool = False,
        seconds_until_draft: Callable[[], float] = lambda: math.inf,
    ) -> None:
        self.role = Role(tracker.current)
        """That of the last segment or draft."""
        self._options = options
        self._sentences = sentences
        self._record_text = record_text
        self._seconds_until_draft = seconds_until_draft
        self._paid = 0
        """What the lexicon has added to the present sentence so far."""
        self._roles = RoleFinder(options, tracker, sentences, admission)
        self._verbalizers: LRUCache[str, Verbalizer] = LRUCache(_MAX_VERBALIZERS)

    async def __aiter__(self) -> AsyncIterator[Segment | Draft | Pause | Mark | Omission]:
        ignored = None
        async for item in self._sentences.items(self._seconds_until_draft):
            if not isinstance(item, Sentence):
                yield item
                continue
            role, is_ignored = await self._roles.of(item)
            if is_ignored and ignored != (markup := (item.voice, item.language, item.gender)):
                ignored = markup
                yield Omission(OmissionKind.IGNORED_MARKUP, item.starts[0], item.starts[0])
            if role and item.is_draft:
                segment, self.role = await self._written_out(item, role), role
                yield Draft.of(segment, self._options.lexicon)
            elif role:
                with span("text", {"voxroute.text": item.text} if self._record_text else None):
                    segment, self._paid = await self._written_out(item, role), 0
                if segment.words:
                    self._sentences.notice_speech()
                    self.role = role
                    yield segment

    def notice_draft_spoken(self) -> None:
        self._roles.keep_drafts_language()
        self._sentences.notice_draft_spoken()

    async def _written_out(self, sentence: Sentence, role: Role) -> Segment:
        run, verbalize = self._sentences.verbalizing.run, await self._verbalizer(role.language)
        if self._sentences.is_spoken and (lexicon := self._options.lexicon):
            added = await run(len(sentence.text), partial(_expansion, lexicon, sentence.text))
            owed, self._paid = max(0, added - self._paid), max(added, self._paid)
            if self._options.batch:
                await wait_for_characters(owed)
            else:
                spend_characters(owed)
        segment = await verbalize.in_steps(sentence, run)
        await asyncio.sleep(0)  # The text's end may be at hand, and bears on the voice.
        return segment

    async def _verbalizer(self, language: str) -> Verbalizer:
        options = self._options
        if language not in self._verbalizers:
            if options.normalize and language not in _loaded_languages:
                await asyncio.to_thread(normalize.load, language)
                if len(_loaded_languages) < _MAX_REMEMBERED:
                    _loaded_languages.add(language)
            normalizes = options.normalize
            self._verbalizers[language] = Verbalizer(
                language, options.lexicon, normalizes=normalizes
            )
        return self._verbalizers[language]
