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
    kokoro_streams: int


def _has_bf16_or_vnni():
    """On x86 the CPU itself is asked, so that `make bench-avx2` gets its own targets."""
    cpus = Path("/proc/cpuinfo")
    on_arm = cpus.exists() and "bf16" in cpus.read_text().split()
    return on_arm or any(map(get_host_cpu_features().get, X86_UNITS))


TARGETS = (
    Targets("with bf16 or VNNI", {"kokoro": 10, "piper": 4}, {"kokoro": 3, "piper": 1.5}, 6)
    if _has_bf16_or_vnni()
    else Targets(
        "without bf16 or VNNI", {"kokoro": 6, "piper": 3}, {"kokoro": 1.4, "piper": 1.1}, 3
    )
)
