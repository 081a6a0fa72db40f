"""A settings file that changes as a mounted ConfigMap does."""

import shutil

import yaml

from tests.support.servers import eventually


class MountedSettings:
    """`voxroute.yaml` links into `..data`, and that link is swapped for each version."""

    def __init__(self, folder, settings):
        self._folder, self._version = folder, 0
        self.path = folder / "voxroute.yaml"
        self.swap(settings)
        self.path.symlink_to("..data/voxroute.yaml")

    def swap(self, settings):
        self._version += 1
        new = self._folder / f"..{self._version}"
        new.mkdir()
        text = settings if isinstance(settings, str) else yaml.safe_dump(settings)
        (new / "voxroute.yaml").write_text(text)
        (self._folder / "..data_tmp").symlink_to(new.name)
        (self._folder / "..data_tmp").replace(self._folder / "..data")
        shutil.rmtree(self._folder / f"..{self._version - 1}", ignore_errors=True)

    async def swap_until_logged(self, settings, server, text="reloaded"):
        """Gives what the server's process has logged since."""
        known = len(server.log)
        self.swap(settings)
        await eventually(lambda: text in server.log[known:], 60)
        return server.log[known:]
