"""A Helm release in a `restricted` namespace of its own, as the guide sets one up."""

import secrets
from contextlib import contextmanager
from pathlib import Path

import voxroute
from tests.deploy.control_plane import restricted_namespace, wait_until

NAME = "voxroute"
PATIENCE_SECONDS = 1800
_VALUES = Path(__file__).with_name("values.yaml")
_UNTIL_READY = ("--wait", f"--timeout={PATIENCE_SECONDS}s")


class Release:
    def __init__(self, cluster, namespace):
        self._cluster, self.namespace = cluster, namespace
        self._key = secrets.token_hex(24)
        self.kubectl(
            *("create", "secret", "generic", "api-keys"),
            f"--from-literal=keys.yaml=first: '{self._key}'",
            f"--from-literal=test-key={self._key}",
        )

    def helm(self, *arguments):
        return self._cluster.api.run("helm", "-n", self.namespace, *arguments)

    def kubectl(self, *arguments, stdin=None):
        return self._cluster.api.run("kubectl", "-n", self.namespace, *arguments, stdin=stdin)

    def apply(self, version, *flags):
        """Installs or upgrades, and returns the chart's notes once the rollout has ended."""
        notes = self.helm("upgrade", "--install", *self.chart(version), *flags, *_UNTIL_READY)
        self.wait_for_rollout()
        return notes

    def roll_back(self, revision):
        self.helm("rollback", NAME, str(revision), *_UNTIL_READY)
        self.wait_for_rollout()

    def chart(self, version):
        return NAME, version.chart, f"--values={_VALUES}", f"--set=image.tag={version.tag}"

    def wait_for_rollout(self):
        """Helm does not wait for the old Pods to go."""
        self.kubectl("rollout", "status", "deployment", f"--timeout={PATIENCE_SECONDS}s")
        assert wait_until(self._has_no_leaving_pod, PATIENCE_SECONDS, every=3)

    def pods(self, *components):
        """By name. A component is `router` or `backend`, and the default is both."""
        return {
            pod["metadata"]["name"]: pod
            for pod in self._cluster.api.get("pods", self.namespace)
            if pod["metadata"]["labels"]["app.kubernetes.io/component"]
            in (components or ("router", "backend"))
        }

    def connect(self):
        """To the routers' Service."""
        port = "--output=jsonpath={.spec.ports[?(@.name=='grpc')].nodePort}"
        node_port = int(self.kubectl("get", "service", f"{NAME}-router", port))
        return voxroute.connect(self._cluster.address_of(node_port), api_key=self._key)

    def describe(self):
        logs = "logs", "--selector=app.kubernetes.io/name=voxroute", "--prefix", "--tail=40"
        commands = ("get", "pods", "--output=wide"), ("events", "--types=Warning"), logs
        attempt = self._cluster.api.attempt
        return "\n".join(attempt("kubectl", "-n", self.namespace, *c).stdout for c in commands)

    def _has_no_leaving_pod(self):
        return not any("deletionTimestamp" in pod["metadata"] for pod in self.pods().values())


@contextmanager
def new_release(cluster):
    namespace = restricted_namespace(cluster.api, f"voxroute-test-{secrets.token_hex(4)}")
    release = Release(cluster, namespace)
    try:
        yield release
    finally:
        print(release.describe())  # pytest shows it if a check failed.
        cluster.api.run("kubectl", "delete", "namespace", namespace, "--wait=false")
