"""The targets that depend on the CPU's vector units."""

from dataclasses import dataclass
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

X86_UNITS = {"avx512bf16", "amx-bf16", "avx512vnni", "avxvnni", "amx-int8"}


@dataclass(frozen=True)
class Targets:
    column: str
    sooner: dict[str, float]
    """First audio, against the engine's usual library."""
    faster: dict[str, float]
    """A long text, likewise."""
    more_streams: float
    """Of Kokoro's, against the last release."""


def _targets():
    """On x86 the CPU itself is asked, so that `make bench-avx2` gets its own targets."""
    features, cpus = get_host_cpu_features(), Path("/proc/cpuinfo")
    on_arm = cpus.exists() and "bf16" in cpus.read_text().split()
    if not (on_arm or any(map(features.get, X86_UNITS))):
        return Targets("with AVX2", {"kokoro": 12, "piper": 5}, {"kokoro": 4, "piper": 1.6}, 1.4)
    column, faster = ("with AMX", 6) if features.get("amx-int8") else ("with VNNI", 4.5)
    return Targets(column, {"kokoro": 14, "piper": 5}, {"kokoro": faster, "piper": 1.8}, 1.5)


TARGETS = _targets()
