"""Errors for what a server is too old to know. Protobuf would drop such settings unsaid."""

import grpc

from voxroute.errors import VoxrouteError
from voxroute.v1 import conversation_pb2

# A server that never pauses does all that `can_pause` allows for.
_ALWAYS_HONOURED = ("encoding", "sample_rate_hz", "transcripts_only", "instructions", "can_pause")


def check_listening(listening: conversation_pb2.Listening, opened: conversation_pb2.Opened) -> None:
    if opened.listens or opened.replies:  # A server that knows these says one, or refuses.
        return
    asked = (field.name for field, _ in listening.ListFields())
    if unknown := [name for name in asked if name not in _ALWAYS_HONOURED]:
        raise _too_old(", ".join(unknown))


def explain_rejection(rejected: conversation_pb2.Rejected, kind: str) -> None:
    """Names the kind of request, if the server did not know it."""
    if (rejected.failure.reason, rejected.failure.field) == ("INVALID_FIELD", "input"):
        rejected.failure.CopyFrom(_too_old(kind).to_failure())


def _too_old(feature: str) -> VoxrouteError:
    message = f"the server is too old for {feature}; upgrade it"
    return VoxrouteError(grpc.StatusCode.UNIMPLEMENTED, message, "SERVER_TOO_OLD")
