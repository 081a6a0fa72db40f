"""What a level of conversations costs the router."""

import asyncio

from voxroute.client import Client
from voxroute.errors import VoxrouteError
from voxroute.v1.backend_pb2 import ProcessUsage

ANSWER_SECONDS = 30


async def router_usage(client: Client) -> ProcessUsage | None:
    """None if it does not answer, which the level's own calls report."""
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            return (await client.usage()).usage
    except (VoxrouteError, TimeoutError):
        return None


def cores_per_call(
    before: ProcessUsage, after: ProcessUsage | None, call_seconds: float
) -> float | None:
    """None unless the same router answered both times."""
    if after is None or after.id != before.id:
        return None
    return round((after.cpu_seconds - before.cpu_seconds) / call_seconds, 5)
