"""An engine whose speed, pauses and failures a test controls."""

import threading
import time
from pathlib import Path

import numpy as np

from voxroute_backends.engine import SEAM_SECONDS, Capabilities, Engine, Resources, VoiceInfo
from voxroute_core.audio.samples import silence
from voxroute_core.base.words import RawWordTimes, WordTime
from voxroute_core.settings.section import Section

SECONDS_PER_WORD = 0.25


class ToneEngine(Engine):
    """Says each word as a tone, one step a word, between a silent lead and a silent tail."""

    def __init__(
        self,
        *,
        voices=None,
        quality=50,
        start_seconds=0.0,
        step_seconds=0.0,
        hardware="cpu",
        sample_rate=24_000,
        max_segment_length=200,
        amplitude=0.3,
        times_words=False,
        speaks_excerpts=False,
        traits=None,
        **capabilities,
    ):
        """`traits` has more fields of `VoiceInfo`, by the voice's name."""
        super().__init__(Section(), Resources(threads=1, cache_dir=Path()))
        usual = {"quality": quality, "sample_rate": sample_rate, "gain_db": 0}
        self.capabilities = Capabilities(
            voices=[
                VoiceInfo(name=name, languages=[tag], **usual | (traits or {}).get(name, {}))
                for name, tag in (voices or {"tone": "en-US"}).items()
            ],
            max_segment_length=max_segment_length,
            hardware=hardware,
            excerpt_profiles=["default"] * speaks_excerpts,
            **{"speed_range": (0.5, 2.0)} | capabilities,
        )
        self.reached = None
        """The word that it is saying, or waiting to."""
        self.times_words = times_words or speaks_excerpts
        self.amplitude = amplitude
        self.prepare_seconds = 0.0
        self.start_seconds = start_seconds
        self.step_seconds = step_seconds
        self.sample_rate = sample_rate
        self.may_load = threading.Event()
        self.may_load.set()
        self.sleep = time.sleep
        """How it spends its seconds."""
        self.permits = None
        """If a semaphore, each word waits for a permit."""
        self.forget()

    def forget(self):
        self.requests, self.words, self.abandoned, self.prepared = [], [], [], []

    def hold(self):
        self.permits = threading.Semaphore(0)

    def let_go(self):
        permits, self.permits = self.permits, None
        if permits:
            permits.release(1000)

    def load(self):
        self.may_load.wait()
        return self.capabilities

    def prepare(self, voice, source):
        self.sleep(self.prepare_seconds)
        self.prepared.append((voice, source))
        return source or voice

    def synthesize(self, request):
        self.requests.append(request)
        self.sleep(self.start_seconds)
        seconds = np.arange(int(self.sample_rate * SECONDS_PER_WORD)) / self.sample_rate
        tone = (self.amplitude * np.cos(2 * np.pi * 400 * seconds)).astype(np.float32)
        stop = request.stop_words[-1] if request.stop_words else None
        try:
            if self.times_words:
                yield RawWordTimes(list(_word_times(request))[:stop])
            yield silence(self.sample_rate // 2)
            for word in request.text[: stop and request.words[stop].start].split():
                self.reached = word
                if permits := self.permits:
                    permits.acquire(timeout=60)
                if word == "explode":
                    raise RuntimeError("the engine broke")
                if word == "garble":
                    yield tone * np.nan
                while word == "babble":
                    yield tone
                self.sleep(self.step_seconds)
                self.words.append(word)
                yield tone
            yield (
                tone[: round(SEAM_SECONDS * self.sample_rate)]
                if stop
                else silence(self.sample_rate)
            )
        except GeneratorExit:
            self.abandoned.append(request.text)
            raise


def _word_times(request):
    for index, word in enumerate(request.words):
        places = request.text.count(" ", 0, word.start), request.text.count(" ", 0, word.end) + 1
        yield WordTime(index, *(0.5 + place * SECONDS_PER_WORD for place in places))
