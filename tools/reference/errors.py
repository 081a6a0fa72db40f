"""The errors page."""

from collections.abc import Iterator, Mapping

import grpc

from tools.reference.markdown import code_list, table
from tools.reference.raised import raised_reasons
from tools.reference.reasons import CONVERSATIONS, REASONS
from tools.reference.source import IncompleteError, Trees, source_trees
from voxroute import VoxrouteError
from voxroute_router.gateways.http_routes import error_response

_INTRODUCTION = """
# Errors

An error has a gRPC code, a message for people, and a reason for programs. An error of the
connection itself has no reason. Audio that was cut short never ends with OK.

- **gRPC.** The reason and any metadata are in `google.rpc.ErrorInfo`. `google.rpc.BadRequest`
  names a field that is at fault, and `google.rpc.RetryInfo` comes with `retry_after_ms`.
  `Synthesize` also sends the error as a last `failure` event, because grpc.aio can lose a status
  that crosses a write.
- **Conversations.** A request that cannot be obeyed gets `rejected`, and a turn that fails gets
  `turn_failed`. Both carry the error, and the call goes on.
- **HTTP.** The error has OpenAI's shape. Its `code` is the reason in lower case, and `param` names
  a field that is at fault. `Retry-After` says when to retry, where that is known. A failure after
  the first audio aborts the connection instead.
"""


def page() -> Iterator[str]:
    yield _INTRODUCTION
    yield from reason_blocks(REASONS, source_trees())


def reason_blocks(groups: Mapping[str, Mapping[str, str]], trees: Trees) -> Iterator[str]:
    raised = raised_reasons(trees)
    described = {reason for group in groups.values() for reason, text in group.items() if text}
    if missing := sorted(raised.keys() - described):
        raise IncompleteError(f"describe {', '.join(missing)} in tools/reference/reasons.py")
    if unused := sorted(described - raised.keys()):
        raise IncompleteError(f"nothing raises {', '.join(unused)} of tools/reference/reasons.py")
    for heading, group in groups.items():
        rows = []
        for reason, meaning in group.items():
            codes = sorted(raised[reason], key=lambda code: code.value)
            statuses = ", ".join(_http_status(code, reason) for code in codes)
            over_http = "none" if heading == CONVERSATIONS else statuses
            rows.append([f"`{reason}`", code_list(code.name for code in codes), over_http, meaning])
        yield f"## {heading}"
        yield table(["Reason", "gRPC code", "HTTP", "Meaning"], rows)


def _http_status(code: grpc.StatusCode, reason: str) -> str:
    return str(error_response(VoxrouteError(code, "", reason), lambda *_: None).status_code)
