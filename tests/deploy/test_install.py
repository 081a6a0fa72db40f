"""The chart against a real API server that enforces the `restricted` Pod Security level."""

from collections import Counter

import pytest
import yaml

from tests.deploy.chart import CHART, EXAMPLES, REPOSITORY, selects
from tests.deploy.control_plane import control_plane, wait_until

pytestmark = pytest.mark.deploy

# Stand-ins that take any spec. They let the examples install, and check nothing in those objects.
CUSTOM_KINDS = {
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "ScaledObject": "keda.sh/v1alpha1",
    "GRPCRoute": "gateway.networking.k8s.io/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
}
IMAGES = {
    "defaults": {"router", "kokoro", "piper"},
    "cpu": {"router", "kokoro", "piper"},
    "mixed-gpu": {"router", "kokoro", "piper", "kokoro-cuda", "qwen3-cuda"},
    "air-gapped": {"router", "kokoro", "piper", "supertonic"},
}


def definition(kind, api_version):
    (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as plane:
        plane.create(*(definition(*item) for item in CUSTOM_KINDS.items()))
        plane.run("kubectl", "wait", "crd", "--all", "--for=condition=Established")
        yield plane


def restricted_namespace(cluster, name):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    metadata = {"name": name, "labels": labels}
    cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    assert wait_until(lambda: cluster.get("serviceaccounts", name))
    return name


def current_pods(cluster, namespace):
    """Of each Deployment's latest revision, once all have some. Helm succeeds without any."""

    def revision(item):
        return item["metadata"].get("annotations", {}).get("deployment.kubernetes.io/revision")

    def owned(owner, items):
        uid = owner["metadata"]["uid"]
        return [
            i for i in items if uid in (o["uid"] for o in i["metadata"].get("ownerReferences", ()))
        ]

    def look():
        items, found = cluster.get("deployments,replicasets,pods", namespace), {}
        for deployment in (item for item in items if item["kind"] == "Deployment"):
            if (
                deployment["status"].get("observedGeneration")
                != deployment["metadata"]["generation"]
            ):
                return None
            sets = [s for s in owned(deployment, items) if revision(s) == revision(deployment)]
            found[deployment["metadata"]["name"]] = [pod for s in sets for pod in owned(s, items)]
        return found if all(found.values()) else None

    pods = wait_until(look, 60)
    assert pods, [event["message"] for event in cluster.get("events", namespace)]
    return pods


def images(pods):
    containers = (pod["spec"]["containers"][0] for some in pods.values() for pod in some)
    return {container["image"].rpartition("/")[2] for container in containers}


@pytest.mark.parametrize("example", [None, *EXAMPLES], ids=lambda e: e.stem if e else "defaults")
def test_install_upgrade_and_roll_back(cluster, example):
    namespace = restricted_namespace(cluster, example.stem if example else "defaults")
    values = f"--values={example}" if example else f"--set=image.repository={REPOSITORY}"
    first = {f"{name}:0.1.0" for name in IMAGES[namespace]}

    def helm(*arguments):
        return cluster.run("helm", *arguments, f"--namespace={namespace}")

    helm("install", "tts", CHART, values)
    pods = current_pods(cluster, namespace)
    assert images(pods) == first
    for budget in cluster.get("poddisruptionbudgets", namespace):
        selector = budget["spec"]["selector"]["matchLabels"]
        covered = {name for name, some in pods.items() if selects(selector, some[0])}
        assert covered == {budget["metadata"]["name"]}

    # `helm test` would wait for a node to run this Pod.
    test_pod = helm("get", "hooks", "tts")
    assert yaml.safe_load(test_pod)["kind"] == "Pod"
    cluster.run("kubectl", "create", "-n", namespace, "--warnings-as-errors", "-f-", stdin=test_pod)

    pool = "--set=backends.more.engine=pocket"
    helm("upgrade", "tts", CHART, values, "--set=image.tag=next", pool)
    upgraded = {f"{name}:next" for name in {*IMAGES[namespace], "pocket"}}
    assert images(current_pods(cluster, namespace)) == upgraded

    helm("rollback", "tts")
    assert images(current_pods(cluster, namespace)) == first


def test_the_gpu_example_makes_every_optional_object(cluster):
    namespace = restricted_namespace(cluster, "optional")
    cluster.run(
        *(
            "helm",
            "install",
            "tts",
            CHART,
            "-n",
            namespace,
            "-f",
            CHART / "examples/mixed-gpu.yaml",
        ),
        "--set=backends.piper.autoscaling.mode=hpa-saturation",
    )
    made = cluster.get(",".join([*CUSTOM_KINDS, "hpa", "networkpolicies"]), namespace)
    assert Counter(item["kind"] for item in made) == dict.fromkeys(CUSTOM_KINDS, 1) | {
        "ScaledObject": 2,
        "HorizontalPodAutoscaler": 2,
        "NetworkPolicy": 2,
    }


def test_the_level_is_enforced_so_a_root_pod_would_be_missed(cluster):
    namespace = restricted_namespace(cluster, "root")
    cluster.run(
        *("helm", "install", "tts", CHART, "-n", namespace, f"--set=image.repository={REPOSITORY}"),
        "--set=defaults.podSecurityContext.runAsUser=0",
    )
    assert wait_until(
        lambda: any(
            "violates PodSecurity" in e["message"] for e in cluster.get("events", namespace)
        )
    )
    assert not cluster.get("pods", namespace)
