"""Sizing's part in a run: a look at the fleet before the load and after it, and the file."""

import asyncio
from collections import defaultdict
from pathlib import Path

import grpc

from voxroute.cli.bench.results import BackendResult, Report, SizedPool, SizedRouter, Sizing
from voxroute.cli.bench.sizing import chart, readings
from voxroute.cli.bench.sizing.arithmetic import pool_size, router_size
from voxroute.cli.bench.sizing.readings import CannotSizeError
from voxroute.cli.bench.sizing.router_cpu import ANSWER_SECONDS
from voxroute.cli.bench.sizing.values_file import values_file
from voxroute.cli.bench.summary import printable
from voxroute.cli.common import CommandError
from voxroute.cli.output import open_output
from voxroute.client import Client
from voxroute.errors import VoxrouteError
from voxroute.v1.router_pb2 import ListBackendsResponse


class Sizer:
    def __init__(self, report: Report, calls: int) -> None:
        self.sizing = report.sizing = Sizing(calls=calls)
        self._report = report
        self._before = ListBackendsResponse()
        self._pools: dict[str, list[BackendResult]] = defaultdict(list)

    async def begin(self, client: Client) -> None:
        """Refuses a fleet of which nothing can be sized, before it is loaded."""
        self._before = await _first_look(client)
        for result in self._report.backends:
            if not result.errors:
                self._pools[chart.pool_name(result.backend, result.hardware)].append(result)
        for name, (result, *_) in list(self._pools.items()):
            try:
                readings.check_sizable(result, readings.replicas_of(result, self._before))
            except CannotSizeError as error:
                self._leave_out(name, error)
        if not self._pools:
            raise CommandError(printable("; ".join(self.sizing.problems)))

    async def finish(self, client: Client) -> None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                after = await client.usage()
        except (VoxrouteError, TimeoutError):
            self.sizing.problems.append("The router did not answer after the load")
            return
        for name, results in sorted(self._pools.items(), key=lambda pool: -self._quality(pool[1])):
            try:
                replica = readings.measured_replica(results, self._before, after)
            except CannotSizeError as error:
                self._leave_out(name, error)
            else:
                size = pool_size(replica, self.sizing.calls)
                self.sizing.pools.append(SizedPool(name, replica, size))
        if self.sizing.pools:
            router = readings.measured_router(self._report.backends, after.usage)
            self.sizing.router = SizedRouter(router, router_size(router, self.sizing.calls))

    def write_values(self, path: Path) -> None:
        sizing = self.sizing
        if sizing.router:
            sizing.values_file, sizing.values = str(path), values_file(self._report, sizing)
            with open_output(str(path)) as file:
                file.write(sizing.values.encode())
            return
        if not sizing.problems:
            sizing.problems.append("The run was interrupted before the load had ended")
        if path.exists():
            sizing.problems.append(f"{path} is from an earlier run")

    def _leave_out(self, name: str, why: CannotSizeError) -> None:
        del self._pools[name]
        self.sizing.problems.append(f"{name} cannot be sized: {why}")

    def _quality(self, results: list[BackendResult]) -> int:
        """As the router ranks it, so that the pool which callers would get comes first."""
        wanted = {result.voice for result in results}
        voices = (
            v for replica in self._before.backends for v in replica.status.capabilities.voices
        )
        return max((voice.quality for voice in voices if voice.id in wanted), default=0)


async def _first_look(client: Client) -> ListBackendsResponse:
    try:
        fleet = await client.usage()
    except VoxrouteError as error:
        if error.code is not grpc.StatusCode.UNIMPLEMENTED:
            raise
        message = (
            f"--calls sizes the routers too, so it needs one, and {client.server} is a backend"
        )
        raise CommandError(message) from None
    if not fleet.HasField("usage"):
        raise CommandError(f"{client.server} is too old to report the CPU and memory for --calls")
    return fleet
