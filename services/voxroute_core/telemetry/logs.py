"""A server's log on standard error: lines for people, or JSON for a log store."""

import json
import logging
import re
import sys
import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from types import TracebackType

from opentelemetry import trace

from voxroute.tracing import request_id
from voxroute_core.settings.server import TelemetrySettings

_PLAIN_VALUE = re.compile(r"[\w./:+-]+")

logger = logging.getLogger(__name__)


def configure_logging(server_name: str, settings: TelemetrySettings) -> None:
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        handler.setFormatter(_JsonFormatter(server_name))
        _gather_other_output()
    else:
        line = f"%(asctime)s %(levelname)s {server_name}: %(message)s"
        handler.setFormatter(_TextFormatter(line))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in ("voxroute_core", "voxroute_backends", "voxroute_router"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


def log_event(source: logging.Logger, event: str, fields: Mapping[str, object]) -> None:
    """A record for programs to read."""
    source.info(event, extra={"fields": fields})


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        pairs = [f"{name}={_word(value)}" for name, value in fields.items() if value is not None]
        return " ".join([super().format(record), *pairs])


def _word(value: object) -> str:
    return value if isinstance(value, str) and _PLAIN_VALUE.fullmatch(value) else json.dumps(value)


class _JsonFormatter(logging.Formatter):
    def __init__(self, server_name: str) -> None:
        super().__init__()
        self._server_name = server_name

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "server": self._server_name,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if fields := getattr(record, "fields", None):
            entry |= {"event": record.msg, **fields}
        if request_id.get():
            entry["request_id"] = request_id.get()
        if (span := trace.get_current_span().get_span_context()).is_valid:
            entry["trace_id"] = trace.format_trace_id(span.trace_id)
            entry["span_id"] = trace.format_span_id(span.span_id)
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class _RootedLogger(logging.Logger):
    """Passes by the plain-text handler that libraries such as transformers give themselves."""

    def callHandlers(self, record: logging.LogRecord) -> None:  # noqa: N802
        logging.root.callHandlers(record)


def _gather_other_output() -> None:
    """Brings libraries' logs, warnings and uncaught exceptions to the one handler."""
    logging.setLoggerClass(_RootedLogger)
    for existing in logging.root.manager.loggerDict.values():
        if isinstance(existing, logging.Logger):
            existing.handlers.clear()
            existing.propagate = True
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda hook: _log_uncaught(hook.exc_type, hook.exc_value, None)


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, _: TracebackType | None
) -> None:
    logger.critical("uncaught %s", kind.__name__, exc_info=error)
