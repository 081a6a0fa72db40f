from contextlib import AsyncExitStack

import httpx
import openai
import pytest

from tests.router.gateways.realtime_client import RealtimeClient


@pytest.fixture
async def sdk():
    """Makes the official client for a router."""
    clients = []

    def make(router, key="unused"):
        url = f"http://{router.http_address}/v1"
        clients.append(openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0))
        return clients[-1]

    yield make
    for client in clients:
        await client.close()


@pytest.fixture
async def http():
    """Makes a plain HTTP client for a router."""
    async with AsyncExitStack() as clients:

        def make(router):
            client = httpx.AsyncClient(base_url=f"http://{router.http_address}", timeout=30)
            clients.push_async_callback(client.aclose)
            return client

        yield make


@pytest.fixture
async def realtime(servers):
    """Opens a Realtime session with the official client. It ends before the servers do."""
    async with AsyncExitStack() as connections:

        async def connect(router, key="unused", *, is_accepted=True):
            url = f"ws://{router.http_address}/v1"
            sdk = openai.AsyncOpenAI(websocket_base_url=url, api_key=key)
            connections.push_async_callback(sdk.close)
            opening = sdk.realtime.connect(model="gpt-realtime")
            client = RealtimeClient(await connections.enter_async_context(opening))
            if is_accepted:
                client.session = (await client.until("session.created"))[-1].session
            return client

        yield connect
