import asyncio
import json
import math
import signal
import subprocess

import pytest
import yaml

from tests.clients.python.bench.fleets import BRIEF, Truncating, bench
from tests.support.commands import VOXROUTE
from tests.support.credentials import ALICE, Authority
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually

pytestmark = pytest.mark.fleet


async def test_the_bare_client_measures_speed_through_tls_and_a_key(servers, tmp_path):
    authority = Authority(tmp_path / "tls")
    backends = (
        await servers.backend("good", ToneEngine()),
        await servers.backend("cut", Truncating()),
    )
    router = await servers.router(*backends, api_keys={"a": ALICE}, **authority.server())
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['numpy', 'rapidfuzz', 'onnxruntime', 'voxroute_core']))"
    )
    env = {"PYTHONPATH": str(tmp_path), "VOXROUTE_API_KEY": ALICE}
    flags = *BRIEF, "--max-streams=1", "--load-seconds=1", f"--server-ca={authority.file}", "--json"
    process, report = await bench(router.address, tmp_path, *flags, env=env)

    assert process.returncode == 1, process.stderr
    assert json.loads(process.stdout) == report
    assert (report["format_version"], report["finished"]) == (1, True)
    assert f"This loads {router.address}" in process.stderr
    assert "good/tone (cpu): under load" in process.stderr
    (left_out,) = report["left_out"]
    assert "pip install '.[bench]'" in left_out
    assert left_out in process.stderr
    found = {result["backend"]: result for result in report["backends"]}
    assert (found["good"]["truncated"], found["cut"]["truncated"]) == (False, True)
    assert found["good"]["first_audio_ms"]["count"] == 2
    assert found["good"]["load"][0]["calls"] >= 1
    assert found["good"]["conversation_load"][0]["turns"] >= 1
    assert found["good"]["dnsmos"] is None
    assert ALICE not in process.stdout + (tmp_path / "bench.html").read_text()


async def test_an_interrupted_run_keeps_what_it_has(servers, tmp_path):
    engine = ToneEngine()
    router = await servers.router(await servers.backend("tone", engine))
    flags = [f"--server={router.address}", *BRIEF, "--max-streams=1", "--load-seconds=600"]
    flags += ["--calls=10"]
    process = await asyncio.create_subprocess_exec(
        *VOXROUTE, "bench", *flags, "--no-quality", cwd=tmp_path, stderr=subprocess.PIPE
    )
    try:
        await eventually(lambda: any(r.text.startswith("Hello") for r in engine.requests))
    finally:
        process.send_signal(signal.SIGINT)
        _, errors = await process.communicate()
    assert process.returncode == 130
    assert b"Traceback" not in errors
    report = json.loads((tmp_path / "bench.json").read_text())
    assert not report["finished"]
    assert report["backends"][0]["first_audio_ms"]["count"] == 2
    assert "interrupted" in (tmp_path / "bench.html").read_text()
    assert "interrupted" in report["sizing"]["problems"][0]
    assert not list(tmp_path.glob("*.yaml"))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--output=absent/bench.html", "cannot write"),
        ("--voice=tone/nobody", "nobody"),
        ("--whisper=base", "--no-quality cannot go with"),
    ],
)
async def test_a_mistake_is_refused_before_any_load(servers, tmp_path, flag, message):
    engine = ToneEngine()
    router = await servers.router(await servers.backend("tone", engine))
    process, _ = await bench(router.address, tmp_path, "--no-quality", flag)
    assert process.returncode == 1
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert not engine.requests
    assert not list(tmp_path.iterdir())


SIZING = *BRIEF, "--no-quality", "--calls=7", "--max-streams=4", "--load-seconds=1"


async def test_a_run_ends_with_values_for_so_many_calls(servers, tmp_path):
    replicas = [await servers.backend("inflect", ToneEngine(), threads=3) for _ in range(2)]
    router = await servers.router(*replicas)
    process, report = await bench(router.address, tmp_path, *SIZING, "--max-first-audio-ms=60000")

    assert process.returncode == 0, process.stdout + process.stderr
    assert process.stdout.splitlines()[-1] == "Wrote the Helm values to bench.values.yaml"
    sizing, text = report["sizing"], (tmp_path / "bench.values.yaml").read_text()
    assert (sizing["values_file"], sizing["values"]) == ("bench.values.yaml", text)
    assert "inflect: 2 replicas on" in (tmp_path / "bench.html").read_text()
    (pool,), values = sizing["pools"], yaml.safe_load(text)
    each = max(1, report["backends"][0]["conversations"] // 2)
    assert values["backends"]["inflect"]["replicas"] == math.ceil(7 / each) + 1
    assert values["backends"]["inflect"]["settings"] == {"threads": 3}
    # The servers are in this process.
    for measured in (pool["measured"], sizing["router"]["measured"]):
        assert 20 < measured["peak_memory_mib"] < 4096
    assert sizing["router"]["measured"]["cores_per_call"] > 0


async def test_a_voice_that_carries_no_call_gives_no_values(servers, tmp_path):
    router = await servers.router(await servers.backend("inflect", ToneEngine(start_seconds=0.01)))
    flags = *SIZING, "--max-streams=1", "--max-first-audio-ms=1"
    process, report = await bench(router.address, tmp_path, *flags)
    assert process.returncode == 1
    assert "not even one conversation of inflect/tone passed" in process.stdout
    assert report["sizing"]["values_file"] is None
    assert not list(tmp_path.glob("*.yaml"))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--calls=0", "--calls"),
        ("--calls=1000000", "--calls"),
        ("--max-streams=0", "--calls needs the load"),
        ("--calls=7", "is a backend"),
    ],
)
async def test_sizing_that_cannot_work_is_refused_before_any_load(servers, tmp_path, flag, message):
    engine = ToneEngine()
    backend = await servers.backend("tone", engine)
    process, _ = await bench(backend.address, tmp_path, *SIZING, flag)
    assert process.returncode != 0
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert not engine.requests
    assert not list(tmp_path.iterdir())
