"""The ChatTTS engine."""

from functools import partial

import soxr
import torch

from voxroute_backends.engine import (
    Capabilities,
    Description,
    Engine,
    EngineRequest,
    Licence,
    Reference,
    Speech,
    UnspeakableError,
    VoiceInfo,
    spoken_length,
)
from voxroute_backends.engines.chattts.decoder import SAMPLE_RATE
from voxroute_backends.engines.chattts.loading import load_chat
from voxroute_backends.engines.chattts.model import Model, Voice
from voxroute_backends.engines.chattts.settings import CLONE, ChatTTSSettings
from voxroute_backends.engines.chattts.text import readable
from voxroute_backends.toolkit.devices import torch_device, torch_hardware

_QUALITY = 60
_MAX_SEGMENT_LENGTH = 200
# A recording, its transcript and the new speech share the model's 4096 positions.
_MAX_REFERENCE_SECONDS, _MAX_TRANSCRIPT_LENGTH = 30, 1000


class ChatTTSEngine(Engine[ChatTTSSettings]):
    settings_type = ChatTTSSettings
    code_licence = "AGPL-3.0-or-later"
    weights_licence = Licence("CC-BY-NC-4.0", non_commercial=True)

    def load(self) -> Capabilities:
        settings = self.settings
        self._hardware = torch_hardware(settings.device, "chattts.device")
        torch.set_num_threads(self.resources.threads)
        self.model = Model(load_chat(settings.folder, torch_device(self._hardware)), settings)
        return self._with_speakers()

    def reload_voices(self, before: Capabilities) -> Capabilities:
        return self._with_speakers()

    def _with_speakers(self) -> Capabilities:
        seeds = self.settings.speakers
        self.speakers = {name: self.model.seeded_voice(seed) for name, seed in seeds.items()}
        voice = partial(
            VoiceInfo, languages=["en", "zh"], quality=_QUALITY, sample_rate=SAMPLE_RATE
        )
        return Capabilities(
            voices=[
                *(voice(name=name, revision=str(seed)) for name, seed in seeds.items()),
                voice(name=CLONE, kind="clone", needs_transcript=True, cost_profile=CLONE),
            ],
            max_segment_length=_MAX_SEGMENT_LENGTH,
            hardware=self._hardware,
            runtime="torch",
            interleaves=False,
        )

    def prepare(self, voice: str, source: Reference | Description | None) -> Voice:
        assert isinstance(source, Reference)
        if round(len(source.samples) / source.sample_rate) > _MAX_REFERENCE_SECONDS:
            raise UnspeakableError(f"the recording is longer than {_MAX_REFERENCE_SECONDS} s")
        is_chinese = spoken_length(source.transcript) > 2 * len(source.transcript)
        transcript = readable(source.transcript, "zh" if is_chinese else "en")
        if not 0 < spoken_length(transcript) <= _MAX_TRANSCRIPT_LENGTH:
            raise UnspeakableError("the transcript has no words, or too many for the recording")
        samples = soxr.resample(source.samples, source.sample_rate, SAMPLE_RATE)
        return self.model.cloned_voice(samples, transcript)

    def synthesize(self, request: EngineRequest) -> Speech:
        if text := readable(request.text, request.language):
            voice = request.prepared or self.speakers[request.voice.name]
            yield from self.model.speak(text, voice, request.max_seconds)
