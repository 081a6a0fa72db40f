"""The checks run on an emulated node, or on the cluster of the kubeconfig in TEST_KUBECONFIG."""

import os

import pytest

from tests.cluster import versions
from tests.cluster.cluster import existing_cluster
from tests.cluster.emulated import emulated_cluster


@pytest.fixture(scope="session")
def today():
    return versions.today()


@pytest.fixture(scope="session")
def released():
    return versions.released()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, today, released):
    folder = tmp_path_factory.mktemp("cluster")
    if kubeconfig := os.environ.get("TEST_KUBECONFIG"):
        yield existing_cluster(kubeconfig, folder)
    else:
        archives = [*today.image_archives(), *released.image_archives()]
        with emulated_cluster(folder, archives) as emulated:
            yield emulated
