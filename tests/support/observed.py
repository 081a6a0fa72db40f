"""Server processes whose logs are kept, and a collector for their spans."""

import asyncio
import json
import os
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.support.commands import FREE_PORTS, VOXROUTE


def environment(**variables):
    """The developer's own collector must not get the tests' spans."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OTEL_")}
    return inherited | {"VOXROUTE_DRAIN_SECONDS": "0"} | variables


@dataclass
class ServerProcess:
    process: subprocess.Popen
    log_file: Path
    address: str = ""
    http_address: str = ""
    admin_address: str = ""

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def entries(self):
        return [json.loads(line) for line in self.log.split("\n")[:-1]]

    async def ready(self):
        line = await asyncio.to_thread(self.process.stdout.readline)
        assert line.startswith("ready"), self.log
        addresses = dict(part.split("=") for part in line.split()[1:])
        self.address, self.http_address = addresses["grpc"], addresses["http"]
        self.admin_address = addresses.get("admin", self.http_address)

    async def status(self):
        return await asyncio.to_thread(self.process.wait, 60)

    async def stop(self):
        self.process.terminate()
        assert await self.status() == 0, self.log


@contextmanager
def server_process(*arguments, program=VOXROUTE, **variables):
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [*program, *arguments, *FREE_PORTS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=environment(**variables),
        ) as process,
    ):
        try:
            yield ServerProcess(process, Path(log.name))
        finally:
            process.kill()


@dataclass
class Span:
    service: str
    name: str
    trace_id: str
    id: str
    parent_id: str
    attributes: dict
    error: str


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    """Receives OTLP on loopback, over gRPC and over HTTP."""

    def __init__(self):
        self.spans, self.received, self.paths = [], b"", set()
        self._lock = threading.Lock()

    def __enter__(self):
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                collector.paths.add(self.path)
                collector.Export(trace_service_pb2.ExportTraceServiceRequest.FromString(body), None)
                self.send_response(200)
                self.send_header("Content-Length", "0")
                self.end_headers()

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._http.serve_forever, args=[0.02]).start()
        self.http_url = f"http://127.0.0.1:{self._http.server_port}"
        self._grpc = grpc.server(ThreadPoolExecutor(1))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, self._grpc)
        self.grpc_url = f"http://127.0.0.1:{self._grpc.add_insecure_port('127.0.0.1:0')}"
        self._grpc.start()
        return self

    def __exit__(self, *_):
        self._grpc.stop(None).wait()
        self._http.shutdown()
        self._http.server_close()

    def Export(self, request, context):  # noqa: N802
        with self._lock:
            self.received += request.SerializeToString()
            for batch in request.resource_spans:
                service = _values(batch.resource.attributes)["service.name"]
                spans = [span for scope in batch.scope_spans for span in scope.spans]
                self.spans += [_span(service, span) for span in spans]
        return trace_service_pb2.ExportTraceServiceResponse()


def _span(service, span):
    ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
    return Span(service, span.name, *ids, _values(span.attributes), span.status.message)


def _values(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}
