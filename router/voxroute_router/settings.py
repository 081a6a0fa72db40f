"""The `router` section of the settings."""

import ipaddress
import re
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from voxroute_core.base.errors import StartupError
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.settings.section import RELOADS, CommaList, Section
from voxroute_core.settings.server import Port
from voxroute_router.openai_names import MODEL_BUDGETS_MS, VOICE_ALIASES


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def _check_address(address: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
    if not match or not 0 < int(match[1]) <= 65_535:
        raise ValueError("must be HOST:PORT")
    return address


def is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _check_dns_name(address: str) -> str:
    name, _ = host_and_port(_check_address(address))
    if is_ip(name) or not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", name):
        raise ValueError("must be NAME:PORT with a DNS name; an IP address goes in backends")
    return address


def _check_nameserver(address: str) -> str:
    if is_ip(address):
        return f"[{address}]:53"
    if ":" not in address or not is_ip(host_and_port(_check_address(address))[0]):
        raise ValueError("must be IP or IP:PORT")
    return address


def _check_origin(text: str) -> str:
    """As a browser would write it."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d+)?", origin):
        raise ValueError("must be SCHEME://HOST or SCHEME://HOST:PORT, with no path or wildcard")
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)


def _check_voice_id(text: str) -> str:
    VoiceId.parse(text)
    return text


_Address = Annotated[str, AfterValidator(_check_address)]
_Origin = Annotated[str, AfterValidator(_check_origin)]


class RouterSettings(Section):
    backends: Annotated[CommaList[_Address], RELOADS] = Field(default=[])
    """`HOST:PORT` of each backend."""
    discover: CommaList[Annotated[str, AfterValidator(_check_dns_name)]] = Field(default=[])
    """`NAME:PORT` to poll, such as a headless Service. Every address of a name is a backend."""
    dns_poll_seconds: float = Field(default=2.0, gt=0)
    """The pause between look-ups. TTLs are ignored."""
    nameservers: CommaList[Annotated[str, AfterValidator(_check_nameserver)]] = Field(default=[])
    """Each is `IP` or `IP:PORT`. By default the system's."""
    server_names: Annotated[dict[str, str], RELOADS] = Field(default={})
    """The name in the certificates of an entry of `backends` or `discover`, if not its host."""
    quality: Annotated[dict[str, Annotated[int, Field(ge=0, le=100)]], RELOADS] = Field(default={})
    """Ranks from 0 to 100, by voice id or by engine, in place of the engines' own."""
    model_budgets_ms: Annotated[
        dict[str, Annotated[int, Field(gt=0, lt=2**32)] | None],
        AfterValidator(lambda given: MODEL_BUDGETS_MS | given),
        RELOADS,
    ] = Field(default={})
    """The HTTP API's models, each with its budget or `null`. Merged over the default."""
    voice_aliases: Annotated[
        dict[str, CommaList[Annotated[str, AfterValidator(_check_voice_id)]]],
        AfterValidator(lambda given: VOICE_ALIASES | given),
        RELOADS,
    ] = Field(default={})
    """The HTTP API's voice names, each with voice ids by preference. Merged over the default."""
    playground: bool = True
    """Serve the playground at `/`."""
    allowed_origins: Annotated[CommaList[_Origin], RELOADS] = Field(default=[])
    """Sites whose pages may call, such as `https://shop.example.com`."""
    browser_hosts: CommaList[Annotated[str, AfterValidator(str.lower)]] = Field(default=[])
    """Names, besides `localhost` and IPs, under which browsers may call a router without keys."""
    wyoming_port: Port | None = None
    """Serves Home Assistant's protocol, which has no keys or TLS. Its usual port is 10200."""
    wyoming_key: str = ""
    """The name of the API key that Wyoming counts as. A router that has keys needs it."""

    @model_validator(mode="after")
    def _names_known_entries(self) -> Self:
        if unknown := sorted(self.server_names.keys() - {*self.backends, *self.discover}):
            raise ValueError(f"server_names has {unknown[0]}, which is not in backends or discover")
        return self

    @classmethod
    def must_wait(cls, key: str, prefix: str, pending: Collection[str]) -> bool:
        """New backends may need the new key or certificates, or be left to discovery."""
        is_fleet_changing = any(
            name.startswith(("backend_", "router.discover")) for name in pending
        )
        return is_fleet_changing and key in ("backends", "server_names")

    def require_backends(self) -> None:
        if not (self.backends or self.discover):
            raise StartupError(
                "no backends: give --backend HOST:PORT or --discover NAME:PORT, "
                "or the setting router.backends or router.discover"
            )
