"""The order of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voxroute.cli.bench.call import Caller
from voxroute.cli.bench.conversation_load import find_conversations
from voxroute.cli.bench.load import find_capacity
from voxroute.cli.bench.results import BackendResult, Report
from voxroute.cli.bench.single_calls import Recordings, SingleCalls
from voxroute.cli.bench.terminal import Steps
from voxroute.client import Client
from voxroute.errors import VoxrouteError

if TYPE_CHECKING:
    from voxroute.cli.bench.quality import Scorer


@dataclass
class Run:
    """Fills in the report as it goes, so one that is interrupted keeps what it has."""

    report: Report
    scorer: "Scorer | None"
    recordings: dict[int, Recordings] = field(default_factory=dict)
    """By the backend's place in the report."""

    async def measure(self, client: Client, steps: Steps) -> None:
        """Load comes after every lone call, since backends may share a machine."""
        phases = [("one call at a time", self._one_at_a_time)]
        if self.report.plan.max_streams:
            phases.append(("under load", self._under_load))
        places = [i for i, result in enumerate(self.report.backends) if not result.errors]
        for phase, measure in phases:
            for done, place in enumerate(places):
                result = self.report.backends[place]
                steps.begin(f"{result.name}: {phase}", done, len(places))
                await measure(client, place, steps.detail)

    def score(self, steps: Steps) -> None:
        """After all timing, since the models would take the CPU from servers on this machine."""
        for done, (place, recordings) in enumerate(self.recordings.items()):
            result = self.report.backends[place]
            if self.scorer and result.sentences:
                steps.begin(f"{result.name}: quality", done, len(self.recordings))
                self.scorer.score(result, recordings.pcm, steps.detail)

    async def _one_at_a_time(self, client: Client, place: int, show: Callable[[str], None]) -> None:
        result = self.report.backends[place]
        recordings = self.recordings[place] = Recordings()
        single_calls = SingleCalls(
            _caller(client, result), self.report.plan, result, recordings, show
        )
        stages = {
            "first audio": single_calls.first_audio,
            "word by word": single_calls.written,
            "text lengths": single_calls.lengths,
            "long sentence": single_calls.long_sentence,
            "samples": single_calls.samples,
        }
        for name, stage in stages.items():
            show(name)
            try:
                await stage()
            except VoxrouteError as error:
                result.errors.append(f"{name}: {error}")
            if not result.sentences:
                return

    async def _under_load(self, client: Client, place: int, show: Callable[[str], None]) -> None:
        result = self.report.backends[place]
        if result.sentences:
            caller, plan = _caller(client, result), self.report.plan
            await find_conversations(caller, plan, result, show)
            # A conversation speaks for over half of its time, so this is close, and saves levels.
            await find_capacity(caller, plan, result, show, start=(result.conversations or 0) // 2)


def _caller(client: Client, result: BackendResult) -> Caller:
    return Caller(client, result.voice, result.hardware)
