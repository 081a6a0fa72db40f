"""An engine that has loaded: its voices as the protocol shows them, and jobs for them."""

from copy import copy
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from voxroute.enums import HARDWARE, VOICE_KIND, gender_number
from voxroute.v1 import backend_pb2, config_pb2, voice_pb2
from voxroute_backends.engine import (
    Capabilities,
    Description,
    Engine,
    EngineRequest,
    Reference,
    TimedSpeech,
)
from voxroute_backends.host.costs import Measurement
from voxroute_backends.host.guard import guarded
from voxroute_backends.host.job import Job
from voxroute_backends.host.leveller import Leveller
from voxroute_backends.host.priority import Claim
from voxroute_backends.host.resume import resumed
from voxroute_backends.host.scheduler import Scheduler
from voxroute_backends.host.stretch import stretched
from voxroute_backends.host.voice_cache import Source, VoiceCache
from voxroute_backends.host.voices import OfferedVoice, offered_voices
from voxroute_core.audio.recording import RECORDING_RATE
from voxroute_core.audio.samples import RawAudio, silence
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.custom_voice import CustomVoice, decoded_reference
from voxroute_core.routing.catalog import Catalog
from voxroute_core.settings.section import Section
from voxroute_core.settings.server import VoiceSettings
from voxroute_core.text.length import spoken_length

_MAX_LEVELLERS = 1024


class LoadedEngine:
    def __init__(
        self,
        name: str,
        engine: Engine[Any],
        capabilities: Capabilities,
        scheduler: Scheduler,
        settings: VoiceSettings,
    ) -> None:
        self.name = name
        self.engine = engine
        self.voices = offered_voices(name, capabilities, engine.weights_licence, settings)
        self.voice_cache = VoiceCache(engine, scheduler, capabilities.max_prepared)
        hardware = capabilities.hardware
        self.catalog = Catalog(
            backend_pb2.Capabilities(
                engine=name,
                hardware=HARDWARE.number(hardware, "hardware")
                if hardware
                else config_pb2.HARDWARE_UNSPECIFIED,
                voices=(self._to_proto(voice) for voice in self.voices.values()),
                max_segment_length=capabilities.max_segment_length,
                runtime=capabilities.runtime,
                tuning=capabilities.tuning,
                code_licence=engine.code_licence,
                concurrency=capabilities.concurrency,
                prepares_aside=engine.prepares_aside,
                min_engine_speed=capabilities.speed_range[0],
                max_engine_speed=capabilities.speed_range[1],
                excerpt_profiles=capabilities.excerpt_profiles,
                takes_exact=True,
            )
        )
        self._capabilities = capabilities
        self._scheduler = scheduler
        self._max_reference_seconds = settings.max_reference_seconds
        self._levellers: LRUCache[tuple[str, bytes], Leveller] = LRUCache(_MAX_LEVELLERS)
        self._first_leveller: Leveller | None = None

    async def reloaded(self, own: Section, settings: VoiceSettings) -> "LoadedEngine":
        """Another on the same model, with the voices that these settings give. This one is left
        as it is, for the segments that it has."""

        def load() -> LoadedEngine:
            engine = copy(self.engine)
            engine.settings = own
            capabilities = engine.reload_voices(self._capabilities)
            return LoadedEngine(self.name, engine, capabilities, self._scheduler, settings)

        newer = await self._scheduler.call_aside(load)
        shared = self.voices.keys() & newer.voices.keys()
        same = {name for name in shared if self.voices[name].is_like(newer.voices[name])}
        newer.voice_cache.take_over(self.voice_cache, same)
        newer._first_leveller = self._first_leveller
        for key, leveller in list(self._levellers.items()):
            if VoiceId.parse(key[0]).name in same:
                newer._levellers[key] = leveller
        return newer

    async def preload(self) -> None:
        for name, voice in self.voices.items():
            if voice.source or name in self._capabilities.preload:
                await self.voice_cache.pin(name, voice.base, voice.source)

    async def prepared(
        self, request: EngineRequest, custom: CustomVoice | None, *, batch: bool
    ) -> EngineRequest:
        """The request with its voice loaded or made, if that voice needs it."""

        async def find_source() -> Source:
            if custom is None:
                return None
            if custom.kind == "design":
                return Description(custom.text)
            samples = await decoded_reference(custom, "segment", self._max_reference_seconds)
            return Reference(samples, RECORDING_RATE, custom.text)

        base = self.voices[request.voice.name].base
        if not base.needs_preparing:
            return request
        key = request.voice.name, custom.digest if custom else b""
        return replace(
            request, prepared=await self.voice_cache.get(key, base, find_source, batch=batch)
        )

    def empty_audio(self, voice: VoiceId) -> RawAudio:
        """No samples, but the voice's rate and gain."""
        gains = ((self.voices[name].info.gain_db or 0) * share for name, share in voice.weights)
        return RawAudio(silence(0), self.voices[voice.name].info.sample_rate, sum(gains))

    def job_for(
        self,
        request: EngineRequest,
        claim: Claim,
        custom: CustomVoice | None = None,
    ) -> Job:
        audio, voice = self.empty_audio(request.voice), self.voices[request.voice.name]
        native, resume_word = request, request.resume_word
        if voice.source:
            native = replace(native, voice=VoiceId.parse(f"{self.name}/{voice.base.name}"))
        leveller = self._leveller(request.voice, custom) if voice.info.gain_db is None else None

        def start() -> TimedSpeech:
            rate = audio.sample_rate
            speech = guarded(self.engine.synthesize(native), rate, native.max_seconds)
            if leveller:
                speech = leveller.levelled(speech, rate)
            if request.stretch != 1:
                speech = stretched(speech, rate, request.stretch)
            return resumed(speech, rate, resume_word) if resume_word else speech

        claim.exclusive = not self._capabilities.interleaves
        return Job(
            start=start,
            sample_rate=audio.sample_rate,
            gain_db=audio.gain_db,
            measurement=Measurement(units=cost_units(request), stretch=request.stretch),
            claim=claim,
        )

    def _leveller(self, voice: VoiceId, custom: CustomVoice | None) -> Leveller:
        key = voice.text, custom.digest if custom else b""
        if key not in self._levellers:
            # An engine's voices are about as loud as the one that it warmed up with.
            self._levellers[key] = Leveller(
                self._first_leveller.gain_db if self._first_leveller else 0
            )
            self._first_leveller = self._first_leveller or self._levellers[key]
        return self._levellers[key]

    def _to_proto(self, offered: OfferedVoice) -> voice_pb2.Voice:
        voice = offered.info
        fast, licence = voice.fast_path, voice.licence
        assert licence is not None
        return voice_pb2.Voice(
            id=f"{self.name}/{voice.name}",
            languages=voice.languages,
            quality=voice.quality,
            speakers=voice.speakers,
            blendable=voice.blendable,
            cost_profile=voice.cost_profile,
            fast_path=voice_pb2.FastPath(**vars(fast)) if fast else None,
            kind=VOICE_KIND.number(voice.kind, "kind"),
            needs_transcript=voice.needs_transcript,
            licence=licence.name,
            non_commercial=licence.non_commercial,
            on_demand=voice.needs_preparing,
            cloned=isinstance(offered.source, Reference),
            display_name=voice.display_name,
            gender=gender_number(voice.gender),
            accent=voice.accent,
        )


def cost_units(request: EngineRequest) -> float:
    return max(1, spoken_length(request.text)) / request.speed
