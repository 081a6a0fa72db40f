"""Runs that were sized from a made-up fleet, with no load."""

from pathlib import Path

from voxroute.cli.bench.results import BackendResult, ConversationLevel, Plan, Report
from voxroute.cli.bench.sizing.sizer import Sizer
from voxroute.v1.router_pb2 import ListBackendsResponse, Replica

MIB = 2**20


def replica(*voices, name="a", machine=None, cores=8, threads=2, peak=800, quality=50, on="CPU"):
    capabilities = {
        "engine": voices[0].partition("/")[0],
        "hardware": f"HARDWARE_{on}",
        "runtime": "onnx",
        "voices": [{"id": voice, "quality": quality} for voice in voices],
    }
    return Replica(
        status={
            "state": "BACKEND_STATE_READY",
            "capabilities": capabilities,
            "cpu_pools": [{"id": machine or name, "cores": cores}],
        },
        usage={
            "id": name,
            "processor": "Some CPU",
            "peak_memory_bytes": peak * MIB,
            "engine_threads": threads,
        },
    )


def carried(voice, most, then="refused", hardware="cpu", router_cores=0.002):
    """`then` is how the next level ended, if there was one."""
    outcomes = [(most, "gap_free")] * bool(most) + [(most + 1, then)] * bool(then)
    levels = [ConversationLevel(n, *[0] * 6, None, how, "", router_cores) for n, how in outcomes]
    engine = voice.partition("/")[0]
    return BackendResult(engine, voice, hardware, conversations=most, conversation_load=levels)


class Router:
    server = "router:50051"

    def __init__(self, replicas):
        self._replicas = replicas

    async def usage(self):
        usage = {"id": "router", "peak_memory_bytes": 125 * MIB}
        return ListBackendsResponse(backends=self._replicas, usage=usage)


async def sized(folder, calls, results, replicas, replicas_after=None):
    report = Report(
        voxroute_version="0",
        started_at="noon",
        server=Router.server,
        plan=Plan(load_seconds=120, calls=calls),
        backends=results,
    )
    sizer = Sizer(report, calls)
    await sizer.begin(Router(replicas))
    await sizer.finish(Router(replicas_after or replicas))
    sizer.write_values(Path(folder, "bench.values.yaml"))
    return report
