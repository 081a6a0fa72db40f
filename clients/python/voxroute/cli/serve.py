"""`up`, `backend`, `router`, `check`, `pull` and `calibrate`."""

import shutil
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from voxroute.cli.common import CommandError, Config, server_command
from voxroute.cli.flag_groups import flag_group
from voxroute.cli.stack import DEFAULT_ENGINES, Child, LocalStack, StackError
from voxroute.hangup import TerminalWatch

_POLL_SECONDS = 0.2
_FIRST_RESTART_SECONDS, _MAX_RESTART_SECONDS = 0.5, 30.0
_STEADY_SECONDS = 60.0
"""A backend that ran this long is not in a crash loop."""

Threads = Annotated[
    int | None, typer.Option(min=1, help="Threads for an engine.", show_default="the CPU limit")
]
NonCommercial = Annotated[
    bool,
    typer.Option("--allow-non-commercial", help="Use weights whose licence forbids commerce."),
]
WyomingPort = Annotated[
    int | None,
    typer.Option(min=0, max=65_535, help="Serve Home Assistant here, without keys. Usually 10200."),
]
Supervised = Annotated[bool, typer.Option("--supervised", hidden=True)]


def _server_flags(
    *,
    allow_non_commercial: NonCommercial = False,
    host: Annotated[
        str | None, typer.Option(help="Address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65_535, help="gRPC port; 0 picks a free one.", show_default="50051"
        ),
    ] = None,
    http_port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="HTTP port.", show_default="8080")
    ] = None,
    admin_port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65_535, help="Serve metrics and probes here, not on the HTTP port."
        ),
    ] = None,
    log_level: Annotated[
        str | None, typer.Option(metavar="debug|info|warning|error", show_default="info")
    ] = None,
) -> dict[str, object]:
    return {
        "host": host,
        "port": port,
        "http_port": http_port,
        "admin_port": admin_port,
        "log_level": log_level,
        "allow_non_commercial": allow_non_commercial or None,
    }


with_server_flags = flag_group("flags", _server_flags)


@with_server_flags
def up(
    backends: Annotated[
        str, typer.Option(metavar="ENGINE,...", help="Engines to start, one process each.")
    ] = ",".join(DEFAULT_ENGINES),
    python: Annotated[
        list[str] | None,
        typer.Option(metavar="ENGINE=PYTHON", help="Run it in another environment. Repeatable."),
    ] = None,
    config: Config = None,
    *,
    flags: dict[str, object],
    wyoming_port: WyomingPort = None,
) -> None:
    """Run a router and its backends on this machine, until Ctrl-C."""
    engines = [name.strip() for name in backends.split(",") if name.strip()]
    if not engines:
        raise CommandError("--backends names no engine")
    shared = _as_arguments({"config": config, "log_level": flags.pop("log_level")})
    if flags.pop("allow_non_commercial"):
        shared.append("--allow-non-commercial")
    interpreters = _interpreters(python or [], engines)
    stack = LocalStack(shared, interpreters, backends_outlast_sigterm=True)
    _reload_on_sighup(stack)
    with suppress(KeyboardInterrupt), stack:
        router = stack.start(engines, _as_arguments(flags | {"wyoming_port": wyoming_port}))
        for child in stack.children:
            print(f"{child.name:<10} grpc={child.address} http={child.http_address}")
        with suppress(KeyboardInterrupt):
            print("ready", flush=True)
            _supervise(stack, router)
        # Not a signal: systemd has sent the router one already, and a second skips the drain.
        router.begin_drain()
        try:
            router.process.wait()  # It limits its own drain.
        finally:  # A second Ctrl-C.
            router.process.kill()


@with_server_flags
def backend(
    engine: Annotated[str, typer.Argument(help="Such as kokoro or piper.")],
    config: Config = None,
    *,
    flags: dict[str, object],
    threads: Threads = None,
    supervised: Supervised = False,
) -> None:
    """Serve one engine."""
    flags["threads"] = threads
    run = server_command("backend", extra=engine)
    raise typer.Exit(run(engine, config_file=config, flags=flags, supervised=supervised))


def check(
    config: Annotated[Path, typer.Option(envvar="VOXROUTE_CONFIG", help="The YAML file.")],
) -> None:
    """Name what is wrong with a settings file, and start nothing."""
    raise typer.Exit(server_command("check", extra="router")(config))


def pull(
    engines: Annotated[list[str], typer.Argument(metavar="ENGINE...", help="Such as kokoro.")],
    allow_non_commercial: NonCommercial = False,
    config: Config = None,
) -> None:
    """Download and prepare what engines need to start, and serve nothing."""
    run = server_command("pull", extra=engines[0])
    flags = {"allow_non_commercial": allow_non_commercial or None}
    raise typer.Exit(run(engines, config_file=config, flags=flags))


def calibrate(
    voice: Annotated[str, typer.Argument(help="Such as kokoro/af_heart:2+af_bella.")],
    name: Annotated[str | None, typer.Option(help="Keep it as a new voice of this name.")] = None,
    config: Config = None,
) -> None:
    """Let a Kokoro blend or a voice of your own stream inside a sentence."""
    run = server_command("calibrate", extra="kokoro")
    raise typer.Exit(run(voice, name, config_file=config))


@with_server_flags
def router(
    backend: Annotated[
        list[str] | None, typer.Option(metavar="HOST:PORT", help="A backend. Repeatable.")
    ] = None,
    discover: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:PORT", help="A DNS name of backends, to poll. Repeatable."),
    ] = None,
    config: Config = None,
    *,
    flags: dict[str, object],
    wyoming_port: WyomingPort = None,
    supervised: Supervised = False,
) -> None:
    """Route requests over running backends."""
    run = server_command("router", extra="router")
    own_flags = backend or None, discover or None, wyoming_port
    raise typer.Exit(run(*own_flags, config_file=config, flags=flags, supervised=supervised))


def _reload_on_sighup(stack: LocalStack) -> None:
    """One from a closing terminal acts as Ctrl-C."""
    terminal = TerminalWatch(partial(signal.pthread_kill, threading.get_ident(), signal.SIGINT))

    def on_sighup(*_: object) -> None:
        terminal.notice_sighup()
        stack.reload()

    signal.signal(signal.SIGHUP, on_sighup)


def _interpreters(entries: list[str], engines: list[str]) -> dict[str, str]:
    interpreters = {}
    for engine, _, path in (entry.partition("=") for entry in entries):
        if engine not in engines or not path:
            raise CommandError(f"--python takes ENGINE=PYTHON, for one of {', '.join(engines)}")
        given = Path(path).expanduser()
        if not (found := shutil.which(str(given / "bin/python" if given.is_dir() else given))):
            raise CommandError(f"--python: {path} is neither a Python nor a virtual environment")
        interpreters[engine] = found
    return interpreters


def _as_arguments(flags: Mapping[str, object]) -> list[str]:
    given = {name: value for name, value in flags.items() if value is not None}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


@dataclass
class _Restarter:
    """Restarts one backend, less and less eagerly while it keeps exiting."""

    child: Child
    started_at: float = field(default_factory=time.monotonic)
    wait: float = 0.0
    restart_at: float | None = None

    def check(self, stack: LocalStack) -> None:
        now, status = time.monotonic(), self.child.process.poll()
        if status is None:
            return
        if self.restart_at is None:
            longer = 0.0 if now - self.started_at > _STEADY_SECONDS else 2 * self.wait
            self.wait = min(max(longer, _FIRST_RESTART_SECONDS), _MAX_RESTART_SECONDS)
            self.restart_at = now + self.wait
            news = f"{self.child.name} exited with status {status}; restarting in {self.wait:g} s"
            print(news, file=sys.stderr)
        elif now >= self.restart_at:
            stack.restart(self.child)
            self.started_at, self.restart_at = now, None


def _supervise(stack: LocalStack, router: Child) -> None:
    restarters = [_Restarter(child) for child in stack.children if child is not router]
    while router.process.poll() is None:
        for restarter in restarters:
            restarter.check(stack)
        time.sleep(_POLL_SECONDS)
    raise StackError(f"the router exited with status {router.process.returncode}")
