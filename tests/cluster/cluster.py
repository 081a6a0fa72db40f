"""What the checks need of a cluster whose nodes have the images."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.deploy.control_plane import Api


@dataclass(frozen=True)
class Cluster:
    api: Api
    address_of: Callable[[int], str]
    """From a Service's node port to the HOST:PORT at which this machine reaches it."""


def existing_cluster(kubeconfig, cache):
    """This machine must reach its first node's address, as it does with kind on Linux."""
    api = Api(kubeconfig, cache)
    addresses = api.get("nodes", "default")[0]["status"]["addresses"]
    host = next(entry["address"] for entry in addresses if entry["type"] == "InternalIP")
    return Cluster(api, lambda node_port: f"{host}:{node_port}")
