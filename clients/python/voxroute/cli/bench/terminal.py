"""What `bench` shows while it runs, and at the end."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from voxroute.cli.bench import summary
from voxroute.cli.bench.results import Report
from voxroute.cli.bench.sizing import wording
from voxroute.cli.bench.summary import printable


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


class Steps:
    """A line for each phase, and on a terminal a bar below them."""

    def __init__(self, bar: Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("", total=None)

    def begin(self, phase: str, done: int, total: int) -> None:
        tell(phase)
        self._bar.update(self._task, completed=done, total=total, description="")

    def detail(self, text: str) -> None:
        self._bar.update(self._task, description=text)


@contextmanager
def showing_steps() -> Iterator[Steps]:
    console = Console(stderr=True)
    with Progress(
        *(SpinnerColumn(), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")),
        console=console,
        disable=not console.is_terminal,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,  # Drawing competes with the timing for the interpreter.
    ) as bar:
        yield Steps(bar)


def print_summary(report: Report) -> None:
    headings, rows = summary.table(report)
    names = [printable(row[0]) for row in (headings, *rows)]
    columns = list(zip(headings, *rows, strict=True))[1:]
    aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    lines = ["  ".join(cells) for cells in zip(*aligned, strict=True)]
    indent = max(map(len, names)) + 2
    fits = not sys.stdout.isatty() or indent + len(lines[0]) <= shutil.get_terminal_size().columns
    for name, line in zip(names, lines, strict=True):
        print(name.ljust(indent) + line if fits else f"{name}\n{line}")
    for result in report.backends:
        for line in summary.problems(result) + summary.caveats(result):
            print(printable(f"{result.name}: {line}"))
    for line in report.left_out:
        print(printable(line))


def print_sizing(report: Report, *, beside_json: bool) -> None:
    if report.sizing:
        for line in ("", *wording.conclusion(report, report.sizing)):
            print(printable(line), file=sys.stderr if beside_json else sys.stdout)
