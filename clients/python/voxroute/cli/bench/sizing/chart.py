"""A sizing as values of the Helm chart."""

import re
from importlib.metadata import distribution
from typing import Any

from voxroute.cli.bench.results import MeasuredReplica, Size, SizedPool, Sizing

DEFAULT_POOLS = ("kokoro", "piper")
BAKED_PIPER_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")


def pool_name(engine: str, hardware: str) -> str:
    """A GPU gets a pool of its own, since the default ones are for CPUs."""
    name = re.sub("[^a-z0-9]+", "-", engine.lower())
    return name if hardware == "cpu" else f"{name}-gpu"


def has_image(engine: str) -> bool:
    return engine in distribution("voxroute").entry_points.select(group="voxroute.engines").names


def voices_to_download(replica: MeasuredReplica) -> list[str]:
    return [name for name in _piper_voices(replica) if name not in BAKED_PIPER_VOICES]


def chart_values(sizing: Sizing) -> dict[str, Any]:
    assert sizing.router
    backends = {
        pool.name: {"enabled": pool is sizing.pools[0], **_pool(pool)} for pool in sizing.pools
    }
    backends |= {name: {"enabled": False} for name in DEFAULT_POOLS if name not in backends}
    return {"router": _workload(sizing.router.size), "backends": backends}


def _pool(pool: SizedPool) -> dict[str, Any]:
    replica = pool.measured
    values: dict[str, Any] = {"engine": replica.engine, **_workload(pool.size)}
    values["settings"] = {"threads": replica.threads}
    if voices := _piper_voices(replica):
        values["settings"]["piper"] = {"voices": voices}
    if voices_to_download(replica):
        values["cache"] = {"emptyDir": {}}
    if replica.hardware == "cuda":
        values["gpu"] = True
    return values


def _piper_voices(replica: MeasuredReplica) -> list[str]:
    """Piper has only the voices that its settings name. Other engines have all of a model's."""
    is_piper = replica.engine == "piper"
    return [voice.partition("/")[2] for voice in replica.loaded_voices] if is_piper else []


def _workload(size: Size) -> dict[str, Any]:
    cpu = int(size.cpu) if size.cpu == int(size.cpu) else f"{size.cpu * 1000:.0f}m"
    return {
        "replicas": size.replicas,
        "resources": {
            "requests": {"cpu": cpu, "memory": f"{size.memory_request_mib}Mi"},
            "limits": {"memory": f"{size.memory_limit_mib}Mi"},
        },
    }
