"""Builds the real Dockerfile with buildah, and runs the images as a locked-down Pod would."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
BASE_TARBALL = ROOT / "build" / "image-base.tar"
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_HUB_VARIABLES = ("HF_ENDPOINT", "HF_HUB_DISABLE_XET")
# buildah has no read-only root, so every folder is mounted read-only but those that it fills.
_FILLED_BY_BUILDAH = {"dev", "etc", "proc", "run", "sys", "tmp"}


def output(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


class Images:
    def __init__(self, folder, network):
        self._folder = folder
        self._offline = ["nsenter", f"--net=/run/netns/{network}"]
        self._buildah = [
            *("env", "BUILDAH_ISOLATION=chroot", "buildah"),
            *("--root", folder / "store", "--runroot", folder / "run"),
            *("--storage-driver", os.environ.get("STORAGE_DRIVER", "overlay")),
        ]

    def buildah(self, *arguments):
        return output(*self._buildah, *arguments)

    def import_base(self):
        assert BASE_TARBALL.is_file(), "make test-images creates the base"
        container = self.buildah("from", "scratch")
        self.buildah("add", container, BASE_TARBALL, "/")
        self.buildah("config", "--env", "PATH=/usr/sbin:/usr/bin", container)
        self.buildah("commit", "--rm", container, "localhost/base")

    def build(self, name, *options, source=ROOT, **arguments):
        """The build trusts what this machine trusts, and reaches the hub as it does."""
        hub = {variable: os.environ.get(variable) for variable in _HUB_VARIABLES}
        arguments |= {"BASE": "localhost/base", **hub}
        self.buildah(
            *("build", "--layers", "--pull-never", "--tag", f"localhost/{name}", *options),
            *("--volume", f"{_CERTIFICATES}:{_CERTIFICATES}:ro"),
            *(f"--build-arg={key}={value}" for key, value in arguments.items() if value),
            *("--file", source / "deploy/docker/Dockerfile", source),
        )

    def config(self, name):
        inspected = self.buildah("inspect", "--type", "image", f"localhost/{name}")
        return json.loads(inspected)["OCIv1"]["config"]

    @contextmanager
    def container(self, name):
        """All but its volumes is read-only, and its network has only the other containers."""
        container = self.buildah("from", "--pull-never", f"localhost/{name}")
        try:
            root = Path(self.buildah("mount", container))
            folders = {path.name for path in root.iterdir() if not path.is_symlink()}
            volumes = {path.lstrip("/") for path in self.config(name).get("Volumes", ())}
            read_only = sorted(folders - _FILLED_BY_BUILDAH - volumes | {"run/lock"})
            tmp = Path(tempfile.mkdtemp(dir=self._folder))
            tmp.chmod(0o1777)
            run = [*self._offline, *self._buildah, "run", "--cap-drop=all", f"--volume={tmp}:/tmp"]
            run += [f"--volume={root / folder}:/{folder}:ro" for folder in read_only]
            yield Container([*run, container, "--"], self.config(name)["Entrypoint"], tmp)
        finally:
            self.buildah("rm", container)


class Container:
    def __init__(self, run, entrypoint, tmp):
        """buildah takes the user and the variables from the image, but not the entry point."""
        self._run, self._entrypoint = run, entrypoint
        self.tmp = tmp

    def shell(self, script):
        return output(*self._run, "sh", "-ec", script)

    def run(self, *arguments):
        command = [*self._run, *self._entrypoint, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    @contextmanager
    def serving(self, *arguments):
        log = self.tmp.with_suffix(".log")
        with (
            log.open("w") as file,
            subprocess.Popen(
                [*self._run, *self._entrypoint, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            ) as buildah,
        ):
            server = Server(buildah, log)
            try:
                yield server
            finally:
                if buildah.poll() is None:
                    server.stop(signal.SIGKILL)


class Server:
    def __init__(self, buildah, log):
        self._buildah = buildah
        self.log = log

    @property
    def running(self):
        return self._buildah.poll() is None

    @property
    def process(self):
        """The one that the entry point became, below buildah's own."""
        below = psutil.Process(self._buildah.pid).children(recursive=True)
        return next(process for process in below if process.name() == "voxroute")

    def stop(self, signal_number):
        self.process.send_signal(signal_number)
        return self._buildah.wait(60)


@contextmanager
def image_store(folder):
    network = f"voxroute-images-{os.getpid()}"
    with ExitStack() as cleanup:
        output("ip", "netns", "add", network)
        cleanup.callback(output, "ip", "netns", "delete", network)
        output("ip", "-netns", network, "link", "set", "lo", "up")
        cleanup.callback(shutil.rmtree, folder)
        # The overlay driver may leave its folder mounted.
        cleanup.callback(subprocess.run, ["umount", "--quiet", folder / "store/overlay"])
        images = Images(folder, network)
        cleanup.callback(images.buildah, "rm", "--all")
        images.import_base()
        yield images
