"""Each alert fires for its own fault, and for nothing else, by `promtool test rules`."""

import json
import re
from dataclasses import dataclass
from itertools import product

import pytest

from tests.deploy.monitoring import ROOT, RULES, RULES_FILE, promtool

pytestmark = pytest.mark.deploy

TARGETS = {
    "router1": 'component="router", instance="router1"',
    "router2": 'component="router", instance="router2"',
    "backend": 'component="backend", instance="backend", pool="piper"',
}
ROUTERS = "router1", "router2"

# Series by target, with a sample a minute. Alerts are judged at minute 40.
TASKS = "tasks{}"
FITS = 'decisions_total{engine="piper", outcome="fits"}'
AUDIO = 'audio_seconds_total{engine="piper"}'
UNDERRUNS = 'underruns_total{engine="piper"}'
MISSES = 'budget_misses_total{engine="piper"}'
SHED = 'shed_total{reason="NO_CAPACITY"}'
PIPER_LOAD, KOKORO_LOAD = 'saturation{engine="piper"}', 'saturation{engine="kokoro"}'
PIPER_UP, KOKORO_UP = 'backend_up{address="piper:1"}', 'backend_up{address="kokoro:1"}'
FLEET_GAUGES = PIPER_UP, KOKORO_UP, PIPER_LOAD, KOKORO_LOAD
ALL_GAUGES = TASKS, *FLEET_GAUGES
DNS = 'dns_failures_total{name="piper:1"}'


def errors(code):
    return f'errors_total{{code="{code}"}}'


def refused(cause):
    return f'settings_refused{{cause="{cause}"}}'


def failovers(cause):
    return f'failovers_total{{engine="piper", cause="{cause}"}}'


def steady(value):
    return f"{value}x40"


def per_minute(count):
    return f"0+{count}x40"


def step_at(minute, before, after):
    return f"{before}x{minute - 1} {after}x{40 - minute}"


def on(targets, series, values):
    return {(target, series): values for target in targets}


def on_one(series, values):
    return on(["router1"], series, values)


def on_both(series, values):
    return on(ROUTERS, series, values)


def healthy(streams_per_router):
    """Each stream has six seconds of audio."""
    return {
        **on(TARGETS, TASKS, steady(5)),
        **on(TARGETS, PIPER_LOAD, steady(0.5)),
        **on_both(KOKORO_LOAD, steady(0.1)),
        **on_both(PIPER_UP, steady(1)),
        **on_both(KOKORO_UP, steady(1)),
        **on_both(FITS, per_minute(streams_per_router)),
        **on_both(AUDIO, per_minute(6 * streams_per_router)),
        ("backend", AUDIO): per_minute(12 * streams_per_router),
    }


HEALTHY = healthy(50)


def vanish(targets, minute, gauges):
    usual = {key: HEALTHY.get(key) for key in product(targets, gauges)}
    return {key: f"{was.split('x')[0]}x{minute - 1} stale" for key, was in usual.items() if was}


@dataclass
class Case:
    alert: str
    story: str
    changes: dict
    labels: dict | None
    """Of the one alert that fires. None if all are quiet."""


def fires(alert, story, changes, **labels):
    return Case(f"Voxroute{alert}", story, changes, labels)


def quiet(alert, story, changes):
    return Case(f"Voxroute{alert}", story, changes, None)


CASES = [
    fires("NoRouter", "routers are gone", vanish(ROUTERS, 30, ALL_GAUGES)),
    fires("NoRouter", "everything is gone", vanish(TARGETS, 30, ALL_GAUGES)),
    quiet("NoRouter", "one is left", vanish(["router1"], 30, ALL_GAUGES)),
    quiet("NoRouter", "a restart", vanish(ROUTERS, 39, ALL_GAUGES)),
    fires("NoBackend", "DNS lists none", vanish(ROUTERS, 30, FLEET_GAUGES)),
    fires("NoBackend", "one router is cut off", vanish(["router1"], 30, FLEET_GAUGES)),
    fires(
        "NoBackend",
        "none is ready",
        on_both(PIPER_UP, step_at(35, 1, 0)) | on_both(KOKORO_UP, step_at(35, 1, 0)),
    ),
    quiet("NoBackend", "a restart", vanish(ROUTERS, 39, FLEET_GAUGES)),
    fires("CallsFailing", "3% fail", on_one(errors("INTERNAL"), per_minute(3))),
    fires(
        "CallsFailing",
        "none gets as far as a decision",
        on_one(errors("UNAVAILABLE"), per_minute(1)) | on_both(FITS, steady(0)),
    ),
    quiet(
        "CallsFailing",
        "1.5% fail, on both router and backend",
        on(["router1", "backend"], errors("INTERNAL"), per_minute(1.5)),
    ),
    quiet("CallsFailing", "callers' mistakes", on_one(errors("NOT_FOUND"), per_minute(50))),
    quiet("CallsFailing", "one burst", on_one(errors("UNAVAILABLE"), step_at(35, 0, 100))),
    fires("StreamsRefused", "3%", on_one(SHED, per_minute(3)), reason="NO_CAPACITY"),
    quiet("StreamsRefused", "1.5%", on_one(SHED, per_minute(1.5))),
    quiet("StreamsRefused", "other replicas took them", on(["backend"], SHED, per_minute(50))),
    fires("AudioGaps", "1.5 in ten minutes", on_one(UNDERRUNS, per_minute(1.5)), engine="piper"),
    quiet(
        "AudioGaps",
        "0.8 in ten minutes, on both router and backend",
        on(["router1", "backend"], UNDERRUNS, per_minute(0.8)),
    ),
    fires("BudgetsMissed", "12%", on_both(MISSES, per_minute(6)), engine="piper"),
    quiet("BudgetsMissed", "8%", on_both(MISSES, per_minute(4))),
    fires("DeadlyText", "the first one", on_one(errors("ABORTED"), step_at(39, 0, 1))),
    quiet("DeadlyText", "long ago", on_one(errors("ABORTED"), step_at(20, 0, 1))),
    fires(
        "EngineDown",
        "its last replica left",
        vanish(ROUTERS, 30, [KOKORO_UP, KOKORO_LOAD]),
        engine="kokoro",
    ),
    fires(
        "EngineDown",
        "it runs, but no router found it",
        on_both(PIPER_LOAD, "_") | on_both(PIPER_UP, "_"),
        engine="piper",
    ),
    quiet("EngineDown", "a restart", vanish(ROUTERS, 37, [KOKORO_UP, KOKORO_LOAD])),
    fires("BackendDown", "for one router", on_one(PIPER_UP, step_at(25, 1, 0)), address="piper:1"),
    quiet("BackendDown", "it is loading", on_both(PIPER_UP, step_at(33, 1, 0))),
    fires("NearlyFull", "85%", on_both(PIPER_LOAD, steady(0.85)), engine="piper"),
    quiet("NearlyFull", "every server reports 75%", on(TARGETS, PIPER_LOAD, steady(0.75))),
    quiet("NearlyFull", "a peak", on_both(PIPER_LOAD, step_at(33, 0.5, 1))),
    fires(
        "RepeatedFailovers",
        "a crash every ten minutes",
        on_one(failovers("lost"), "0x9 1x9 2x9 3x10"),
        engine="piper",
        cause="lost",
    ),
    quiet("RepeatedFailovers", "one crash", on_both(failovers("lost"), step_at(27, 0, 40))),
    quiet("RepeatedFailovers", "refusals", on_both(failovers("refused"), per_minute(5))),
    fires("DnsFailing", "every look-up", on_one(DNS, per_minute(12)), name="piper:1"),
    quiet("DnsFailing", "a lost packet now and then", on_one(DNS, per_minute(0.2))),
    fires(
        "SettingsInvalid",
        "one backend refused an edit",
        on(["backend"], refused("invalid"), step_at(35, 0, 1)),
        component="backend",
    ),
    quiet("SettingsInvalid", "it was corrected", on_both(refused("invalid"), step_at(38, 1, 0))),
    quiet("SettingsInvalid", "a slip just now", on_both(refused("invalid"), step_at(39, 0, 1))),
    fires(
        "RestartNeeded",
        "nobody restarted them",
        on_both(refused("needs_restart"), step_at(5, 0, 1)),
        component="router",
    ),
    quiet("RestartNeeded", "a rollout", on_both(refused("needs_restart"), step_at(20, 0, 1))),
]


def input_series(fleet, namespace):
    """An empty label is the same as none."""
    for (target, series), values in fleet.items():
        labels = f'{{namespace="{namespace}", {TARGETS[target]}, '
        yield {"series": "voxroute_" + series.replace("{", labels), "values": values}


def expected_alerts(case, alert, namespace):
    if alert != case.alert or case.labels is None:
        return []
    labels = RULES[alert]["labels"] | case.labels | ({"namespace": namespace} if namespace else {})
    annotations = {
        name: re.sub(r"{{ \$labels\.(\w+) }}", lambda match: labels[match[1]], text)
        for name, text in RULES[alert]["annotations"].items()
    }
    return [{"exp_labels": labels, "exp_annotations": annotations}]


def rule_test(case, namespace):
    series = list(input_series(HEALTHY | case.changes, namespace))
    if namespace:  # A busy, healthy neighbour must not hide the fault.
        series += input_series(healthy(5000), "neighbour")
    return {
        "name": f"{case.alert}: {case.story}",
        "interval": "1m",
        "input_series": series,
        "alert_rule_test": [
            {"alertname": a, "eval_time": "40m", "exp_alerts": expected_alerts(case, a, namespace)}
            for a in RULES
        ],
    }


@pytest.mark.parametrize("namespace", ["", "speech"], ids=["compose", "cluster"])
@pytest.mark.parametrize("alert", RULES)
def test_an_alert_fires_for_its_fault_alone(alert, namespace, tmp_path):
    cases = [case for case in CASES if case.alert == alert]
    assert {case.labels is None for case in cases} == {True, False}, "needs both kinds of case"
    tests = [rule_test(case, namespace) for case in cases]
    file = tmp_path / "tests.yaml"
    file.write_text(json.dumps({"rule_files": [str(RULES_FILE)], "tests": tests}))
    promtool("test", "rules", file)


def test_the_alerts_are_those_that_have_cases_and_a_row_in_the_docs():
    page = (ROOT / "docs/guides/monitoring.md").read_text()
    rows = re.findall(r"^\| `(Voxroute\w+)` \| (\w+) \|.* (\d+) min \|.*\|$", page, re.MULTILINE)
    assert rows == [
        (alert, rule["labels"]["severity"], rule.get("for", "0m").removesuffix("m"))
        for alert, rule in RULES.items()
    ]
    assert {case.alert for case in CASES} == RULES.keys()
