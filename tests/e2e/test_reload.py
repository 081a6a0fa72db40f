"""Real engines while their settings change, and the two meanings of SIGHUP."""

import asyncio
import os
import pty
import signal
import subprocess

import psutil
import pytest

import voxroute
from tests.support.commands import FREE_PORTS, VOXROUTE, router_address, up
from tests.support.mounted_settings import MountedSettings
from tests.support.observed import server_process
from tests.support.repeatable import make_piper_repeatable
from tests.support.servers import eventually, hear
from tests.support.whisper import transcribe
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.voices import load_voices
from voxroute_core.settings.loader import SettingsLoader

pytestmark = pytest.mark.fleet

FEMALE, MALE = "en_US-ljspeech-medium", "en_US-john-medium"


async def logged(process, text, times):
    """The next lines of the log that have the text."""
    lines = (line for line in process.stderr if text in line)
    return [await asyncio.to_thread(next, lines) for _ in range(times)]


async def test_up_corrects_a_name_and_adds_a_voice(tmp_path, monkeypatch):
    make_piper_repeatable(monkeypatch)
    file = MountedSettings(tmp_path, {"piper": {"voices": [FEMALE]}})
    with up("--backends", "piper", "--config", file.path) as process:
        async with voxroute.connect(router_address(process)) as client:

            async def transcript(voice):
                text = "Please say hello to Mr. Cholmondeley."
                heard = await hear(client, text, voice=f"piper/{voice}", batch=True)
                return (await asyncio.to_thread(transcribe, heard.samples)).lower()

            async def has_both():
                return len(await client.voices()) == 2

            children = psutil.Process(process.pid).children()
            assert "thompson" not in await transcript(FEMALE)
            lexicon = {"Cholmondeley": "/tˈɑːmsən/"}
            file.swap({"piper": {"voices": [FEMALE, MALE]}, "lexicon": lexicon})
            await logged(process, "reloaded lexicon", 2)
            assert "thompson" in await transcript(FEMALE)
            await eventually(has_both)
            assert "hello" in await transcript(MALE)
            process.send_signal(signal.SIGHUP)
            lines = await logged(process, "read again", 2)
            assert {line.split()[3] for line in lines} == {"piper:", "router:"}
            assert psutil.Process(process.pid).children() == children


async def test_kokoro_takes_up_a_voice_file_that_is_added_or_replaced(
    servers, tmp_path, kokoro_voices
):
    published = load_voices(SettingsLoader().section("kokoro", KokoroSettings))
    with server_process("backend", "kokoro", VOXROUTE_KOKORO_CUSTOM_VOICES=str(tmp_path)) as kokoro:
        await kokoro.ready()
        client = (await servers.router(kokoro.address)).client

        async def is_offered():
            return "kokoro/af_mine" in [voice.id for voice in await client.voices()]

        async def speech():
            return await hear(client, "Your table is ready.", voice="kokoro/af_mine", batch=True)

        (published["af_bella"].styles * 0.99).tofile(tmp_path / "af_mine.bin")
        await eventually(is_offered)
        first = await speech()
        assert "table" in (await asyncio.to_thread(transcribe, first.samples)).lower()
        (tmp_path / "af_mine.bin").write_bytes(b"half of it")
        await eventually(lambda: "is not a Kokoro voice" in kokoro.log)
        assert len((await speech()).samples) == len(first.samples)
        (published["am_michael"].styles * 0.99).tofile(tmp_path / "af_mine.bin")

        async def is_replaced():
            return len((await speech()).samples) != len(first.samples)

        await eventually(is_replaced)


ROUTER = ["router", "--backend", "127.0.0.1:1"]


@pytest.mark.parametrize(
    ("wrapper", "command"),
    [("exec", ROUTER), ("exec", ["up", "--backends", "piper"]), ("exec nohup", ROUTER)],
    ids=["router", "up", "nohup"],
)
def test_sighup_stops_a_server_only_when_its_terminal_has_closed(wrapper, command, request):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, inherited))
    window, terminal = pty.openpty()
    # A session's leader gets the first terminal that it opens.
    shell = ["bash", "-c", f'{wrapper} "$@" < {os.ttyname(terminal)}', "bash"]
    with subprocess.Popen(
        [*shell, *VOXROUTE, *command, *FREE_PORTS],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            next(line for line in process.stdout if line.startswith("ready"))
            children = psutil.Process(process.pid).children()
            process.send_signal(signal.SIGHUP)
            assert any("read again" in line for line in process.stderr)
            os.close(terminal)
            os.close(window)
            if "nohup" in wrapper:
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(2)
                process.terminate()
            assert process.wait(60) == 0
            assert not any(child.is_running() for child in children)
        finally:
            process.kill()
