"""Tells that files have changed, without reading them."""

from collections.abc import Iterable
from pathlib import Path

Versions = dict[Path, tuple[int, ...] | None]


def versions(files: Iterable[Path]) -> Versions:
    """Links are followed, so a swap of the one that Kubernetes mounts is seen."""
    return {file: _version(file) for file in files}


def _version(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
