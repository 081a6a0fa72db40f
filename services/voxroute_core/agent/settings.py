"""The `agent` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue, SecretStr

from voxroute_core.settings.section import Language, Section

MAX_SILENCE_MS = 10_000
MAX_UTTERANCE_SECONDS = 120

# YAML reads a key of digits as a number.
_Key = Annotated[SecretStr, BeforeValidator(lambda key: str(key) if isinstance(key, int) else key)]


class AgentSettings(Section):
    enabled: bool = True
    """False for a server that need not listen. `voxroute up` sets that for its backends."""
    recogniser: str = ""
    """A faster-whisper model to load at start: `base`, `small.en`, a hub repository, or a folder in
    CTranslate2's format. With `recogniser_url`, a model of that server."""
    recogniser_url: str = ""
    """The base URL of an OpenAI-compatible `/audio/transcriptions`."""
    recogniser_api_key: _Key | None = None
    """The bearer token for `recogniser_url`."""
    recogniser_threads: int = Field(default=2, ge=1)
    """Threads for local Whisper."""
    recogniser_timeout_seconds: float = Field(default=30.0, gt=0)
    """The time for one utterance, with its wait behind other calls."""
    language: Literal["auto"] | Language | None = None
    """The caller's. By default it is the call's or its voice's, or else detected among those that
    the voices speak. `auto` detects any language, however short the utterance."""

    llm: str = ""
    """The chat model's name."""
    llm_url: str = ""
    """The base URL of an OpenAI-compatible `/chat/completions`."""
    llm_api_key: _Key | None = None
    """The bearer token for `llm_url`."""
    llm_options: dict[str, JsonValue] = Field(default={})
    """More fields for the request, such as `{max_tokens: 200}`."""
    llm_timeout_seconds: float = Field(default=30.0, gt=0)
    """The longest wait for the next piece of text."""
    system_prompt: str = (
        "You are a voice assistant. What you write is spoken aloud, so answer in a few short, "
        "plain sentences, in the language that the user speaks."
    )
    """Empty for none, which a model without a system role needs."""
    history_messages: int = Field(default=40, ge=1, le=1000)
    """Most entries kept: transcripts, turns, a reply's tool calls, and what a client adds."""
    history_characters: int = Field(default=8000, ge=1)
    """Most text sent, besides the system prompt. The newest transcript always goes."""

    speech_threshold: float = Field(default=0.5, gt=0, lt=1)
    """Silero's probability at which speech starts."""
    min_speech_ms: int = Field(default=160, ge=1, le=1000)
    """Shorter sounds are ignored."""
    end_silence_ms: int = Field(default=500, ge=1, le=MAX_SILENCE_MS)
    """The silence that ends an utterance, unless `early_recognition` shows more."""
    early_recognition: bool = True
    """Recognise in each pause. An utterance that is plainly finished then ends after 60% of
    `end_silence_ms`, and one that is plainly not waits a second longer. It takes more requests."""
    pre_roll_ms: int = Field(default=300, ge=0, le=1000)
    """Audio from before the speech starts that the recogniser also gets."""
    max_utterance_seconds: float = Field(default=30.0, ge=3, le=MAX_UTTERANCE_SECONDS)
    """Longer speech is recognised in pieces."""
