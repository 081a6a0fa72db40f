import base64
import io
from dataclasses import replace
from html.parser import HTMLParser

import av
import pytest

from tests.clients.python.bench.fleets import measured
from tests.support.fakes import ToneEngine
from voxroute import WordTimes
from voxroute.cli.bench import texts
from voxroute.cli.bench.page import page
from voxroute.cli.bench.results import BackendResult
from voxroute.cli.bench.terminal import print_summary
from voxroute_backends.engine import FastPath

pytestmark = pytest.mark.fleet

MARKUP = '"></title><script>alert(1)</script><img src=x>[red]\x1b[2J'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


async def test_the_page_is_self_contained_and_a_servers_strings_stay_text(servers, capsys):
    run = await measured(await servers.backend("tone", ToneEngine()), max_streams=1, load_seconds=0)
    (result,) = run.report.backends
    result.voice = result.runtime = result.sentences[0].transcript = run.report.server = MARKUP
    result.dnsmos = 3.21
    run.report.backends.append(BackendResult(MARKUP, errors=[f"said {MARKUP}"]))
    html = page(run.report, run.recordings)
    parsed = Parsed(html)

    assert not {"script", "img"} & set(parsed.tags)
    assert f"said {MARKUP}" in parsed.text
    assert ("aria-label", f"{result.name}: Exact") in parsed.attributes
    plots = {value for name, value in parsed.attributes if " against " in (value or "")}
    assert len(plots) == 3
    assert "Method" in parsed.text
    assert "url(" not in html
    links = [value for name, value in parsed.attributes if name in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    samples = [link.partition(",")[2] for link in links if link.startswith("data:audio/mpeg")]
    assert len(samples) == 9
    for sample in samples:
        with av.open(io.BytesIO(base64.b64decode(sample))) as file:
            assert max(abs(frame.to_ndarray()).max() for frame in file.decode()) > 0.1

    print_summary(run.report)
    shown = capsys.readouterr().out
    assert "[red]" in shown
    assert "\x1b" not in shown


async def test_samples_are_exact_streamed_and_written_with_their_seams_marked(servers, monkeypatch):
    engine = ToneEngine(traits={"tone": {"fast_path": FastPath("fast", 0.25, 4)}})
    backend, sent = await servers.backend("tone", engine), []
    synthesize = backend.client.synthesize

    async def with_a_seam_in_written_text(text, **options):
        deltas = []

        async def noted():
            async for delta in text:
                deltas.append(delta)
                yield delta

        async for event in synthesize(noted(), **options):
            if isinstance(event, WordTimes) and " " not in deltas[0]:
                words = (replace(w, follows_seam=w.spoken == "notes") for w in event.words)
                event = replace(event, words=tuple(words))
            yield event
        sent.append(deltas)

    monkeypatch.setattr(backend.client, "synthesize", with_a_seam_in_written_text)
    run = await measured(backend)
    (result,) = run.report.backends
    assert [sample.rendering for sample in result.samples] == 3 * ["exact", "streamed", "written"]
    assert [request.cost_profile for request in engine.requests[-3:]] == ["default", "fast", "fast"]
    assert (len(sent[-1]), "".join(sent[-1][:-1])) == (31, texts.WRITTEN_SENTENCE)
    assert (result.written.first_audio_ms.count, result.written.writing_ms) == (2, 145)
    (seam,) = (seam for sample in result.samples for seam in sample.seams)
    assert seam.seconds > 0
    shown = Parsed(page(run.report, run.recordings)).text
    assert f"through the seam at {seam.seconds:.1f} s notes from" in shown
    assert shown.count("No seam") == 8


async def test_a_server_that_ignores_the_option_has_no_sample_called_exact(servers, monkeypatch):
    backend = await servers.backend("tone", ToneEngine())
    synthesize = backend.client.synthesize
    monkeypatch.setattr(
        backend.client, "synthesize", lambda text, exact=False, **rest: synthesize(text, **rest)
    )
    (result,) = (await measured(backend)).report.backends
    assert [sample.rendering for sample in result.samples] == 3 * ["streamed", "written"]
    assert ["no exact samples" in note for note in result.notes] == [True]
