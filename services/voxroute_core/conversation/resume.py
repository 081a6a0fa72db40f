"""Bounds on the `going_away` that a caller brings back. It may have written it itself."""

import re

from voxroute.v1.conversation_pb2 import GoingAway, HistoryEntry
from voxroute_core.base.errors import field_error, too_large
from voxroute_core.conversation.turn_registry import MAX_ID_LENGTH

MAX_HISTORY_ENTRIES = 1000
MAX_HISTORY_LENGTH = 200_000
_MAX_COUNT = 1_000_000_000
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def check_resume(resume: GoingAway) -> None:
    """Its voice, language, update and listening are parsed as those of a config are."""
    if len(resume.history) > MAX_HISTORY_ENTRIES:
        raise too_large("config.resume.history", f"has over {MAX_HISTORY_ENTRIES} entries")
    if sum(map(entry_length, resume.history)) > MAX_HISTORY_LENGTH:
        raise too_large("config.resume.history", f"has over {MAX_HISTORY_LENGTH} code points")
    for entry in resume.history:
        check_entry(entry, "config.resume.history")
    for name in ("last_reply", "listened_seconds"):
        if not 0 <= getattr(resume, name) <= _MAX_COUNT:
            raise field_error(f"config.resume.{name}", f"must be from 0 to {_MAX_COUNT}")


def entry_length(entry: HistoryEntry) -> int:
    return len(entry.text) + len(entry.tool_call.arguments) + len(entry.tool_result.output)


def check_entry(entry: HistoryEntry, field: str) -> None:
    if len(entry.id) > MAX_ID_LENGTH:
        raise field_error(f"{field}.id", f"is over {MAX_ID_LENGTH} code points")
    kinds = [kind for kind in ("tool_call", "tool_result") if entry.HasField(kind)]
    if len(kinds) + bool(entry.text) > 1:
        raise field_error(field, "may have only one of text, tool_call and tool_result")
    for kind in kinds:
        if not 0 < len(getattr(entry, kind).call_id) <= MAX_ID_LENGTH:
            problem = f"must have 1 to {MAX_ID_LENGTH} code points"
            raise field_error(f"{field}.{kind}.call_id", problem)
    if entry.HasField("tool_call"):
        check_tool_name(entry.tool_call.name, f"{field}.tool_call.name")


def check_tool_name(name: str, field: str) -> None:
    if not _TOOL_NAME.fullmatch(name):
        raise field_error(field, "must be 1 to 64 letters, digits, hyphens and underscores")
