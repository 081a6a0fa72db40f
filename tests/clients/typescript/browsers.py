"""Stock browsers with virtual audio devices. Their page asks this process what to run."""

import asyncio
import inspect
import json
import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PAGE = '<!doctype html><title>Test</title><script type="module" src="page.js"></script>'
POLICY = "default-src 'self'; connect-src 'self' http://127.0.0.1:* ws://127.0.0.1:*"


class Site(ThreadingHTTPServer):
    """Serves a folder. Each POST is a message from the page, and waits for the test's answer."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), lambda *request: _Handler(*request, directory=folder))
        self.origin = f"http://localhost:{self.server_port}"
        self.messages = queue.Queue()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A browser that is stopped resets its connections."""

    async def run(self, scenario, router, **cues):
        """Returns what the scenario did. Its `await cue(name)` gives that function's result."""
        order = {"scenario": scenario, "router": f"http://{router}"}
        while True:
            try:
                message, answers = await asyncio.to_thread(self.messages.get, timeout=60)
            except queue.Empty:
                # A page that still runs reports a stuck scenario sooner than this.
                raise AssertionError("the page has frozen, or never loaded") from None
            if message["type"] == "ready":
                answers.put(order)
            elif message["type"] == "cue":
                result = cues[message["name"]]()
                answers.put(await result if inspect.isawaitable(result) else result)
            else:
                answers.put(None)
                assert not message["errors"], "\n".join(message["errors"])
                return message["result"]


class _Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        if self.path != "/message":
            self.send_error(404)
            return
        answers = queue.Queue()
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.messages.put((message, answers))
        body = json.dumps(answers.get()).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self):
        self.send_header("Content-Security-Policy", POLICY)
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def _running(command, env):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, start_new_session=True, **quiet) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"these tests need {names[0]}: run make chromium firefox"
    return found


@contextmanager
def audio_devices(folder):
    """Gives the environment of a program that uses them. The sink `room` feeds the microphone."""
    socket = folder / "socket"
    env = os.environ | {
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
        "PULSE_SERVER": f"unix:{socket}",
    }
    script = folder / "devices.pa"
    script.write_text(
        "load-module module-null-sink sink_name=speaker rate=48000 norewinds=1\n"
        "load-module module-null-sink sink_name=room rate=48000 norewinds=1\n"
        "load-module module-remap-source source_name=microphone master=room.monitor\n"
        "set-default-sink speaker\n"
        "set-default-source microphone\n"
        f"load-module module-native-protocol-unix socket={socket} auth-anonymous=1\n"
    )
    flags = "-n", f"--file={script}", "--exit-idle-time=-1", "--disable-shm"
    with _running([_program("pulseaudio"), *flags], env) as process:
        while not socket.exists():
            assert process.poll() is None, "PulseAudio did not start"
            time.sleep(0.02)
        yield env


async def say_in_room(env, samples):
    """Takes float samples at 16 kHz."""
    flags = "--device=room", "--format=float32le", "--rate=16000", "--channels=1"
    player = await asyncio.create_subprocess_exec("pacat", *flags, env=env, stdin=subprocess.PIPE)
    await player.communicate(samples.astype("<f4").tobytes())
    assert player.returncode == 0


# Each has the site as its proxy, so that its calls to its maker end there.
def chromium(site, profile, env):
    flags = [
        "--headless",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # Root cannot have one.
        "--no-first-run",
        "--disable-gpu",
        "--disable-background-networking",
        "--autoplay-policy=no-user-gesture-required",
        "--use-fake-ui-for-media-stream",
        f"--proxy-server=127.0.0.1:{site.server_port}",
        f"--user-data-dir={profile}",
    ]
    return _running([_program("chromium", "chromium-browser"), *flags, site.origin], env)


def firefox(site, profile, env):
    preferences = {
        "media.autoplay.default": 0,
        "media.navigator.permission.disabled": True,
        "browser.aboutwelcome.enabled": False,
        "browser.newtabpage.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "termsofuse.bypassNotification": True,
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
    }
    for scheme in ("http", "ssl"):
        preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
        preferences[f"network.proxy.{scheme}_port"] = site.server_port
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    flags = "--headless", "--no-remote", "--profile", profile
    return _running([_program("firefox-esr", "firefox"), *flags, site.origin], env)
