"""The alert rules and the dashboard, as they are shipped."""

import json
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
RULES_FILE = ROOT / "deploy/helm/voxroute/files/alerts.yaml"
RULES = {
    rule["alert"]: rule
    for group in yaml.safe_load(RULES_FILE.read_text())["groups"]
    for rule in group["rules"]
}
DASHBOARD = json.loads((RULES_FILE.parent / "dashboard.json").read_text())


def promtool(*arguments, page=""):
    result = subprocess.run(["promtool", *arguments], input=page, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
