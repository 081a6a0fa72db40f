"""An API key, as an operator writes it."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, SecretStr, model_validator


def _check_secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]{16,}", secret.get_secret_value()):
        raise ValueError("must be at least 16 printable ASCII characters, with no spaces")
    return secret


Secret = Annotated[SecretStr, AfterValidator(_check_secret)]


class ApiKey(BaseModel, extra="forbid", frozen=True):
    key: Secret
    """At least 16 printable ASCII characters, with no spaces."""
    max_streams: int | None = Field(default=None, ge=1)
    """Most open `Synthesize`, `Converse` and HTTP speech calls, in each replica."""
    max_characters_per_minute: int | None = Field(default=None, ge=1)
    """Most code points of text in a minute, in each replica."""
    reads_all_usage: bool = False
    """At `/metrics` it sees every key's usage, and not only its own. It is for a scraper."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_only_the_key(cls, value: object) -> object:
        return {"key": value} if isinstance(value, str) else value
