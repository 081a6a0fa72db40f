import pytest

from voxroute_core.agent.phrases import (
    Ending,
    ending_of,
    has_heard_closing_question,
    is_acknowledgement,
    is_noise,
)


@pytest.mark.parametrize(
    ("language", "acknowledgements", "others"),
    [
        (
            "en",
            ["Mm-hmm.", "Uh-huh.", "Okay, got it!", "Mhm"],
            ["No.", "Uh-uh.", "Huh?", "Yes, but"],
        ),
        ("pl", ["No tak."], ["Nie."]),
        ("es", ["Sí, claro.", "Ajá."], ["No.", "Espera."]),
        ("fr", ["D'accord."], ["Attendez."]),
        ("hi", ["हाँ जी।"], ["नहीं।"]),
        ("ja", ["はいはい。", "うん、なるほど"], ["いいえ。"]),
        ("zh", ["嗯嗯。", "好的"], ["不对。"]),
        ("sw", ["Mm hmm."], ["Hapana."]),
    ],
)
def test_acknowledgements(language, acknowledgements, others):
    found = [text for text in acknowledgements + others if is_acknowledgement(text, language)]
    assert found == acknowledgements


def test_noises():
    texts = ["", " ...", "(coughs)", "[BLANK_AUDIO]", "*cough*", "Ahem.", "(coughs) Stop.", "5"]
    assert [text for text in texts if not is_noise(text)] == ["(coughs) Stop.", "5"]


@pytest.mark.parametrize(
    ("text", "language", "ending"),
    [
        ("A table for two.", "en", Ending.FINISHED),
        ("What is it for?", "en", Ending.FINISHED),
        ("I'll take plan A.", "en", Ending.FINISHED),
        ("I would like a.", "en", Ending.UNFINISHED),
        ("My number is...", "en", Ending.UNFINISHED),
        ("Um.", "en", Ending.UNFINISHED),
        ("Quiero una mesa para", "es", Ending.UNFINISHED),
        ("我想订票然后", "zh", Ending.UNFINISHED),
        ("a table for two", "en", Ending.UNCLEAR),
        ("", "en", Ending.UNCLEAR),
    ],
)
def test_endings(text, language, ending):
    assert ending_of(text, language) is ending


@pytest.mark.parametrize(
    ("heard", "unheard", "was_asked"),
    [
        ("It is free. Shall I book", " it? ", True),
        ("It is free. Shall", " I book it?", False),
        ("Is it free? It is", ".", False),
    ],
)
def test_a_closing_question(heard, unheard, was_asked):
    assert has_heard_closing_question(heard + unheard, len(heard)) is was_asked
