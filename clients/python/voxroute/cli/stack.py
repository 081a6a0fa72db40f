"""A router and its backends as child processes on this machine."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

DEFAULT_ENGINES = ("kokoro", "piper")
FREE_PORTS = ("--host", "127.0.0.1", "--port", "0", "--http-port", "0", "--admin-port", "0")

_READY_LINE = re.compile(r"ready grpc=(\S+) http=(\S+)(?: admin=(\S+))?")
_STOP_SECONDS = 5.0
_BEHIND_A_ROUTER = {"VOXROUTE_AGENT_ENABLED": "false"}
_IGNORING_SIGTERM = {"VOXROUTE_STACK_IGNORES_SIGTERM": "1"}


class StackError(Exception):
    """The stack cannot run. The failed process has said why on standard error."""


@dataclass
class Child:
    name: str
    process: subprocess.Popen[str]
    arguments: Sequence[str]
    env: Mapping[str, str]
    address: str = ""
    http_address: str = ""
    admin_address: str = ""

    def begin_drain(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()


@dataclass
class LocalStack:
    """Leaving the `with` block stops every child, and so does this process's death."""

    shared_flags: Sequence[str] = ()
    interpreters: Mapping[str, str] = field(default_factory=dict)
    """The Python of each engine that has an environment of its own."""
    private: bool = False
    """The router takes the stack's own key too."""
    backends_outlast_sigterm: bool = False
    """A service manager signals every process at once, but the router's drain needs them."""
    key: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """What the router shows its backends, where the settings have them ask for a key."""
    children: list[Child] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            # Routers first: their last streams still need the backends.
            _stop([child for child in self.children if child.name == "router"])
            _stop(self.children)
        finally:  # Also on a second Ctrl-C.
            for child in self.children:
                with child.process:
                    child.process.kill()

    def start(self, engines: Sequence[str], router_flags: Sequence[str] = FREE_PORTS) -> Child:
        """Starts the backends, then a router for those that loaded, and returns the router."""
        # One at a time: each measures itself at warm-up, and would measure the others too.
        accepting = {"VOXROUTE_STACK_ACCEPTS": self.key}
        outlasting = _IGNORING_SIGTERM if self.backends_outlast_sigterm else {}
        backend_env = _BEHIND_A_ROUTER | accepting | outlasting
        backends = [self.start_backend(engine, env=backend_env) for engine in engines]
        running = [backend for backend in backends if backend]
        if not running:
            raise StackError("no backend could start")
        if failed := [name for name, child in zip(engines, backends, strict=True) if not child]:
            names = ", ".join(backend.name for backend in running)
            print(f"{', '.join(failed)} did not start; going on with {names}", file=sys.stderr)
        env = {"VOXROUTE_STACK_SENDS": self.key} | (accepting if self.private else {})
        return self.start_router([backend.address for backend in running], router_flags, env)

    def start_backend(
        self, engine: str, flags: Sequence[str] = FREE_PORTS, env: Mapping[str, str] | None = None
    ) -> Child | None:
        return self._spawn(engine, ["backend", engine, *flags], env)

    def start_router(
        self,
        addresses: Sequence[str],
        flags: Sequence[str] = FREE_PORTS,
        env: Mapping[str, str] | None = None,
    ) -> Child:
        backends = [f"--backend={address}" for address in addresses]
        if router := self._spawn("router", ["router", *backends, *flags], env):
            return router
        raise StackError("the router could not start")

    def reload(self) -> None:
        """Has every child that is up read its settings again."""
        for child in self.children:
            if child.address:
                child.process.send_signal(signal.SIGHUP)

    def restart(self, child: Child) -> None:
        """Runs a child that has exited again, on the same ports, and does not wait for it."""
        listeners = {
            "--port": child.address,
            "--http-port": child.http_address,
            "--admin-port": child.admin_address,
        }
        ports = [f"{flag}={address.rpartition(':')[2]}" for flag, address in listeners.items()]
        arguments = [*child.arguments, *ports]
        with child.process:
            child.process = self._run(child.name, arguments, child.env, subprocess.DEVNULL)

    def _run(
        self, name: str, arguments: Sequence[str], env: Mapping[str, str], stdout: int
    ) -> subprocess.Popen[str]:
        return subprocess.Popen(
            # -P: a folder named voxroute in the working directory must not stand in for ours.
            [
                self.interpreters.get(name, sys.executable),
                "-P",
                "-m",
                "voxroute",
                *arguments,
                *self.shared_flags,
                "--supervised",
            ],
            stdin=subprocess.PIPE,
            stdout=stdout,
            text=True,
            env={**os.environ, **env},
            # Out of the terminal's reach, so that Ctrl-C stops them once, through `__exit__`.
            start_new_session=True,
        )

    def _spawn(
        self, name: str, arguments: Sequence[str], env: Mapping[str, str] | None = None
    ) -> Child | None:
        """Starts a server and waits until it is ready. None if it exits first."""
        process = self._run(name, arguments, env or {}, subprocess.PIPE)
        child = Child(name, process, arguments, env or {})
        self.children.append(child)
        assert process.stdout is not None
        for line in process.stdout:
            if ready := _READY_LINE.match(line):
                child.address, child.http_address, child.admin_address = ready.groups(ready[2])
                return child
        with process:
            self.children.remove(child)
        return None


def _stop(children: Sequence[Child]) -> None:
    for child in children:
        child.begin_drain()
        child.process.terminate()  # One that is still importing does not watch its input yet.
    deadline = time.monotonic() + _STOP_SECONDS
    with suppress(subprocess.TimeoutExpired):
        for child in children:
            child.process.wait(max(0.0, deadline - time.monotonic()))
