"""Runs rendered Pods as local processes, standing in for the kubelet and the cluster's DNS.

A Pod gets a loopback address of its own, so its ports stay as rendered. Its volumes are folders,
and the paths that name them are all that changes in its arguments, variables and files.
"""

import asyncio
import math
import os
import random
import re
from dataclasses import dataclass
from pathlib import Path

from tests.deploy.chart import NAMESPACE, selects
from tests.support.commands import VOXROUTE
from tests.support.servers import eventually, http_get


def _inherited():
    """The developer's own collector must not get the tests' spans."""
    return {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}


@dataclass
class Pod:
    container: dict
    ip: str
    root: Path
    env: dict
    process: asyncio.subprocess.Process

    @property
    def log(self):
        return (self.root / "log").read_text()

    async def get(self, port, path):
        (number,) = (p["containerPort"] for p in self.container["ports"] if p["name"] == port)
        return await asyncio.to_thread(http_get, f"{self.ip}:{number}", path)

    async def passes(self, probe):
        assert self.process.returncode is None, self.log
        try:
            return (await self.get(**self.container[probe]["httpGet"]))[0] == 200
        except OSError:
            return False

    async def become_ready(self):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            while not await self.passes(probe):  # noqa: ASYNC110  # A probe is a poll.
                await asyncio.sleep(0.25)


class Node:
    def __init__(self, folder, names):
        self._folder, self._names, self._pods = folder, names, []
        self._network = f"127.{random.randint(100, 254)}.{random.randint(0, 254)}"
        self.secrets = {}
        """From a Secret's name to its keys and their text."""

    async def deploy(self, manifest, *names):
        """One replica of each, in turn, since a backend measures its own speed."""
        self._manifest, pods = manifest, []
        for name in names:
            pods.append(await self.start(manifest.pod(name)))
            await pods[-1].become_ready()
        return pods

    async def helm_test(self):
        (template,) = self._manifest.of("Pod").values()
        pod = await self.start(template)
        await pod.process.wait()
        return pod

    async def start(self, template):
        (container,) = template["spec"]["containers"]
        ip = f"{self._network}.{len(self._pods) + 1}"
        root = self._folder / ip
        mounts = "|".join(re.escape(mount["mountPath"]) for mount in container["volumeMounts"])

        def localised(text):
            return re.sub(rf"(?<![\w/])({mounts})(?=/)", rf"{root}\1", text)

        volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
        for mount in container["volumeMounts"]:
            folder = root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True)
            for name, text in self._files(volumes[mount["name"]]).items():
                (folder / name).write_text(localised(text))
        env = {name: localised(value) for name, value in self._variables(container).items()}
        # In place of the image's 0.0.0.0, and of the Pod's resolv.conf.
        surroundings = {"VOXROUTE_HOST": ip, "VOXROUTE_ROUTER_NAMESERVERS": self._names.address}
        resolved = f"--server=dns://{self._names.address}/"
        arguments = [localised(arg).replace("--server=", resolved) for arg in container["args"]]
        with (root / "log").open("w") as log:
            process = await asyncio.create_subprocess_exec(
                *VOXROUTE, *arguments, env=_inherited() | surroundings | env, stdout=log, stderr=log
            )
        self._pods.append(Pod(container, ip, root, env, process))
        for name, service in self._manifest.of("Service").items():
            if selects(service["spec"]["selector"], template):
                record = f"{name}.{NAMESPACE}.svc.cluster.local."
                self._names.records.setdefault(record, []).append(ip)
        return self._pods[-1]

    async def close(self):
        for pod in self._pods:
            if pod.process.returncode is None:
                pod.process.kill()
        await eventually(lambda: all(pod.process.returncode is not None for pod in self._pods))

    def _files(self, volume):
        match volume:
            case {"configMap": {"name": name}}:
                return self._manifest.of("ConfigMap")[name]["data"]
            case {"secret": {"secretName": name, "items": items}}:
                return {item["path"]: self.secrets[name][item["key"]] for item in items}
            case {"secret": {"secretName": name}}:
                return self.secrets[name]
        assert "emptyDir" in volume
        return {}

    def _variables(self, container):
        env = {}
        for variable in container.get("env", ()):
            match variable.get("valueFrom"):
                case None:
                    value = re.sub(r"\$\((\w+)\)", lambda m: env[m[1]], variable["value"])
                case {"secretKeyRef": {"name": name, "key": key}}:
                    value = self.secrets[name][key]
                case {"resourceFieldRef": {"resource": "requests.cpu", "divisor": "1"}}:
                    cores = str(container["resources"]["requests"]["cpu"]).replace("m", "e-3")
                    value = str(math.ceil(float(cores)))
                case {"fieldRef": {"fieldPath": "metadata.name"}}:
                    value = f"pod-{len(self._pods) + 1}"
                case unknown:
                    raise NotImplementedError(unknown)
            env[variable["name"]] = value
        return env
