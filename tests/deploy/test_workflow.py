"""The GitHub Actions workflow, and its agreement with the Dockerfile and the program."""

import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.deploy

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / ".github/workflows/ci.yaml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]
IMAGES = JOBS["images"]["strategy"]["matrix"]["image"]
VOXROUTE = distribution("voxroute")


def test_actionlint_accepts_the_workflow():
    result = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr


def test_every_engine_has_an_image_and_a_place_for_its_weights():
    components = {"router", *VOXROUTE.entry_points.select(group="voxroute.engines").names}
    stages = re.findall(r"AS weights-(\w+)", (ROOT / "deploy/docker/Dockerfile").read_text())

    assert {image for image in IMAGES if not image.endswith("-cuda")} == components
    assert set(stages) - {"baked", "volume"} == components


@pytest.mark.parametrize("image", IMAGES)
def test_the_lock_file_gives_each_image_its_packages(image, tmp_path):
    component, _, variant = image.partition("-")
    arguments = {"COMPONENT": component, "VARIANT": variant or "cpu", "EXTRAS": ""}
    uv_folder = (ROOT / os.environ.get("UV", ".tools/bin/uv")).parent
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), str(uv_folder), os.defpath]),
        "UV_PROJECT_ENVIRONMENT": str(tmp_path / "environment"),
    }

    result = subprocess.run(
        [
            *("deploy/docker/install.sh", "--dry-run", "--offline"),
            "--python-platform=x86_64-manylinux_2_39",
        ],
        cwd=ROOT,
        env=arguments | environment,
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
    packages = set(re.findall(r"^ \+ ([\w-]+)", result.stderr, re.MULTILINE))
    assert "voxroute" in packages
    assert ("torch" in packages) == (component in {"chattts", "inflect", "mms", "pocket", "qwen3"})
    if variant:
        assert "nvidia-cuda-runtime" in packages
    if image == "kokoro-cuda":
        assert packages & {"onnxruntime", "onnxruntime-gpu"} == {"onnxruntime-gpu"}
    if component == "qwen3":
        assert {"qwentts-cpp-python", "nvidia-cuda-runtime-cu12", "nvidia-cublas-cu12"} <= packages


@pytest.mark.parametrize(("tag", "code"), [(f"v{VOXROUTE.version}", 0), ("v0.0.9", 1)])
def test_only_the_tag_of_this_version_is_published(tag, code):
    script = JOBS["version"]["steps"][-1]["run"]
    environment = os.environ | {"GITHUB_REF_NAME": tag}

    assert subprocess.run(["bash", "-ec", script], cwd=ROOT, env=environment).returncode == code
    assert {"checks", "version"} <= set(JOBS["images"]["needs"])
