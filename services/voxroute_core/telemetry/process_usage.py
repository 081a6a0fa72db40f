"""What this process runs on and has used, by which `voxroute bench` sizes Pods."""

import platform
import re
import resource
import sys
import time
import uuid
from functools import cache
from pathlib import Path

from voxroute.v1 import backend_pb2

_ID = uuid.uuid4().hex
_CPU_INFO = Path("/proc/cpuinfo")
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def process_usage(engine_threads: int = 0) -> backend_pb2.ProcessUsage:
    return backend_pb2.ProcessUsage(
        id=_ID,
        processor=_processor(),
        cpu_seconds=time.process_time(),
        peak_memory_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT_BYTES,
        engine_threads=engine_threads,
    )


@cache
def _processor() -> str:
    model = _CPU_INFO.exists() and re.search(r"model name\s*: (.+)", _CPU_INFO.read_text())
    return model[1] if model else platform.machine()
