"""Keys, markup, other origins, and the switch."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.async_api import expect

from tests.router.playground.tab import MARKS, tone_router
from tests.support.servers import eventually

pytestmark = MARKS

KEY = "playground-0123456789abcdef"
MARKUP = '<img src="x" onerror="document.title=1"><b id="injected">bold</b> &amp;'


async def test_a_key_is_asked_for_and_kept_for_the_tab_only(visit, servers):
    router, engine = await tone_router(servers, api_keys={"page": KEY})
    tab = await visit(router, refusals=[401])
    page = tab.page
    field = page.locator("input[type=password]")
    await expect(field).to_be_focused()
    await expect(tab.text).to_be_hidden()
    await field.fill(KEY[:-1])
    await field.press("Enter")
    await expect(page.get_by_text("The server did not accept that key.")).to_be_visible()

    await field.fill(KEY)
    await field.press("Enter")
    await expect(tab.text).to_be_focused()
    keyed = []
    page.on("request", lambda sent: KEY in str(sent.headers) and keyed.append(sent.url))
    await page.reload()
    await tab.speak_to_the_end("Hello.")
    assert engine.words == ["Hello."]
    assert set(keyed) == {f"{tab.url}v1/tokens"}
    assert await page.context.storage_state() == {"cookies": [], "origins": []}

    other = await page.context.new_page()
    await other.goto(tab.url)
    await expect(other.get_by_text("This server needs an API key")).to_be_visible()
    await tab.button("Forget key").click()
    await page.reload()
    await expect(field).to_be_visible()


async def test_interrupt_stays_reachable_while_a_key_is_asked_for(visit, servers):
    router, engine = await tone_router(servers)
    tab = await visit(router, refusals=[401])
    engine.hold()
    engine.permits.release(2)
    await tab.speak("One two three four.")
    await expect(tab.speech.locator("mark")).to_have_text("two")
    # As a router answers once its operator has given it keys.
    refusal = {"code": 16, "reason": "API_KEY_MISSING", "message": "send a key"}
    await tab.page.route("**/v1/backends", lambda route: route.fulfill(status=401, json=refusal))
    await expect(tab.page.get_by_text("This server needs an API key")).to_be_visible()
    await tab.button("Interrupt").click(timeout=5000)
    await expect(tab.status).to_contain_text("Interrupted")


async def test_markup_from_the_user_or_the_server_stays_text(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.speak(MARKUP + " word" * 60)
    await expect(tab.speech.locator("mark")).to_be_visible()
    await expect(tab.speech).to_contain_text(MARKUP)
    await tab.button("Interrupt").click()
    assert MARKUP in "".join(await tab.speech.locator(".heard, .unheard").all_text_contents())

    # No real backend has such names, so they are put into the router's answers on the way.
    async def rename(route):
        response = await route.fetch()
        body = (await response.text()).replace("tone", MARKUP.replace('"', "'"))
        await route.fulfill(status=response.status, content_type="application/json", body=body)

    assert await tab.page.locator("main img, #injected").count() == 0
    await tab.page.route("**/v1/*", rename)
    await tab.page.reload()
    for part in (tab.voice, tab.decision, tab.fleet, tab.comparison):
        await expect(part).to_contain_text("bold</b> &amp;")
    assert await tab.page.locator("main img, #injected").count() == 0
    await tab.page.unroute_all(behavior="ignoreErrors")


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "index.html").write_text("<title>Another site</title><iframe></iframe>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


SPEAK = """(url) => new Promise((resolve) => {
    const socket = new WebSocket(url, "voxroute.v1.json");
    const turn = [{begin: {}}, {text: "Hello."}].map((input) => ({turnId: "1", ...input}));
    const frames = [{config: {}}, ...turn].map((frame) => JSON.stringify(frame));
    socket.onopen = () => [...frames, ""].forEach((frame) => socket.send(frame));
    socket.onclose = ({code}) => resolve(code);
})"""


async def test_a_page_on_another_port_cannot_drive_it(browser, servers, other_site):
    router, engine = await tone_router(servers)
    home = f"http://{router.http_address}/"
    url = f"ws://{router.http_address}/v1/converse"
    async with await browser.new_context() as context:
        page = await context.new_page()
        logged = []
        page.on("console", lambda log: logged.append(log.text))
        await page.goto(other_site)
        assert await page.evaluate(SPEAK, url) == 1006  # The handshake is refused.

        await page.locator("iframe").evaluate("(frame, url) => { frame.src = url; }", home)
        await eventually(lambda: any("frame-ancestors" in line for line in logged))
        assert engine.requests == []

        await page.goto(home)
        assert await page.evaluate(SPEAK, url) == 1000
        assert engine.words == ["Hello."]


async def test_it_can_be_switched_off(browser, servers):
    router, _ = await tone_router(servers, router={"playground": False})
    async with await browser.new_context(base_url=f"http://{router.http_address}") as context:
        assert (await context.request.get("/healthz")).ok
        for path in ("/", "/playground/main.js"):
            assert (await context.request.get(path)).status == 404
