"""Today's chart and images, and the last release's.

As a program it lists each image with its component and its source, for another builder.
"""

from dataclasses import dataclass
from pathlib import Path

from tests.cluster.cache import cached
from tests.deploy.containers import BASE_TARBALL, ROOT, image_store, output
from tests.support.released import RELEASE

REPOSITORY = "localhost/voxroute"


@dataclass(frozen=True)
class Version:
    tag: str
    source: Path

    @property
    def chart(self):
        return self.source / "deploy/helm/voxroute"

    @property
    def images(self):
        return {part: f"{REPOSITORY}/{part}:{self.tag}" for part in ("router", "piper")}

    def image_archives(self):
        """From this version's own Dockerfile."""
        folder = cached(f"images-{self.tag}", [BASE_TARBALL, *self._build_context()], self._build)
        return sorted(folder.iterdir())

    def _build_context(self):
        rules = (self.source / ".dockerignore").read_text().splitlines()
        sent = [self.source / rule[1:] for rule in rules if rule.startswith("!")]
        paths = [path for top in sent for path in (top, *top.rglob("*"))]
        return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)

    def _build(self, folder):
        with image_store(folder / "store") as images:
            for component, name in self.images.items():
                images.build(component, source=self.source, COMPONENT=component)
                # This format's layers are not compressed.
                archive = f"docker-archive:{folder / component}.tar:{name}"
                images.buildah("push", f"localhost/{component}", archive)


def today():
    return Version("today", ROOT)


def released():
    def check_out(folder):
        output("git", "-C", ROOT, "archive", f"--output={folder}/source.tar", RELEASE)
        output("tar", "--extract", f"--file={folder}/source.tar", f"--directory={folder}")

    return Version("released", cached(f"source-{RELEASE}", [], check_out))


if __name__ == "__main__":
    for version in today(), released():
        for component, image in version.images.items():
            print(image, component, version.source)
