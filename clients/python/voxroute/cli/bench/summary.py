"""The results in words, for the terminal and the page alike."""

from collections.abc import Sequence

from voxroute.cli.bench.results import (
    BackendResult,
    ConversationLevel,
    Level,
    LongText,
    Outcome,
    Report,
)
from voxroute.cli.bench.turn import UNHEARD_GAP_MS

NOT_MEASURED = "–"
OUTCOMES: dict[Outcome, str] = {
    "gap_free": "gap-free",
    "failed": "calls failed",
    "key_limit": "the API key's limit was reached",
    "refused": "the server refused calls",
    "gaps": "the audio had gaps",
    "late": "the first audio was late",
}
_MOST_WORDS_QUOTED = 12


def table(report: Report) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row for each backend. A score that none has gets no column."""
    results = report.backends
    firsts = [result.first_audio_ms for result in results]
    written = [result.written for result in results]
    columns = {
        "Voice": [result.name for result in results],
        "First audio p50": [figure(first.p50 if first else None, "{:.0f} ms") for first in firsts],
        "p95": [figure(first.p95 if first else None, "{:.0f} ms") for first in firsts],
        "Word by word": [figure(w.first_audio_ms.p50 if w else None, "{:.0f} ms") for w in written],
        "RTF": [
            figure(r.lengths[-1].real_time_factor if r.lengths else None, "{:.3f}") for r in results
        ],
        "Conversations": [capacity(r.conversations, r.conversation_load) for r in results],
        "Gap-free streams": [capacity(r.gap_free_streams, r.load) for r in results],
    }
    scores = {
        "WER": [figure(result.word_error_rate, "{:.1%}") for result in results],
        "DNSMOS": [figure(result.dnsmos, "{:.2f}") for result in results],
        "UTMOS": [figure(result.utmos, "{:.2f}") for result in results],
    }
    columns |= {name: cells for name, cells in scores.items() if set(cells) != {NOT_MEASURED}}
    verdicts = {None: NOT_MEASURED, True: "truncated", False: "whole"}
    columns["Long text"] = [verdicts[result.truncated] for result in results]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def figure(value: float | None, pattern: str) -> str:
    return NOT_MEASURED if value is None else pattern.format(value)


def printable(text: str) -> str:
    """A server's names and messages must not drive a terminal, or end a comment."""
    return "".join(character if character.isprintable() else " " for character in text)


def problems(result: BackendResult) -> list[str]:
    return [*result.errors, *(_truncation(text) for text in result.long_texts if text.truncated)]


def caveats(result: BackendResult) -> list[str]:
    """What a reader must know before trusting the figures."""
    found = list(result.notes)
    if result.streams_before:
        found.append(f"other callers had {result.streams_before} streams on it at the start")
    if as_batch := sum(not sentence.live for sentence in result.sentences):
        found.append(
            f"too slow or too busy for live speech: {as_batch} of {len(result.sentences)} "
            "sentences were refused, and timed as batch"
        )
    if result.written and result.written.longest_gap_ms >= UNHEARD_GAP_MS:
        gap_ms = result.written.longest_gap_ms
        found.append(f"a sentence written word by word had a gap of {gap_ms:.0f} ms")
    for sizes in (
        [(f"{at.conversations} conversations", at.outcome) for at in result.conversation_load],
        [(f"{at.streams} streams", at.outcome) for at in result.load],
    ):
        short = [(size, outcome) for size, outcome in sizes if outcome != "gap_free"]
        found += [f"with {size}, {OUTCOMES[why]}" for size, why in short[:1] if why != "failed"]
    return found


def capacity(most: int | None, levels: Sequence[Level | ConversationLevel]) -> str:
    return figure(most, "{} or more" if is_lower_bound(levels) else "{}")


def is_lower_bound(levels: Sequence[Level | ConversationLevel]) -> bool:
    """Nothing but the plan or a key's limit ended the search."""
    return all(level.outcome in ("gap_free", "key_limit") for level in levels)


def _truncation(text: LongText) -> str:
    lead = f"a text of {len(text.text)} characters was truncated without an error"
    if not text.missing_words:
        return f"{lead}: its audio has {text.duration_ratio:.0%} of the expected length"
    words = text.missing_words.split()
    quoted = " ".join(words[:_MOST_WORDS_QUOTED]) + "…" * (len(words) > _MOST_WORDS_QUOTED)
    return f"{lead}: {len(words)} words were not heard, “{quoted}”"
