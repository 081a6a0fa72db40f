"""How the protocol's JSON objects are read."""

import secrets
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from voxroute_core.base.errors import field_error, quoted
from voxroute_core.conversation.turn_registry import MAX_ID_LENGTH

Json = dict[str, Any]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]


class Fields(BaseModel, extra="forbid"):
    """Clients send null for what is not set, except where null turns something off."""

    nullable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k in cls.nullable}

    @classmethod
    def parse(cls, given: object, *path: str) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join([*path, *(quoted(str(part))[1:-1] for part in problem["loc"])])
            if problem["type"] == "extra_forbidden":
                raise field_error(field, "is not supported") from None
            raise field_error(field or "body", problem["msg"][:200]) from None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"
