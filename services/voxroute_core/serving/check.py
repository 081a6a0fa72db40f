"""`voxroute check`: the steps of a start that need no model, port or network."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path

from voxroute_core.agent.loading import check_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.base.errors import StartupError
from voxroute_core.security.keyring import Keyring
from voxroute_core.security.tls import ServerTls
from voxroute_core.settings.loader import SettingsError, SettingsLoader
from voxroute_core.settings.server import AccessSettings


class Findings:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.unchecked: list[str] = []

    @contextmanager
    def step(self) -> Iterator[None]:
        """Notes what would stop a start, and goes on after the block."""
        try:
            yield
        except SettingsError as error:
            self.problems += error.problems
        except StartupError as error:
            self.problems.append(str(error))


def run(config_file: Path) -> int:
    findings = Findings()
    with findings.step():
        loader = SettingsLoader(config_file)
        _check_shared(loader, findings)
        for check in entry_points(group="voxroute.checks"):  # The router's and the backends'.
            check.load()(loader, findings)
    for part in findings.unchecked:
        print(f"not checked: {part}", file=sys.stderr)
    for problem in dict.fromkeys(findings.problems):
        print(f"voxroute check: {problem}", file=sys.stderr)
    if not findings.problems:
        print(f"found no problem in {config_file}")
    return 1 if findings.problems else 0


def _check_shared(loader: SettingsLoader, findings: Findings) -> None:
    with findings.step():
        loader.server({})
    with findings.step():
        Keyring(loader.group(AccessSettings, {}))
    with findings.step():
        access = loader.group(AccessSettings, {})
        if access.tls_cert and access.tls_key:
            ServerTls(access.tls_cert, access.tls_key, access.client_ca)
    with findings.step():
        check_agent(loader.section("agent", AgentSettings))
