"""The snapshot that the policy decides over."""

import math
import time
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from voxroute.v1 import backend_pb2, reservations_pb2, speech_pb2
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.load import Load


@dataclass(frozen=True)
class Replica:
    """One backend process at one moment."""

    address: str
    state: backend_pb2.BackendState.ValueType
    catalog: Catalog
    costs: Mapping[str, backend_pb2.Cost]
    streams: Sequence[backend_pb2.StreamLoad] = ()
    warm_voices: Collection[str] = ()
    reservations: Sequence[reservations_pb2.Reservations] = ()
    cpu_pools: Mapping[str, float] = field(default_factory=dict)
    round_trip_ms: float = 0.0
    reported_at: float = field(default_factory=lambda: time.monotonic())
    next_report_by: float = math.inf

    @property
    def ready(self) -> bool:
        return self.state == backend_pb2.BACKEND_STATE_READY

    @property
    def goes_on(self) -> bool:
        """It speaks for streams that it already has."""
        return self.state not in (backend_pb2.BACKEND_STATE_DOWN, backend_pb2.BACKEND_STATE_LOADING)

    @property
    def network_ms(self) -> float:
        """Of a first audio. After a pause TCP starts slowly, and takes a second trip to send it."""
        return 2 * self.round_trip_ms

    @cached_property
    def pool(self) -> Hashable:
        """The same for replicas that differ only in speed and load."""
        return self.catalog.fingerprint, self.state, frozenset(self.warm_voices)

    @property
    def rivals(self) -> Sequence[backend_pb2.StreamLoad]:
        """The streams that a new one would share its lane with."""
        lanes = self.catalog.lanes
        return self.streams[lanes - 1 :: lanes]

    @cached_property
    def busy(self) -> float:
        """The lanes that the streams which are speaking now need."""
        return sum(stream.utilization for stream in self.streams)

    @cached_property
    def load(self) -> Load:
        """The lanes that its open calls need, at today's costs."""
        load = sum(map(self.priced, self.reservations), Load())
        reserving = {reservations.router_id for reservations in self.reservations}
        for stream in self.streams:
            if stream.utilization and router_of(stream) not in reserving:
                load += Load.of_call(stream.utilization)
        return load

    def priced(self, reservations: reservations_pb2.Reservations) -> Load:
        """In lanes."""
        load = Load()
        for speech in reservations.speech:
            if cost := self.costs.get(speech.profile):
                load += Load.of_speech(speech).priced(cost.real_time_factor)
        return load

    @cached_property
    def tolerated_load(self) -> float:
        limits = (r.tolerated_load for r in self.reservations if r.HasField("tolerated_load"))
        return min(limits, default=1.0)

    @cached_property
    def pace(self) -> float:
        """The real-time factor of its fastest path."""
        return min((cost.real_time_factor for cost in self.costs.values()), default=0.0)

    @cached_property
    def cores_per_lane(self) -> float:
        """On the path that most calls take. Others' figures may be from a quieter time."""
        cost = min(self.costs.values(), key=lambda cost: cost.cpu_seconds, default=None)
        return cost.cpu_seconds / cost.real_time_factor if cost and cost.real_time_factor else 0.0

    @cached_property
    def cores_in_use(self) -> float:
        computing = sum(stream.longest_step_ms > 0 for stream in self.streams)
        return min(computing, self.catalog.lanes) * self.cores_per_lane

    @property
    def segment_limit(self) -> int:
        """The longest segment to send now. Shorter ones hold up other streams for less."""
        limit = self.catalog.capabilities.max_segment_length
        rivals = max(len(self.streams), self.load.calls)
        return limit // 2 if rivals >= self.catalog.lanes else limit

    def status(self) -> backend_pb2.BackendStatus:
        """All but the capabilities, which are large and seldom change."""
        return backend_pb2.BackendStatus(
            state=self.state,
            costs=self.costs.values(),
            streams=self.streams,
            warm_voices=self.warm_voices,
            reservations=self.reservations,
            cpu_pools=(backend_pb2.CpuPool(id=id_, cores=n) for id_, n in self.cpu_pools.items()),
        )


@dataclass(frozen=True, slots=True)
class SharedCores:
    """A CPU pool, with all that a server knows to draw on it. Figures are in cores."""

    id: str
    cores: float
    capacity: float
    """Less than the cores if its backends get in each other's way."""
    load: Load
    busy: float
    """What the streams that are speaking now need."""
    in_use: float
    """By steps in progress."""
    tolerated_load: float


@dataclass(frozen=True, slots=True)
class Surveyed:
    """A replica, with what the server that decides knows of its surroundings."""

    replica: Replica
    shared_cores: Sequence[SharedCores] = ()
    displaced: Load = field(default_factory=Load)
    """Its part of the calls whose own replica has gone, in lanes."""
    calibration: tuple[float, float] = (1.0, 1.0)
    """What to multiply a prediction by when it is idle, and when it is not."""
    is_overdue: bool = False
    """It has missed a report, which is the first sign of a freeze or a partition."""

    @property
    def load(self) -> Load:
        return self.replica.load + self.displaced

    @property
    def saturation(self) -> float:
        """Of its lanes, or of the cores that it shares if that is more."""
        lanes = self.replica.catalog.lanes
        speaking = (Load.of_call(s.utilization) for s in self.replica.streams if s.utilization)
        own = max(self.load.saturation(lanes), sum(speaking, Load()).saturation(1) / lanes)
        return max([own, *(pool.load.saturation(pool.capacity) for pool in self.shared_cores)])


def router_of(stream: backend_pb2.StreamLoad | speech_pb2.PreparedSegment) -> str:
    """A rolling upgrade mixes in servers of 0.1.0, which have only the stream id's prefix."""
    return stream.router_id or stream.stream_id.partition("-")[0]
