"""What the chart makes of the values that `voxroute bench --calls` writes."""

import pytest
import yaml

from tests.clients.python.bench.sizings import carried, replica, sized
from tests.deploy.chart import CHART, REPOSITORY, render
from voxroute.cli.bench.sizing.chart import BAKED_PIPER_VOICES, DEFAULT_POOLS
from voxroute_backends.engines.piper.settings import PiperSettings

pytestmark = pytest.mark.deploy

HEART, LJ, CORI = "kokoro/af_heart", "piper/en_US-ljspeech-medium", "piper/en_GB-cori-high"


def replicas(manifest):
    deployments = manifest.of("Deployment").items()
    return {name.removeprefix("voxroute-"): each["spec"]["replicas"] for name, each in deployments}


def variables(manifest, pool):
    return {variable["name"] for variable in manifest.container(pool)["env"]}


def test_the_client_knows_the_charts_pools_and_the_images_voices():
    assert tuple(yaml.safe_load((CHART / "values.yaml").read_text())["backends"]) == DEFAULT_POOLS
    assert tuple(PiperSettings().voices) == BAKED_PIPER_VOICES


async def test_the_pods_are_those_that_were_sized(tmp_path):
    fleet = [replica(HEART, threads=4, cores=2.5, quality=80), replica(LJ, name="b", peak=400)]
    report = await sized(tmp_path, 400, [carried(LJ, 25), carried(HEART, 10)], fleet)
    manifest = render(report.sizing.values_file)
    assert replicas(manifest) == {"router": 4, "kokoro": 41}
    assert manifest.container("kokoro")["resources"] == {
        "requests": {"cpu": "2500m", "memory": "1152Mi"},
        "limits": {"memory": "2304Mi"},
    }
    assert manifest.container("router")["resources"] == {
        "requests": {"cpu": "540m", "memory": "320Mi"},
        "limits": {"memory": "640Mi"},
    }
    assert manifest.settings("kokoro")["threads"] == 4
    assert "VOXROUTE_THREADS" not in variables(manifest, "kokoro")

    switch = {"kokoro": {"enabled": False}, "piper": {"enabled": True}}
    manifest = render(report.sizing.values_file, backends=switch)
    assert replicas(manifest) == {"router": 4, "piper": 17}
    assert "HF_HOME" not in variables(manifest, "piper")


async def test_piper_loads_the_measured_voices_although_its_image_lacks_one(tmp_path):
    report = await sized(tmp_path, 10, [carried(CORI, 10)], [replica(LJ, CORI)])
    manifest = render(report.sizing.values_file)
    assert replicas(manifest) == {"router": 2, "piper": 2}
    voices = manifest.settings("piper")["piper"]["voices"]
    assert [f"piper/{name}" for name in voices] == [LJ, CORI]
    assert "HF_HOME" in variables(manifest, "piper")


async def test_a_gpu_gets_a_pool_of_its_own(tmp_path):
    results, fleet = [carried(HEART, 30, hardware="cuda")], [replica(HEART, on="CUDA")]
    manifest = render((await sized(tmp_path, 60, results, fleet)).sizing.values_file)
    assert replicas(manifest) == {"router": 2, "kokoro-gpu": 3}
    container = manifest.container("kokoro-gpu")
    assert container["image"].startswith(f"{REPOSITORY}/kokoro-cuda:")
    assert container["resources"]["limits"]["nvidia.com/gpu"] == 1


async def test_an_engine_from_elsewhere_needs_only_its_image(tmp_path):
    sizing = (await sized(tmp_path, 5, [carried("my_tts/a", 5)], [replica("my_tts/a")])).sizing
    assert "set backends.my-tts.image" in sizing.values
    manifest = render(sizing.values_file, backends={"my-tts": {"image": "mine:1"}})
    assert manifest.container("my-tts")["args"][:2] == ["backend", "my_tts"]
