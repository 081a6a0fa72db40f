import pytest
import yaml

from tests.clients.python.bench.sizings import carried, replica, sized
from voxroute.cli.bench.page import page
from voxroute.cli.bench.results import MeasuredRouter
from voxroute.cli.bench.sizing.arithmetic import router_size
from voxroute.cli.bench.sizing.router_cpu import cores_per_call
from voxroute.cli.bench.sizing.wording import conclusion
from voxroute.cli.common import CommandError
from voxroute.v1.backend_pb2 import ProcessUsage

HEART, ADAM, LJ = "kokoro/af_heart", "kokoro/am_adam", "piper/en_US-ljspeech-medium"


def pools(report):
    return yaml.safe_load(report.sizing.values)["backends"]


def said(report):
    return "\n".join(conclusion(report, report.sizing))


@pytest.mark.parametrize(
    ("calls", "passed", "measured_replicas", "replicas"),
    [(1, 10, 1, 2), (100, 10, 1, 11), (101, 10, 1, 12), (100, 32, 3, 11), (5, 1, 2, 6)],
)
async def test_the_calls_fit_with_one_replica_down(
    tmp_path, calls, passed, measured_replicas, replicas
):
    fleet = [replica(HEART, name=str(n)) for n in range(measured_replicas)]
    report = await sized(tmp_path, calls, [carried(HEART, passed)], fleet)
    assert pools(report)["kokoro"]["replicas"] == replicas


@pytest.mark.parametrize(
    ("threads", "cores", "on_the_machine", "cpu"),
    [(2, 64, 4, 2), (8, 2, 1, 2), (2, 2, 2, 1), (1, 0.5, 1, "500m"), (1, 1.5, 1, 1)],
)
async def test_a_pod_gets_the_cores_and_threads_that_a_replica_had(
    tmp_path, threads, cores, on_the_machine, cpu
):
    fleet = [
        replica(HEART, name=str(n), machine="one", cores=cores, threads=threads)
        for n in range(on_the_machine)
    ]
    pool = pools(await sized(tmp_path, 10, [carried(HEART, 8)], fleet))["kokoro"]
    assert (pool["resources"]["requests"]["cpu"], pool["settings"]) == (cpu, {"threads": threads})


async def test_memory_follows_the_fullest_replica_and_covers_a_first_start(tmp_path):
    fleet = [replica(HEART, peak=600), replica(HEART, name="b", peak=811)]
    report = await sized(tmp_path, 10, [carried(HEART, 8)], fleet)
    resources = pools(report)["kokoro"]["resources"]
    assert (resources["requests"]["memory"], resources["limits"]) == (
        "1152Mi",
        {"memory": "2304Mi"},
    )


@pytest.mark.parametrize(
    ("calls", "cores", "replicas", "cpu"),
    [(1, 0.002, 2, 0.25), (1000, 0.002, 8, 0.57), (1000, 0.01, 21, 1), (300, None, 3, 1)],
)
def test_routers_are_sized_by_their_cpu_use(calls, cores, replicas, cpu):
    size = router_size(MeasuredRouter(peak_memory_mib=125, cores_per_call=cores), calls)
    assert (size.replicas, size.cpu, size.memory_request_mib) == (replicas, cpu, 320)


async def test_cpu_times_of_two_routers_are_not_compared(tmp_path):
    before = ProcessUsage(id="a", cpu_seconds=5)
    assert cores_per_call(before, ProcessUsage(id="a", cpu_seconds=6), 200) == 0.005
    assert cores_per_call(before, ProcessUsage(id="b", cpu_seconds=6), 200) is None
    report = await sized(tmp_path, 10, [carried(HEART, 8, router_cores=None)], [replica(HEART)])
    assert "router: its CPU use was not measured" in said(report)


async def test_of_several_engines_only_the_best_is_enabled(tmp_path):
    fleet = [replica(LJ, quality=45), replica(HEART, name="b", quality=80)]
    report = await sized(tmp_path, 60, [carried(LJ, 30), carried(HEART, 10)], fleet)
    found = {name: (pool["enabled"], pool["replicas"]) for name, pool in pools(report).items()}
    assert found == {"kokoro": (True, 7), "piper": (False, 3)}
    assert "or piper instead, which the values leave disabled: 3 replicas" in said(report)


async def test_a_pool_is_sized_for_its_slowest_voice(tmp_path):
    results = [carried(HEART, 32, then=None), carried(ADAM, 5)]
    report = await sized(tmp_path, 10, results, [replica(HEART, ADAM)])
    assert pools(report)["kokoro"]["replicas"] == 3
    assert "lower bound" not in said(report)


@pytest.mark.parametrize("then", [None, "key_limit"])
async def test_a_search_that_found_no_limit_gives_a_lower_bound(tmp_path, then):
    report = await sized(tmp_path, 10, [carried(HEART, 4, then)], [replica(HEART)])
    for text in (said(report), report.sizing.values, page(report, {})):
        assert "4 calls for a replica is a lower bound" in text


@pytest.mark.parametrize(
    ("result", "after", "why"),
    [
        (carried(HEART, 0, "late"), None, "not even one conversation of kokoro/af_heart passed"),
        (carried(HEART, 8), [replica(HEART), replica(HEART, name="b")], "replicas changed"),
        (carried(HEART, 8), [replica(HEART, name="restarted")], "replicas changed"),
    ],
)
async def test_no_file_is_written_without_a_figure_for_one_replica(tmp_path, result, after, why):
    report = await sized(tmp_path, 10, [result], [replica(HEART)], after)
    assert why in said(report)
    assert said(report).endswith("No values for 10 calls were written")
    assert not list(tmp_path.iterdir())


async def test_an_earlier_file_is_kept_and_named(tmp_path):
    earlier = (await sized(tmp_path, 10, [carried(HEART, 8)], [replica(HEART)])).sizing.values
    report = await sized(tmp_path, 20, [carried(HEART, 0)], [replica(HEART)])
    assert "bench.values.yaml is from an earlier run" in said(report)
    assert (tmp_path / "bench.values.yaml").read_text() == earlier


@pytest.mark.parametrize(
    ("result", "fleet", "why"),
    [
        (carried(HEART, 8), [replica(HEART), replica(HEART, threads=4)], "from 2 to 4 threads"),
        (carried(HEART, 8), [replica(HEART, threads=0)], "too old"),
        (carried(HEART, 8, hardware="metal"), [replica(HEART, on="METAL")], "hardware metal"),
        (carried("upstream/a", 8), [replica("upstream/a")], "that of another server"),
    ],
)
async def test_what_cannot_be_sized_is_refused_at_the_start(tmp_path, result, fleet, why):
    with pytest.raises(CommandError, match=why):
        await sized(tmp_path, 10, [result], fleet)


async def test_a_servers_strings_stay_in_comments_and_quotes(tmp_path):
    odd = replica(LJ, 'piper/x"]\nopenRouters: true')
    odd.usage.processor = "CPU\nopenRouters: true\u2028openBackends: true\x1b"
    report = await sized(tmp_path, 10, [carried(LJ, 8)], [odd])
    assert list(yaml.safe_load(report.sizing.values)) == ["router", "backends"]
    assert pools(report)["piper"]["settings"]["piper"]["voices"][1] == 'x"]\nopenRouters: true'
