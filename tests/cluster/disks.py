"""The disks of the emulated node."""

import json
import shutil
from pathlib import Path

from tests.cluster.cache import cached
from tests.deploy.containers import ROOT, image_store, output

GUEST_ROOT = ROOT / "build" / "cluster-node" / "root"


def system_disk():
    def make(folder):
        _make_disk(GUEST_ROOT, folder / "disk", "8G")

    return cached("system-disk", [GUEST_ROOT / "var/lib/dpkg/status"], make) / "disk"


def images_disk(archives):
    """containerd's folder, with these images and the one that holds a Pod's namespaces."""

    def make(folder):
        (work := folder / "work").mkdir()
        _build_pause_image(work)
        for index, archive in enumerate(archives):
            (work / f"{index}.tar").symlink_to(archive)
        output(ROOT / "tools/cluster_images.sh", GUEST_ROOT, work)
        _make_disk(work / "containerd", folder / "disk", "16G")
        shutil.rmtree(work)

    return cached("images-disk", [GUEST_ROOT / "usr/bin/containerd", *archives], make) / "disk"


def settings_disk(folder, plane, server):
    """Kubernetes' programs, and how to reach `plane`, which the guest sees as `server`."""
    files = shutil.copytree(Path(__file__).with_name("guest"), folder / "guest")
    for path in shutil.which("kubelet"), shutil.which("kube-proxy"), plane.authority:
        shutil.copy(path, files)
    kubeconfig = json.loads(plane.kubeconfig.read_text())
    kubeconfig["clusters"][0]["cluster"] |= {"server": server, "tls-server-name": "127.0.0.1"}
    (files / "kubeconfig").write_text(json.dumps(kubeconfig))
    _make_disk(files, folder / "settings-disk", "512M")
    shutil.rmtree(files)
    return folder / "settings-disk"


def _build_pause_image(folder):
    with image_store(folder / "store") as images:
        container = images.buildah("from", "scratch")
        images.buildah("copy", container, GUEST_ROOT / "usr/bin/busybox", "/sleep")
        images.buildah("config", '--entrypoint=["/sleep", "inf"]', "--user=65535", container)
        images.buildah("commit", container, f"docker-archive:{folder}/pause.tar:localhost/pause:1")


def _make_disk(files, disk, size):
    output("mkfs.ext4", "-q", "-O", "^has_journal", "-d", files, disk, size)
