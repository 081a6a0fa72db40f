"""The usage guide's commands and queries, on two routers' logs and a real Prometheus."""

import json
import math
import re
import subprocess
import time
from contextlib import ExitStack

import pytest

import voxroute
from tests.deploy.monitoring import ROOT
from tests.deploy.prometheus import running_prometheus
from tests.support.credentials import ALICE, BOB, refusal, spoken
from tests.support.failover import Replicas
from tests.support.observed import server_process
from voxroute.tracing import request_id

pytestmark = pytest.mark.deploy

GUIDE = (ROOT / "docs/guides/usage.md").read_text()
BILL, FIND = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)
CHARACTERS, MINUTES, SATURATION, FIRST_AUDIO, FAILOVERS = re.findall(
    r"```promql\n(.*?)\n```", GUIDE, re.DOTALL
)
ROUTER = {
    "VOXROUTE_LOG_FORMAT": "json",
    "VOXROUTE_API_KEYS": json.dumps({"alice": ALICE, "bob": BOB}),
    "VOXROUTE_PHRASE_CACHE_MB": "0",
}


def run(command, folder):
    """Gives the objects that it prints."""
    printed = subprocess.check_output(f"{command.strip()} | jq -s .", shell=True, cwd=folder)
    return json.loads(printed)


def by(label, series):
    return {labels.get(label): value for labels, value in series}


async def test_the_guide_answers_both_questions(servers, tmp_path):
    replicas = await Replicas.start(servers)
    targets = {backend.http_address: {"component": "backend"} for backend in replicas.backends}
    flags = ["--admin-port=0", *(f"--backend={p.address}" for p in replicas.proxies.values())]
    with ExitStack() as running:
        routers = [running.enter_context(server_process("router", *flags, **ROUTER)) for _ in "ab"]
        for router in routers:
            await router.ready()
            targets[router.admin_address] = {"component": "router"}
        prometheus = running.enter_context(running_prometheus(tmp_path, {"voxroute": targets}))
        await prometheus.ready()
        await prometheus.until("count(count_over_time(voxroute_tasks[1m]) > 4) == 4")

        heard = [await spoken(router, "Your table is ready.", api_key=ALICE) for router in routers]
        await refusal(spoken(routers[0], options={"voice": "tone/nobody"}, api_key=ALICE))
        request_id.set("call-7")
        async with voxroute.connect(routers[1].address, api_key=BOB) as client:
            # As batch, or a slow machine's held engine could pass for stalled before it is cut.
            speech = client.synthesize("Sorry for the wait.", batch=True)
            moved, _ = await replicas.fail_during(speech)
        await prometheus.until(f"min(timestamp(up)) > {time.time() + 4}")
        (tmp_path / "routers.log").write_text("not JSON\n" + "".join(r.log for r in routers))

        characters = {"alice": 40, "bob": 19}
        seconds = {
            "alice": sum(each.finished.audio_seconds for each in heard),
            "bob": moved.audio_seconds,
        }
        assert run(BILL, tmp_path) == [
            {"key": key, "calls": calls, "characters": characters[key], "audio_seconds": audio}
            for key, calls in (("alice", 3), ("bob", 1))
            for audio in [pytest.approx(seconds[key])]
        ]
        for name, totals in (("characters", characters), ("audio_seconds", seconds)):
            counted = prometheus.query(f"sum by (key) (voxroute_key_{name}_total > 0)")
            assert by("key", counted) == pytest.approx(totals)
        # `increase` adds up to a scrape's interval to these ten or so.
        assert by("key", prometheus.query(CHARACTERS)) == pytest.approx(characters, rel=0.25)
        minutes = {key: value / 60 for key, value in seconds.items()}
        assert by("key", prometheus.query(MINUTES)) == pytest.approx(minutes, rel=0.25)

        (slow,) = run(FIND, tmp_path)
        assert (slow["key"], slow["failovers"], slow["level"]) == ("bob", 1, "info")
        assert set(re.findall(r"`(\w+)`", GUIDE.partition("| Field |")[2])) >= slow.keys() - {
            *("time", "level", "server", "logger", "message", "event")
        }
        assert by("engine", prometheus.query(SATURATION)).keys() == {"tone"}
        timed = [at for at, value in prometheus.query(FIRST_AUDIO) if math.isfinite(value)]
        assert {labels["component"] for labels in timed} == {"router", "backend"}
        assert by("cause", prometheus.query(FAILOVERS)).keys() == {"lost"}
