"""The last release's source, from this checkout's history, to run beside today's."""

import io
import os
import subprocess
import tarfile
from functools import cache
from pathlib import Path

RELEASE = "6fc3861"
_CHECKOUT = Path(__file__).parents[2]
_SOURCES = ("services", "router", "clients/python")
_ENTRY_POINTS = """[voxroute.commands]
backend = voxroute_backends.main:run
router = voxroute_router.main:run

[voxroute.engines]
kokoro = voxroute_backends.kokoro.engine:KokoroEngine
piper = voxroute_backends.piper.engine:PiperEngine
"""


@cache
def released_environment():
    """Variables under which `python -m voxroute` is the release. None in a shallow clone."""
    archive = subprocess.run(
        ["git", "-C", _CHECKOUT, "archive", RELEASE, *_SOURCES], capture_output=True
    )
    if archive.returncode:
        return None
    folder = _CHECKOUT / "build" / f"release-{RELEASE}"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    # Found first on the path, this hides the installed distribution's entry points.
    (metadata := folder / "services" / "voxroute-0.1.0.dist-info").mkdir(exist_ok=True)
    (metadata / "METADATA").write_text("Name: voxroute\nVersion: 0.1.0\n")
    (metadata / "entry_points.txt").write_text(_ENTRY_POINTS)
    return {"PYTHONPATH": os.pathsep.join(str(folder / source) for source in _SOURCES)}
