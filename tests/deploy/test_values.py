"""What values become, and which are refused."""

import importlib
import json
import re
import subprocess
from importlib.metadata import entry_points, version

import pytest
import yaml

from tests.deploy.chart import CHART, EXAMPLES, NAMESPACE, REPOSITORY, refusal, render, selects
from voxroute_core.settings.loader import ENGINE_ENTRY_POINTS, SettingsLoader
from voxroute_core.settings.section import Section
from voxroute_router.settings import RouterSettings

pytestmark = pytest.mark.deploy


def piper(**values):
    return {"backends": {"piper": values}}


def secret_key(name):
    return {"secretKeyRef": {"name": name, "key": "key"}}


def variables(container):
    return {v["name"]: v.get("value") or v["valueFrom"] for v in container["env"]}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"bakends": {}}, "bakends"),
        ({"router": {"replica": 3}}, "replica"),
        ({"defaults": {"shutdown": {"drainSecs": 3}}}, "drainSecs"),
        (piper(nodeSelecter={}), "nodeSelecter"),
        (piper(resources={"limit": {}}), "'limit'"),
        (piper(cache={"emptydir": {}}), "emptydir"),
        ({"backends": {"fast": {"engine": "kokorro"}}}, "kokorro"),
        ({"backends": {"fast": {"replicas": 1}}}, "'engine'"),
        ({"backends": {"router": {"engine": "piper"}}}, "'router'"),
        ({"backends": {"My_Pool": {"engine": "piper"}}}, "My_Pool"),
        ({"backends": {"p" * 60: {"engine": "piper"}}}, "over 63 characters"),
        ({"backends": {"kokoro": None, "piper": {"enabled": False}}}, "there is no backend"),
        ({"externalBackends": ["mac.test"]}, "mac.test"),
        ({"image": {"repository": ""}}, "image.repository"),
        ({"otlp": {"sampleRatio": "10"}}, "sampleRatio"),
        (piper(gpu=True), "piper does not use one"),
        (piper(settings={"drain_seconds": 90}), "backends.piper: the setting drain_seconds"),
        ({"router": {"settings": {"api_keys": {"a": "b"}}}}, "router: the setting api_keys"),
        (piper(autoscaling={"mode": "keda"}), "monitoring.prometheusUrl"),
        (piper(autoscaling={"minReplicas": 11}), "minReplicas is above"),
        ({"router": {"autoscaling": {"mode": "hpa-saturation"}}}, "router: autoscaling.mode"),
        ({"gateway": {"grpc": {"host": "tts.test"}}}, "gateway.parentRefs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused_by_name(values, named):
    assert named in refusal(**values)


def test_the_schema_knows_the_programs_engines():
    schema = json.loads((CHART / "values.schema.json").read_text())
    listed = re.fullmatch(r"\^\((.*)\)\$", schema["definitions"]["engine"]["pattern"])[1]
    assert set(listed.split("|")) == entry_points(group=ENGINE_ENTRY_POINTS).names


def test_the_chart_has_the_programs_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version("voxroute")


def test_an_image_of_ones_own_may_have_any_engine():
    mine = render(backends={"own": {"engine": "mine", "image": "r.test/mine:1"}}).container("own")
    assert (mine["image"], mine["args"][:2]) == ("r.test/mine:1", ["backend", "mine"])


def test_pre_stop_and_drain_must_fit_the_grace_period():
    shutdown = {"preStopSeconds": 10, "drainSeconds": 60, "gracePeriodSeconds": 75}
    manifest = render(**piper(shutdown=shutdown))
    assert manifest.container("piper")["lifecycle"]["preStop"] == {"sleep": {"seconds": 10}}
    assert manifest.settings("piper")["drain_seconds"] == 60
    assert manifest.pod("piper")["spec"]["terminationGracePeriodSeconds"] == 75
    assert manifest.settings("router")["drain_seconds"] == 25

    message = refusal(**piper(shutdown=shutdown | {"gracePeriodSeconds": 74}))
    assert "backends.piper: shutdown.gracePeriodSeconds must be at least 75" in message
    assert "router: shutdown" in refusal(router={"shutdown": {"drainSeconds": 600}})


def test_only_routers_age_their_connections():
    manifest, setting = render(), "max_connection_age_seconds"
    assert manifest.settings("router")[setting] == 300
    assert setting not in manifest.settings("piper")
    assert render(router={"maxConnectionAgeSeconds": 0}).settings("router")[setting] is None


@pytest.mark.parametrize(
    "values", [{"resources": {"limits": {"cpu": 4}}}, {"settings": {"threads": 3}}]
)
def test_threads_follow_the_request_only_if_nothing_else_sets_them(values):
    manifest = render(**piper(**values))
    assert "VOXROUTE_THREADS" not in variables(manifest.container("piper"))
    assert "VOXROUTE_THREADS" in variables(manifest.container("kokoro"))


def test_a_pool_overrides_the_defaults_even_with_nothing():
    manifest = render(
        defaults={"replicas": 3, "env": {"A": "1", "B": "2"}, "settings": {"record_text": True}},
        **piper(replicas=0, env={"B": "3"}, settings={"record_text": False}),
    )
    replicas = {name: d["spec"]["replicas"] for name, d in manifest.of("Deployment").items()}
    assert replicas == {"voxroute-router": 2, "voxroute-kokoro": 3, "voxroute-piper": 0}
    assert variables(manifest.container("piper")).items() >= {"A": "1", "B": "3"}.items()
    assert [manifest.settings(name)["record_text"] for name in ("kokoro", "piper")] == [True, False]


def test_a_changed_setting_replaces_only_the_pods_that_read_it():
    before, after = render(), render(**piper(settings={"log_level": "debug"}))
    assert [n for n in ("router", "kokoro", "piper") if before.pod(n) != after.pod(n)] == ["piper"]


def test_the_playground_works_under_the_hosts_that_the_chart_routes():
    manifest = render(
        ingress={"http": {"host": "tts.example.com"}},
        openRouters=True,
        router={"settings": {"router": {"browser_hosts": ["own.example.com"]}}},
    )
    hosts = manifest.settings("router")["router"]["browser_hosts"]
    assert hosts == ["own.example.com", "tts.example.com"]
    assert render().settings("router")["router"]["browser_hosts"] == []


def test_a_gpu_pool_gets_the_image_the_device_and_its_cache():
    manifest = render(CHART / "examples/mixed-gpu.yaml")
    pod, container = manifest.pod("qwen3")["spec"], manifest.container("qwen3")
    assert container["image"] == f"{REPOSITORY}/qwen3-cuda:0.1.0"
    assert container["resources"]["limits"] == {"nvidia.com/gpu": 1}
    assert [toleration["key"] for toleration in pod["tolerations"]] == ["nvidia.com/gpu"]
    assert manifest.settings("qwen3")["qwen3"] == {"device": "cuda", "model": "0.6B-CustomVoice"}
    assert {"name": "cache", "persistentVolumeClaim": {"claimName": "voxroute-models"}} in pod[
        "volumes"
    ]
    assert variables(container)["HF_HOME"] == "/cache/hub"
    assert "HF_HOME" not in variables(manifest.container("piper"))
    assert manifest.settings("router")["router"]["backends"] == ["mac-studio.example.com:50051"]

    sliced = {"limits": {"nvidia.com/mig-1g.10gb": 1}}
    manifest = render(backends={"qwen3": {"engine": "qwen3", "gpu": True, "resources": sliced}})
    assert manifest.container("qwen3")["resources"]["limits"] == sliced["limits"]


def test_an_autoscaler_owns_the_replica_count():
    manifest = render(
        backends={
            "piper": {"autoscaling": {"mode": "hpa-saturation", "target": "0.57"}},
            "kokoro": {"autoscaling": {"mode": "keda"}},
        },
        monitoring={"prometheusUrl": "http://prometheus.test"},
    )
    fixed = [name for name, d in manifest.of("Deployment").items() if "replicas" in d["spec"]]
    assert fixed == ["voxroute-router"]
    (metric,) = manifest.of("HorizontalPodAutoscaler")["voxroute-piper"]["spec"]["metrics"]
    assert metric["pods"]["target"]["averageValue"] == "570m"
    (trigger,) = manifest.of("ScaledObject")["voxroute-kokoro"]["spec"]["triggers"]
    rules = {
        "groups": [
            {"name": "keda", "rules": [{"record": "r", "expr": trigger["metadata"]["query"]}]}
        ]
    }
    subprocess.run(
        ["promtool", "check", "rules", "/dev/stdin"], input=json.dumps(rules), text=True, check=True
    )


def test_only_routers_may_call_backends_and_the_test_may_call_routers():
    manifest = render(CHART / "examples/air-gapped.yaml")
    pods = {name: manifest.pod(name) for name in ("router", "piper", "supertonic")}
    pods["test"] = manifest.of("Pod")["voxroute-test"]

    def callers(name):
        policies = (policy["spec"] for policy in manifest.of("NetworkPolicy").values())
        (policy,) = (p for p in policies if selects(p["podSelector"]["matchLabels"], pods[name]))
        (rule,) = (rule for rule in policy["ingress"] if {"port": 50051} in rule["ports"])
        peers = [
            peer["podSelector"]["matchLabels"] for peer in rule["from"] if "podSelector" in peer
        ]
        return {name for name, pod in pods.items() if any(selects(peer, pod) for peer in peers)}

    assert callers("piper") == callers("supertonic") == {"router"}
    assert callers("router") == {"test"}


def test_a_render_without_a_cluster_is_the_same_each_time():
    assert render() == render()


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({}, secret_key("voxroute-backend-key")),
        ({"secrets": {"backendKey": "own"}}, secret_key("own")),
        ({"router": {"env": {"VOXROUTE_BACKEND_API_KEY": secret_key("own")}}}, secret_key("own")),
        ({"router": {"env": {"VOXROUTE_BACKEND_API_KEY": "k" * 16}}}, "k" * 16),
    ],
)
def test_pools_require_the_key_that_routers_send(values, key):
    manifest = render(**values)
    assert variables(manifest.container("router"))["VOXROUTE_BACKEND_API_KEY"] == key
    assert variables(manifest.container("piper"))["BACKEND_KEY"] == key
    assert bool(manifest.of("Job")) == (not values)


@pytest.mark.parametrize(
    "values", [{"openBackends": True}, piper(settings={"api_keys_file": "/own/keys.yaml"})]
)
def test_a_pool_may_be_open_or_have_its_own_keys(values):
    manifest = render(**values)
    assert "VOXROUTE_API_KEYS" not in variables(manifest.container("piper"))
    assert manifest.pod("router") == render().pod("router")


def test_monitoring_carries_the_shared_files_and_the_labels_that_they_use():
    manifest = render(monitoring={"serviceMonitor": True, "alerts": True, "dashboard": True})
    rules = yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert manifest.of("PrometheusRule")["voxroute"]["spec"] == rules
    dashboard = manifest.of("ConfigMap")["voxroute-dashboard"]["data"]["voxroute.json"]
    assert json.loads(dashboard) == json.loads((CHART / "files/dashboard.json").read_text())

    monitor = manifest.of("ServiceMonitor")["voxroute"]["spec"]
    (endpoint,) = monitor["endpoints"]

    def target_labels(name):
        """One set for each Service through which the Pod is scraped."""
        pod = manifest.pod(name)
        meta = {
            "__meta_kubernetes_pod_label_" + re.sub(r"\W", "_", key): value
            for key, value in pod["metadata"]["labels"].items()
        }
        return [
            {r["targetLabel"]: meta.get(*r["sourceLabels"]) for r in endpoint["relabelings"]}
            for service in manifest.of("Service").values()
            if selects(monitor["selector"]["matchLabels"], service)
            and selects(service["spec"]["selector"], pod)
            and endpoint["port"] in (port["name"] for port in service["spec"]["ports"])
        ]

    assert target_labels("router") == [{"component": "router", "pool": None}]
    assert target_labels("piper") == [{"component": "backend", "pool": "piper"}]


def engine_settings(engine):
    """Without the engine itself, whose libraries may not be installed."""
    module = importlib.import_module(f"voxroute_backends.engines.{engine}.settings")
    (kind,) = (kind for kind in Section.__subclasses__() if kind.__module__ == module.__name__)
    return kind


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
def test_the_program_accepts_an_examples_settings(example, tmp_path):
    manifest, file = render(example), tmp_path / "voxroute.yaml"
    pools = [name.removeprefix("voxroute-") for name in manifest.of("Deployment")]
    pools.remove("router")

    def loaded(name, section, kind):
        file.write_text(yaml.safe_dump(manifest.settings(name)))
        loader = SettingsLoader(file)
        assert loader.server({}).listener.admin_port == 9090
        return loader.section(section, kind)

    for pool in pools:
        engine = manifest.container(pool)["args"][1]
        loaded(pool, engine, engine_settings(engine))
    names = [f"voxroute-{pool}.{NAMESPACE}.svc.cluster.local.:50051" for pool in pools]
    assert loaded("router", "router", RouterSettings).discover == names


def test_the_values_of_the_last_release_are_enough():
    """`helm upgrade --reuse-values` gives a chart none of its new defaults."""
    assert render(wyoming=None, openRouters=None, openBackends=None) == render()
