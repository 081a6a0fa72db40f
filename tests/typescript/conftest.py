import pytest

from tests.typescript.project import Project
from voxroute.stack import LocalStack


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return Project.install(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def piper():
    """The address of a router in front of Piper."""
    with LocalStack() as stack:
        with pytest.MonkeyPatch.context() as patch:  # Piper's noise cannot be seeded.
            patch.setenv("VOXROUTE_PIPER_NOISE_SCALE", "0")
            patch.setenv("VOXROUTE_PIPER_NOISE_W_SCALE", "0")
            router = stack.start(["piper"])
        yield router.address
