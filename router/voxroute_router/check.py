"""The router's part of `voxroute check`."""

from voxroute_core.serving.check import Findings
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.settings.server import AccessSettings, FleetSettings
from voxroute_router.fleet.channels import check_backend_files
from voxroute_router.settings import RouterSettings
from voxroute_router.wyoming_access import check_wyoming_access


def check(loader: SettingsLoader, findings: Findings) -> None:
    with findings.step():
        check_backend_files(loader.group(FleetSettings, {}))
    with findings.step():
        settings = loader.section("router", RouterSettings)
        with findings.step():
            if "backends" in settings.model_fields_set:  # Otherwise flags or `up` may give them.
                settings.require_backends()
        if settings.wyoming_port is not None:
            check_wyoming_access(loader.group(AccessSettings, {}), settings.wyoming_key)
