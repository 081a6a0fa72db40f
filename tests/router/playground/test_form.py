"""The voice list, the text, and the shortcut that speaks it."""

from playwright.async_api import expect

from tests.router.playground.tab import MARKS, tone_router
from tests.support.fakes import ToneEngine

pytestmark = MARKS


async def test_voices_are_described_and_a_region_narrows_them(visit, servers):
    engine = ToneEngine(
        voices={"af_amy": "en-US", "bm_ben": "en-GB", "luc": "fr-FR"},
        traits={
            "af_amy": {"display_name": "Amy", "accent": "American", "gender": "female"},
            "bm_ben": {"display_name": "Ben", "accent": "British", "gender": "male"},
        },
    )
    tab = await visit(await servers.router(await servers.backend("tone", engine)))
    options = tab.voice.get_by_role("option")
    automatic, ben = "Let the router choose", "Ben · British · male · tone"
    await expect(options).to_have_text(
        [automatic, "Amy · American · female · tone", ben, "luc · French (France) · tone"]
    )
    await tab.voice.select_option("tone/af_amy")
    await tab.language.select_option("en-GB")
    await expect(options).to_have_text([automatic, ben])
    await expect(tab.voice).to_have_value("")


async def test_a_reload_keeps_the_text(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.text.fill("Words of my own.")
    await tab.page.reload()
    await expect(tab.text).to_have_value("Words of my own.")


async def test_the_shortcut_speaks_from_anywhere_and_leaves_the_focus_there(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    for control, text, status in [
        (tab.text, "One.", "spoke for"),
        (tab.budget, "", "nothing to say"),
        (tab.button("Play tone"), "Two.", "spoke for"),
    ]:
        await tab.text.fill(text)
        await control.press("Control+Enter")
        await expect(tab.status).to_contain_text(status)
        await expect(control).to_be_focused()
