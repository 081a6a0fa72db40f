"""The backends' part of `voxroute check`."""

from importlib.metadata import entry_points
from pathlib import Path

from voxroute_backends.commands.backend import engine_class
from voxroute_backends.host.voices import voice_source
from voxroute_backends.toolkit.extras import extra_needed
from voxroute_core.base.errors import StartupError
from voxroute_core.security.outbound import disable_library_telemetry
from voxroute_core.serving.check import Findings
from voxroute_core.settings.loader import ENGINE_ENTRY_POINTS, SettingsLoader
from voxroute_core.settings.server import VoiceSettings


def check(loader: SettingsLoader, findings: Findings) -> None:
    disable_library_telemetry()
    with findings.step():
        _check_recordings(loader.group(VoiceSettings, {}), findings)
    for name in sorted(entry_points(group=ENGINE_ENTRY_POINTS).names & loader.file.values.keys()):
        with findings.step():
            _check_engine(name, loader, findings)


def _check_recordings(settings: VoiceSettings, findings: Findings) -> None:
    for voice_id, named in settings.named_voices.items():
        try:
            voice_source(named, settings.max_reference_seconds)
        except ValueError as error:
            findings.problems.append(f"setting named_voices.{voice_id}: {error}")


def _check_engine(name: str, loader: SettingsLoader, findings: Findings) -> None:
    try:
        engine = engine_class(name)
    except StartupError as error:  # It may run in another environment.
        findings.unchecked.append(f"the section {name}: {error}")
        return
    settings = loader.section(name, engine.settings_type)
    if missing := [(key, at) for key, at in settings if isinstance(at, Path) and not at.exists()]:
        findings.problems += [f"setting {name}.{key}: there is no {at}" for key, at in missing]
    else:
        with extra_needed(name):
            engine.check(settings)
