"""etcd, kube-apiserver and the controllers on loopback. Until a node joins, Pods stay Pending."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import trustme

_CONTROLLERS = "deployment,replicaset,serviceaccount,garbagecollector,disruption,job"
_NODE_CONTROLLERS = "endpointslice,namespace,root-ca-cert-publisher"
_API_SERVICE_ADDRESS = "10.0.0.1"


class Api:
    """Runs kubectl and helm against the cluster of one kubeconfig, and no other."""

    def __init__(self, kubeconfig, cache):
        self._env = {k: v for k, v in os.environ.items() if not k.startswith(("HELM_", "KUBE"))}
        self._env |= {"KUBECONFIG": str(kubeconfig), "KUBECACHEDIR": str(cache)}

    def attempt(self, *command, stdin=None):
        return subprocess.run(command, input=stdin, env=self._env, capture_output=True, text=True)

    def run(self, *command, stdin=None):
        result = self.attempt(*command, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def create(self, *objects):
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.run("kubectl", "create", "--filename=-", stdin=listed)

    def get(self, kinds, namespace):
        return json.loads(self.run("kubectl", "get", kinds, "-n", namespace, "-o", "json"))["items"]


class ControlPlane(Api):
    def __init__(self, folder, port):
        self.port, self.authority = port, folder / "ca.crt"
        self.kubeconfig = folder / "kubeconfig"
        super().__init__(self.kubeconfig, folder)


def wait_until(condition, seconds=120, every=0.3):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(every)
    return result


def restricted_namespace(cluster, name):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    metadata = {"name": name, "labels": labels}
    cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    assert wait_until(lambda: cluster.get("serviceaccounts", name))
    return name


def free_ports(count):
    with ExitStack() as held:
        listeners = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def _write_credentials(folder, server):
    authority, token = trustme.CA(), secrets.token_hex()
    authority.cert_pem.write_to_path(folder / "ca.crt")
    leaf = authority.issue_cert("127.0.0.1", _API_SERVICE_ADDRESS, common_name="api-server")
    leaf.cert_chain_pems[0].write_to_path(folder / "server.crt")
    leaf.private_key_pem.write_to_path(folder / "server.key")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {"name": "c", "cluster": {"server": server, "certificate-authority": "ca.crt"}}
        ],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "c", "user": "admin"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))


@contextmanager
def started(folder, program, *arguments):
    """Runs in `folder`, and logs there."""
    with (
        (folder / f"{program}.log").open("w") as log,
        subprocess.Popen([program, *arguments], cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def control_plane(folder, node_ports=None):
    """With `node_ports`, a range for Services, it also runs what a node needs."""
    store_port, peer_port, port = free_ports(3)
    store, server = f"http://127.0.0.1:{store_port}", f"https://127.0.0.1:{port}"
    _write_credentials(folder, server)
    plane = ControlPlane(folder, port)
    with ExitStack() as running:

        def start(*command):
            running.enter_context(started(folder, *command))

        start(
            "etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
            f"--initial-advertise-peer-urls=http://127.0.0.1:{peer_port}",
            f"--initial-cluster=default=http://127.0.0.1:{peer_port}",
        )
        start(
            "kube-apiserver",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=server.key",
            "--service-account-signing-key-file=server.key",
            f"--service-account-issuer={server}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--kubelet-client-certificate=server.crt",
            "--kubelet-client-key=server.key",
            *(
                [f"--service-node-port-range={node_ports[0]}-{node_ports[-1]}"]
                if node_ports
                else []
            ),
        )
        ready = wait_until(lambda: plane.attempt("kubectl", "get", "--raw=/readyz").stdout == "ok")
        assert ready, (folder / "kube-apiserver.log").read_text()[-3000:]
        alone = ("--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false")
        controllers = f"{_CONTROLLERS},{_NODE_CONTROLLERS}" if node_ports else _CONTROLLERS
        start(
            "kube-controller-manager",
            *alone,
            f"--controllers={controllers}",
            "--root-ca-file=ca.crt",
        )
        if node_ports:
            start("kube-scheduler", *alone)
        yield plane
