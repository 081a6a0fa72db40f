"""What a call counts for against a replica."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from voxroute.v1 import backend_pb2
from voxroute_core.routing.prediction import ScoredOffer


class Demand(Protocol):
    """All that routing asks of a call."""

    @property
    def talk_share(self) -> float:
        """The share of the time for which it is expected to need speech."""

    @property
    def is_starting(self) -> bool:
        """A listener waits for the first audio of its stream."""

    @property
    def is_computing(self) -> bool: ...

    @property
    def is_speaking(self) -> bool:
        """A stream of it is under way, and must be kept ahead of its listener."""


@dataclass(frozen=True, eq=False)
class Reservation:
    router_id: str
    stream_id: str
    chosen: ScoredOffer
    batch: bool
    demand: Demand

    @property
    def address(self) -> str:
        return self.chosen.replica.address

    @property
    def engine(self) -> str:
        return self.chosen.replica.catalog.engine

    @cached_property
    def audio_rate(self) -> float:
        """Seconds of the engine's audio for each that is heard. Stretching changes it."""
        usual = self._cost.real_time_factor
        return self.chosen.prediction.real_time_factor / usual if usual else 1.0

    def stream_load(self) -> backend_pb2.StreamLoad | None:
        """What it asks of its replica at this moment, if anything."""
        demand, chosen = self.demand, self.chosen
        is_speaking = demand.is_speaking and not self.batch
        if not (is_speaking or demand.is_computing):
            return None
        pending_ms = 0.0
        if is_speaking and demand.is_starting:
            waiting_ms = chosen.prediction.queue_ms + chosen.replica.network_ms
            pending_ms = chosen.prediction.first_audio_ms - waiting_ms
            if chosen.replica.catalog.capabilities.prepares_aside:
                pending_ms -= chosen.prediction.prepare_ms
        return backend_pb2.StreamLoad(
            router_id=self.router_id,
            stream_id=self.stream_id,
            utilization=chosen.prediction.real_time_factor if is_speaking else 0,
            pending_ms=pending_ms,
            longest_step_ms=self._cost.longest_step_ms if demand.is_computing else 0,
        )

    @property
    def _cost(self) -> backend_pb2.Cost:
        return self.chosen.replica.costs[self.chosen.offer.cost_profile]
