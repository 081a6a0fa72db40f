import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.router.playground.tab import Tab
from tests.support.repeatable import make_piper_repeatable
from tests.support.servers import Servers
from voxroute.cli.stack import LocalStack

expect.set_options(timeout=30_000)

# One browser serves every test, so they all share its event loop.
shared_loop_fixture = pytest_asyncio.fixture(loop_scope="session")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium on the PATH"
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(
            executable_path=chromium, args=["--use-fake-device-for-media-stream"]
        )


@shared_loop_fixture
async def servers():
    running = Servers()
    yield running
    await running.close()


@shared_loop_fixture
async def visit(browser, servers):
    """Opens a router's page. Afterwards, no tab may have had an error or left its origin."""
    tabs = []

    async def open_tab(router, **options):
        tabs.append(await Tab.open(browser, f"http://{router.http_address}/", **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        await tab.page.context.close()
    for tab in tabs:
        tab.assert_well_behaved()


@pytest.fixture(scope="session")
def piper_stack():
    with LocalStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            make_piper_repeatable(patch)
            stack.start(["piper"])
        yield stack
