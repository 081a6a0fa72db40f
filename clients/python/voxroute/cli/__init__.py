"""The `voxroute` command."""

import io
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from voxroute.cli import inspect, say, serve, text
from voxroute.cli.bench import command as bench
from voxroute.cli.common import CommandError
from voxroute.cli.stack import StackError
from voxroute.cli.talk import command as talk
from voxroute.errors import VoxrouteError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (say.say, talk.talk, text.text, serve.up, serve.backend, serve.router):
    app.command()(command)
for preparation in (serve.check, serve.pull, serve.calibrate):
    app.command()(preparation)
for query in (inspect.route, inspect.backends, inspect.voices, bench.bench):
    app.command()(query)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"voxroute {version('voxroute')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Streaming text-to-speech, routed by latency budget."""


def _on_hangup(*_: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # A closing terminal may send two.
    raise KeyboardInterrupt


def main() -> None:
    # All unwind like Ctrl-C, so that children are stopped and partial files removed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _on_hangup)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding == "ascii":
        sys.stdout.reconfigure(encoding="utf-8")  # No locale is set, and texts are seldom ASCII.
    try:
        app(prog_name="voxroute")
    except (CommandError, StackError, VoxrouteError) as error:
        sys.exit(f"voxroute: {error}")
