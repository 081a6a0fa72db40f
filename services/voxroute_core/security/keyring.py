"""Tells who a request is from by its API key or token."""

import hashlib
import hmac
from pathlib import Path

import grpc
from pydantic import TypeAdapter, ValidationError

from voxroute import VoxrouteError
from voxroute_core.security.caller import Caller
from voxroute_core.security.reloading import Reloading
from voxroute_core.security.tokens import Signer, identify_token, not_granted
from voxroute_core.settings.api_key import ApiKey
from voxroute_core.settings.server import AccessSettings
from voxroute_core.settings.yaml_text import parse_yaml


class Keyring:
    def __init__(self, settings: AccessSettings) -> None:
        self._settings = settings
        self._callers: dict[str, Caller] = {}
        self._signers: dict[str, Signer] = {}
        self._digests = Reloading("the API keys", [settings.api_keys_file], self._load)

    def identify(self, authorization: str, *, takes_tokens: bool = False) -> Caller | None:
        """From the value of an `authorization` header. None on a server without keys."""
        if not self._settings.requires_keys:
            return None
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            message = "this server needs an API key, sent as `authorization: Bearer KEY`"
            raise VoxrouteError(grpc.StatusCode.UNAUTHENTICATED, message, "API_KEY_MISSING")
        # Digests are of one length, and all are compared, so the time taken tells nothing.
        offered, known = _digest(secret.strip()), self._digests.current()
        matches = [caller for digest, caller in known if hmac.compare_digest(digest, offered)]
        if not matches:
            if holder := identify_token(secret.strip(), self._signers):
                if takes_tokens:
                    return holder
                raise not_granted("be used here; this needs an API key")
            message = "the API key is not one of this server's"
            raise VoxrouteError(grpc.StatusCode.UNAUTHENTICATED, message, "API_KEY_INVALID")
        return matches[0]

    def named(self, name: str) -> Caller:
        """For a protocol that has no keys, and whose calls count as this key's."""
        self._digests.current()
        if name not in self._callers:
            message = f"this server has no API key named {name}"
            raise VoxrouteError(grpc.StatusCode.UNAUTHENTICATED, message, "API_KEY_INVALID")
        return self._callers[name]

    def names(self) -> list[str]:
        """As usage is counted: a server without keys has the one name that is empty."""
        return [caller.name for _, caller in self._digests.current()] or [""]

    def signer_of(self, caller: Caller) -> Signer:
        return self._signers[self.named(caller.name).name]

    def _load(self) -> list[tuple[bytes, Caller]]:
        file, keys = self._settings.api_keys_file, self._settings.api_keys
        from_file = _read_keys(file) if file else {}
        if repeated := sorted(from_file.keys() & keys.keys()):
            raise ValueError(f"{', '.join(repeated)}: named in both api_keys and {file}")
        keys = keys | from_file
        names: dict[bytes, str] = {}
        for name, key in keys.items():
            if (first := names.setdefault(_digest(key.key.get_secret_value()), name)) != name:
                raise ValueError(f"{first} and {name} have the same key")
        # What a name has used so far outlasts a reload.
        self._callers = {name: self._callers.get(name) or Caller(name) for name in keys}
        for name, caller in self._callers.items():
            caller.max_streams = keys[name].max_streams
            caller.max_characters_per_minute = keys[name].max_characters_per_minute
            caller.reads_all_usage = keys[name].reads_all_usage
        self._signers = {name: self._signer(name, key) for name, key in keys.items()}
        return [(digest, self._callers[name]) for digest, name in names.items()]

    def _signer(self, name: str, key: ApiKey) -> Signer:
        """The last one, with its tokens' allowances, unless the key has changed."""
        secret, last = key.key.get_secret_value(), self._signers.get(name)
        return last if last and last.key == secret else Signer(self._callers[name], secret)


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _read_keys(file: Path) -> dict[str, ApiKey]:
    """The libraries' own messages would quote the keys."""
    try:
        keys = parse_yaml(file.read_bytes())
        return TypeAdapter(dict[str, ApiKey]).validate_python({} if keys is None else keys)
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise ValueError(f"{file} must be a mapping of names to keys") from None
        raise ValueError(
            f"{file}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        ) from None
    except ValueError as error:
        raise ValueError(f"cannot read {file}: {error}") from None
