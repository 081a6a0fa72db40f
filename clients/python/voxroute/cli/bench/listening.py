"""The part of the page that is for the ears."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from voxroute.cli.bench import figures, texts
from voxroute.cli.bench.markup import tag
from voxroute.cli.bench.results import Rendering, Report, Sample
from voxroute.cli.bench.single_calls import Recordings

_ADVICE = (
    "Automatic scores flatter a clean but flat voice. Your ears have the last word. A server may "
    "begin a sentence from its first words, and go on from a later rendering. Each such seam is "
    "marked."
)
_TITLES: dict[Rendering, str] = {
    "exact": "Exact",
    "streamed": "Streamed",
    "written": f"Written at {texts.WORDS_PER_SECOND} words a second",
}
_EXACT_BY_ENGINE = {
    "kokoro": "Kokoro's exact take is the stock model's computation, on whole sentences.",
    "piper": (
        "Piper's exact take is of whole sentences, but is not quite the stock library's: it keeps "
        "the integer arithmetic that the backend may have chosen, and by default less of the "
        "model's random variation. No two of Piper's takes are the same."
    ),
}
_EXACT = (
    "An exact take has none of the shortcuts that a request can leave out, so for an engine that "
    "has none it is only another take. Every take has the server's reading of the text, its level "
    "and its trimmed silence."
)
_WORDS_AROUND_SEAM = 2


def listening(report: Report, recordings: Mapping[int, Recordings]) -> Iterator[Element]:
    """By text and then by voice, so that what is to be compared is close together."""
    rows: dict[str, dict[int, list[Element]]] = {}
    for place, recorded in recordings.items():
        result = report.backends[place]
        for sample in result.samples:
            player = _player(result.name, sample, recorded.mp3[sample.text, sample.rendering])
            rows.setdefault(sample.text, {}).setdefault(place, []).append(player)
    if not rows:
        return
    engines = {result.backend for result in report.backends if result.samples}
    exact = " ".join([_EXACT, *(v for k, v in _EXACT_BY_ENGINE.items() if k in engines)])
    remarks = (tag("p", remark, class_="quiet") for remark in (_ADVICE, exact))
    section = tag("section", tag("h2", "Listen"), *remarks)
    for text, by_place in rows.items():
        section.append(tag("blockquote", text))
        for place, players in by_place.items():
            section.append(tag("h3", figures.badge(place), report.backends[place].name))
            section.append(tag("div", *players, class_="players"))
    yield section


def _player(name: str, sample: Sample, mp3: bytes) -> Element:
    title, source = _TITLES[sample.rendering], f"data:audio/mpeg;base64,{b64encode(mp3).decode()}"
    audio = tag("audio", controls="", src=source, aria_label=f"{name}: {title}")
    seams = [
        tag(
            "li",
            " ".join(sample.text[: seam.text_start].split()[-_WORDS_AROUND_SEAM:]) + " ",
            tag("mark", f"seam at {seam.seconds:.1f} s"),
            " " + " ".join(sample.text[seam.text_start :].split()[:_WORDS_AROUND_SEAM]),
        )
        for seam in sample.seams
    ]
    return tag("div", title, audio, tag("ul", *seams or [tag("li", "No seam")], class_="quiet"))
