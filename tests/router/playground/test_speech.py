"""Hearing speech, seeing its words, and interrupting it."""

import asyncio
import re

import numpy as np
import pytest
from playwright.async_api import expect

from tests.router.playground.tab import MARKS, quick_and_fine_router, tone_router
from tests.support.fakes import ToneEngine
from tests.support.servers import eventually, metric
from tests.support.whisper import transcribe, word_error_rate, words

pytestmark = MARKS

RATE = 24_000


async def test_piper_is_heard_and_its_words_are_lit(visit, piper_stack):
    text = "The garden looks lovely this morning. Please bring another basket."
    tab = await visit(piper_stack.children[-1])
    await tab.speak_to_the_end(text)

    played = await tab.page.evaluate("probe.pieces.flat().join()")
    samples = np.array(played.split(","), np.float32) / 32768
    assert word_error_rate(text, await asyncio.to_thread(transcribe, samples)) <= 0.1

    # A crowded machine may drop the frame in which a short word is lit.
    lit = [word.lower() for word in await tab.page.evaluate("probe.lit")]
    assert lit == [word for word in words(text) if word in lit]
    assert len(lit) >= 7
    length = re.search(r"spoke for (\S+) s", await tab.status.inner_text())[1]
    assert float(length) == pytest.approx(len(samples) / RATE, abs=0.06)
    await expect(tab.speech.get_by_role("definition")).to_have_text([re.compile(r"^\d+ ms$")] * 3)


async def test_the_light_follows_the_audio_and_an_interrupt_splits_the_text(visit, servers):
    router, engine = await tone_router(servers)
    engine.hold()
    engine.permits.release(3)
    tab = await visit(router)
    # Each of these faces is one code point, and two units of a JavaScript string.
    await tab.speak("One 😀😀 two three, four five six.")
    await expect(tab.speech.locator("mark")).to_have_text("three")
    await eventually(lambda: tab.page.evaluate("probe.peak() === 0"))
    await expect(tab.speech.locator("mark")).to_have_text("three")

    await tab.button("Interrupt").click()
    await expect(tab.speech.locator(".heard")).to_have_text("One 😀😀 two three,")
    await expect(tab.speech.locator(".unheard")).to_have_text("four five six.")
    await expect(tab.status).to_contain_text("and 3 words")
    await expect(tab.button("Interrupt")).to_be_disabled()

    async def router_is_idle():
        return await metric(router, "voxroute_active_conversations") == 0

    await eventually(router_is_idle)
    engine.step_seconds = 0.5  # Time for the backend to hear of it too.
    engine.let_go()
    await eventually(lambda: engine.abandoned)
    assert "six." not in engine.words


async def test_an_interrupt_silences_audio_that_has_already_arrived(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.speak("word " * 100 + "end.")
    await expect(tab.speech.locator(".at-server")).to_contain_text("ms")
    await eventually(tab.is_sounding)
    await tab.button("Interrupt").click()
    await eventually(lambda: tab.page.evaluate("probe.peak() === 0"))
    for _ in range(10):  # For longer than a pause between segments.
        await asyncio.sleep(0.1)
        assert not await tab.is_sounding()
    await expect(tab.speech.locator(".unheard")).to_contain_text("word end.")


@pytest.mark.usefixtures("no_phrase_cache")
async def test_side_by_side_plays_each_engine_in_turn(visit, servers):
    router, quick, fine = await quick_and_fine_router(servers)
    tab = await visit(router)
    await tab.text.fill("Compare these two.")
    await tab.button("Play all in turn").click()
    statuses = [re.compile(f"^{voice} spoke for") for voice in ("quick/tone", "fine/anna")]
    await expect(tab.comparison.get_by_role("status")).to_have_text(statuses)
    assert quick.words == fine.words == ["Compare", "these", "two."]
    await expect(tab.comparison.locator(".at-server")).to_have_text([re.compile(r"\d ms")] * 2)

    fine.hold()
    await tab.button("Play fine").click()
    await tab.button("Stop fine").click()
    await expect(tab.comparison.locator(".unheard")).to_have_text("Compare these two.")
    await expect(tab.button("Play fine")).to_be_visible()


async def test_a_card_that_is_stopped_with_audio_in_hand_can_play_again(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.text.fill("word " * 100 + "end.")
    await tab.button("Play tone").click()
    await expect(tab.comparison.locator(".at-server")).to_contain_text("ms")
    await tab.button("Stop tone").click()
    await expect(tab.button("Play tone")).to_be_visible()


async def test_the_detected_language_is_shown(visit, servers):
    router, _, _ = await quick_and_fine_router(servers)
    tab = await visit(router)
    await tab.speak("Nous sommes très heureux de vous voir.")
    await expect(tab.status).to_have_text("fine/luc is speaking French.")


async def test_emoji_alone_are_nothing_to_say(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.speak("😀 🎉")
    await expect(tab.status).to_have_text("There is nothing to say in that text.")


async def test_a_repeated_text_is_marked_as_from_the_cache(visit, servers):
    router, engine = await tone_router(servers)
    tab = await visit(router)
    await tab.speak_to_the_end("Hello.")
    await expect(tab.speech).not_to_contain_text("cache")
    await tab.speak_to_the_end("Hello.")
    await expect(tab.speech).to_contain_text("This came from the router’s cache")
    assert engine.words == ["Hello."]


async def test_side_by_side_says_which_engine_lacks_the_language(visit, servers):
    english = await servers.backend("english", ToneEngine())
    both = await servers.backend("both", ToneEngine(voices={"ann": "en-US", "ana": "es-ES"}))
    tab = await visit(await servers.router(english, both))
    lacking, speaking = (tab.comparison.get_by_role("listitem").nth(place) for place in (0, 1))
    for language, text in [("", "¿Dónde está la estación?"), ("es-ES", "Hola.")]:
        await tab.language.select_option(language)
        await tab.text.fill(text)
        await tab.button("Play all in turn").click()
        await expect(speaking.locator(".transcript")).to_have_text(text)
        await expect(speaking).to_contain_text("both/ana spoke for")
        await expect(lacking.get_by_role("alert")).to_have_text(
            "english has no voice for Spanish here. It speaks English."
        )


@pytest.mark.usefixtures("no_phrase_cache")
async def test_speaking_again_ends_the_old_stream_first(visit, servers):
    key = "playground-0123456789abcdef"
    keys = {"page": {"key": key, "max_streams": 1}}
    router, engine = await tone_router(servers, api_keys=keys, admin_port=0)
    engine.step_seconds = 0.05
    tab = await visit(router, refusals=[401])
    await tab.give_key(key)
    await tab.speak("One two three four. " * 200)
    await expect(tab.speech.locator("mark")).to_be_visible()
    assert await metric(router, "voxroute_active_conversations") == 1
    await tab.text.fill("Again.")
    await tab.page.evaluate("for (const _ of [1, 2, 3]) document.getElementById('speak').click()")
    await expect(tab.status).to_contain_text("tone/tone spoke for")
    assert await metric(router, "voxroute_errors_total", code="RESOURCE_EXHAUSTED") == 0
