"""The ways in from outside the cluster, and what the chart does for particular platforms."""

import pytest
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection

from tests.deploy.chart import refusal, render
from voxroute.v1 import router_pb2, speech_pb2

pytestmark = pytest.mark.deploy

KEYS = {"secrets": {"apiKeys": "keys"}}
PARENT = {"parentRefs": [{"name": "public"}]}
HOST = {"host": "tts.test"}
ENVOY = "gateway.envoyproxy.io/v1alpha1/BackendTrafficPolicy"
GRPC_PATHS = {
    f"/{name}"
    for name in (
        health.SERVICE_NAME,
        reflection.SERVICE_NAME,
        *(
            service.full_name
            for module in (router_pb2, speech_pb2)
            for service in module.DESCRIPTOR.services_by_name.values()
        ),
    )
}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"ingress": {"grpc": HOST}}, "ingress.grpc.host"),
        ({"ingress": {"http": HOST}}, "ingress.http.host"),
        ({"gateway": PARENT | {"grpc": HOST}}, "gateway.grpc.host"),
        ({"gateway": PARENT | {"http": HOST}}, "gateway.http.host"),
        ({"router": {"service": {"type": "LoadBalancer"}}}, "router.service.type"),
        ({"router": {"service": {"type": "NodePort"}}}, "router.service.type"),
    ],
)
def test_a_way_in_needs_keys_unless_it_is_meant_to_be_open(values, named):
    assert f"{named} opens the routers beyond the cluster" in refusal(**values)
    assert "api_keys_file" in render(**values, **KEYS).settings("router")
    assert "api_keys_file" not in render(**values, openRouters=True).settings("router")


@pytest.mark.parametrize(
    "router",
    [
        {"settings": {"client_ca": "/own/ca.crt"}},
        {"settings": {"api_keys_file": "/own/keys.yaml"}},
        {"env": {"VOXROUTE_API_KEYS": {"secretKeyRef": {"name": "own", "key": "all"}}}},
    ],
)
def test_the_routers_other_ways_to_authenticate_count(router):
    assert set(render(router=router, ingress={"grpc": HOST}).of("Ingress")) == {"voxroute-grpc"}


def test_envoy_gateway_is_told_not_to_end_a_grpc_call():
    values = KEYS | {"gateway": PARENT | {"grpc": HOST}}
    assert not render(**values).of("BackendTrafficPolicy")

    manifest = render(apis=[ENVOY], **values)
    policy = manifest.of("BackendTrafficPolicy")["voxroute"]["spec"]
    (target,) = policy["targetRefs"]
    assert manifest.of(target["kind"])[target["name"]]["spec"]["hostnames"] == ["tts.test"]
    assert policy["timeout"] == {"http": {"requestTimeout": "0s"}}
    assert policy["mergeType"] == "StrategicMerge"


def test_one_host_on_a_gateway_gets_one_route_for_both_protocols():
    manifest = render(apis=[ENVOY], gateway=PARENT | {"grpc": HOST, "http": HOST}, **KEYS)
    assert not manifest.of("GRPCRoute")
    assert not manifest.of("BackendTrafficPolicy")
    rules = manifest.of("HTTPRoute")["voxroute"]["spec"]["rules"]
    paths = {
        rule["backendRefs"][0]["port"]: {m["path"]["value"] for m in rule.get("matches", ())}
        for rule in rules
    }
    assert paths == {8080: set(), 8081: {"/v1/converse", "/v1/realtime"}, 50051: GRPC_PATHS}
    assert [rule["timeouts"] for rule in rules] == [{"request": "0s"}] * 3
    ports = {
        port["port"]: port for port in manifest.of("Service")["voxroute-router"]["spec"]["ports"]
    }
    assert (ports[8081]["targetPort"], ports[8081]["appProtocol"]) == ("http", "kubernetes.io/ws")


@pytest.mark.parametrize(("wide", "narrow"), [("grpc", "http"), ("http", "grpc")])
def test_a_wildcard_may_not_cover_the_other_routes_host(wide, narrow):
    gateway = PARENT | {wide: {"host": "*.test"}, narrow: HOST}
    assert "*.test covers tts.test" in refusal(gateway=gateway, **KEYS)


@pytest.mark.parametrize(("host", "grpc"), [("tts.test", GRPC_PATHS), ("grpc.test", {"/"})])
def test_ingresses_on_one_host_claim_different_paths(host, grpc):
    ingresses = render(ingress={"grpc": {"host": host}, "http": HOST}, **KEYS).of("Ingress")
    paths = {
        name: {path["path"] for path in ingress["spec"]["rules"][0]["http"]["paths"]}
        for name, ingress in ingresses.items()
    }
    assert paths == {"voxroute-grpc": grpc, "voxroute-http": {"/"}}


def test_openshift_chooses_the_ids_that_the_operator_did_not():
    def ids(manifest):
        pods = {name: manifest.pod(name) for name in ("router", "piper")}
        pods["test"] = manifest.of("Pod")["voxroute-test"]
        pods["job"] = manifest.of("Job")["voxroute-backend-key"]["spec"]["template"]
        contexts = {name: pod["spec"]["securityContext"] for name, pod in pods.items()}
        assert all(context["runAsNonRoot"] for context in contexts.values())
        keys = "runAsUser", "runAsGroup", "fsGroup"
        return {name: [c[key] for key in keys if key in c] for name, c in contexts.items()}

    manifest = render(
        apis=["security.openshift.io/v1"],
        backends={"piper": {"podSecurityContext": {"fsGroup": 7}}},
        networkPolicy={"restrictEgress": True},
    )
    assert ids(manifest) == {"router": [], "piper": [7], "test": [], "job": []}
    assert list(ids(render()).values()) == [[10001] * 3] * 4
    egress = manifest.of("NetworkPolicy")["voxroute-router"]["spec"]["egress"]
    assert any({"port": 5353, "protocol": "UDP"} in rule["ports"] for rule in egress)


def test_wyoming_gets_a_service_of_its_own_that_only_its_clients_reach():
    peers = [{"ipBlock": {"cidr": "192.0.2.20/32"}}]
    wyoming = {"enabled": True, "key": "home", "clients": peers, "service": {"type": "NodePort"}}
    manifest = render(wyoming=wyoming, **KEYS)
    router = manifest.settings("router")["router"]
    assert (router["wyoming_port"], router["wyoming_key"]) == (10200, "home")
    serving = [s["spec"] for s in manifest.of("Service").values() if "10200" in str(s)]
    assert [(s["type"], s["externalTrafficPolicy"], s["ports"]) for s in serving] == [
        ("NodePort", "Local", [{"name": "wyoming", "port": 10200, "targetPort": "wyoming"}])
    ]
    pod = manifest.of("Deployment")["voxroute-router"]["spec"]["template"]["spec"]
    assert {"name": "wyoming", "containerPort": 10200} in pod["containers"][0]["ports"]
    rules = manifest.of("NetworkPolicy")["voxroute-router"]["spec"]["ingress"]
    assert {"ports": [{"port": 10200}], "from": peers} in rules
    assert "wyoming_port" not in render().settings("router")["router"]


def test_wyoming_opens_no_router_unasked():
    on = {"enabled": True}
    assert "wyoming.key must name" in refusal(wyoming=on, **KEYS)
    assert "set wyoming.clients" in refusal(wyoming=on | {"key": "home"}, **KEYS)
    outside = on | {"service": {"type": "LoadBalancer"}}
    assert "set wyoming.clients" in refusal(wyoming=outside)
    assert render(wyoming=outside, openRouters=True).settings("router")["router"]["wyoming_port"]
