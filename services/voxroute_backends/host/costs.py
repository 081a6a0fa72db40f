"""What speech costs on this machine, from warm-up and then from live traffic."""

import statistics
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from voxroute.v1 import backend_pb2

_WINDOW = 40
# The first audio is predicted from the last few, so that it follows a change within seconds.
_LATEST = 5
# The 95th percentile over the usual time. Whoever routes corrects it by the outcomes.
_SPREAD = 1.25
# A backend that was slow for a while may get no traffic with which to show that it has recovered.
_SLOW_SPELL_SECONDS = 5.0
# CPU time depends less on what else runs.
_COSTLY_SPELL_SECONDS = 60.0


@dataclass
class Measurement:
    """The engine's own time for one segment. Time spent on other segments is not in it, and a step
    on part of a lane counts for that part."""

    units: float
    """The segment's length over the engine's own speed."""
    stretch: float = 1.0
    """What the engine's audio was sped up by. The lengths below are from before that."""
    first_audio_seconds: float = 0.0
    compute_seconds: float = 0.0
    cpu_seconds: float = 0.0
    """Of all threads."""
    longest_step_seconds: float = 0.0
    audio_seconds: float = 0.0
    """From the first audible sample."""
    speech_seconds: float = 0.0
    """From the first audible sample to the last."""
    taken_at: float = 0.0

    @property
    def real_time_factor(self) -> float:
        return self.compute_seconds / self.audio_seconds


@dataclass(frozen=True)
class _Line:
    base: float
    slope: float

    @classmethod
    def through(cls, short: tuple[float, float], ordinary: tuple[float, float]) -> "_Line":
        """Noise must not give it a negative slope or a negative base."""
        (x0, y0), (x1, y1) = short, ordinary
        slope = min(max((y1 - y0) / (x1 - x0), 0.0), y1 / x1) if x1 > x0 else y1 / x1
        return cls(y1 - slope * x1, slope)

    def at(self, x: float) -> float:
        return self.base + self.slope * x


class CostModel:
    """Warm-up gives lines of cost over length, and live traffic scales them.

    So a run of greetings, which cost more for each second, does not pass for a slow machine.
    """

    def __init__(self, profile: str, short: Measurement, ordinary: Measurement) -> None:
        self._profile = profile
        self._warm_up = ordinary
        self._first_audio = _Line.through(
            (short.units, short.first_audio_seconds), (ordinary.units, ordinary.first_audio_seconds)
        )
        self._compute = _Line.through(
            (short.audio_seconds, short.compute_seconds),
            (ordinary.audio_seconds, ordinary.compute_seconds),
        )
        self._recent: deque[Measurement] = deque(maxlen=_WINDOW)
        self._recent_cpu: deque[Measurement] = deque(maxlen=_WINDOW)
        self.cost = self._estimate()

    @property
    def factor_at_warm_up(self) -> float:
        return self._warm_up.real_time_factor

    def expected_speech_seconds(self, units: float) -> float:
        known = [self._warm_up, *self._recent]
        return units * sum(m.speech_seconds for m in known) / sum(m.units for m in known)

    def cost_at(self, stretch: float) -> backend_pb2.Cost:
        """For audio that is played this much faster than the engine made it."""
        cost = backend_pb2.Cost()
        cost.CopyFrom(self.cost)
        cost.real_time_factor *= stretch
        return cost

    def observe(self, measurement: Measurement) -> None:
        measurement.taken_at = time.monotonic()
        self._recent.append(measurement)
        self._recent_cpu.append(measurement)
        self.cost = self._estimate()

    def forget_slow_spell(self, now: float) -> None:
        """Drops old measurements that were much slower than warm-up."""
        kept = [
            m for m in self._recent if now - m.taken_at < _SLOW_SPELL_SECONDS or self._is_usual(m)
        ]
        kept_cpu = [m for m in self._recent_cpu if now - m.taken_at < _COSTLY_SPELL_SECONDS]
        if len(kept) < len(self._recent) or len(kept_cpu) < len(self._recent_cpu):
            self._recent, self._recent_cpu = deque(kept, _WINDOW), deque(kept_cpu, _WINDOW)
            self.cost = self._estimate()

    def _is_usual(self, m: Measurement) -> bool:
        return m.first_audio_seconds <= _SPREAD * self._first_audio.at(
            m.units
        ) and m.compute_seconds <= _SPREAD * self._compute.at(m.audio_seconds)

    def _ordinary_audio(self, measurements: Iterable[Measurement]) -> float:
        """The seconds of ordinary sentences that were as much work at warm-up."""
        work = sum(self._compute.at(m.audio_seconds) for m in measurements)
        return work / self._warm_up.real_time_factor

    def _estimate(self) -> backend_pb2.Cost:
        known, known_cpu = [self._warm_up, *self._recent], [self._warm_up, *self._recent_cpu]
        ratios = (m.first_audio_seconds / self._first_audio.at(m.units) for m in known[-_LATEST:])
        # Low, since the router adds the time that other calls take.
        scale = _SPREAD * sorted(ratios)[min(len(known), _LATEST) // 3]
        steps = (m.longest_step_seconds for m in known if m.units >= self._warm_up.units / 2)
        return backend_pb2.Cost(
            profile=self._profile,
            first_audio_base_ms=self._first_audio.base * scale * 1000,
            first_audio_ms_per_unit=self._first_audio.slope * scale * 1000,
            real_time_factor=sum(m.compute_seconds for m in known) / self._ordinary_audio(known),
            cpu_seconds=sum(m.cpu_seconds for m in known_cpu) / self._ordinary_audio(known_cpu),
            unsteady=not all(map(self._is_usual, self._recent)),
            longest_step_ms=statistics.median(steps) * 1000,
        )
