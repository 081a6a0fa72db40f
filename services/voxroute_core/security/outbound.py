"""Keeps libraries from making connections that the operator did not ask for."""

import os


def disable_library_telemetry() -> None:
    """Call it before they are imported, which is when they read these."""
    for name in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
        os.environ.setdefault(name, "1")
