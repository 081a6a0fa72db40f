"""A server as a process: its log, its signals and its ready line."""

import asyncio
import faulthandler
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvloop

from voxroute.hangup import TerminalWatch
from voxroute_core.base.errors import StartupError
from voxroute_core.security.outbound import bypass_proxies_on_loopback
from voxroute_core.serving.reloader import reload_asked
from voxroute_core.serving.server import Server
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.export import exported_traces
from voxroute_core.telemetry.logs import configure_logging

Serve = Callable[[SettingsLoader, ServerSettings], Coroutine[Any, Any, None]]

logger = logging.getLogger(__name__)


def run_process(
    name: str,
    serve: Serve,
    *,
    config_file: Path | None,
    flags: Mapping[str, object],
    supervised: bool,
) -> int:
    """Runs `serve` until a signal cancels it, and returns the exit status."""

    async def run(loader: SettingsLoader, settings: ServerSettings) -> None:
        async with exported_traces(name):
            await _until_stopped(serve(loader, settings), supervised)

    faulthandler.enable()  # A native crash would otherwise leave nothing in the log.
    bypass_proxies_on_loopback()
    settings = None
    try:
        loader = SettingsLoader(config_file)
        settings = loader.server(flags)
        configure_logging(name, settings.telemetry)
        uvloop.run(run(loader, settings))
    except StartupError as error:
        if settings and settings.telemetry.log_format == "json":
            logger.error("%s", error)
        else:
            print(f"voxroute {name}: {error}", file=sys.stderr, flush=True)
        return 1
    return 0


def announce_ready(server: Server) -> None:
    """Prints the one line that servers write to standard output. `voxroute up` reads it."""
    # What start-up made lives for ever. Frozen, it no longer lengthens the collector's pauses.
    gc.freeze()
    # A full collection waits until a quarter is added to what the last one left, so reset that.
    gc.collect()
    # At the usual 700, every call pays for several collections. A call that outlives two is freed
    # only by a full one, which at the usual 10 and 10 would then come after thousands of calls.
    gc.set_threshold(20_000, 3, 2)
    admin = f" admin={server.admin_address}" * (server.admin_address != server.http_address)
    print(f"ready grpc={server.address} http={server.http_address}{admin}", flush=True)
    # Nobody reads it after this, so a library that prints would fill the pipe and block.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


async def _until_stopped(serving: Coroutine[Any, Any, None], supervised: bool) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.create_task(serving)
    signalled = False

    def drain() -> None:
        if not task.cancelling():
            task.cancel()

    def on_signal(received: signal.Signals) -> None:
        nonlocal signalled
        if signalled:
            logger.warning("stopping at once on a second signal")
            os._exit(128 + received)
        signalled = True
        drain()

    def on_sighup() -> None:
        terminal.notice_sighup()
        reload_asked.set()

    def drain_from_thread() -> None:
        with suppress(RuntimeError):  # The loop has closed already.
            loop.call_soon_threadsafe(drain)

    def drain_when_stdin_closes() -> None:
        # The supervisor holds the other end, so this fires however it dies, even by SIGKILL.
        while os.read(sys.stdin.fileno(), 1024):
            pass
        drain_from_thread()

    loop.add_signal_handler(signal.SIGINT, on_signal, signal.SIGINT)
    if supervised and os.environ.get("VOXROUTE_STACK_IGNORES_SIGTERM"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Its own children inherit this.
    else:
        loop.add_signal_handler(signal.SIGTERM, on_signal, signal.SIGTERM)
    terminal = TerminalWatch(drain_from_thread)
    loop.add_signal_handler(signal.SIGHUP, on_sighup)
    if supervised:
        threading.Thread(target=drain_when_stdin_closes, daemon=True).start()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
