import pytest

from tests.support.commands import run

pytestmark = pytest.mark.deploy


def test_a_pulled_engine_starts_offline_and_builds_nothing(tmp_path):
    env = {"VOXROUTE_CACHE_DIR": str(tmp_path / "cache")}
    pulled = run("pull", "piper", env=env)
    assert pulled.returncode == 0, pulled.stderr
    assert "building derived graphs" in pulled.stderr
    again = run("pull", "piper", env=env | {"HF_HUB_OFFLINE": "1"})
    assert again.returncode == 0, again.stderr
    assert "building" not in again.stderr


def test_what_cannot_be_pulled_is_named():
    pulled = run("pull", "pipper")
    assert pulled.returncode == 1
    assert "pipper: no such engine" in pulled.stderr
