"""Speech to text: Whisper in this process, or an OpenAI-compatible server."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import grpc
import httpx
from faster_whisper import WhisperModel
from pydantic import BaseModel, ValidationError

from voxroute_core.agent.decoder import SAMPLE_RATE
from voxroute_core.agent.endpoint import Endpoint, stage_failure
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.audio.recording import to_wav
from voxroute_core.audio.samples import Samples, silence
from voxroute_core.base.errors import StartupError

_TWO_LETTER_CODES = {"nb": "no", "fil": "tl", "cmn": "zh"}
_WHISPER_CODES = _TWO_LETTER_CODES | {"jv": "jw"}
_MODELS_WITH_LANGUAGES = ("gpt-transcribe", "gpt-live-transcribe")
"""They take a list in place of `language`, and a request must not have both."""
_SLOWEST_GUESS_SECONDS = 1.0
"""A slower model loses more by finishing a needless request than it gains by starting early."""


class Recogniser(Protocol):
    can_abandon: bool
    """A request that is cancelled holds up no other."""

    @property
    def has_time_to_spare(self) -> bool:
        """For a request whose result may not be needed."""

    async def transcribe(self, samples: Samples, language: str | None) -> str:
        """`language` is a tag's first part, or None to detect it."""

    async def aclose(self) -> None: ...


class LocalWhisper:
    """Takes all calls' utterances in turn, so that it keeps to its threads."""

    can_abandon = False

    def __init__(self, settings: AgentSettings) -> None:
        self._last_seconds = 0.0
        try:
            self._model = WhisperModel(
                str(Path(settings.recogniser).expanduser()),
                device="cpu",
                compute_type="int8",
                cpu_threads=settings.recogniser_threads,
            )
            self._transcribe(silence(SAMPLE_RATE), "en")
        except Exception as error:  # The hub, the tokenizer and the runtime share no base class.
            raise StartupError(
                f"setting agent.recogniser: cannot load {settings.recogniser!r} as a Whisper "
                f"model's name, or a folder in CTranslate2's format: {error}"
            ) from None
        self._thread = ThreadPoolExecutor(1, "recogniser")
        self._jobs: set[Future[str]] = set()

    @property
    def has_time_to_spare(self) -> bool:
        return not self._jobs and self._last_seconds <= _SLOWEST_GUESS_SECONDS

    async def transcribe(self, samples: Samples, language: str | None) -> str:
        code = _WHISPER_CODES.get(language or "", language)
        if code and code not in self._model.supported_languages:
            problem = f"does not know the language {language!r}"
            raise stage_failure("recogniser", problem, grpc.StatusCode.FAILED_PRECONDITION)
        job = self._thread.submit(self._transcribe, samples, code)
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)
        return await asyncio.wrap_future(job)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    def _transcribe(self, samples: Samples, language: str | None) -> str:
        began_at = time.monotonic()
        segments, _ = self._model.transcribe(
            samples,
            # Detection by segment reads the audio once, where no language at all reads it twice.
            language=language or "en",
            multilingual=not language and self._model.model.is_multilingual,
            beam_size=1,
            temperature=0,
            without_timestamps=True,
            condition_on_previous_text=False,
        )
        text = "".join(segment.text for segment in segments).strip()
        self._last_seconds = time.monotonic() - began_at
        return text


class _Transcription(BaseModel):
    text: str


class RemoteRecogniser:
    can_abandon = has_time_to_spare = True

    def __init__(self, settings: AgentSettings) -> None:
        url, key = settings.recogniser_url, settings.recogniser_api_key
        self._endpoint = Endpoint("recogniser", url, "/audio/transcriptions", key)
        self._model = settings.recogniser
        takes_list = any(name in self._model for name in _MODELS_WITH_LANGUAGES)
        self._language_field = "languages[]" if takes_list else "language"

    async def transcribe(self, samples: Samples, language: str | None) -> str:
        fields = {"model": self._model}
        if language:
            fields[self._language_field] = _TWO_LETTER_CODES.get(language, language)
        files = {"file": ("speech.wav", to_wav(samples, SAMPLE_RATE), "audio/wav")}
        body = await self._endpoint.post(httpx.Response.aread, data=fields, files=files)
        try:
            return _Transcription.model_validate_json(body).text.strip()
        except ValidationError:
            raise stage_failure("recogniser", "did not answer with JSON that has a text") from None

    async def aclose(self) -> None:
        await self._endpoint.aclose()
