"""The one exception that failed calls raise, and its form on the wire."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from voxroute.v1 import events_pb2

DETAILS_KEY = "grpc-status-details-bin"
ERROR_DOMAIN = "voxroute"
_HTTP_STATUS = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.FAILED_PRECONDITION: 400,
    grpc.StatusCode.UNAUTHENTICATED: 401,
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.DEADLINE_EXCEEDED: 408,
    grpc.StatusCode.ABORTED: 422,  # Clients would retry a 409, and with it the deadly text.
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
    grpc.StatusCode.UNAVAILABLE: 503,
}


class VoxrouteError(Exception):
    """A call failed.

    Attributes:
        code: The gRPC status code.
        message: The cause, for people.
        reason: The cause, for programs, such as `UNKNOWN_VOICE`. Empty for transport errors.
        field: The request field at fault, such as `config.speed`, or empty.
        metadata: Figures that go with the reason, such as `best_first_audio_ms`.
    """

    def __init__(
        self,
        code: grpc.StatusCode,
        message: str,
        reason: str = "",
        field: str = "",
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.reason = reason
        self.field = field
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"

    def to_status(self) -> status_pb2.Status:
        """This error as `google.rpc.Status`."""
        status = status_pb2.Status(code=self.code.value[0], message=self.message)
        status.details.add().Pack(
            error_details_pb2.ErrorInfo(
                reason=self.reason, domain=ERROR_DOMAIN, metadata=self.metadata
            )
        )
        if wait_ms := self.metadata.get("retry_after_ms"):
            retry = error_details_pb2.RetryInfo()
            retry.retry_delay.FromMilliseconds(int(wait_ms))
            status.details.add().Pack(retry)
        if self.field:
            bad_request = error_details_pb2.BadRequest()
            bad_request.field_violations.add(field=self.field, description=self.message)
            status.details.add().Pack(bad_request)
        return status

    def to_failure(self) -> events_pb2.Failure:
        return events_pb2.Failure(
            code=self.code.value[0],
            message=self.message,
            reason=self.reason,
            field=self.field,
            metadata=self.metadata,
        )

    @classmethod
    def from_failure(cls, failure: events_pb2.Failure) -> "VoxrouteError":
        codes = (code for code in grpc.StatusCode if code.value[0] == failure.code)
        code = next(codes, grpc.StatusCode.UNKNOWN)
        return cls(code, failure.message, failure.reason, failure.field, failure.metadata)

    @classmethod
    def from_rpc_error(cls, failed_call: Any) -> "VoxrouteError":
        """Reads a failed call of either the blocking or the asyncio gRPC API."""
        info, bad_request = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
        for key, value in failed_call.trailing_metadata() or ():
            if key == DETAILS_KEY:
                for detail in status_pb2.Status.FromString(value).details:
                    detail.Unpack(info if detail.Is(info.DESCRIPTOR) else bad_request)
        field = next((violation.field for violation in bad_request.field_violations), "")
        message = failed_call.details() or ""
        return cls(failed_call.code(), message, info.reason, field, info.metadata)


@contextmanager
def translated_errors(server: str) -> Iterator[None]:
    """Turns gRPC's exceptions into `VoxrouteError`."""
    try:
        yield
    except grpc.RpcError as failed_call:
        error = VoxrouteError.from_rpc_error(failed_call)
        if error.code is grpc.StatusCode.UNAVAILABLE and not error.reason:
            error.message = f"no connection to {server}: {error.message}"
        raise error from None
    except asyncio.CancelledError:
        # gRPC raises this for a call that was cancelled, though nobody cancelled the task.
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        raise VoxrouteError(grpc.StatusCode.CANCELLED, "the call was cancelled") from None


def http_status(code: grpc.StatusCode) -> int:
    return _HTTP_STATUS.get(code, 500)
