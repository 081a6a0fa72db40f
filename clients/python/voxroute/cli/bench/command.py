"""`bench`: its flags, and its files."""

import asyncio
import json as json_format
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from voxroute.cli import common
from voxroute.cli.bench import summary
from voxroute.cli.bench.discovery import find_voices
from voxroute.cli.bench.page import page
from voxroute.cli.bench.results import Plan, Report
from voxroute.cli.bench.run import Run
from voxroute.cli.bench.scoring import DEFAULT_WHISPER, load_scorer
from voxroute.cli.bench.sizing.sizer import Sizer
from voxroute.cli.bench.terminal import print_sizing, print_summary, showing_steps, tell
from voxroute.cli.output import open_output
from voxroute.cli.target import Target, with_target_flags
from voxroute.client import connect
from voxroute.requests import server_address

_INTERRUPTED = 130
_ANSWER_SECONDS = 30
_MOST_CALLS = 100_000


@with_target_flags
def bench(
    *,
    target: Target,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The report. The JSON goes beside it.")
    ] = Path("bench.html"),
    backend: Annotated[
        list[str] | None, typer.Option(metavar="ENGINE", help="Measure this engine. Repeatable.")
    ] = None,
    voice: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Measure this voice. Repeatable.")
    ] = None,
    calls: Annotated[
        int | None,
        typer.Option(
            min=1, max=_MOST_CALLS, help="Write Helm values for this many conversations at once."
        ),
    ] = None,
    sentences: Annotated[
        int, typer.Option(min=1, max=1000, help="Sentences to time the first audio on.")
    ] = Plan.sentences,
    max_characters: Annotated[
        int, typer.Option(min=90, max=10_000, help="The length of the longest text.")
    ] = Plan.max_characters,
    max_streams: Annotated[
        int, typer.Option(min=0, max=256, help="The most calls at once. 0 skips the load.")
    ] = Plan.max_streams,
    load_seconds: Annotated[
        int, typer.Option(min=1, max=600, help="How long each level of load is held.")
    ] = Plan.load_seconds,
    max_first_audio_ms: Annotated[
        int, typer.Option(min=1, help="The p95 first audio under load, and each turn's budget.")
    ] = Plan.max_first_audio_ms,
    quality: Annotated[bool, typer.Option(help="Score the speech, with the bench extra.")] = True,
    whisper: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="A faster-whisper model or folder.", show_default=DEFAULT_WHISPER
        ),
    ] = None,
    utmos: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also score with this UTMOS, in ONNX.")
    ] = None,
    json: common.Json = False,
) -> None:
    """Measure the speed and quality of a running fleet's backends. This loads the fleet."""
    if output.suffix.lower() != ".html":
        raise common.CommandError(f"--output takes a .html file, not {output}")
    if calls and not max_streams:
        raise common.CommandError("--calls needs the load, which --max-streams 0 skips")
    json_path, values_path = output.with_suffix(".json"), output.with_suffix(".values.yaml")
    report = Report(
        voxroute_version=version("voxroute"),
        started_at=datetime.now(UTC).isoformat(timespec="seconds"),
        server=server_address(target.server),
        plan=Plan(sentences, max_characters, max_streams, load_seconds, max_first_audio_ms, calls),
    )
    sizer = Sizer(report, calls) if calls else None
    # Whatever can be refused is refused before the fleet is loaded.
    with open_output(str(output)) as html_file, open_output(str(json_path)) as json_file:
        asyncio.run(_discover(report, target, backend or [], voice or [], sizer))
        run = Run(report, load_scorer(report, quality=quality, whisper=whisper, utmos=utmos))
        _announce(report)
        _measure_and_score(run, target, sizer)
        if sizer:
            sizer.write_values(values_path)
        # ASCII, so that no server's string can drive a terminal that shows it.
        document = json_format.dumps(asdict(report), indent=2)
        json_file.write(f"{document}\n".encode())
        html_file.write(page(report, run.recordings).encode(errors="replace"))
    if json:
        print(document)
    else:
        print_summary(report)
    tell(f"Wrote {output} and {json_path}")
    print_sizing(report, beside_json=json)
    if not report.finished:
        raise typer.Exit(_INTERRUPTED)
    if any(map(summary.problems, report.backends)) or (sizer and sizer.sizing.problems):
        raise typer.Exit(1)


async def _discover(
    report: Report, target: Target, engines: list[str], voices: list[str], sizer: Sizer | None
) -> None:
    try:
        async with (
            asyncio.timeout(_ANSWER_SECONDS),
            connect(target.server, **target.security) as client,
        ):
            report.backends = await find_voices(client, engines, voices)
            if sizer and not all(result.errors for result in report.backends):
                await sizer.begin(client)
    except TimeoutError:
        message = f"{report.server} did not answer within {_ANSWER_SECONDS} s"
        raise common.CommandError(message) from None
    if all(result.errors for result in report.backends):
        for result in report.backends:
            tell(f"{result.name}: {result.errors[0]}")
        raise common.CommandError(f"{report.server} has nothing to measure")


def _announce(report: Report) -> None:
    plan = report.plan
    if plan.max_streams:
        tell(
            f"This loads {report.server} until it falls behind, with up to {plan.max_streams} "
            f"calls at once for {plan.load_seconds} s at each level. Other callers may be slowed "
            "or refused. Ctrl-C stops it, and keeps the results so far."
        )
    else:
        tell(f"This keeps {report.server} busy with one call at a time.")
    for line in report.left_out:
        tell(line)


def _measure_and_score(run: Run, target: Target, sizer: Sizer | None) -> None:
    async def measure() -> None:
        async with connect(target.server, **target.security) as client:
            await run.measure(client, steps)
            if sizer:
                await sizer.finish(client)

    try:
        with showing_steps() as steps:
            asyncio.run(measure())
            run.score(steps)
        run.report.finished = True
    except KeyboardInterrupt:
        run.report.left_out.append("The run was interrupted, so some figures are missing")
