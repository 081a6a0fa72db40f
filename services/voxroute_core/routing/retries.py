"""Keeps retries from making a bad hour worse."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress

import grpc
from cachetools import TTLCache

from voxroute import VoxrouteError

BACKENDS_FAULT = (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNAVAILABLE)
_MOST_SAVED, _EARNED_PER_SEGMENT = 20.0, 0.1
_SUSPICION_SECONDS, _QUARANTINE_SECONDS, _MAX_TEXTS = 60, 300, 4096
_RECONNECT_SECONDS = 0.5


class Loss:
    """The end of a connection to a backend. It is a death, until the same process answers again."""

    def __init__(self) -> None:
        self._is_back = asyncio.Event()
        self.blamed_at = 0.0
        """When it was last held against a text."""

    @property
    def is_death(self) -> bool:
        return not self._is_back.is_set()

    def note_return(self) -> None:
        self._is_back.set()

    async def chance_to_return(self, since: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(since + _RECONNECT_SECONDS - time.monotonic()):
                await self._is_back.wait()


class LostError(VoxrouteError):
    def __init__(self, message: str, loss: Loss, *, on_text: bool) -> None:
        """`on_text` is in the moment in which the backend's engine took up the segment's text."""
        super().__init__(grpc.StatusCode.UNAVAILABLE, message, "BACKEND_LOST")
        self.loss, self.on_text = loss, on_text


class Retries:
    """Shared by all of a server's streams."""

    def __init__(self) -> None:
        self._saved = _MOST_SAVED
        self._suspects: TTLCache[bytes, Loss] = TTLCache(_MAX_TEXTS, _SUSPICION_SECONDS)
        self._deadly: TTLCache[bytes, Sequence[Loss]] = TTLCache(_MAX_TEXTS, _QUARANTINE_SECONDS)

    def count_success(self, text: str) -> None:
        self._saved = min(_MOST_SAVED, self._saved + _EARNED_PER_SEGMENT)
        if self._suspects:
            self._suspects.pop(_digest(text), None)

    def spend(self) -> bool:
        affordable = self._saved >= 1
        self._saved -= affordable
        return affordable

    def suspect(self, text: str, loss: Loss) -> None:
        """It may have killed a backend. A second death is proof enough."""
        earlier = self._suspects.get(_digest(text))
        if earlier and earlier.is_death and earlier is not loss:
            self.quarantine(text, [earlier, loss])
        self._suspects[_digest(text)] = loss

    def is_suspect(self, text: str) -> bool:
        loss = self._suspects.get(_digest(text)) if self._suspects else None
        return loss is not None and loss.is_death

    def quarantine(self, text: str, deaths: Sequence[Loss]) -> None:
        """It ends early if one of them turns out to be no death."""
        self._deadly[_digest(text)] = deaths

    def is_deadly(self, text: str) -> bool:
        losses = self._deadly.get(_digest(text)) if self._deadly else None
        return losses is not None and all(loss.is_death for loss in losses)

    async def chance_to_clear(self, text: str) -> None:
        """Waits while the losses that are held against the text may yet prove to be resets."""
        digest = _digest(text)
        for loss in filter(None, [self._suspects.get(digest), *self._deadly.get(digest, ())]):
            await loss.chance_to_return(loss.blamed_at)

    def refuse_deadly(self, text: str) -> None:
        if self.is_deadly(text):
            raise deadly_text_error(
                "two backends died while speaking this text, so it is refused for "
                f"{_QUARANTINE_SECONDS} s"
            )


def deadly_text_error(message: str) -> VoxrouteError:
    return VoxrouteError(grpc.StatusCode.ABORTED, message, "DEADLY_TEXT")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
