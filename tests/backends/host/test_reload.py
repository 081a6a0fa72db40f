"""A backend's voices and lexicon, while its settings file changes."""

import asyncio
import threading
from dataclasses import replace
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import Field

import voxroute
from tests.support.fakes import ToneEngine
from tests.support.mounted_settings import MountedSettings
from tests.support.recordings import audio_file, pitch, tone
from tests.support.servers import SETTINGS, eventually, hear, metric
from voxroute_backends.commands.backend import running_backend
from voxroute_backends.engine import RELOADS, Section
from voxroute_core.serving import reloader
from voxroute_core.settings.loader import SettingsLoader
from voxroute_core.text.lexicon import checked_entry


class Amplitudes(Section):
    voices: Annotated[dict[str, float], RELOADS] = Field(default={})


class Reloadable(ToneEngine):
    def reload_voices(self, before):
        usual, clone, *_ = before.voices
        own = [replace(usual, name=name, cost_profile=name) for name in self.settings.voices]
        return replace(before, voices=[usual, clone, *own])

    def synthesize(self, request):
        self.amplitude = self.settings.voices.get(request.voice.name, 0.3)
        return super().synthesize(request)


@pytest.fixture
async def fleet(servers, tmp_path, monkeypatch):
    monkeypatch.setattr(reloader, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(reloader, "reload_asked", asyncio.Event())
    file = MountedSettings(tmp_path, {})
    loader = SettingsLoader(file.path)
    engine = Reloadable(voices={"tone": "en", "clone": "en"}, traits={"clone": {"kind": "clone"}})
    engine.settings = loader.section("piper", Amplitudes)
    starting = running_backend("piper", engine, loader.server(SETTINGS), loader=loader)
    backend = await servers.start(starting)
    router = await servers.router(backend)

    async def until(name, change):
        before = await metric(backend, name)
        change()

        async def has_risen():
            return await metric(backend, name) > before

        await eventually(has_risen)

    async def edit(settings, *, offers=None, until_rises="voxroute_settings_reloads_total"):
        await until(until_rises, lambda: file.swap(settings))

        async def is_offered():
            return [voice.id for voice in await router.client.voices()][2:] == offers

        if offers is not None:
            await eventually(is_offered)

    return SimpleNamespace(
        engine=engine, backend=backend, client=router.client, edit=edit, until=until
    )


async def test_a_backend_that_is_called_directly_follows_the_lexicon(fleet):
    await fleet.edit({"lexicon": {"SQL": "sequel"}})
    await hear(fleet.backend.client, "SQL", batch=True)
    assert fleet.engine.words[-1] == "sequel"


async def test_calls_are_served_while_a_lexicon_is_being_checked(fleet, monkeypatch):
    is_checking, may_go_on = threading.Event(), threading.Event()

    def slowly(*entry):
        is_checking.set()
        assert may_go_on.wait(30)
        return checked_entry(*entry)

    monkeypatch.setattr("voxroute_core.settings.server.checked_entry", slowly)
    editing = asyncio.create_task(fleet.edit({"lexicon": {"Hello": "Hi"}}))
    await eventually(is_checking.is_set)
    await hear(fleet.backend.client, "Hello", batch=True)
    assert fleet.engine.words[-1] == "Hello"
    may_go_on.set()
    await editing


async def test_named_voices_are_made_when_they_or_their_recordings_change(fleet, tmp_path):
    recording = tmp_path / "anna.wav"
    recording.write_bytes(audio_file(tone(1, 16_000), 16_000))
    anna = {"piper/anna": {"audio": str(recording)}}

    async def pitch_of_anna():
        await hear(fleet.client, "Hello.", voice="piper/anna", batch=True)
        return round(pitch(fleet.engine.requests[-1].prepared.samples, 24_000))

    await fleet.edit({"named_voices": anna}, offers=["piper/anna"])
    assert await pitch_of_anna() == 300
    more = anna | {"piper/bob": anna["piper/anna"]}
    await fleet.edit({"named_voices": more}, offers=["piper/anna", "piper/bob"])
    assert len(fleet.engine.prepared) == 2  # Each once.
    faster = audio_file(tone(1, 16_000), 32_000)
    await fleet.until("voxroute_settings_reloads_total", lambda: recording.write_bytes(faster))
    assert await pitch_of_anna() == 600


async def test_a_voice_that_cannot_be_made_holds_back_the_whole_edit(fleet, tmp_path):
    edit = {
        "lexicon": {"SQL": "sequel"},
        "piper": {"voices": {"own": 0.1}},
        "named_voices": {"piper/anna": {"audio": str(tmp_path / "anna.wav")}},
    }
    await fleet.edit(edit, offers=[], until_rises="voxroute_settings_refused")
    await hear(fleet.backend.client, "SQL", batch=True)
    assert fleet.engine.words[-3:] == ["S", "Q", "L"]
    wav = audio_file(tone(1, 16_000), 16_000)
    await fleet.until(
        "voxroute_settings_reloads_total", lambda: (tmp_path / "anna.wav").write_bytes(wav)
    )
    assert len(await fleet.backend.client.voices()) == 4


async def test_the_phrase_cache_forgets_a_replaced_voice(fleet):
    async def peak():
        heard = await hear(fleet.client, "Hello.", voice="piper/own", batch=True)
        return round(float(heard.samples.max()), 1)

    await fleet.edit({"piper": {"voices": {"own": 0.1}}}, offers=["piper/own"])
    fleet.engine.words.clear()
    assert [await peak(), await peak()] == [0.1, 0.1]
    assert fleet.engine.words == ["Hello."]
    await fleet.edit({"piper": {"voices": {"own": 0.4}}})

    async def is_new():
        return await peak() == 0.4

    await eventually(is_new)


async def test_a_stream_finishes_in_a_voice_that_is_removed(fleet):
    await fleet.edit({"piper": {"voices": {"own": 0.1}}}, offers=["piper/own"])

    async def text():
        yield "One two."
        yield voxroute.FLUSH
        await eventually(lambda: "two." in fleet.engine.words)
        await fleet.edit({}, offers=[])
        yield " Three four."

    heard = await hear(fleet.client, text(), voice="piper/own", batch=True)
    assert isinstance(heard.finished, voxroute.Finished)
    assert fleet.engine.words[-4:] == ["One", "two.", "Three", "four."]
    with pytest.raises(voxroute.VoxrouteError, match="has no voice"):
        await hear(fleet.client, "Hello.", voice="piper/own", batch=True)
