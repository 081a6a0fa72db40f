"""Protocol messages in protobuf's JSON."""

from typing import TypeVar

from google.protobuf.json_format import Parse, ParseError
from google.protobuf.message import Message

from voxroute_core.base.errors import field_error, too_large
from voxroute_router.gateways.exchange import MAX_BODY_BYTES

_MessageT = TypeVar("_MessageT", bound=Message)
_MAX_PROBLEM_LENGTH = 200


def from_json(text: str | bytes, message: _MessageT, field: str) -> _MessageT:
    if len(text) > MAX_BODY_BYTES:  # The parser is in Python, and holds up every other call.
        raise too_large(field, f"is over the limit of {MAX_BODY_BYTES} for JSON")
    if text.lstrip()[:1] not in ("{", b"{"):  # The parser would iterate over any other value.
        raise field_error(field, "must be a JSON object")
    try:
        return Parse(text, message)
    except (ParseError, UnicodeDecodeError) as error:
        raise field_error(field, str(error).splitlines()[0][:_MAX_PROBLEM_LENGTH]) from None
