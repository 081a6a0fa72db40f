"""Short-lived tokens that stand for a key, for clients that must not hold the key itself.

A token is a JWT, signed with a secret that comes from its key. So every replica that has the key
takes it, and none does once the key is gone.
"""

import hashlib
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

import grpc
import jwt
from cachetools import TTLCache
from pydantic import BaseModel, JsonValue

from voxroute import VoxrouteError
from voxroute_core.security.caller import Caller, current_caller

DEFAULT_TTL_SECONDS, MAX_TTL_SECONDS = 60, 7200
_ALGORITHM = "HS256"
_MAX_ALLOWANCES = 100_000


class Grant(BaseModel, frozen=True):
    """What a token narrows its key to."""

    speech_only: bool = False
    max_characters: int | None = None
    session: JsonValue = None
    """For the protocol that made it. The token's holder can read it."""


class TokenHolder(Caller):
    """Its use also counts against its key's limits."""

    def __init__(self, key: Caller, grant: Grant) -> None:
        super().__init__(key.name)
        self.grant = grant
        self._key = key
        self._spent = 0.0

    @contextmanager
    def stream(self) -> Iterator[None]:
        with self._key.stream():
            yield

    def spend(self, characters: int) -> None:
        self._check_allowance(characters)
        self._key.spend(characters)
        self._spent += characters

    async def spend_in_time(self, characters: float) -> None:
        self._check_allowance(characters)
        self._spent += characters
        await self._key.spend_in_time(characters)

    def _check_allowance(self, characters: float) -> None:
        if (limit := self.grant.max_characters) and self._spent + characters > limit:
            message = f"this token allows {limit} characters, and has {limit - self._spent:g} left"
            raise VoxrouteError(grpc.StatusCode.RESOURCE_EXHAUSTED, message, "TOKEN_SPENT")


class Signer:
    """Makes and checks the tokens of one key."""

    def __init__(self, caller: Caller, key: str) -> None:
        self.key = key
        self._caller = caller
        self._allowances: TTLCache[str, TokenHolder] = TTLCache(_MAX_ALLOWANCES, MAX_TTL_SECONDS)

    def issue(self, ttl_seconds: int, grant: Grant) -> tuple[str, int]:
        """The token, and the Unix time at which it expires."""
        expires_at = int(time.time()) + ttl_seconds
        claims = {"exp": expires_at, "jti": secrets.token_urlsafe(12)}
        claims |= grant.model_dump(exclude_defaults=True)
        return jwt.encode(claims, self._secret, _ALGORITHM, {"kid": self._caller.name}), expires_at

    def holder_of(self, token: str) -> TokenHolder:
        try:
            claims = jwt.decode(token, self._secret, [_ALGORITHM], {"require": ["exp", "jti"]})
        except jwt.ExpiredSignatureError:
            message = "the token has expired; ask for a new one"
            raise VoxrouteError(grpc.StatusCode.UNAUTHENTICATED, message, "TOKEN_EXPIRED") from None
        except jwt.InvalidTokenError:
            raise _invalid() from None
        holder = TokenHolder(self._caller, Grant.model_validate(claims))
        if holder.grant.max_characters:
            return self._allowances.setdefault(claims["jti"], holder)
        return holder

    @cached_property
    def _secret(self) -> bytes:
        """Slow to derive, since a token's holder could try guesses at the key against it."""
        salt = f"voxroute token {self._caller.name}".encode()
        return hashlib.scrypt(self.key.encode(), salt=salt, n=2**13, r=8, p=1, dklen=32)


def identify_token(secret: str, signers: Mapping[str, Signer]) -> TokenHolder | None:
    """None if it does not have the form of a token."""
    try:
        name = jwt.get_unverified_header(secret.encode(errors="replace")).get("kid", "")
    except jwt.InvalidTokenError:
        return None
    if name not in signers:
        raise _invalid()
    return signers[name].holder_of(secret)


def current_grant() -> Grant | None:
    """None unless the present call came with a token."""
    caller = current_caller.get()
    return caller.grant if isinstance(caller, TokenHolder) else None


def is_speech_only() -> bool:
    return bool((grant := current_grant()) and grant.speech_only)


def not_granted(what: str) -> VoxrouteError:
    message = f"this token may not {what}"
    return VoxrouteError(grpc.StatusCode.PERMISSION_DENIED, message, "TOKEN_TOO_NARROW")


def _invalid() -> VoxrouteError:
    message = "the token was not made with one of this server's keys"
    return VoxrouteError(grpc.StatusCode.UNAUTHENTICATED, message, "API_KEY_INVALID")
