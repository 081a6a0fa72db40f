"""Keeps a running server in step with its settings file."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from prometheus_client import Counter, Gauge

from voxroute_core.base.errors import StartupError
from voxroute_core.base.files import Versions, versions
from voxroute_core.settings.edit import Edit, Sections, changed_keys, without_restart
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.telemetry.metrics import Metrics

_POLL_SECONDS = 0.5
# What was missing may have come, such as a voice's files or the network.
_RETRY_SECONDS = 60.0
_INVALID, _NEEDS_RESTART = "invalid", "needs_restart"

Apply = Callable[[Edit], Awaitable[None]]
"""Calls `Edit.adopt`, or raises `StartupError` and leaves everything as it was."""

reload_asked = asyncio.Event()
"""One for the process, as is the signal that sets it."""

logger = logging.getLogger(__name__)


@asynccontextmanager
async def following_settings(
    loader: SettingsLoader | None, metrics: Metrics, apply: Apply
) -> AsyncIterator[None]:
    """Without a loader, the settings stay as they are."""
    task = asyncio.create_task(Reloader(loader, metrics).follow(apply)) if loader else None
    try:
        yield
    finally:
        if task:
            task.cancel()


class Reloader:
    """Nothing of an invalid edit is applied. Of a valid one, what needs a restart waits."""

    def __init__(self, loader: SettingsLoader, metrics: Metrics) -> None:
        self._running: Sections = loader.sections
        self._last_parsed: Sections = loader.sections
        self._good = loader
        self._good_files = loader.voice_files
        self._tried, self._tried_at = loader.file.version | self._good_files, 0.0
        self._reloads = Counter(
            "voxroute_settings_reloads",
            "Times that changed settings or voice files were taken up without a restart.",
            registry=metrics.registry,
        )
        self._refused = Gauge(
            "voxroute_settings_refused",
            "1 while the server keeps older settings than its file has, by cause: invalid or "
            "needs_restart.",
            ["cause"],
            registry=metrics.registry,
        )
        self._set_refusal(None)

    async def follow(self, apply: Apply) -> None:
        """Until cancelled."""
        before = self._tried
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await reload_asked.wait()
            now = await asyncio.to_thread(self._versions)
            # A file that has changed since the last look may still be being written.
            has_settled, before = now == before, now
            is_due = (
                self._refusal == _INVALID and time.monotonic() > self._tried_at + _RETRY_SECONDS
            )
            if reload_asked.is_set() or (has_settled and (now != self._tried or is_due)):
                reload_asked.clear()
                self._tried, self._tried_at = now, time.monotonic()
                await self._attempt(apply)

    def _versions(self) -> Versions:
        return versions(self._good.file.version) | self._voice_files()

    def _voice_files(self) -> Versions:
        return versions(
            file for each in self._last_parsed.values() for file in each.watched_files()
        )

    async def _attempt(self, apply: Apply) -> None:
        try:
            await self._reload(apply)
        except Exception as error:  # Whatever an engine's library raises, the server goes on.
            self._set_refusal(_INVALID)
            cause = error if isinstance(error, StartupError) else type(error).__name__
            logger.error("keeping the last good settings: %s", cause)
            logger.debug("the reload failed", exc_info=True)

    async def _reload(self, apply: Apply) -> None:
        loader = await asyncio.to_thread(self._good.reread)
        possible = self._last_parsed = without_restart(self._running, loader.sections)
        files = await asyncio.to_thread(self._voice_files)
        self._tried = loader.file.version | files  # The edit may name other files.
        changed_files = {file for file, _ in files.items() ^ self._good_files.items()}
        waiting = changed_keys(possible, loader.sections)
        if changes := changed_keys(self._running, possible) + ["voice files"] * bool(changed_files):
            await apply(Edit(self._running, possible, changed_files))
            self._reloads.inc()
            logger.info("reloaded %s", ", ".join(changes))
        elif not waiting:
            logger.info("the settings are read again, and are as before")
        self._good, self._good_files = loader, files
        self._set_refusal(_NEEDS_RESTART if waiting else None)
        if waiting:
            logger.warning("a restart is needed to change %s", ", ".join(waiting))

    def _set_refusal(self, refusal: str | None) -> None:
        self._refusal = refusal
        for cause in (_INVALID, _NEEDS_RESTART):
            self._refused.labels(cause).set(cause == refusal)
