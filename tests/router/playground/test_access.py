"""The page by keyboard alone, and on a small screen."""

import pytest
from playwright.async_api import expect

from tests.router.playground.tab import MARKS, tone_router
from tests.support.fakes import ToneEngine

pytestmark = MARKS


@pytest.mark.usefixtures("no_phrase_cache")
async def test_every_control_works_by_keyboard_alone(visit, servers):
    router, engine = await tone_router(servers)
    tab = await visit(router)
    keyboard = tab.page.keyboard
    await expect(tab.text).to_be_visible()

    async def tab_to(control, *keys):
        await keyboard.press("Tab")
        await expect(control).to_be_focused()
        for key in keys:
            await keyboard.press(key)

    await tab_to(tab.text, "Control+a")
    await keyboard.type("Typed words.")
    await keyboard.press("Control+Enter")
    await expect(tab.status).to_contain_text("spoke for")
    assert engine.words == ["Typed", "words."]

    await tab_to(tab.language, "ArrowDown")
    await expect(tab.language).to_have_value("en-US")
    await tab_to(tab.voice, "ArrowDown")
    await expect(tab.voice).to_have_value("tone/tone")
    await tab_to(tab.budget, "ArrowRight")
    await expect(tab.budget).to_have_attribute("aria-valuetext", "1500 ms")

    engine.hold()
    await tab_to(tab.button("Speak"), "Enter")
    await tab_to(tab.button("Interrupt"), "Space")
    await expect(tab.status).to_contain_text("Interrupted")
    assert "Not heard: " in await tab.speech.aria_snapshot()
    await tab_to(tab.button("Play all in turn"))
    await tab_to(tab.button("Play tone"), "Enter")
    await expect(tab.button("Stop tone")).to_be_focused()
    await keyboard.press("Escape")
    await expect(tab.comparison.get_by_role("status")).to_contain_text("Interrupted")


async def test_a_phone_needs_no_sideways_scrolling_and_gets_its_own_colours(visit, servers):
    engine = ToneEngine(voices={"long_" * 11 + "name": "en-US"}, times_words=True)
    router = await servers.router(await servers.backend("tone", engine))
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
    tab = await visit(router, **phone)
    await tab.text.fill("Un" + "breakable" * 12 + " word.")
    await tab.button("Speak").tap()
    await expect(tab.status).to_contain_text("spoke for")
    await tab.button("Play tone").tap()
    await expect(tab.comparison.get_by_role("status")).to_contain_text("spoke for")

    assert await tab.page.evaluate("document.documentElement.scrollWidth") == 360
    red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
    assert await tab.page.evaluate(red) > 200
    await tab.page.emulate_media(color_scheme="dark")
    assert await tab.page.evaluate(red) < 50


async def test_a_phone_brings_the_words_and_the_result_into_view(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router, viewport={"width": 360, "height": 640}, has_touch=True)
    await tab.speak_to_the_end("Hello.")
    parts = (tab.speech.locator(".transcript"), tab.status, tab.speech.locator(".at-server"))
    for part in (*parts, tab.button("Interrupt")):
        await expect(part).to_be_in_viewport(ratio=1)
