"""Tool calls that were made together, and their results."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from voxroute.v1.conversation_pb2 import HistoryEntry, ToolResult
from voxroute_core.conversation.resume import entry_length

MAX_CALLS = 32
_CUT = " [cut short]"


@dataclass(eq=False)
class ToolRound:
    """It is kept or dropped whole, since chat APIs refuse a call or a result that is alone."""

    calls: dict[str, HistoryEntry] = field(default_factory=dict)
    results: dict[str, HistoryEntry] = field(default_factory=dict)
    """Both are by call id."""

    def __iter__(self) -> Iterator[HistoryEntry]:
        yield from self.calls.values()
        yield from self.results.values()

    @property
    def is_complete(self) -> bool:
        return len(self.results) == len(self.calls)

    @property
    def arguments_length(self) -> int:
        return sum(map(entry_length, self.calls.values()))

    def remove(self, entry_id: str) -> None:
        """A call's result goes with it."""
        self.calls = {key: call for key, call in self.calls.items() if call.id != entry_id}
        self.results = {
            key: result
            for key, result in self.results.items()
            if result.id != entry_id and key in self.calls
        }

    def cut_to(self, room: int) -> "ToolRound":
        """The longest results lose their ends. Arguments stay whole, as they must be JSON."""
        room -= self.arguments_length
        results = dict(self.results)
        shortest_first = sorted(results, key=lambda key: entry_length(results[key]))
        for done, key in enumerate(shortest_first):
            share = max(room // (len(results) - done), len(_CUT))
            if len(output := results[key].tool_result.output) > share:
                cut = ToolResult(call_id=key, output=output[: share - len(_CUT)] + _CUT)
                results[key] = HistoryEntry(id=results[key].id, tool_result=cut)
            room -= entry_length(results[key])
        return ToolRound(self.calls, results)
