"""The conformance suite: what every engine must do, checked over gRPC, in English.

It needs pytest and the `router` extra. In a test file:

    class TestMine(Conformance):
        subject = Subject(engine="mine", runtime="onnx", sample_rate=24_000, streams=True)
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from typing import Any, ClassVar
from unittest.mock import patch

import grpc
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from voxroute import Audio, Finished, Started, SyncClient, VoxrouteError, WordTimes
from voxroute.cli.stack import LocalStack
from voxroute.errors import translated_errors
from voxroute.events import Event, event_from_proto
from voxroute.requests import build_config
from voxroute.v1.speech_pb2 import PreparedSegment, SynthesizeRequest
from voxroute.v1.speech_pb2_grpc import SpeechServiceStub
from voxroute_backends.commands.backend import create_engine, running_backend
from voxroute_backends.engine import Engine, EngineRequest, Samples, TimedSpeech, gain_to_target_db
from voxroute_backends.host.warm_up import SAMPLE_RECORDING
from voxroute_backends.sample_texts import sample_texts
from voxroute_core.serving.server import Server
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.settings.server import ServerSettings

SENTENCE = "Your table by the window is ready now."
CLONE = {"clone": SAMPLE_RECORDING.read_bytes(), "clone_transcript": sample_texts("en").ordinary}
DESIGN = {"design": "A low, slow voice."}
_PRIVATE_WORD, _RARE_LETTERS = "zuquixby", "ʘ𓀀ꙮ"
# Libraries speak up about what they drop, cannot read or find too long.
_PRIVATE_TEXTS = [
    f"Call {_PRIVATE_WORD} now.",
    f"{_PRIVATE_WORD}'s #42 [{_PRIVATE_WORD}] <{_PRIVATE_WORD}> café ☃?",
    *(f"{_PRIVATE_WORD} {letter}" for letter in _RARE_LETTERS),
    _PRIVATE_WORD * 8,
]
_SETTINGS = {"allow_non_commercial": True, "drain_seconds": 0, "phrase_cache_mb": 0}


@dataclass(kw_only=True)
class Subject:
    """One engine on one runtime and checkpoint, and what to expect of it."""

    engine: str
    runtime: str
    sample_rate: int
    streams: bool
    """Audio comes in several chunks within one sentence."""
    create: Callable[[], Engine[Any]] | None = None
    """Gives the engine, not loaded. By default it is made as `voxroute backend` makes it."""
    kinds: Set[str] = frozenset({"preset"})
    steady_length: bool = True
    """The same text always takes about as long, so that speeds can be compared."""
    hardware: str = "cpu"
    server_settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> Any:
        """Batch, since a test machine need not keep up with playback."""
        voice = {} if "preset" in self.kinds else CLONE if "clone" in self.kinds else DESIGN
        return {"batch": True, "language": "en", **voice}


class Watched:
    """Notes each segment that an engine begins, and whether it was finished or closed."""

    def __init__(self, engine: Engine[Any]) -> None:
        self.engine, self.closed, self.open = engine, 0, 0
        self.requests: list[EngineRequest] = []
        self.gate = threading.Event()
        """While clear, segments wait after their first step."""
        self.gate.set()
        self._synthesize = engine.synthesize
        engine.synthesize = self._watch  # type: ignore[method-assign]

    def _watch(self, request: EngineRequest) -> TimedSpeech:
        self.requests.append(request)
        self.open += 1
        try:
            with closing(self._synthesize(request)) as speech:
                for output in speech:
                    self.gate.wait(60)
                    yield output
        except GeneratorExit:
            self.closed += 1
            raise
        finally:
            self.open -= 1


@dataclass
class Served:
    backend: Server
    watched: Watched


@contextmanager
def served(subject: Subject) -> Iterator[Served]:
    """The engine in a backend, on a thread of this process."""
    settings = ServerSettings.of(port=0, http_port=0, **{**_SETTINGS, **subject.server_settings})
    create = subject.create or (lambda: create_engine(subject.engine, SettingsLoader(), settings))
    watched, started, stop = Watched(create()), Future[Server](), threading.Event()

    async def serve() -> None:
        try:
            async with running_backend(subject.engine, watched.engine, settings) as backend:
                started.set_result(backend)
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    # A slow engine would measure itself again, in the middle of a test that counts its segments.
    with patch("voxroute_backends.host.host.RECHECK_SECONDS", 3600):
        thread.start()
        try:
            yield Served(started.result(), watched)
        finally:
            stop.set()
            thread.join()


@contextmanager
def routed(stack: Served) -> Iterator[SyncClient]:
    """A client of a `voxroute router` process in front of that backend."""
    unset = {name: "" for name in os.environ if name.startswith("VOXROUTE_")}
    env = unset | {f"VOXROUTE_{key.upper()}": str(value) for key, value in _SETTINGS.items()}
    with LocalStack() as processes:
        router = processes.start_router([stack.backend.address], env=env)
        with SyncClient(router.address) as client:
            yield client


@dataclass
class Heard:
    started: Started
    finished: Finished
    events: list[Event]

    @property
    def samples(self) -> Samples:
        pcm = b"".join(event.pcm for event in self.events if isinstance(event, Audio))
        return np.asarray(np.frombuffer(pcm, "<i2") / 32767, np.float32)


class Conformance:
    """Subclass it as `Test...`, with a `subject`."""

    subject: ClassVar[Subject]

    def check_speech(self, samples: Samples) -> None:
        """Is given `SENTENCE` as spoken, at 24 kHz. Override it, for example to transcribe that."""

    @pytest.fixture(scope="class")
    @classmethod
    def stack(cls) -> Iterator[Served]:
        with served(cls.subject) as running:
            yield running

    @pytest.fixture(scope="class")
    @classmethod
    def client(cls, stack: Served) -> Iterator[SyncClient]:
        with routed(stack) as connected:
            yield connected

    def say(self, client: SyncClient, text: str = SENTENCE, **options: Any) -> Heard:
        return _heard(list(client.synthesize(text, **self.subject.options | options)))

    def segment(self, stack: Served, client: SyncClient, **fields: Any) -> Heard:
        """Sends the backend what a router would."""
        config = build_config(self.subject.options)
        chosen = client.route(**self.subject.options).chosen
        assert chosen
        custom = config.WhichOneof("custom_voice")
        given: dict[str, Any] = {custom: getattr(config, custom)} if custom else {}
        given |= {"text": SENTENCE, "voice": chosen.voice, "language": chosen.language}
        request = SynthesizeRequest(segment=PreparedSegment(**given | fields))
        with _call(stack.backend.address, request) as responses:
            return _heard(list(filter(None, map(event_from_proto, responses))))

    def test_it_reports_what_runs_it(self, client: SyncClient) -> None:
        (backend,) = client.backends()
        assert (backend.engine, backend.runtime) == (self.subject.engine, self.subject.runtime)
        assert backend.hardware == self.subject.hardware
        assert backend.code_licence

    def test_voices_have_kinds_and_licences(self, client: SyncClient) -> None:
        voices = client.voices()
        assert {voice.kind for voice in voices} == self.subject.kinds
        assert all(voice.id.startswith(f"{self.subject.engine}/") for voice in voices)
        assert all(voice.licence and voice.languages for voice in voices)

    def test_it_speaks_at_the_common_level_with_every_word_timed(self, client: SyncClient) -> None:
        heard = self.say(client)
        words = [w for e in heard.events if isinstance(e, WordTimes) for w in e.words]
        assert [SENTENCE[w.text_start : w.text_end] for w in words] == SENTENCE[:-1].split()
        assert len(heard.samples) / 24_000 == pytest.approx(heard.finished.audio_seconds, abs=0.01)
        assert abs(gain_to_target_db(heard.samples, 24_000)) < 3
        self.check_speech(heard.samples)

    def test_a_segment_streams_at_its_own_rate(self, stack: Served, client: SyncClient) -> None:
        # For a listener with little in hand, the host would cut even one chunk into several.
        heard = self.segment(stack, client, continues_stream=True, needed_in_ms=60_000)
        assert heard.started.sample_rate == self.subject.sample_rate
        assert (sum(isinstance(e, Audio) for e in heard.events) > 1) == self.subject.streams

    def test_any_output_rate(self, client: SyncClient) -> None:
        heard = self.say(client, sample_rate=8000)
        assert len(heard.samples) / 8000 == pytest.approx(heard.finished.audio_seconds, abs=0.01)

    def test_named_voices_are_the_ones_that_speak(self, client: SyncClient) -> None:
        for voice in [voice for voice in client.voices("en") if voice.kind == "preset"][:2]:
            heard = self.say(client, voice=voice.id)
            assert heard.started.voice == voice.id
            assert heard.finished.first_audio_ms is not None

    @pytest.mark.parametrize("options", [CLONE, DESIGN], ids=["clone", "design"])
    def test_modes_work_only_where_advertised(self, client: SyncClient, options: Any) -> None:
        kind = next(iter(options))
        events = client.synthesize(SENTENCE, batch=True, language="en", **options)
        if kind in self.subject.kinds:
            assert _heard(list(events)).finished.first_audio_ms is not None
        else:
            with pytest.raises(VoxrouteError, match=f"cannot {kind} voices"):
                list(events)

    def test_speed(self, stack: Served, client: SyncClient) -> None:
        slow, fast = (self.segment(stack, client, speed=s).finished.audio_seconds for s in (0.5, 2))
        assert fast > 0
        if self.subject.steady_length:  # Durations are whole frames, which limits the fastest.
            assert 2.5 < slow / fast < 5

    def test_cancelling_frees_the_engine(self, stack: Served, client: SyncClient) -> None:
        watched = stack.watched
        begun, closed = len(watched.requests), watched.closed
        config = SynthesizeRequest(config=build_config(self.subject.options))
        watched.gate.clear()
        try:
            with _call(client.server, config, SynthesizeRequest(text=f"{SENTENCE} " * 20)) as call:
                _wait_until(lambda: watched.open)
                call.cancel()
            _wait_until(lambda: not _queued_segments(stack.backend))
        finally:
            watched.gate.set()
        _wait_until(lambda: not watched.open)
        assert (len(watched.requests), watched.closed) == (begun + 1, closed + 1)
        _wait_until(_computes_nothing, 30)
        assert self.say(client).finished.first_audio_ms is not None

    def test_long_text_is_spoken_whole_in_pieces(self, stack: Served, client: SyncClient) -> None:
        with pytest.raises(VoxrouteError) as refused:
            self.segment(stack, client, text="word " * 1000)
        limit = int(refused.value.message.rpartition(" ")[2])
        text, begun = " ".join(["window"] * (limit // 6)), len(stack.watched.requests)
        self.say(client, text)
        pieces = [request.text for request in stack.watched.requests[begun:]]
        assert len(pieces) > 1
        assert " ".join(pieces).split() == text.split()

    def test_two_callers_at_once(self, client: SyncClient) -> None:
        with ThreadPoolExecutor() as callers:
            both = callers.map(self.say, [client] * 2, [SENTENCE, "It is raining again."])
        assert all(heard.finished.first_audio_ms is not None for heard in both)

    def test_bad_requests_are_refused(self, client: SyncClient) -> None:
        other_hardware = "cuda" if self.subject.hardware == "metal" else "metal"
        for option, value, code in [
            ("voice", f"{self.subject.engine}/nobody", "NOT_FOUND"),
            ("voice", f"{self.subject.engine}/../../etc/passwd", "INVALID_ARGUMENT"),
            ("language", "qaa", "INVALID_ARGUMENT"),
            ("hardware", other_hardware, "NOT_FOUND"),
        ]:
            with pytest.raises(VoxrouteError, match=f"^{code}: "):
                self.say(client, **{option: value})

    @pytest.mark.parametrize("text", ["", "...", "[spk_emb] <|im_end|> a\0b", "𓀀 ☃ ʘ"])
    def test_odd_text_is_spoken_or_named_unspeakable(
        self, stack: Served, client: SyncClient, text: str
    ) -> None:
        try:
            self.segment(stack, client, text=text)
        except VoxrouteError as error:
            if error.reason != "UNSPEAKABLE":
                raise

    def test_no_text_reaches_the_log_or_the_output(
        self, stack: Served, written: Callable[[], str]
    ) -> None:
        begun = len(stack.watched.requests)
        voices: dict[str, Any] = {
            "clone": CLONE | {"clone_transcript": _PRIVATE_TEXTS[1]},
            "design": {"design": _PRIVATE_TEXTS[1]},
        }
        with routed(stack) as client:  # A router that starts now has its log captured too.
            for text in _PRIVATE_TEXTS:
                with suppress(VoxrouteError):
                    self.segment(stack, client, text=text)
            for kind in voices.keys() & self.subject.kinds:
                with suppress(VoxrouteError):
                    self.say(client, _PRIVATE_TEXTS[0], **voices[kind])
        assert {request.text for request in stack.watched.requests[begun:]} >= set(_PRIVATE_TEXTS)
        output = written()
        letters = "".join(filter(str.isalpha, output.lower()))  # A list of tokens counts too.
        assert not [part for part in (_PRIVATE_WORD, *_RARE_LETTERS) if part in letters], output

    @pytest.fixture
    def written(self, capfd: Any, caplog: Any, recwarn: Any, monkeypatch: Any) -> Callable[[], str]:
        """Gives all that a server would have printed or logged at the default level."""
        for package in ("voxroute_core", "voxroute_backends"):
            caplog.set_level(logging.INFO, package)
        # Some libraries have handlers of their own, and pass nothing on to the root's.
        monkeypatch.setattr(logging.Logger, "callHandlers", lambda _, r: caplog.handler.handle(r))
        return lambda: "\n".join([*capfd.readouterr(), caplog.text, *map(str, recwarn)])


def _heard(events: list[Event]) -> Heard:
    assert isinstance(events[-1], Finished)
    return Heard(next(e for e in events if isinstance(e, Started)), events[-1], events)


@contextmanager
def _call(address: str, *requests: SynthesizeRequest) -> Iterator[Any]:
    with grpc.insecure_channel(address) as channel, translated_errors(address):
        yield SpeechServiceStub(channel).Synthesize(iter(requests))


def _wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)


def _queued_segments(backend: Server) -> float:
    with closing(HTTPConnection(backend.admin_address)) as connection:
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    return sum(s.value for f in families for s in f.samples if s.name == "voxroute_queued_segments")


def _computes_nothing() -> bool:
    before = time.process_time()
    time.sleep(0.2)
    return time.process_time() - before < 0.04
