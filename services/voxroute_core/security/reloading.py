"""Something read from files, and read again when they change."""

import logging
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from voxroute_core.base.errors import StartupError
from voxroute_core.base.files import versions

_Loaded = TypeVar("_Loaded")

logger = logging.getLogger(__name__)


class Reloading(Generic[_Loaded]):
    """`load` raises `ValueError` for files that it cannot use. Threads may share one."""

    def __init__(
        self, what: str, files: Iterable[Path | None], load: Callable[[], _Loaded]
    ) -> None:
        self._what = what
        self._files = [file for file in files if file]
        self._load = load
        self._lock = threading.Lock()
        self._versions = versions(self._files)
        try:
            self._loaded = load()
        except ValueError as error:
            raise StartupError(f"cannot load {what}: {error}") from None

    def current(self) -> _Loaded:
        """The last that was good: a certificate and its key are not replaced in one step."""
        with self._lock:
            if (now := versions(self._files)) != self._versions:
                self._versions = now
                try:
                    self._loaded = self._load()
                except ValueError as error:
                    logger.warning("keeping %s as before: %s", self._what, error)
                else:
                    logger.info("reloaded %s", self._what)
            return self._loaded
