"""The response to `POST /v1/audio/speech`: a stream, or a whole file."""

import base64
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from voxroute import Word
from voxroute.audio_file import AudioFile
from voxroute.enums import ENCODING, OMISSION_KIND
from voxroute.v1 import decision_pb2, speech_pb2
from voxroute_core.request.options import SpeechOptions
from voxroute_router.gateways.exchange import Exchange
from voxroute_router.gateways.openai import bodies
from voxroute_router.gateways.openai.request import FORMATS, SpeechRequest

# Proxies refuse a response whose headers pass 4 KB.
_MAX_LIST_LENGTH = 512
# Each must be read within `max_idle_seconds`. In threes, so that their base64 can be joined.
_PIECE_BYTES = 65_535

HEADERS = {
    "backend": "The engine that began the speech.",
    "voice": "The voice that began it, percent-encoded.",
    "language": "The language that it began in.",
    "over-budget": "`true` if nothing was predicted to meet the budget.",
    "ignored": "The request's ignored fields, percent-encoded and between commas.",
    "omitted": "With a whole file, the kinds of text that were not spoken.",
}
"""What each holds, by its name after `x-voxroute-`."""


class StreamedReply:
    """The headers wait for the first audio. Until then, an error can still have its own status."""

    def __init__(self, exchange: Exchange, request: SpeechRequest) -> None:
        self._exchange = exchange
        self._request = request
        self._is_sse = request.stream_format == "sse"
        self._decision = decision_pb2.Decision()
        self._before_audio = b""

    async def write(self, response: speech_pb2.SynthesizeResponse) -> None:
        _follow(self._decision, response)
        match response.WhichOneof("event"):
            case "audio" if self._is_sse:
                audio = base64.b64encode(response.audio.data).decode()
                await self._send(_event(bodies.AudioDelta(audio=audio)))
            case "audio":
                await self._send(response.audio.data)
            case "word_times" if self._request.word_times:
                await self._send_ahead(bodies.WordTimesEvent(words=_words(response)))
            case "marked" if self._request.word_times:
                await self._send_ahead(bodies.MarkedEvent.model_validate(response.marked))
            case "finished":
                count = len(self._request.input)
                done = bodies.AudioDone(usage=bodies.Usage(input_tokens=count, total_tokens=count))
                await self._send(_event(done) if self._is_sse else b"")

    async def _send_ahead(self, event: bodies.SpeechEvent) -> None:
        if self._exchange.status is None:
            self._before_audio += _event(event)
        else:
            await self._send(_event(event))

    async def _send(self, data: bytes) -> None:
        if self._exchange.status is None:
            media_type = "text/event-stream" if self._is_sse else FORMATS[self._request.format][1]
            await self._exchange.begin(media_type, _headers(self._request, self._decision))
            data = self._before_audio + data
        await self._exchange.write(data)


class WholeReply:
    """Nothing is sent until the speech has ended, so every error has its own status."""

    def __init__(
        self,
        exchange: Exchange,
        request: SpeechRequest,
        options: SpeechOptions,
        grow_to: Callable[[int], None],
    ) -> None:
        self._exchange = exchange
        self._request = request
        self._grow_to = grow_to
        self._decision = decision_pb2.Decision()
        self._has_audio = False
        self._omitted: set[str] = set()
        self._words: list[Word] = []
        self._marks: list[bodies.SsmlMark] = []
        self._buffer = io.BytesIO()
        self._file = AudioFile(self._buffer, ENCODING.name(options.encoding), options.sample_rate)

    async def write(self, response: speech_pb2.SynthesizeResponse) -> None:
        if not self._has_audio:
            _follow(self._decision, response)
        match response.WhichOneof("event"):
            case "audio":
                self._has_audio = True
                self._grow_to(self._buffer.tell() + len(response.audio.data))
                self._file.write(response.audio.data)
            case "word_times" if self._request.word_times:
                self._words += _words(response)
            case "marked" if self._request.word_times:
                self._marks.append(bodies.SsmlMark.model_validate(response.marked))
            case "omitted":
                self._omitted.add(OMISSION_KIND.name(response.omitted.kind))
            case "finished":
                self._file.finish(response.finished.audio_seconds)
                if self._request.word_times:
                    await self._send_with_times(response.finished.audio_seconds)
                else:
                    await self._send_file()

    async def _send_file(self) -> None:
        await self._begin(FORMATS[self._request.format][1], self._buffer.tell())
        for piece in self._pieces():
            await self._exchange.write(piece)

    async def _send_with_times(self, seconds: float) -> None:
        """The audio is encoded as it is sent, so that the file is not held twice."""
        body = bodies.TimedFile(
            media_type=FORMATS[self._request.format][1],
            audio_seconds=seconds,
            words=self._words,
            marks=self._marks,
            audio="",
        )
        closing = b'"}'
        opening = body.model_dump_json().encode().removesuffix(closing)
        audio_length = 4 * math.ceil(self._buffer.tell() / 3)
        await self._begin("application/json", len(opening) + audio_length + len(closing))
        for start in range(0, len(opening), _PIECE_BYTES):
            await self._exchange.write(opening[start : start + _PIECE_BYTES])
        for piece in self._pieces():
            await self._exchange.write(base64.b64encode(piece))
        await self._exchange.write(closing)

    async def _begin(self, media_type: str, length: int) -> None:
        headers = _headers(self._request, self._decision, sorted(self._omitted))
        await self._exchange.begin(media_type, headers | {"content-length": str(length)})

    def _pieces(self) -> Iterator[bytes]:
        self._buffer.seek(0)
        return iter(lambda: self._buffer.read(_PIECE_BYTES), b"")


def _words(response: speech_pb2.SynthesizeResponse) -> list[Word]:
    return list(map(Word.from_proto, response.word_times.words))


def _follow(decision: decision_pb2.Decision, response: speech_pb2.SynthesizeResponse) -> None:
    if response.HasField("started"):
        decision.CopyFrom(response.started.decision)
    elif response.HasField("rerouted"):
        decision.chosen.CopyFrom(response.rerouted.chosen)


def _headers(
    request: SpeechRequest, decision: decision_pb2.Decision, omitted: Iterable[str] = ()
) -> dict[str, str]:
    values = {
        "backend": _escaped(decision.chosen.engine),
        "voice": _escaped(decision.chosen.voice),
        "language": _escaped(decision.chosen.language),
        "over-budget": "true" if decision.over_budget else "",
        "ignored": _listed(request.ignored_fields()),
        "omitted": _listed(omitted),
    }
    return {f"x-voxroute-{name}": value for name, value in values.items() if value}


def _escaped(value: str) -> str:
    return quote(value, safe="/@:+")


def _listed(names: Iterable[str]) -> str:
    listed = ""
    for name in filter(None, names):
        item = _escaped(name[:_MAX_LIST_LENGTH])
        if len(listed) + len(f"{item}, ...") > _MAX_LIST_LENGTH:
            return f"{listed}..."
        listed += f"{item}, "
    return listed.removesuffix(", ")


def _event(event: bodies.SpeechEvent) -> bytes:
    # Some clients split lines at Unicode's separators too, which a caption may hold.
    return f"data: {json.dumps(event.model_dump())}\n\n".encode()
