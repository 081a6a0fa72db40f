"""The player and the WAV reader of `voxroute talk`, by themselves."""

import struct
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from voxroute import Audio, Interrupted, Paused, Resumed
from voxroute.cli.common import CommandError
from voxroute.cli.talk.devices import open_microphone, open_player
from voxroute.cli.talk.wav_files import open_wav_input

pytestmark = pytest.mark.agent


class PortAudioError(Exception):
    pass


@pytest.fixture
def opener(monkeypatch):
    stream = Mock()
    library = SimpleNamespace(
        RawInputStream=stream, RawOutputStream=stream, PortAudioError=PortAudioError
    )
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    return stream


def test_the_player_drops_what_it_holds_of_an_interrupted_turn(opener):
    def play(size):
        block = bytearray(b"?" * size)
        opener.call_args.kwargs["callback"](block, size // 2, None, None)
        return block

    with open_player(8000) as player:
        for event in (Audio(b"aabb", "one"), Audio(b"ccdd", "one"), Audio(b"ee", "two")):
            player.take(event)
        assert play(6) == b"aabbcc"
        player.take(Interrupted("one", "", "", 0, ()))
        assert play(4) == b"ee\0\0"


@pytest.mark.parametrize(
    ("ending", "next_up"), [(Resumed("one"), b"bb"), (Interrupted("one", "", "", 0, ()), b"cc")]
)
def test_the_player_keeps_its_place_while_paused(opener, ending, next_up):
    def play():
        block = bytearray(b"??")
        opener.call_args.kwargs["callback"](block, 1, None, None)
        return block

    with open_player(8000) as player:
        player.take(Audio(b"aabb", "one"))
        assert play() == b"aa"
        player.take(Paused("one"))
        player.take(Audio(b"cc", "two"))
        assert play() == b"\0\0"
        player.take(ending)
        assert play() == next_up


async def test_a_device_that_stops_is_an_error_and_no_hang(opener):
    with open_player(8000) as player:
        player.take(Audio(b"aa", "one"))
        opener.return_value.active = False
        with pytest.raises(CommandError, match="output device has stopped"):
            await player.drain()


def test_a_missing_device_is_named(opener):
    opener.side_effect = PortAudioError("Error querying device -1")
    with pytest.raises(CommandError, match=r"no sound input device.*--input"), open_microphone():
        pass


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("ModuleNotFoundError(name='sounddevice')", r"sounddevice is not installed.*\[talk\]"),
        ("OSError('PortAudio library not found')", "PortAudio library not found.*libportaudio2"),
    ],
)
def test_a_missing_library_is_named(monkeypatch, tmp_path, error, message):
    (tmp_path / "sounddevice.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CommandError, match=message), open_player(8000):
        pass


def wav(code=1, rate=16_000, data=b"\0\0"):
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, code, 1, rate, rate * 2, 2, 16)
    body = b"WAVE" + form + struct.pack("<4sI", b"data", len(data)) + data
    return struct.pack("<4sI", b"RIFF", len(body)) + body


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "is empty or cut short"),
        (wav()[:30], "is empty or cut short"),
        (b"ID3 and the rest of an MP3", "is not a WAV file"),
        (wav(code=3), "floating-point"),
        (wav(code=7), "mu-law"),
        (wav(code=85), "is not a PCM WAV file"),
        (wav(rate=96_000), "96000 Hz"),
        (wav(data=b""), "holds no audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_recording_is_refused_by_name(tmp_path, content, message):
    if content is not None:
        (tmp_path / "in.wav").write_bytes(content)
    with pytest.raises(CommandError, match=message), open_wav_input(tmp_path / "in.wav"):
        pass
