"""Hosts on a bridge, with links that can lose and delay packets.

They exist only inside the namespaces that `cluster.py` makes, and vanish with those.
"""

import asyncio
import subprocess
import tempfile
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from tests.support.servers import eventually

LOSS_PERCENT = 20
_SUBNET = "192.0.2"  # Kept for documentation, so it is nobody's.
# On the bridge, because a sender's own firewall would tell its TCP of each drop.
_RULES = f"""
table bridge faults {{
    set unheard {{ type ipv4_addr; }}
    set unreached {{ type ipv4_addr; }}
    set lossy {{ type ipv4_addr; }}
    chain forward {{
        type filter hook forward priority 0;
        ip saddr @unheard drop
        ip daddr @unreached drop
        ip saddr @lossy numgen random mod 100 < {LOSS_PERCENT} drop
        ip daddr @lossy numgen random mod 100 < {LOSS_PERCENT} drop
    }}
}}
"""


class Network:
    """This process is on it too, and on no other."""

    def __init__(self):
        if subprocess.check_output(["ip", "route", "show", "table", "all"]):
            raise RuntimeError("this network namespace has routes, so it is not a new one")
        self._count = 0
        _ip(
            "link set lo up",
            "link add switch up type bridge",
            f"addr add {_SUBNET}.254/24 dev switch",
        )
        subprocess.run(["nft", "-f", "-"], input=_RULES, text=True, check=True)

    def add_host(self):
        self._count += 1
        return Host(self._count)


class Host:
    def __init__(self, number):
        self.ip, self._link = f"{_SUBNET}.{number}", f"host{number}"
        # A namespace with no name lasts as long as a process is in it.
        command = ["unshare", "--net", "sh", "-c", "echo; exec sleep infinity"]
        self._holder = subprocess.Popen(command, stdout=subprocess.PIPE)
        self._holder.stdout.readline()
        self.namespace = f"/proc/{self._holder.pid}/ns/net"
        self._enter = ["nsenter", f"--net={self.namespace}"]
        _ip(f"link add {self._link} up master switch type veth peer eth0 netns {self._holder.pid}")
        _ip(
            "link set lo up",
            "link set eth0 up",
            f"addr add {self.ip}/24 dev eth0 noprefixroute",
            # Linux's default, whatever this machine has. It starts slowly again after each pause.
            f"route add {_SUBNET}.0/24 dev eth0 congctl cubic",
            on=self._enter,
        )

    def dropping(self, *, sent=True, received=True):
        """Without a word to either side."""
        return self._listed_in(*["unheard"] * sent, *["unreached"] * received)

    def losing_some(self):
        return self._listed_in("lossy")

    async def reset_connections(self):
        await _run(*self._enter, "ss", "--kill", "--tcp", "state", "established")

    async def connections(self, port):
        """The far ends of those that are open to that port, as far as this host knows."""
        found = await _run(*self._enter, "ss", "-Ht", "state", "established", f"sport = :{port}")
        return {line.split()[-1] for line in found.splitlines()}

    @asynccontextmanager
    async def delayed(self, milliseconds):
        """Each way, by a detour through wirefilter, since not every kernel has netem."""
        detour, near, far = (f"{self._link}{end}" for end in ("detour", "near", "far"))
        with ExitStack() as undo:
            hub = Path(undo.enter_context(tempfile.TemporaryDirectory()), "hub")
            _ip(f"link add {detour} up type bridge")
            undo.callback(_ip, f"link del {detour}")
            for tap, bridge in ((near, detour), (far, "switch")):
                _ip(f"tuntap add {tap} mode tap", f"link set {tap} up master {bridge}")
                undo.callback(_ip, f"link del {tap}")
            undo.enter_context(_running("vde_switch", "--hub", "--tap", near, "--sock", hub))
            await eventually((hub / "ctl").exists)
            undo.enter_context(
                _running("wirefilter", "-v", f"{hub}:tap://{far}", "-d", str(milliseconds))
            )
            await eventually(lambda: _is_forwarding(near) and _is_forwarding(far))
            _ip(f"link set {self._link} master {detour}")
            undo.callback(_ip, f"link set {self._link} master switch")
            yield

    @asynccontextmanager
    async def _listed_in(self, *sets):
        elements = [f"element bridge faults {name} {{ {self.ip} }}" for name in sets]
        await _run("nft", "; ".join(f"add {element}" for element in elements))
        try:
            yield
        finally:
            await _run("nft", "; ".join(f"delete {element}" for element in elements))


def _is_forwarding(link):
    return b"state forwarding" in subprocess.check_output(["bridge", "link", "show", "dev", link])


def _ip(*commands, on=()):
    subprocess.run([*on, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


async def _run(*command):
    return await asyncio.to_thread(subprocess.check_output, command)


@contextmanager
def _running(*command):
    """Both of vde's programs stop at the end of their input."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()
