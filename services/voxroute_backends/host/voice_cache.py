"""Keeps what an engine has prepared: cloned, designed and on-demand voices."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Container
from functools import partial
from typing import Any

from cachetools import LRUCache

from voxroute_backends.engine import Description, Engine, Reference, VoiceInfo
from voxroute_backends.host.scheduler import Scheduler
from voxroute_backends.toolkit.memory import release_free_memory

Source = Reference | Description | None
Key = tuple[str, bytes]
"""A voice's name, and the digest of what a request brought to make it from."""

_TIMINGS_KEPT = 8


class VoiceCache:
    def __init__(self, engine: Engine[Any], scheduler: Scheduler, capacity: int) -> None:
        self._engine = engine
        self._scheduler = scheduler
        self._pinned: dict[Key, object] = {}
        self._recent: LRUCache[Key, object] = LRUCache(capacity)
        self._turn = asyncio.Lock()
        self._seconds: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_TIMINGS_KEPT))

    @property
    def warm_names(self) -> list[str]:
        return [name for name, digest in [*self._pinned, *self._recent] if not digest]

    def prepare_seconds(self, cost_profile: str) -> float:
        """The longest of the last few."""
        return max(self._seconds[cost_profile].copy(), default=0.0)

    def take_over(self, older: "VoiceCache", names: Container[str]) -> None:
        """What it holds for these voices, and its timings."""
        self._turn, self._seconds = older._turn, older._seconds
        for own, held in ((self._pinned, older._pinned), (self._recent, older._recent)):
            own.update({key: held[key] for key in list(held) if key[0] in names})

    async def pin(self, name: str, voice: VoiceInfo, source: Source) -> None:
        if (name, b"") not in self._pinned:
            self._pinned[name, b""] = await self.prepare(voice, source, batch=True)

    async def get(
        self,
        key: Key,
        voice: VoiceInfo,
        find_source: Callable[[], Awaitable[Source]],
        *,
        batch: bool,
    ) -> object:
        if key in self._pinned:
            return self._pinned[key]
        if key in self._recent:
            return self._recent[key]
        await self._turn.acquire()  # One at a time bounds the memory, and none is made twice.
        # Work that has begun cannot be stopped, so it keeps the turn even if its caller goes.
        making = asyncio.create_task(self._make(key, voice, find_source, batch))
        making.add_done_callback(self._end_turn)
        return await asyncio.shield(making)

    async def prepare(self, voice: VoiceInfo, source: Source, *, batch: bool) -> object:
        work = partial(self._timed, voice, source)
        if self._engine.prepares_aside:
            return await self._scheduler.call_aside(work)
        return await self._scheduler.call(
            work, self.prepare_seconds(voice.cost_profile), batch=batch
        )

    async def _make(
        self, key: Key, voice: VoiceInfo, find_source: Callable[[], Awaitable[Source]], batch: bool
    ) -> object:
        if key not in self._recent:
            self._recent[key] = await self.prepare(voice, await find_source(), batch=batch)
            if voice.on_demand:  # A whole model may have been dropped to make room.
                release_free_memory()
        return self._recent[key]

    def _end_turn(self, making: asyncio.Task[object]) -> None:
        self._turn.release()
        if not making.cancelled():
            making.exception()  # Marks it as seen, in case its caller has gone.

    def _timed(self, voice: VoiceInfo, source: Source) -> object:
        began = time.monotonic()
        prepared = self._engine.prepare(voice.name, source)
        self._seconds[voice.cost_profile].append(time.monotonic() - began)
        return prepared
