"""What the page says when backends or the router fail."""

import math
from dataclasses import replace

from playwright.async_api import expect

from tests.router.playground.tab import MARKS, tone_router
from tests.support.fakes import ToneEngine
from tests.support.proxy import Proxy
from tests.support.servers import eventually
from voxroute_core.stream import watchdog

pytestmark = MARKS


async def test_a_reroute_is_told_and_the_fleet_shows_the_loss(visit, servers, monkeypatch):
    monkeypatch.setattr(watchdog, "_RELUCTANCE", math.inf)  # Or a slow page would see a stall.
    first, spare = (ToneEngine(quality=quality, times_words=True) for quality in (90, 40))
    proxy = await Proxy.to((await servers.backend("first", first)).address)
    second = await servers.backend("spare", spare)
    tab = await visit(await servers.router(proxy.address, second))
    await expect(tab.fleet.get_by_role("status")).to_have_text("2 of 2 backends ready")

    first.hold()
    first.permits.release(2)
    spare.hold()
    spare.permits.release(2)
    await tab.speak("One two three four five.")
    await expect(tab.speech.locator("mark")).to_have_text("two")
    proxy.cut()
    await expect(tab.speech.get_by_role("alert")).to_contain_text(
        f"The backend was lost at 0.5 s. Speech goes on from {second.address} "
        "in another voice, spare/tone."
    )
    await expect(tab.status).to_have_text("spare/tone is speaking English.")
    await expect(tab.decision.get_by_role("status")).to_have_text("spare/tone took over")
    spare.let_go()
    await expect(tab.status).to_contain_text("first/tone and spare/tone spoke for")
    await expect(tab.fleet.get_by_role("status")).to_have_text("1 of 2 backends ready")
    await expect(tab.fleet.get_by_role("listitem").first).to_contain_text("Down")
    await expect(tab.voice).not_to_contain_text("first")


async def test_a_failure_keeps_what_was_spoken_and_names_its_cause(visit, servers):
    router, _ = await tone_router(servers)
    tab = await visit(router)
    await tab.speak("One two explode four.")
    await expect(tab.status).to_contain_text("Stopped after")
    await expect(tab.speech.get_by_role("alert")).to_have_text(
        "The engine failed on this text. The backend’s log has the cause."
    )
    await expect(tab.speech.locator(".heard")).to_have_text("One two")
    await expect(tab.speech.locator(".unheard")).to_have_text("explode four.")

    await tab.speak_to_the_end("Again.")
    await expect(tab.speech.locator(".problem")).to_have_count(0)
    await tab.speak_to_the_end("   ")
    await expect(tab.status).to_have_text("There is nothing to say in that text.")


async def test_refusals_are_plain_sentences(visit, servers):
    key = "playground-0123456789abcdef"
    limited = {"key": key, "max_characters_per_minute": 60}
    router, _ = await tone_router(servers, api_keys={"page": limited})
    tab = await visit(router, refusals=[400, 401])
    await tab.give_key(key)
    for text, sentence in [
        ("word " * 20, "That text is longer than this key’s allowance of characters."),
        ("Guten Abend, Ihr Tisch ist jetzt frei.", "No backend has a voice for German here."),
    ]:
        await tab.speak(text)
        await expect(tab.speech.get_by_role("alert")).to_contain_text(sentence)


async def test_an_engine_too_slow_for_live_speech_is_still_compared(visit, servers):
    slow = ToneEngine(step_seconds=0.04)
    slow.sample_rate //= 20  # A twentieth of the audio makes it too slow without a long warm-up.
    backend = await servers.backend("slow", slow)
    tab = await visit(await servers.router(backend))
    await expect(tab.decision.get_by_role("status")).to_have_text("This would be refused")
    await tab.speak("One two.")
    await expect(tab.speech.get_by_role("alert")).to_contain_text("too busy or too slow")

    await tab.button("Play slow").click()
    await expect(tab.comparison.get_by_role("status")).to_contain_text("slow/tone spoke for")
    await expect(tab.comparison).to_contain_text("computed first and then played")
    assert "One two." in [request.text for request in slow.requests]


async def test_a_lost_router_is_never_taken_for_the_end_of_the_speech(visit, servers):
    router, engine = await tone_router(servers)
    proxy = await Proxy.to(router.http_address)
    tab = await visit(replace(router, http_address=proxy.address), refusals=["net::ERR_"])
    engine.hold()
    engine.permits.release(2)
    await tab.speak("One two three four.")
    await expect(tab.speech.locator("mark")).to_have_text("two")
    await eventually(lambda: tab.page.evaluate("probe.peak() === 0"))
    proxy.cut()
    await expect(tab.speech).to_contain_text("The connection to the router was lost.")
    await expect(tab.speech.locator(".unheard")).to_have_text("three four.")
    await expect(tab.page.get_by_text("The router is not answering. Trying again")).to_be_visible()
    await expect(tab.fleet.get_by_role("status")).to_have_text("Out of date")
