"""A cluster whose one node is a QEMU guest, which reaches nothing but the API server."""

from contextlib import contextmanager

from tests.cluster.cluster import Cluster
from tests.cluster.disks import GUEST_ROOT, images_disk, settings_disk, system_disk
from tests.deploy.control_plane import control_plane, free_ports, started, wait_until

_NODE_PORTS = range(30000, 30016)
_API_SERVER = "10.0.2.100"
_BOOT_SECONDS = 900
# What these turn off is slow to emulate. So is a second core's locking.
_CPU = "max,la57=off,erms=off,smap=off,smep=off,pku=off,pks=off,mpx=off"
_QUICK_KERNEL = "mitigations=off init_on_alloc=0 norandmaps nowatchdog audit=0 tsc=reliable"


@contextmanager
def emulated_cluster(folder, image_archives):
    system, images = system_disk(), images_disk(image_archives)
    with control_plane(folder, _NODE_PORTS) as plane:
        disks = system, settings_disk(folder, plane, f"https://{_API_SERVER}"), images
        kubelet_port, *host_ports = free_ports(1 + len(_NODE_PORTS))
        forwarded = dict(zip(_NODE_PORTS, host_ports, strict=True))
        # The node is named localhost, so the API server finds its kubelet at the same port here.
        network = _network(plane.port, forwarded | {kubelet_port: kubelet_port})
        with started(
            folder, "qemu-system-x86_64", *_machine(disks, kubelet_port), *network
        ) as qemu:
            wait_until(lambda: qemu.poll() is not None or _has_node(plane), _BOOT_SECONDS)
            logs = "".join(path.read_text()[-3000:] for path in folder.glob("qemu*.log"))
            assert _has_node(plane), logs
            _do_missing_controllers_work(plane)
            yield Cluster(plane, lambda node_port: f"127.0.0.1:{forwarded[node_port]}")


def _machine(disks, kubelet_port):
    init = f'init=/bin/sh -- -c "mount /dev/vdb /mnt && exec /mnt/init {kubelet_port}"'
    return (
        *("-nodefaults", "-no-reboot", "-display", "none", "-m", "6G"),
        *("-accel", "tcg", "-cpu", _CPU, "-smp", "1"),
        *("-kernel", GUEST_ROOT / "vmlinuz", "-initrd", GUEST_ROOT / "initrd"),
        *("-append", f"root=/dev/vda rw console=ttyS0 quiet panic=-1 {_QUICK_KERNEL} {init}"),
        *("-chardev", "socket,id=console,path=console,server=on,wait=off,logfile=qemu-console.log"),
        *("-serial", "chardev:console"),
        *(word for d in disks for word in ("-drive", f"file={d},format=raw,if=virtio,snapshot=on")),
    )


def _network(api_port, forwarded):
    options = [
        "user,model=virtio-net-pci,restrict=on,ipv6=off",
        f"guestfwd=tcp:{_API_SERVER}:443-cmd:socat -lf/dev/null - TCP:127.0.0.1:{api_port}",
        *(f"hostfwd=tcp:127.0.0.1:{host}-:{guest}" for guest, host in forwarded.items()),
    ]
    return "-nic", ",".join(options)


def _has_node(plane):
    ready = plane.attempt("kubectl", "wait", "node/localhost", "--for=condition=Ready")
    return ready.returncode == 0


def _do_missing_controllers_work(plane):
    # Kubernetes' own would take a node that is only slow for one that is lost.
    plane.run("kubectl", "taint", "node", "localhost", "node.kubernetes.io/not-ready-")
    plane.create(
        {
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": "api", "labels": {"kubernetes.io/service-name": "kubernetes"}},
            "addressType": "IPv4",
            "endpoints": [{"addresses": [_API_SERVER]}],
            "ports": [{"name": "https", "port": 443}],
        }
    )
