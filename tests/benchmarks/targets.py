"""The targets that depend on the CPU's vector units."""

from dataclasses import dataclass
from pathlib import Path

# As Linux names them, on x86 and then on Arm.
BF16_OR_VNNI = {"avx512_bf16", "amx_bf16", "avx512_vnni", "avx_vnni", "amx_int8", "bf16"}


@dataclass(frozen=True)
class Targets:
    column: str
    sooner: dict[str, float]
    """First audio, against the engine's usual library."""
    faster: dict[str, float]
    """A long text, likewise."""
    kokoro_streams: int


def _has_bf16_or_vnni():
    cpus = Path("/proc/cpuinfo")
    return cpus.exists() and not BF16_OR_VNNI.isdisjoint(cpus.read_text().split())


TARGETS = (
    Targets("with bf16 or VNNI", {"kokoro": 10, "piper": 4}, {"kokoro": 3, "piper": 1.5}, 6)
    if _has_bf16_or_vnni()
    else Targets(
        "without bf16 or VNNI", {"kokoro": 6, "piper": 3}, {"kokoro": 1.4, "piper": 1.1}, 3
    )
)
