"""The playground in a browser tab, used by its labels and roles as a person would."""

import asyncio
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.fakes import ToneEngine

MARKS = [pytest.mark.playground, pytest.mark.asyncio(loop_scope="session")]


class Tab:
    @classmethod
    async def open(cls, browser, url, *, refusals=(), **options):
        """`refusals` are the errors that the test provokes, which Chromium itself logs."""
        tab = cls()
        tab.url, tab._refusals, tab._errors, tab._requests = url, refusals, [], []
        tab.page = page = await (await browser.new_context(**options)).new_page()
        await page.add_init_script(path=Path(__file__).with_name("probe.js"))
        page.on("console", lambda log: log.type == "error" and tab._errors.append(log.text))
        page.on("pageerror", lambda error: tab._errors.append(str(error)))
        page.on("request", lambda request: tab._requests.append(request.url))
        page.on("websocket", lambda socket: tab._requests.append("http" + socket.url[2:]))
        tab.text = page.get_by_role("textbox", name="Text")
        tab.budget = page.get_by_role("slider", name="Budget")
        tab.language = page.get_by_role("combobox", name="Language")
        tab.voice = page.get_by_role("combobox", name="Voice")
        tab.speech, tab.decision, tab.fleet, tab.comparison = (
            page.get_by_role("region", name=name)
            for name in ("Speech", "Decision", "Fleet", "Side by side")
        )
        tab.status = tab.speech.get_by_role("status")
        await page.goto(url)
        return tab

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def give_key(self, key):
        field = self.page.locator("input[type=password]")
        await field.fill(key)
        await field.press("Enter")
        await expect(self.text).to_be_focused()

    async def speak(self, text):
        await self.text.fill(text)
        await self.button("Speak").click()

    async def speak_to_the_end(self, text):
        """Tries again while a crowded machine makes the backend refuse live speech."""
        async with asyncio.timeout(120):
            while True:
                await self.speak(text)
                await expect(self.speech).to_have_attribute("data-state", re.compile("ed$"))
                if "too busy or too slow" not in await self.speech.inner_text():
                    return await expect(self.speech).to_have_attribute("data-state", "finished")
                await asyncio.sleep(1)

    async def is_sounding(self):
        return await self.page.evaluate("probe.peak() > 0")

    def assert_well_behaved(self):
        assert [url for url in self._requests if not url.startswith(self.url)] == []
        provoked = [
            error
            for error in self._errors
            if error.startswith("Failed to load resource")
            and any(str(refusal) in error for refusal in self._refusals)
        ]
        assert self._errors == provoked


async def tone_router(servers, **settings):
    engine = ToneEngine(times_words=True)
    return await servers.router(await servers.backend("tone", engine), **settings), engine


async def quick_and_fine_router(servers):
    """One engine starts at once, and a better one, which also speaks French, takes its time."""
    quick = ToneEngine(quality=40, times_words=True)
    voices = {"anna": "en-US", "luc": "fr-FR"}
    fine = ToneEngine(quality=90, start_seconds=0.2, voices=voices, times_words=True)
    backends = [await servers.backend("quick", quick), await servers.backend("fine", fine)]
    return await servers.router(*backends), quick, fine
