"""How gRPC connections are made, kept and read."""

import asyncio
import ipaddress
from collections.abc import AsyncIterator
from typing import TypeVar

_T = TypeVar("_T")

ChannelOptions = list[tuple[str, int | str]]

NO_PROXY = ("grpc.enable_http_proxy", 0)
# A shared connection would bring its back-off, and its old certificates, to a new channel.
OWN_CONNECTION = ("grpc.use_local_subchannel_pool", 1)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def is_this_machine(host: str) -> bool:
    """A proxy would take such a host for itself. A wildcard is what `--host 0.0.0.0` prints."""
    return is_loopback(host) or host in ("0.0.0.0", "::")


def client_options(server: str) -> ChannelOptions:
    """For `HOST:PORT`, which may follow a scheme such as `dns:///`."""
    host = server.rpartition("/")[2].rsplit(":", 1)[0].strip("[]")
    return [
        ("grpc.keepalive_time_ms", 30_000),
        ("grpc.http2.max_pings_without_data", 0),
        # gRPC's own waits grow to two minutes.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 2000),
        OWN_CONNECTION,
        *([NO_PROXY] if is_this_machine(host) else []),
    ]


async def next_response(responses: AsyncIterator[_T]) -> _T | None:
    """The read outlives a cancelled caller, or grpcio would never free its message."""
    read = asyncio.ensure_future(anext(responses, None))
    read.add_done_callback(lambda _: read.cancelled() or read.exception())  # Or asyncio logs it.
    return await asyncio.shield(read)
