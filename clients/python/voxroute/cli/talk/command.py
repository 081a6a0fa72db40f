"""The command, and the call that joins its input to its output."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from voxroute.cli import common
from voxroute.cli.output import STANDARD_STREAM, open_output
from voxroute.cli.speech import server_for_call, with_speech_flags
from voxroute.cli.talk.devices import open_microphone, open_player
from voxroute.cli.talk.ends import Input, Output
from voxroute.cli.talk.lines import Lines
from voxroute.cli.talk.report import JsonReport, PlainReport, Report
from voxroute.cli.talk.wav_files import WavOutput, open_wav_input
from voxroute.cli.target import Target, with_target_flags
from voxroute.client import connect
from voxroute.conversation import Listening
from voxroute.conversation.events import Rejected, TurnFailed
from voxroute.requests import DEFAULT_SAMPLE_RATE, Options

# The player drops what it holds when interrupted, so it can afford to hold plenty.
_PLAYER_LEAD_MS = 1000


@with_target_flags
@with_speech_flags
def talk(
    microphone: Annotated[
        bool, typer.Option("--microphone", help="Listen to the microphone, until Ctrl-C.")
    ] = False,
    recording: Annotated[
        Path | None, typer.Option("--input", metavar="FILE", help="Listen to this WAV file.")
    ] = None,
    instructions: Annotated[
        str, typer.Option(help="For the language model that answers what is heard.")
    ] = "",
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="Write a WAV file, or - for standard output."),
    ] = None,
    *,
    target: Target,
    options: Options,
    json: Annotated[bool, typer.Option("--json", help="Print an event on each line.")] = False,
) -> None:
    """Converse: speak each line of standard input, or answer a microphone or a recording."""
    if microphone and recording:
        raise common.CommandError("give --microphone or --input, not both")
    if instructions and not (microphone or recording):
        raise common.CommandError("--instructions needs --microphone or --input")
    report_to = sys.stderr if output == STANDARD_STREAM else sys.stdout
    report = JsonReport(report_to) if json else PlainReport(report_to)
    failures: list[TurnFailed | Rejected] = []
    with (
        _input(microphone, recording) as source,
        _output(output, options, may_be_interrupted=source.sample_rate is not None) as sink,
        server_for_call(target, options) as running,
        suppress(KeyboardInterrupt) if microphone else nullcontext(),  # Its only way to end.
    ):
        listening = None
        if rate := source.sample_rate:
            listening = Listening(
                sample_rate=rate, instructions=instructions, can_pause=sink.can_pause
            )
        asyncio.run(_converse(running, options, listening, source, sink, report, failures))
    if failures:
        raise common.CommandError(f"{len(failures)} of the turns failed")


def _input(microphone: bool, recording: Path | None) -> AbstractContextManager[Input]:
    if microphone:
        return open_microphone()
    return open_wav_input(recording) if recording else nullcontext(Lines())


@contextmanager
def _output(name: str | None, options: Options, *, may_be_interrupted: bool) -> Iterator[Output]:
    """Also sets the options that suit it."""
    sample_rate = options["sample_rate"] or DEFAULT_SAMPLE_RATE
    if name is None:
        options["lead_ms"] = _PLAYER_LEAD_MS
        with open_player(sample_rate) as player:
            yield player
        return
    with open_output(name) as file:
        if may_be_interrupted:  # What is written cannot be taken back.
            options.update({"paced": True, "frame_ms": 20})
        else:
            options["batch"] = file.seekable()  # A pipe may end in a player.
        sink = WavOutput(file, sample_rate)
        yield sink
        sink.finish()


async def _converse(
    target: Target,
    options: Options,
    listening: Listening | None,
    source: Input,
    sink: Output,
    report: Report,
    failures: list[TurnFailed | Rejected],
) -> None:
    async with (
        connect(target.server, **target.security) as client,
        client.converse(listening=listening, **options) as conversation,
    ):
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(source.send(conversation))
                marking = group.create_task(sink.send_marks(conversation))
                async for event in conversation:
                    for follower in (sink, source, report):
                        follower.take(event)
                    if isinstance(event, TurnFailed | Rejected):
                        failures.append(event)
                await sink.drain()
                marking.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
