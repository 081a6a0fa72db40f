"""The picture of the decision, and the choices that change it."""

from playwright.async_api import expect

from tests.router.playground.tab import MARKS, quick_and_fine_router

pytestmark = MARKS

BUDGET_LINE = "(track) => parseFloat(getComputedStyle(track, '::after').left)"


async def crosses_the_budget(row):
    fill = await row.locator(".fill").bounding_box()
    return fill["width"] > await row.locator(".track").evaluate(BUDGET_LINE)


async def test_the_decision_follows_the_slider_before_anything_is_spoken(visit, servers):
    router, quick, fine = await quick_and_fine_router(servers)
    tab = await visit(router)
    outcome = tab.decision.get_by_role("status")
    row = tab.decision.get_by_role("listitem").filter(has_text="fine/anna")

    await tab.budget.press("End")
    await expect(tab.budget).to_have_attribute("aria-valuetext", "No budget")
    await tab.budget.press("ArrowLeft")
    await expect(tab.decision).to_contain_text("Budget 5000 ms")
    await expect(outcome).to_have_text("fine/anna would speak")
    assert not await crosses_the_budget(row)

    await tab.budget.press("Home")
    await expect(outcome).to_contain_text("quick/tone would speak")
    await expect(row).to_contain_text("over the 25 ms budget")
    assert await crosses_the_budget(row)
    assert quick.requests == fine.requests == []

    await tab.speak_to_the_end("Hello.")
    await expect(outcome).to_contain_text("quick/tone was chosen")
    assert (quick.words, fine.words) == (["Hello."], [])


async def test_a_language_or_a_voice_drops_the_backends_that_lack_it(visit, servers):
    router, _, fine = await quick_and_fine_router(servers)
    tab = await visit(router)
    dropped = tab.decision.get_by_role("list", name="dropped").get_by_role("listitem")

    await tab.voice.select_option("quick/tone")
    await expect(dropped).to_contain_text("Dropped fine")
    await tab.language.select_option(label="French (France)")
    await expect(tab.voice.get_by_role("option")).to_have_text(
        ["Let the router choose", "luc · French (France) · fine"]
    )
    await expect(tab.text).to_have_value("Bonsoir ! Votre table pour deux est prête.")
    await expect(dropped).to_contain_text("Dropped quick does not speak fr")

    await tab.speak_to_the_end("Merci beaucoup.")
    assert [(r.voice.text, r.language) for r in fine.requests] == [("fine/luc", "fr-FR")]
    await tab.language.select_option("en-US")
    await expect(tab.text).to_have_value("Merci beaucoup.")


async def test_a_decision_that_comes_after_the_form_changed_is_not_shown(visit, servers):
    router, _, _ = await quick_and_fine_router(servers)
    tab = await visit(router)
    await tab.text.fill("One two.")
    await expect(tab.voice).to_contain_text("quick")
    # In one task, so that no answer can come between the two.
    await tab.voice.evaluate("""(voice) => {
        voice.form.requestSubmit();
        voice.value = "quick/tone";
        voice.dispatchEvent(new Event("input", {bubbles: true}));
    }""")
    await expect(tab.status).to_contain_text("spoke for")
    await expect(tab.decision.get_by_role("status")).to_contain_text("quick/tone would speak")
