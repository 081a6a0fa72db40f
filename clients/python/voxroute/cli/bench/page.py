"""The report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from voxroute.cli.bench import figures, summary
from voxroute.cli.bench.listening import listening
from voxroute.cli.bench.markup import tag
from voxroute.cli.bench.method import method
from voxroute.cli.bench.results import BackendResult, Report
from voxroute.cli.bench.single_calls import Recordings
from voxroute.cli.bench.sizing import wording
from voxroute.cli.bench.summary import figure

Rows = Iterable[Sequence[Element | str]]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; media-src data:; img-src data:"


def page(report: Report, recordings: Mapping[int, Recordings]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"Voxroute bench: {report.server}"),
        tag("style", (files("voxroute.cli.bench") / "page.css").read_text()),
    )
    about = f"{report.server} · {report.started_at} · client {report.voxroute_version}"
    curves = figures.speed_against_length(report), figures.latency_against_load(report)
    terms = (
        part for term, text in method(report).items() for part in (tag("dt", term), tag("dd", text))
    )
    main = tag(
        "main",
        tag("header", tag("h1", "Voxroute bench"), tag("p", about, class_="quiet")),
        _overview(report),
        *_sizing(report),
        figures.latency_against_quality(report),
        tag("div", *curves, class_="pair"),
        *listening(report, recordings),
        *_details(report),
        tag("section", tag("h2", "Method"), tag("dl", *terms)),
    )
    html = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(html, encoding='unicode', method='html')}\n"


def _overview(report: Report) -> Element:
    headings, rows = summary.table(report)
    named: Rows = (
        [tag("span", figures.badge(place), name), *cells]
        for place, (name, *cells) in enumerate(rows)
    )
    remarks = tag("ul", *(tag("li", line) for line in report.left_out), class_="remarks")
    for place, result in enumerate(report.backends):
        for kind, lines in (("problem", summary.problems), ("caveat", summary.caveats)):
            remarks.extend(
                tag("li", figures.badge(place), line, class_=kind) for line in lines(result)
            )
    return tag("section", _table(headings, named), remarks)


def _sizing(report: Report) -> Iterator[Element]:
    if sizing := report.sizing:
        lines = (tag("p", line) for line in wording.conclusion(report, sizing))
        section = tag("section", tag("h2", "Sizing"), *lines)
        if sizing.values:
            values = tag("pre", sizing.values, class_="scroll")
            section.append(tag("details", tag("summary", "The values"), values))
        yield section


def _details(report: Report) -> Iterator[Element]:
    folded = [
        tag("details", tag("summary", figures.badge(place), result.name), *_measurements(result))
        for place, result in enumerate(report.backends)
        if result.sentences
    ]
    if folded:
        yield tag("section", tag("h2", "Every measurement"), *folded)


def _measurements(result: BackendResult) -> Iterator[Element]:
    where = ", ".join(result.addresses)
    yield tag("p", f"{result.runtime} on {where}" if result.runtime else where, class_="quiet")
    tables: dict[tuple[str, ...], Rows] = {
        ("Characters", "Audio", "Real-time factor"): [
            [str(at.characters), f"{at.audio_seconds:.1f} s", f"{at.real_time_factor:.3f}"]
            for at in result.lengths
        ],
        ("Conversations", "Turns", "Refused", "Failed", "With gaps", "Late", "First audio p95"): [
            [
                f"{at.conversations} at once: {summary.OUTCOMES[at.outcome]}",
                *map(str, (at.turns, at.refused, at.failed, at.with_gaps, at.late)),
                figure(at.first_audio_ms.p95 if at.first_audio_ms else None, "{:.0f} ms"),
            ]
            for at in result.conversation_load
        ],
        ("Streams", "Calls", "Refused", "Failed", "With gaps", "Longest gap", "First audio p95"): [
            [
                f"{level.streams} at once: {summary.OUTCOMES[level.outcome]}",
                *map(str, (level.calls, level.refused, level.failed, level.with_gaps)),
                f"{level.longest_gap_ms:.0f} ms",
                figure(level.first_audio_ms.p95 if level.first_audio_ms else None, "{:.0f} ms"),
            ]
            for level in result.load
        ],
        ("Sentence", "First audio", "At the server", "DNSMOS"): [
            [
                _said_and_heard(sentence.text, sentence.transcript),
                f"{sentence.first_audio_ms:.0f} ms",
                figure(sentence.server_first_audio_ms, "{:.0f} ms"),
                figure(sentence.dnsmos, "{:.2f}"),
            ]
            for sentence in result.sentences
        ],
        ("Long text", "Of the expected length"): [
            [_said_and_heard(text.text, text.transcript), f"{text.duration_ratio:.0%}"]
            for text in result.long_texts
        ],
    }
    for headings, rows in tables.items():
        if rows:
            yield _table(headings, rows)


def _said_and_heard(text: str, transcript: str | None) -> Element:
    if transcript is None or transcript.lower() == text.lower():
        return tag("div", text)
    return tag("div", text, tag("div", f"Heard: {transcript}", class_="quiet"))


def _table(headings: Sequence[str], rows: Rows) -> Element:
    head = tag("thead", tag("tr", *(tag("th", heading, scope="col") for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), class_="scroll")
