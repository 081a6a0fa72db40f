"""The upstream engine."""

from contextlib import closing

from pydantic import JsonValue

from voxroute_backends.engine import (
    Capabilities,
    Engine,
    EngineError,
    EngineRequest,
    Licence,
    Speech,
    StartupError,
    VoiceInfo,
)
from voxroute_backends.engines.upstream.background import BackgroundLoop
from voxroute_backends.engines.upstream.client import SpeechClient
from voxroute_backends.engines.upstream.settings import UpstreamSettings

# Many servers finish a whole request before they send any of it.
_MAX_SEGMENT_LENGTH = 300
# A fifth of the usual pace. Some servers end their reply properly when their model fails midway.
_MIN_SECONDS_PER_LETTER = 0.014


class UpstreamEngine(Engine[UpstreamSettings]):
    settings_type = UpstreamSettings
    code_licence = "BSD-3-Clause"

    def load(self) -> Capabilities:
        self._client = SpeechClient(self.settings)
        _require_voices(self.settings)
        self._background = BackgroundLoop()
        return self._capabilities()

    def reload_voices(self, before: Capabilities) -> Capabilities:
        _require_voices(self.settings)
        return self._capabilities()

    @classmethod
    def check(cls, settings: UpstreamSettings) -> None:
        SpeechClient(settings)  # It connects only when it speaks.
        _require_voices(settings)

    def _capabilities(self) -> Capabilities:
        settings = self.settings
        return Capabilities(
            voices=[
                VoiceInfo(
                    name=name,
                    languages=voice.languages,
                    quality=voice.quality,
                    sample_rate=settings.sample_rate,
                    licence=Licence(settings.licence, settings.non_commercial),
                    display_name=voice.display_name,
                    gender=voice.gender,
                    accent=voice.accent,
                )
                for name, voice in settings.voices.items()
            ],
            max_segment_length=_MAX_SEGMENT_LENGTH,
            hardware=settings.hardware,
            runtime="http",
            # Many servers take less than OpenAI's range.
            speed_range=(0.5, 2.0) if settings.native_speed else (1.0, 1.0),
            interleaves=False,
            concurrency=settings.concurrency,
        )

    def synthesize(self, request: EngineRequest) -> Speech:
        seconds = 0.0
        with closing(self._background.iterate(self._client.speak(self._body(request)))) as speech:
            for samples in speech:
                seconds += len(samples) / self.settings.sample_rate
                yield samples
        letters = sum(map(str.isalpha, request.text))
        if seconds < letters * _MIN_SECONDS_PER_LETTER / request.speed:
            raise EngineError(
                f"the server's reply was cut off: {seconds:.2f} s is too short for the text"
            )

    def _body(self, request: EngineRequest) -> dict[str, JsonValue]:
        voice = self.settings.voices[request.voice.name]
        body = self.settings.extra_body | voice.extra_body
        body["input"] = request.text
        body["voice"] = voice.upstream_name or request.voice.name
        body["response_format"] = "pcm"
        if self.settings.model:
            body["model"] = self.settings.model
        if request.speed != 1:
            body["speed"] = request.speed
        return body


def _require_voices(settings: UpstreamSettings) -> None:
    if not settings.voices:
        raise StartupError(
            "upstream.voices is empty: declare the server's voices, such as "
            "{alloy: {languages: [en]}}"
        )
