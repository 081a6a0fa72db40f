import pytest

from tests.support import fakes
from voxroute.cli.bench import texts


@pytest.fixture(autouse=True)
def fast_talkers(monkeypatch):
    """Load runs in real time, so the fake engines' sentences last under a second."""
    monkeypatch.setattr(fakes, "SECONDS_PER_WORD", 0.04)
    monkeypatch.setattr(texts, "WORDS_PER_SECOND", 200)
