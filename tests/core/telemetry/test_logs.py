import signal
import sys
from datetime import datetime

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

import voxroute
from tests.support.fakes import ToneEngine
from tests.support.observed import server_process
from tests.support.servers import eventually, hear
from voxroute.tracing import request_id

pytestmark = pytest.mark.fleet

JSON = {"VOXROUTE_LOG_FORMAT": "json"}


def serving(body, supervised=False):
    """A program whose server is these lines."""
    script = f"""
import asyncio, logging, threading, warnings
from voxroute_core.serving.process import run_process

logging.getLogger("early").addHandler(logging.StreamHandler())

async def serve(loader, settings):{body}

raise SystemExit(run_process("test", serve, config_file=None, flags={{}}, supervised={supervised}))
"""
    return [sys.executable, "-c", script]


async def test_json_logs_carry_the_callers_ids_without_an_exporter(servers):
    tracer = TracerProvider(shutdown_on_exit=False).get_tracer("caller")
    backend = await servers.backend("tone", ToneEngine())
    arguments = "router", "--backend", backend.address, "--log-level=debug"
    with server_process(*arguments, **JSON) as router:
        await router.ready()
        request_id.set("call-7")
        async with voxroute.connect(router.address) as client:
            with tracer.start_as_current_span("spoken") as spoken:
                await hear(client, "Your table is ready.")
        await router.stop()
        entries = router.entries
    (ended,) = [entry for entry in entries if entry["message"] == "Synthesize ended with OK"]
    assert ended["request_id"] == "call-7"
    assert ended["trace_id"] == trace.format_trace_id(spoken.context.trace_id)
    assert (ended["server"], ended["level"]) == ("router", "debug")
    assert datetime.fromisoformat(ended["time"]).tzinfo
    assert "request_id" not in entries[0]


async def test_a_text_log_has_an_events_fields_on_one_line():
    program = serving("""
    from voxroute_core.telemetry.logs import log_event
    fields = {"key": "two\\nlines b=1", "voice": "piper/a-b", "late": True, "reason": None}
    log_event(logging.getLogger("voxroute_core"), "call_finished", fields)""")
    with server_process(program=program) as server:
        assert await server.status() == 0
        assert server.log.endswith(
            'call_finished key="two\\nlines b=1" voice=piper/a-b late=true\n'
        )


async def test_libraries_warnings_and_crashes_are_json_too():
    program = serving("""
    late = logging.getLogger("late")
    late.addHandler(logging.StreamHandler())
    late.propagate = False
    late.warning("two\\nlines")
    logging.getLogger("early").warning("once")
    warnings.warn("careful")
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    raise KeyError("crash")""")
    with server_process(program=program, **JSON) as server:
        assert await server.status() == 1
        late, early, warning, in_thread, crash = server.entries
    assert (late["logger"], late["message"], early["message"]) == ("late", "two\nlines", "once")
    assert "careful" in warning["message"]
    assert "ZeroDivisionError" in in_thread["exception"]
    assert "KeyError" in crash["exception"]


async def test_a_failure_to_start_is_json_too():
    with server_process("router", **JSON) as router:
        assert await router.status() == 1
        (entry,) = router.entries
    assert entry["level"] == "error"
    assert "no backends" in entry["message"]


ENDLESS_DRAIN = """
    try:
        print("ready grpc= http=", flush=True)
        await asyncio.Future()
    finally:
        while True:
            logging.warning("draining")
            await asyncio.sleep(0.05)"""


@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM])
async def test_only_a_second_signal_cuts_a_drain_short(second):
    with server_process(program=serving(ENDLESS_DRAIN, supervised=True)) as server:
        await server.ready()
        server.process.terminate()
        await eventually(lambda: "draining" in server.log)
        server.process.stdin.close()  # As when the supervisor dies.
        so_far = server.log.count("draining")
        await eventually(lambda: server.log.count("draining") > so_far + 3)
        server.process.send_signal(second)
        assert await server.status() == 128 + second
