import os
import time

import pytest
from hypothesis import settings

from tests.support.clock import Clock
from tests.support.servers import SETTINGS, Servers
from tools.kokoro_voices import VARIABLE, provide_voices

pytest.register_assert_rewrite("voxroute_backends.testing")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The developer's own settings must not reach the servers under test.
for name in [name for name in os.environ if name.startswith("VOXROUTE_") and name != VARIABLE]:
    del os.environ[name]


@pytest.fixture
async def servers():
    running = Servers()
    yield running
    await running.close()


@pytest.fixture
def no_phrase_cache(monkeypatch):
    """For a test that repeats a text, and needs an engine to speak it each time."""
    monkeypatch.setitem(SETTINGS, "phrase_cache_mb", 0)
    monkeypatch.setenv("VOXROUTE_PHRASE_CACHE_MB", "0")


@pytest.fixture
def clock(monkeypatch):
    """Ask for it before any server."""
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", clock.monotonic)
    return clock


@pytest.fixture(scope="session")
def kokoro_voices():
    """The folder of voice files, or None where they come from the hub."""
    return provide_voices() or None
