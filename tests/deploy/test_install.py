"""The chart against a real API server that enforces the `restricted` Pod Security level."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial

import pytest
import yaml

from tests.deploy.chart import CHART, EXAMPLES, REPOSITORY, selects
from tests.deploy.control_plane import control_plane, restricted_namespace, wait_until

pytestmark = pytest.mark.deploy

# Stand-ins that take any spec. They let the examples install, and check nothing in those objects.
CUSTOM_KINDS = {
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "ScaledObject": "keda.sh/v1alpha1",
    "GRPCRoute": "gateway.networking.k8s.io/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
    "BackendTrafficPolicy": "gateway.envoyproxy.io/v1alpha1",
}
IMAGES = {
    "defaults": {"router", "kokoro", "piper"},
    "cpu": {"router", "kokoro", "piper"},
    "mixed-gpu": {"router", "kokoro", "piper", "kokoro-cuda", "qwen3-cuda"},
    "air-gapped": {"router", "kokoro", "piper", "supertonic"},
}


def definition(kind, api_version):
    (group, version), plural = api_version.split("/"), re.sub("ys$", "ies", f"{kind.lower()}s")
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


def keyed(pods):
    """The Deployments whose Pods send the backend key, or require it."""
    names = {"VOXROUTE_BACKEND_API_KEY", "VOXROUTE_API_KEYS"}
    return {
        name
        for name, some in pods.items()
        if any(v["name"] in names for v in some[0]["spec"]["containers"][0].get("env", ()))
    }


def generated_key(cluster, namespace):
    get = "kubectl", "get", "-n", namespace, "secret/tts-voxroute-backend-key", "--ignore-not-found"
    return base64.b64decode(cluster.run(*get, "-ojsonpath={.data.key}")).decode()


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
    key = generated_key(cluster, namespace)
    assert bool(key) == (namespace in ("defaults", "cpu"))
    assert keyed(pods) == set(pods)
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
    pods = current_pods(cluster, namespace)
    assert images(pods) == upgraded
    assert keyed(pods) == set(pods)
    assert generated_key(cluster, namespace) == key

    helm("rollback", "tts")
    assert images(current_pods(cluster, namespace)) == first
    assert generated_key(cluster, namespace) == key


@pytest.fixture
def keyless_chart(tmp_path):
    """As version 0.1.0 was by default."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    (chart / "templates/backend-key.yaml").unlink()
    settings = chart / "templates/_settings.tpl"
    key_variables = r"(?m)^(VOXROUTE_BACKEND_API_KEY|BACKEND_KEY|VOXROUTE_API_KEYS):.*"
    settings.write_text(re.sub(key_variables, "", settings.read_text()))
    return chart


def test_pools_require_the_key_only_once_every_router_sends_it(cluster, keyless_chart):
    namespace = restricted_namespace(cluster, "keyless")
    helm = partial(cluster.run, "helm", "-n", namespace)
    upgrade = partial(helm, "upgrade", "tts", CHART, "--reuse-values")
    helm("install", "tts", keyless_chart, f"--set=image.repository={REPOSITORY}")
    pods = current_pods(cluster, namespace)
    assert not keyed(pods)

    for _ in range(2):
        assert "ONE MORE STEP" in upgrade()
        assert keyed(current_pods(cluster, namespace)) == {"tts-voxroute-router"}
    key = generated_key(cluster, namespace)

    # With no node, the rollout does not end by itself.
    (old,) = pods["tts-voxroute-router"][0]["metadata"]["ownerReferences"]
    cluster.run("kubectl", "delete", "-n", namespace, f"rs/{old['name']}", "--cascade=foreground")
    assert "ONE MORE STEP" not in upgrade()
    assert keyed(current_pods(cluster, namespace)) == set(pods)

    helm("rollback", "tts", "1")
    assert not keyed(current_pods(cluster, namespace))
    assert generated_key(cluster, namespace) == key
    upgrade()
    assert generated_key(cluster, namespace) == key


def test_an_install_that_makes_its_namespace_gets_a_key_of_its_own(cluster):
    install = "helm", "install", "tts", CHART, f"--set=image.repository={REPOSITORY}"
    for namespace in "new", "newer":
        cluster.run(*install, "-n", namespace, "--create-namespace")
    assert re.fullmatch("[A-Za-z0-9]{48}", generated_key(cluster, "new"))
    assert generated_key(cluster, "new") != generated_key(cluster, "newer")


def test_a_rendered_chart_makes_its_key_once_with_a_job(cluster, tmp_path):
    namespace, name = restricted_namespace(cluster, "rendered"), "tts-voxroute-backend-key"
    kubectl = partial(cluster.run, "kubectl", "-n", namespace)
    rendered = cluster.run(
        *("helm", "template", "tts", CHART, "-n", namespace, "--skip-tests"),
        f"--set=image.repository={REPOSITORY}",
    )
    kubectl("apply", "-f-", stdin=rendered)
    pods = current_pods(cluster, namespace)
    assert keyed(pods) == set(pods)

    def job_pods():
        return json.loads(kubectl("get", "pods", f"--selector=job-name={name}", "-ojson"))["items"]

    (pod,) = wait_until(job_pods)
    (container,) = pod["spec"]["containers"]
    secret, account = container["args"]
    assert account in (mount["mountPath"] for mount in container["volumeMounts"])
    shutil.copy(cluster.authority, tmp_path)
    (tmp_path / "namespace").write_text(namespace)

    def run_as(account):
        (tmp_path / "token").write_text(kubectl("create", "token", account).strip())
        api = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port)}
        command = [sys.executable, *container["command"][1:], secret, tmp_path]
        result = subprocess.run(command, env=os.environ | api, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    status, output = run_as("default")
    assert status == 1
    assert output.startswith(f"cannot create the Secret {name}: 403")
    assert run_as(pod["spec"]["serviceAccountName"]) == (0, "")
    key = generated_key(cluster, namespace)
    assert re.fullmatch("[0-9a-f]{48}", key)

    kubectl("apply", "-f-", stdin=rendered)
    assert run_as(pod["spec"]["serviceAccountName"]) == (0, "")
    assert generated_key(cluster, namespace) == key


def test_turning_autoscaling_on_keeps_a_pools_pods(cluster):
    namespace, pool = restricted_namespace(cluster, "autoscaled"), "deployment/tts-voxroute-piper"
    helm = partial(cluster.run, "helm", "-n", namespace)
    kubectl = partial(cluster.run, "kubectl", "-n", namespace)

    def replicas_after_upgrade():
        autoscaled = "--set=backends.piper.autoscaling.mode=hpa-cpu"
        helm("upgrade", "tts", CHART, "--reuse-values", autoscaled)
        return int(kubectl("get", pool, "-ojsonpath={.spec.replicas}"))

    helm("install", "tts", CHART, f"--set=image.repository={REPOSITORY},backends.piper.replicas=6")
    assert [replicas_after_upgrade(), replicas_after_upgrade()] == [6, 6]
    kubectl("scale", pool, "--replicas=8")  # As the autoscaler does.
    assert replicas_after_upgrade() == 8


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
        "--set=ingress.grpc.host=tts.test,ingress.http.host=tts.test",
    )
    made = cluster.get(",".join([*CUSTOM_KINDS, "hpa", "ingresses", "networkpolicies"]), namespace)
    assert Counter(item["kind"] for item in made) == dict.fromkeys(CUSTOM_KINDS, 1) | {
        "ScaledObject": 2,
        "HorizontalPodAutoscaler": 2,
        "Ingress": 2,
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
