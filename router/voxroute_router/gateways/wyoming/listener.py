"""The Wyoming port. The package's own server bounds nothing, and cannot drain."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context

from voxroute.channels import is_loopback
from voxroute_core.serving.http import listen_on
from voxroute_core.settings.server import ServerSettings
from voxroute_router.gateways.gateway import Gateway
from voxroute_router.gateways.wyoming.connection import BoundedReader, Connection
from voxroute_router.gateways.wyoming.session import Session
from voxroute_router.settings import RouterSettings
from voxroute_router.wyoming_access import check_wyoming_access

logger = logging.getLogger(__name__)


@asynccontextmanager
async def serve_wyoming(
    gateway: Gateway, settings: ServerSettings, router_settings: RouterSettings
) -> AsyncIterator[None]:
    """Serves while the block runs, if it has a port. The port closes when a drain begins."""
    port, key_name = router_settings.wyoming_port, router_settings.wyoming_key
    if port is None:
        yield
        return
    check_wyoming_access(settings.access, key_name)
    sessions: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(reader, writer, settings.limits)
        task = asyncio.create_task(Session(connection, gateway, key_name).run(), context=Context())
        sessions.add(task)
        task.add_done_callback(sessions.discard)
        task.add_done_callback(lambda _: connection.close())

    async def close_on_drain() -> None:
        await gateway.speech.drain.begun.wait()
        server.close()

    listener = listen_on(settings.listener.host, port, "Wyoming", "--wyoming-port")
    _announce(settings, listener.getsockname()[1])
    server = await asyncio.get_running_loop().create_server(
        lambda: asyncio.StreamReaderProtocol(BoundedReader(), accept), sock=listener
    )
    closing = asyncio.create_task(close_on_drain())
    try:
        yield
    finally:
        server.close()
        for task in (tasks := [closing, *sessions]):
            task.cancel()
        await asyncio.wait(tasks)


def _announce(settings: ServerSettings, port: int) -> None:
    host = settings.listener.host
    logger.info("Wyoming is at tcp://%s:%d", f"[{host}]" if ":" in host else host, port)
    if settings.access.authenticates or settings.access.tls_cert or not is_loopback(host):
        logger.warning("Wyoming has no keys or TLS: anyone who can reach port %d can use it", port)
