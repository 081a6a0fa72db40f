"""Keeps pages of other sites from using a router through a visitor's browser."""

from collections.abc import Collection, Iterator
from urllib.parse import urlsplit

import grpc
from starlette.datastructures import Headers

from voxroute import VoxrouteError
from voxroute_core.base.errors import quoted
from voxroute_router.settings import RouterSettings, is_ip


class AllowedOrigins(Collection[str]):
    """The setting as it is now, for what would keep a list."""

    def __init__(self, settings: RouterSettings) -> None:
        self._settings = settings

    def __contains__(self, origin: object) -> bool:
        return origin in self._settings.allowed_origins

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings.allowed_origins)

    def __len__(self) -> int:
        return len(self._settings.allowed_origins)


def refuse_other_origins(headers: Headers, own_hosts: Collection[str] | None) -> None:
    """`own_hosts` is None if the name does not matter, because callers need a key."""
    if (origin := headers.get("origin")) is None:  # Browsers send it with every POST.
        return
    # The browser's own verdict holds even behind a proxy that rewrites `Host`.
    if site := headers.get("sec-fetch-site"):
        is_same = site == "same-origin"
    else:
        is_same = origin.partition("://")[2] == headers.get("host")
    if not is_same:
        raise _refusal(
            f"a page at {quoted(origin)} may not call this server: it is not in "
            "router.allowed_origins"
        )
    refuse_other_names(origin, own_hosts)


def refuse_other_names(url: str, own_hosts: Collection[str] | None) -> None:
    """Any site can point a name of its own at this server, and so be the same origin."""
    host = _host(url)
    is_local = is_ip(host) or host.rpartition(".")[2] == "localhost"
    if own_hosts is not None and not is_local and host not in own_hosts:
        raise _refusal(
            f"this server has no API keys, and {quoted(host)} is not in router.browser_hosts"
        )


def _host(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""


def _refusal(message: str) -> VoxrouteError:
    return VoxrouteError(grpc.StatusCode.PERMISSION_DENIED, message, "OTHER_ORIGIN")
