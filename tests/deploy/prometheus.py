"""A real Prometheus on loopback."""

import asyncio
import json
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

import psutil

from tests.support.servers import eventually, http_get


class Prometheus:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder
        self._address = None

    async def ready(self):
        log = self._folder / "prometheus.log"
        await eventually(lambda: "ready to receive web requests" in log.read_text(), 60)
        sockets = psutil.Process(self._process.pid).net_connections()
        (port,) = {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN}
        self._address = f"127.0.0.1:{port}"

    def query(self, expression, at=None):
        """The labels and value of each series."""
        parameters = {"query": expression} | ({"time": at} if at else {})
        status, body = http_get(self._address, "/api/v1/query?" + urlencode(parameters))
        assert status == 200, body
        return [(r["metric"], float(r["value"][1])) for r in json.loads(body)["data"]["result"]]

    async def until(self, expression):
        async with asyncio.timeout(60):
            while not await asyncio.to_thread(self.query, expression):  # noqa: ASYNC110
                await asyncio.sleep(0.2)


@contextmanager
def running_prometheus(folder, jobs):
    """`jobs` has each job's targets, as a mapping from address to labels."""
    scrapes = [
        {
            "job_name": job,
            "static_configs": [{"targets": [at], "labels": has} for at, has in targets.items()],
        }
        for job, targets in jobs.items()
    ]
    config = folder / "prometheus.yaml"
    config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": scrapes}))
    flags = [f"--config.file={config}", f"--storage.tsdb.path={folder / 'data'}"]
    with (
        (folder / "prometheus.log").open("w") as log,
        subprocess.Popen(
            ["prometheus", *flags, "--web.listen-address=127.0.0.1:0"], stderr=log
        ) as process,
    ):
        try:
            yield Prometheus(process, folder)
        finally:
            process.kill()
