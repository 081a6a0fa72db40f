"""Runs scenarios on a router and backends that each have a host of their own.

Callers and servers are all inside a new network namespace, which has no route out, and a new
process namespace, so the kernel clears everything away however the run ends.
"""

import asyncio
import gc
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import uvloop

import voxroute
from tests.benchmarks.common import Result
from tests.chaos.common import QUIET, all_ready
from tests.chaos.network import Host, Network
from tests.support.servers import eventually
from tests.support.unhurried import unhurried_stack
from tests.support.whisper import model_folder
from voxroute.cli.stack import FREE_PORTS, Child, LocalStack

_POLL_SECONDS = 0.1
_TOOLS = "unshare", "nsenter", "ip", "ss", "nft", "vde_switch", "wirefilter"
_ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@dataclass(eq=False)
class Machine:
    host: Host
    server: Child

    @property
    def address(self):
        return self.server.address


@dataclass
class Cluster:
    stack: LocalStack
    router: Machine
    backends: list[Machine]
    client: voxroute.Client
    short: bool

    def backend_at(self, address):
        return next(backend for backend in self.backends if backend.address == address)

    async def state_of(self, backend):
        await asyncio.sleep(_POLL_SECONDS)  # Asking without pause would be a load of its own.
        return next(b.state for b in await self.client.backends() if b.address == backend.address)

    async def until_ready(self, backend):
        async def is_ready():
            return await self.state_of(backend) == "ready"

        await eventually(is_ready, 120)

    @asynccontextmanager
    async def with_only(self, backend):
        """The others are cut off, and the router knows it."""

        async def is_alone():
            ready = [each.address for each in await self.client.backends() if each.state == "ready"]
            return ready == [backend.address]

        async with AsyncExitStack() as cuts:
            for other in self.backends:
                if other is not backend:
                    await cuts.enter_async_context(other.host.dropping())
            await eventually(is_alone)
            yield
        await all_ready(self.client)


def on_cluster(scenarios, short, engine="piper", *, replicas, threads):
    """Each scenario is an async generator of results, and leaves the cluster in good order."""
    if obstacle := _obstacle():
        yield Result("Faults between machines", f"not run: {obstacle}", met=False)
        return
    # Nothing can be downloaded from inside.
    subprocess.run([sys.executable, "-m", "voxroute", "pull", engine], stdout=2, check=True)
    model_folder("whisper-base")
    env = os.environ | {"HF_HUB_OFFLINE": "1", "no_grpc_proxy": "*", "no_proxy": "*"}
    env["VOXROUTE_THREADS"] = str(threads)
    command = [*_ISOLATED, sys.executable, "-m", "tests.chaos.cluster"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as run:
        try:
            with run.stdin:
                pickle.dump((scenarios, short, engine, replicas), run.stdin)
            while run.stdout.peek(1):
                yield pickle.load(run.stdout)
            if run.wait():
                raise subprocess.CalledProcessError(run.returncode, command)
        finally:
            run.kill()


def _obstacle():
    if os.geteuid():
        return "making network namespaces needs root"
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        return f"{', '.join(missing)} not found; on Debian, `make network-tools` installs them"
    trial = subprocess.run([*_ISOLATED, "true"], capture_output=True, text=True, check=False)
    return trial.returncode and f"this machine allows no namespaces ({trial.stderr.strip()})"


def _start(stack, folder, engine, replicas):
    """Gives the router, and then the backends."""
    network, interpreters = Network(), {}
    for name in ("router", engine):
        python = shlex.quote(stack.interpreters.get(name, sys.executable))
        script = interpreters[name] = Path(folder, name)
        script.write_text(f'#!/bin/sh\nexec nsenter --net="$NAMESPACE" {python} "$@"\n')
        script.chmod(0o700)
    stack.interpreters = interpreters

    def on_new_host(start, what):
        host = network.add_host()
        flags = [*FREE_PORTS, "--host", host.ip]
        return Machine(host, start(what, flags, {"NAMESPACE": host.namespace}))

    backends = [on_new_host(stack.start_backend, engine) for _ in range(replicas)]
    return on_new_host(stack.start_router, [backend.address for backend in backends]), backends


async def _run_inside(scenarios, short, engine, replicas):
    # A short run has few tries, and a fast machine would finish a segment before its fault.
    stack = unhurried_stack(engine, QUIET) if short else LocalStack(QUIET)
    with tempfile.TemporaryDirectory() as folder, stack as stack:
        router, backends = _start(stack, folder, engine, replicas)
        async with voxroute.connect(router.address) as client:
            for scenario in scenarios:
                await all_ready(client)
                async for result in scenario(Cluster(stack, router, backends, client, short)):
                    pickle.dump(result, sys.stdout.buffer)
                    sys.stdout.flush()


if __name__ == "__main__":
    arguments = pickle.load(sys.stdin.buffer)
    gc.freeze()  # Or looking through the imported modules would pause every listener.
    uvloop.run(_run_inside(*arguments))
