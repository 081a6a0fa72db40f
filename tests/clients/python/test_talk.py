"""`voxroute talk`, as a process, against a server in the test's own loop."""

import asyncio
import json
import os
import signal
import wave
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE

import numpy as np
import pytest

from tests.support.commands import VOXROUTE, read_wav, run
from tests.support.fakes import ToneEngine
from tests.support.recordings import pitch, tone
from tests.support.servers import eventually
from voxroute.v1 import conversation_pb2
from voxroute_core.conversation.conversation import Conversation
from voxroute_core.conversation.listening import CallAgent
from voxroute_core.serving.converse_call import ConverseCall

pytestmark = pytest.mark.agent

# A sound card, as `sounddevice` shows one. It hears a steady level, and plays into a file.
SOUND_CARD = """
import threading, time

class PortAudioError(Exception):
    pass

class RawInputStream:
    latency, active, input_overflow = 0.0, False, False

    def __init__(self, samplerate, *, channels, dtype, callback):
        assert (channels, dtype) == (1, "int16")
        self.frames, self.callback = samplerate // 50, callback

    def start(self):
        self.active = True
        threading.Thread(target=self.run, daemon=True).start()

    def close(self):
        self.active = False

    def run(self):
        while self.active:
            block = bytearray(b"\\1\\1" * self.frames)
            self.callback(block, self.frames, None, self)
            self.use(block)
            time.sleep(0.02)

    def use(self, block):
        pass

class RawOutputStream(RawInputStream):
    def use(self, block):
        with open("played.raw", "ab") as file:
            file.write(block)
"""


class ScriptedAgent:
    """Takes the caller's first audio for a question, and answers it."""

    def __init__(self):
        self.reply, self.audio = "It is noon.", b""

    @asynccontextmanager
    async def listen(self, conversation, config):
        self.conversation, self.config = conversation, config.listening
        yield CallAgent(self)

    async def hear(self, data):
        if not self.audio:
            conversation = self.conversation
            conversation.announce(conversation_pb2.Transcript(text="What time is it?"))
            turn = conversation.begin_reply()
            conversation.announce(conversation_pb2.ReplyText(text=self.reply[:4]), turn)
            conversation.announce(conversation_pb2.StageTimes(total_ms=700), turn)
            conversation.announce(conversation_pb2.ReplyText(text=self.reply[4:]), turn)
            conversation.write(turn, self.reply)
            turn.end()
        self.audio += data

    async def finish(self):
        pass


@pytest.fixture
def agent(monkeypatch):
    scripted = ScriptedAgent()
    monkeypatch.setattr(
        "voxroute_core.serving.speech_service.ConverseCall",
        lambda *arguments: ConverseCall(*arguments[:-1], scripted),
    )
    return scripted


@pytest.fixture
def engine():
    return ToneEngine()


@pytest.fixture
async def talk(servers, engine, tmp_path):
    backend, processes = await servers.backend("tone", engine), []
    (tmp_path / "sounddevice.py").write_text(SOUND_CARD)

    async def start(*arguments):
        command = [*VOXROUTE, "talk", "--server", backend.address, *arguments]
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        processes.append(
            await asyncio.create_subprocess_exec(*command, cwd=tmp_path, env=env, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


async def outcome(process, text=""):
    output, errors = await process.communicate(text.encode())
    assert b"Traceback" not in errors
    return process.returncode, output.decode(errors="replace"), errors.decode()


async def line_with(process, text):
    async for line in process.stdout:
        if text.encode() in line:
            return line.decode()
    raise AssertionError(await process.stderr.read())


def write_wav(path, frames, rate=16_000, width=2, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(frames)


async def test_a_line_is_spoken_before_the_next_comes(talk, engine, tmp_path):
    process = await talk("-o", "out.wav", "--json", "--sample-rate", "8000", "--speed", "1.5")
    process.stdin.write(b"One two.\r\n\r\n")
    first = json.loads(await line_with(process, '"finished"'))
    status, output, _ = await outcome(process, "Three.")
    last = [json.loads(line) for line in output.splitlines()][-1]
    samples, rate = read_wav(tmp_path / "out.wav")
    assert (status, rate, first["turn_id"], last["turn_id"]) == (0, 8000, "line-1", "line-3")
    assert [(r.text, r.speed) for r in engine.requests] == [("One two.", 1.5), ("Three.", 1.5)]
    assert len(samples) / rate == pytest.approx(first["audio_seconds"] + last["audio_seconds"])


async def test_more_lines_than_a_server_would_queue_go_down_a_pipe(talk, engine):
    engine.hold()
    process = await talk("-o", "-")
    process.stdin.write(b"Hello.\n" + b"---\n" * 300)
    await eventually(lambda: engine.reached)
    engine.let_go()
    status, output, errors = await outcome(process, "Bye.")
    assert (status, output[:4], engine.words) == (0, "RIFF", ["Hello.", "Bye."])
    assert len(errors.splitlines()) == 302


async def test_a_failed_turn_is_reported_and_the_rest_are_kept(talk, engine, tmp_path):
    status, output, errors = await outcome(await talk("-o", "out.wav"), "explode\nFine.\n")
    assert status == 1
    assert "line-1 failed: INTERNAL" in errors
    assert "1 of the turns failed" in errors
    assert "line-2: " in output
    assert pitch(*read_wav(tmp_path / "out.wav")) == pytest.approx(400, abs=5)


async def test_a_refused_call_ends_it_while_input_is_still_open(talk, tmp_path):
    process = await talk("-o", "out.wav", "--voice", "tone/nobody")
    assert await process.wait() == 1
    assert b"NOT_FOUND" in await process.stderr.read()
    assert not list(tmp_path.glob("*out.wav*"))


async def test_a_server_that_does_not_listen_says_so(talk, tmp_path):
    write_wav(tmp_path / "in.wav", bytes(3200))
    status, _, errors = await outcome(await talk("--input", "in.wav", "-o", "out.wav"))
    assert status == 1
    assert "agent.recogniser" in errors


@pytest.mark.parametrize(("width", "channels"), [(1, 1), (2, 1), (3, 2)])
async def test_a_recording_is_heard_and_answered(talk, agent, tmp_path, width, channels):
    samples = tone(0.25, 22_050, amplitude=0.4)
    left_only = np.pad(samples[:, None] * channels, [(0, 0), (0, channels - 1)])
    octets = (left_only * 2**31).astype("<i4").reshape(-1, 1).view("u1")[:, -width:]
    frames = (octets ^ 0x80 if width == 1 else octets).tobytes()
    write_wav(tmp_path / "in.wav", frames, 22_050, width, channels)
    process = await talk("--input", "in.wav", "-o", "out.wav", "--instructions", "Be brief.")
    status, output, _ = await outcome(process)
    lines = output.splitlines()
    assert (status, lines[:2]) == (0, ["you: What time is it?", "reply-1: It is noon."])
    assert "began after 700 ms" in lines[3]
    assert (agent.config.sample_rate_hz, agent.config.instructions) == (22_050, "Be brief.")
    assert np.frombuffer(agent.audio, "<i2") / 2**15 == pytest.approx(samples, abs=0.01)
    assert pitch(*read_wav(tmp_path / "out.wav")) == pytest.approx(400, abs=5)


async def test_the_player_plays_every_sample_before_it_exits(talk, tmp_path):
    for arguments in ([], ["-o", "out.wav"]):
        assert (await outcome(await talk(*arguments), "One two."))[0] == 0
    played = np.fromfile(tmp_path / "played.raw", "<i2")
    written = np.fromfile(tmp_path / "out.wav", "<i2", offset=44)
    assert played.any()
    assert np.array_equal(played[played != 0], written[written != 0])


async def test_the_player_sends_marks_and_is_interrupted(talk, agent, monkeypatch):
    marks = []
    monkeypatch.setattr(Conversation, "mark", lambda _, turn, played: marks.append((turn, played)))
    agent.reply = "Word after word. " * 100
    process = await talk("--microphone")
    await eventually(lambda: len(marks) > 1)
    agent.conversation.barge_in()
    assert "reply-1: interrupted after" in await line_with(process, "interrupted")
    (turn, earlier), (_, later) = marks[:2]
    assert turn.id == "reply-1"
    assert 0 < earlier < later <= turn.progress.sent_seconds
    assert set(agent.audio) == {1}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_hanging_up_the_microphone_keeps_the_file(talk, agent, tmp_path, stop):
    process = await talk("--microphone", "-o", "out.wav", "--json")
    finished = json.loads(await line_with(process, '"finished"'))
    process.send_signal(stop)
    assert (await outcome(process))[0] == 0
    samples, rate = read_wav(tmp_path / "out.wav")
    assert len(samples) / rate == pytest.approx(finished["audio_seconds"], abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--microphone", "--input", "in.wav"], "not both"),
        (["--instructions", "Hi"], "--instructions needs"),
    ],
)
def test_flags_that_clash_are_refused(arguments, message):
    result = run("talk", *arguments)
    assert result.returncode == 1
    assert message in result.stderr
