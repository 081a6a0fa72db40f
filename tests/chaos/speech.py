"""One paced stream, and whether all its words arrived."""

import asyncio
import re
from dataclasses import dataclass, field

import voxroute
from tests.benchmarks.common import Result
from tests.chaos.common import Listener
from tests.chaos.verdicts import counted
from tests.support.conversations import of_kind
from tests.support.servers import Heard
from tests.support.whisper import edit_distance, transcribe, words
from voxroute_core.audio.samples import audible_span

_SAMPLE_RATE = 24_000
# A word's times are in whole frames of the model, so its sound may lie just outside them.
_SLACK_SECONDS = 0.03
_LONGEST_SECONDS = 90


@dataclass(eq=False)
class Speech:
    text: str
    listener: Listener = field(default_factory=Listener)
    is_heard: asyncio.Event = field(default_factory=asyncio.Event)
    """Set at its first audio, or at its end."""
    has_moved: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when it is rerouted, or at its end."""
    lost: int = 0
    repeated: int = 0

    @property
    def chosen(self):
        """None if it was refused."""
        return next((e.decision.chosen for e in self._events(voxroute.Started)), None)

    @property
    def moves(self):
        return self._events(voxroute.Rerouted)

    @property
    def gap_ms(self):
        """For one that was moved before it had any audio, the whole wait for that counts too."""
        waited = self.listener.first_audio_ms if self.moves and not self.moves[0].at_seconds else 0
        return max(1000 * self.listener.longest_gap, waited or 0)

    async def synthesize(self, client, **options):
        return await self._follow(client.synthesize(self.text, paced=True, **options))

    async def take_turn(self, conversation):
        async def events():
            conversation.say(self.text)
            async for event in conversation:
                if isinstance(event, voxroute.TurnFailed):
                    raise event.error
                yield event
                if isinstance(event, voxroute.Finished):
                    return

        return await self._follow(events())

    @property
    def has_audio(self):
        """All of it."""
        return not self.listener.error and bool(self._events(voxroute.Audio))

    def forget_audio(self):
        self.listener.events = self._events(voxroute.Started | voxroute.Rerouted)

    def transcript(self):
        return words(transcribe(Heard(self.listener.events).samples))

    def _events(self, kind):
        return of_kind(self.listener.events, kind)

    async def _follow(self, events):
        async def noted():
            async for event in events:
                yield event
                if isinstance(event, voxroute.Audio):
                    self.is_heard.set()
                elif isinstance(event, voxroute.Rerouted):
                    self.has_moved.set()

        async with asyncio.timeout(_LONGEST_SECONDS):
            await self.listener.follow(noted())
        self.is_heard.set()
        self.has_moved.set()
        if not self.listener.error:
            self._count_words()
        return self

    def _count_words(self):
        """A word is lost unless it has an event, and there is sound at the time that gives."""
        timed = [word for event in self._events(voxroute.WordTimes) for word in event.words]
        samples = Heard(self.listener.events).samples

        def sounds(word):
            start, end = word.start_seconds - _SLACK_SECONDS, word.end_seconds + _SLACK_SECONDS
            return audible_span(
                samples[max(0, int(start * _SAMPLE_RATE)) : int(end * _SAMPLE_RATE)]
            )

        heard = {word.text_start for word in timed if sounds(word)}
        self.lost = sum(word.start() not in heard for word in re.finditer(r"\S+", self.text))
        for moved in self.moves:
            again = [word for word in timed if word.text_start >= moved.text_start]
            begun = sum(word.start_seconds < moved.at_seconds for word in again)
            self.repeated = max(self.repeated, begun)


def completeness(name, speeches):
    """Of those that were admitted."""
    admitted = [speech for speech in speeches if speech.chosen or not speech.listener.was_refused]
    errors = [e.reason or e.code.name for s in admitted if (e := s.listener.error)]
    lost, count = sum(s.lost for s in admitted), sum(len(s.text.split()) for s in admitted)
    repeated = max((speech.repeated for speech in admitted), default=0)
    return Result(
        name,
        f"{len(admitted)} streams; failed: {counted(errors)}; {lost} of {count} words lost; "
        f"at most {repeated} repeated at a move",
        "none; 0; 1",
        bool(admitted) and not errors and not lost and repeated <= 1,
    )


async def transcribed(name, speeches):
    lost = misheard = count = 0
    for speech in speeches:
        written, said = words(speech.text), await asyncio.to_thread(speech.transcript)
        contractions = sum("'" in word for word in said if word not in written)
        # Whisper may also write two other words as one.
        lost += max(0, len(written) - len(said) - contractions - 1)
        misheard += edit_distance(written, said)
        count += len(written)
    measured = f"{len(speeches)} streams: {lost} words lost; it differs in {misheard} of {count}"
    return Result(name, measured, "0", bool(speeches) and not lost)
