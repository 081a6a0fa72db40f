"""Which changes of settings make new Pods."""

import pytest
import yaml

from tests.deploy.chart import CHART, render
from tools.reference.settings import named_sections
from voxroute_core.settings.server import ServerSettings

pytestmark = pytest.mark.deploy

RELOADING = yaml.safe_load((CHART / "files/reloading.yaml").read_text())


def setting(key):
    section, _, name = key.partition(".")
    value = ["gpu:1"] if key == "router.backends" else {"a": "b"}
    return {section: {name: value} if name else value}


def test_the_chart_lists_the_settings_that_reload():
    sections = [("", kind) for kind in ServerSettings.groups().values()]
    sections += [(f"{name}.", kind) for name, kind in named_sections().items()]
    keys = [prefix + key for prefix, kind in sections for key in kind.reloading_keys()]
    assert sorted(RELOADING) == sorted(keys)


@pytest.mark.parametrize(
    "key", [*RELOADING, "default_language", "router.playground", "piper.folder"]
)
def test_pods_are_replaced_unless_the_setting_reloads(key):
    before, after = render(), render(defaults={"settings": setting(key)})
    for name in ("router", "piper"):
        assert before.settings(name) != after.settings(name)
        assert (before.pod(name) == after.pod(name)) == (key in RELOADING)


def test_settings_are_mounted_so_that_the_kubelet_updates_them():
    for name in ("router", "piper"):
        mount = {"name": "settings", "mountPath": "/etc/voxroute/settings"}  # No subPath.
        assert mount in render().container(name)["volumeMounts"]
