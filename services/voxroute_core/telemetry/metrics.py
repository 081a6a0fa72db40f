"""The Prometheus metrics of every server. No label takes its value from a request."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping

import grpc
import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from voxroute_core.text.omission import OmissionKind

_LATENCY_BUCKETS = (0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2.5, 5, 10)
_RATIO_BUCKETS = (0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2, 4)


class Metrics:
    def __init__(self) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        self._saturation: Callable[[], Mapping[str, float]] = dict
        # First, so that a new engine's zeros are on the same page as its saturation.
        registry.register(_Saturation(self._survey_engines))
        ProcessCollector(namespace="voxroute", registry=registry)
        Gauge(
            "voxroute_tasks", "Tasks in the event loop. It falls when calls end.", registry=registry
        ).set_function(lambda: len(asyncio.all_tasks()))
        self.first_audio = Histogram(
            "voxroute_first_audio_seconds",
            "Time from a stream's first segment or excerpt to its first audible sample.",
            ["engine"],
            buckets=_LATENCY_BUCKETS,
            registry=registry,
        )
        self.first_text_to_audio = Histogram(
            "voxroute_first_text_to_audio_seconds",
            "Time from a live stream's first text to its first audible sample, with the writer's "
            "own time. Only the server that the client calls counts it.",
            ["engine"],
            buckets=_LATENCY_BUCKETS,
            registry=registry,
        )
        self.real_time_factor = Histogram(
            "voxroute_real_time_factor",
            "A backend's computing time, or a router's wait, over the length of a segment's audio.",
            ["engine"],
            buckets=_RATIO_BUCKETS,
            registry=registry,
        )
        self.audio_seconds = Counter(
            "voxroute_audio_seconds", "Audio sent to callers.", ["engine"], registry=registry
        )
        self.key_characters = Counter(
            "voxroute_key_characters",
            "Code points of the texts that were spoken, in whole or part, by the API key's name.",
            ["key"],
            registry=registry,
        )
        self.key_audio_seconds = Counter(
            "voxroute_key_audio_seconds",
            "Audio sent to callers, by the API key's name.",
            ["key"],
            registry=registry,
        )
        self.queued_segments = Gauge(
            "voxroute_queued_segments",
            "Segments that are waiting for an engine or being computed.",
            registry=registry,
        )
        self.active_streams = Gauge(
            "voxroute_active_streams", "Open Synthesize and HTTP speech calls.", registry=registry
        )
        self.active_conversations = Gauge(
            "voxroute_active_conversations", "Open Converse calls.", registry=registry
        )
        self.turns = Counter(
            "voxroute_turns",
            "Turns of conversations, by how they ended: finished, failed or interrupted.",
            ["outcome"],
            registry=registry,
        )
        self.omissions = Counter(
            "voxroute_omissions",
            f"Parts of texts that were left out, and SSML tags that were ignored, by kind: "
            f"{', '.join(OmissionKind)}.",
            ["kind"],
            registry=registry,
        )
        self.underruns = Counter(
            "voxroute_underruns",
            "Times that a real-time player would have run dry while there was text to speak.",
            ["engine"],
            registry=registry,
        )
        self.decisions = Counter(
            "voxroute_decisions",
            "Streams decided on, by outcome: fits, over_budget or refused.",
            ["engine", "outcome"],
            registry=registry,
        )
        self.budget_misses = Counter(
            "voxroute_budget_misses",
            "Streams whose first audio came later than their budget.",
            ["engine"],
            registry=registry,
        )
        self.failovers = Counter(
            "voxroute_failovers",
            "Streams moved off a backend, by cause: lost, stalled, failed or refused.",
            ["engine", "cause"],
            registry=registry,
        )
        self.step_downs = Counter(
            "voxroute_step_downs",
            "Conversations that left this engine's voice for a faster one, to keep their budget.",
            ["engine"],
            registry=registry,
        )
        self.shed = Counter(
            "voxroute_shed",
            "Streams refused for load, by reason: NO_CAPACITY, QUEUE_FULL or OVER_BUDGET.",
            ["reason"],
            registry=registry,
        )
        self.prediction_error = Histogram(
            "voxroute_prediction_error_ratio",
            "A stream's first-audio time over the predicted 95th percentile.",
            ["engine"],
            buckets=(0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2, 4),
            registry=registry,
        )
        self.errors = Counter(
            "voxroute_errors",
            "Calls, turns and HTTP requests that failed, by gRPC code.",
            ["code"],
            registry=registry,
        )
        self._start_at_zero()

    def report_saturation(self, by_engine: Callable[[], Mapping[str, float]]) -> None:
        self._saturation = by_engine

    def start_keys_at_zero(self, names: Iterable[str]) -> None:
        for name in names:
            self.key_characters.labels(name)
            self.key_audio_seconds.labels(name)

    def _start_at_zero(self) -> None:
        """Prometheus sees no increase in a series that first appears with its first event."""
        self.decisions.labels("", "refused")
        for outcome in ("finished", "failed", "interrupted"):
            self.turns.labels(outcome)
        for kind in OmissionKind:
            self.omissions.labels(kind)
        for reason in ("NO_CAPACITY", "QUEUE_FULL", "OVER_BUDGET"):
            self.shed.labels(reason)
        for code in grpc.StatusCode:
            if code is not grpc.StatusCode.OK:
                self.errors.labels(code.name)

    def _start_engine_at_zero(self, engine: str) -> None:
        for histogram in (self.first_audio, self.real_time_factor, self.prediction_error):
            histogram.labels(engine)
        for counter in (self.audio_seconds, self.underruns, self.budget_misses, self.step_downs):
            counter.labels(engine)
        for outcome in ("fits", "over_budget"):
            self.decisions.labels(engine, outcome)
        for cause in ("lost", "stalled", "failed", "refused"):
            self.failovers.labels(engine, cause)

    def _survey_engines(self) -> Mapping[str, float]:
        saturation = self._saturation()
        for engine in saturation:
            self._start_engine_at_zero(engine)
        return saturation


class _Saturation(Collector):
    def __init__(self, by_engine: Callable[[], Mapping[str, float]]) -> None:
        self._by_engine = by_engine

    def collect(self) -> Iterator[GaugeMetricFamily]:
        meaning = (
            "Open live calls, silent ones included, over the number of such calls that a replica "
            "would take, as a mean of the ready replicas. From 1, more are refused. A router also "
            "counts the cores that backends share."
        )
        gauge = GaugeMetricFamily("voxroute_saturation", meaning, labels=["engine"])
        for engine, share in self._by_engine().items():
            gauge.add_metric([engine], share)
        yield gauge
