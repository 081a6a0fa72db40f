"""Word times, SSML and a lexicon over HTTP."""

import base64
import json
from dataclasses import asdict

import openai
import pytest

from tests.support.fakes import ToneEngine
from voxroute import Marked, WordTimes

pytestmark = pytest.mark.fleet

TEXT = '<speak>Run SQL. <mark name="then"/>It costs $18 at the café.</speak>'
READING = {"ssml": True, "lexicon": {"SQL": "sequel"}}


@pytest.fixture
async def router(servers):
    return await servers.router(await servers.backend("tone", ToneEngine(times_words=True)))


@pytest.fixture
def speak(router, sdk):
    speech = sdk(router).audio.speech

    def ask(text=TEXT, **extra):
        return speech.create(
            model="tone", voice="tone", input=text, response_format="wav", extra_body=extra
        )

    return ask


def events_of(response):
    return [json.loads(line.removeprefix("data: ")) for line in response.text.splitlines() if line]


async def test_sse_and_a_whole_file_have_the_times_that_grpc_gives(router, speak):
    expected = [event async for event in router.client.synthesize(TEXT, **READING)]
    words = [asdict(w) for event in expected if isinstance(event, WordTimes) for w in event.words]
    (marked,) = (event for event in expected if isinstance(event, Marked))
    mark = {"name": "then", "text_start": TEXT.index("<mark"), "at_seconds": marked.at_seconds}
    assert [word["spoken"].strip(".") for word in words[:2]] == ["Run", "sequel"]

    events = events_of(await speak(stream_format="sse", word_times=True, **READING))
    assert events[0]["type"] == "voxroute.word_times"
    assert [word for event in events for word in event.get("words", [])] == words
    assert {"type": "voxroute.marked", **mark} in events

    whole = await speak(stream=False, word_times=True, **READING)
    body = json.loads(whole.content)
    assert int(whole.response.headers["content-length"]) == len(whole.content)
    assert "x-voxroute-ignored" not in whole.response.headers
    assert (body["words"], body["marks"], body["media_type"]) == (words, [mark], "audio/wav")
    assert body["audio_seconds"] == expected[-1].audio_seconds
    file = (await speak(stream=False, **READING)).content
    assert len(file) > 65_535, "it must take several pieces"
    assert base64.b64decode(body["audio"], validate=True) == file


async def test_sse_has_only_openais_events_unless_asked(speak):
    events = events_of(await speak(stream_format="sse", **READING))
    assert {event["type"] for event in events} == {"speech.audio.delta", "speech.audio.done"}


async def test_errors_name_the_http_field(speak):
    cases = [
        ({"word_times": True}, "word_times: a stream of bare audio"),
        ({"ssml": "perhaps"}, "ssml: "),
        ({"ssml": True, "text": "<speak><p>Hi</s></speak>"}, "input: malformed SSML at position"),
        ({"lexicon": {"a": "b", "SQL": " "}}, "lexicon: the entry 'SQL' needs"),
        ({"lexicon": {"SQL": 1}}, "lexicon: "),
        ({"lexicon": {f"w{n}": "x" for n in range(1001)}}, "lexicon: "),
    ]
    for fields, start in cases:
        with pytest.raises(openai.BadRequestError) as raised:
            await speak(**fields)
        assert raised.value.body["message"].startswith(start)
        assert raised.value.param == start.partition(":")[0]
