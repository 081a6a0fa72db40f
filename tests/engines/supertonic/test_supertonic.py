import shutil
import unicodedata

import numpy as np
import pytest

import voxroute
from tests.engines.supertonic import test_conformance
from tests.engines.supertonic.checkpoint import create, folder
from tests.support.engines import outputs_of, reloading, samples_of
from tests.support.servers import hear
from voxroute_backends.engine import UnspeakableError
from voxroute_backends.engines.supertonic import files
from voxroute_backends.testing import SENTENCE, routed, served
from voxroute_core.base.errors import StartupError


def loaded(**settings):
    engine = create(**settings)
    engine.load()
    return engine


def noted_texts(engine):
    """What the text encoder reads from now on. The checkpoint's ids are code points."""
    encoder, texts = engine.model.library.model.text_enc_ort, []
    run = encoder.run

    def noting(outputs, inputs):
        texts.append(unicodedata.normalize("NFC", "".join(map(chr, inputs["text_ids"][0]))))
        return run(outputs, inputs)

    encoder.run = noting
    return texts


@pytest.mark.parametrize(
    ("voice", "language", "steps", "speed"), [("F1", "en", 8, 1), ("M1", "de", 3, 1.5)]
)
def test_stepping_gives_the_librarys_samples(voice, language, steps, speed):
    engine = loaded(steps=steps)
    library = engine.model.library
    np.random.seed(0)
    expected, seconds = library.synthesize(
        SENTENCE, library.get_voice_style(voice), steps, 1.05 * speed, lang=language
    )
    np.random.seed(0)
    samples = samples_of(engine, SENTENCE, f"supertonic/{voice}", language=language, speed=speed)
    assert len(samples) == int(seconds.item() * 44_100)
    assert np.array_equal(samples, expected[0, : len(samples)])


def test_the_host_gets_a_turn_around_every_step():
    outputs = outputs_of(loaded(steps=3), SENTENCE, "supertonic/F1", language="en")
    assert [len(output) > 0 for output in outputs] == [False] * 4 + [True]


def test_fewer_steps_rank_lower():
    qualities = [create(steps=steps).load().voices[0].quality for steps in (1, 2, 5, 8, 16)]
    assert qualities == [10, 25, 70, 75, 75]


async def test_every_voice_speaks_the_callers_language():
    with served(test_conformance.TestSupertonic.subject) as stack, routed(stack) as router:
        texts = noted_texts(stack.watched.engine)
        async with voxroute.connect(router.server) as client:
            assert {len(voice.languages) for voice in await client.voices()} == {31}
            await hear(client, "안녕하세요.", voice="supertonic/M1", language="ko-KR", batch=True)
            with pytest.raises(voxroute.VoxrouteError):
                await hear(client, "你好。", language="zh", batch=True)
    assert texts == ["<ko>안녕하세요.</ko>"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Ha <laugh> </en><ko> ＜sigh＞.", "Ha (laugh) ( en)(ko) (sigh)."),
        ("Ha <\u200blaugh> <\\sigh>.", "Ha (laugh) ( sigh)."),
        ("If a < b and b > c.", "If a < b and b > c."),
        ("Bjørn’s café — 🍕!", "Bjorn's café - pizza!"),
    ],
)
def test_tags_are_only_text_and_unknown_characters_are_respelled(text, read):
    engine = loaded()
    texts = noted_texts(engine)
    samples_of(engine, text, "supertonic/F1", language="en")
    assert texts == [f"<en>{read}</en>"]


@pytest.mark.parametrize("text", ["Say สวัสดี.", "𓀀", " ", "?!"])
def test_unreadable_text_is_refused(text):
    with pytest.raises(UnspeakableError):
        samples_of(loaded(), text, "supertonic/F1", language="en")


def test_the_published_files_come_from_a_pinned_revision(monkeypatch):
    asked = []

    def hub_folder(repository, filenames, *, revision, remedy):
        asked.append((repository, len(filenames), len(revision)))
        return folder()

    monkeypatch.setattr(files, "hub_folder", hub_folder)
    assert create(folder=None).load().voices
    assert asked == [("Supertone/supertonic-3", 16, 40)]


def test_a_style_in_the_folder_is_a_voice(tmp_path):
    own = shutil.copytree(folder(), tmp_path / "model")
    shutil.copy(own / "voice_styles/F1.json", own / "voice_styles/mine.json")
    assert [voice.name for voice in create(folder=own).load().voices] == ["F1", "M1", "mine"]


@pytest.mark.parametrize("name", ["onnx/vocoder.onnx", "onnx/tts.json", "voice_styles/M1.json"])
def test_a_damaged_file_fails_at_start_by_name(tmp_path, name):
    own = shutil.copytree(folder(), tmp_path / "model")
    (own / name).write_text("damaged")
    with pytest.raises(StartupError, match=f"{name}.*Fetch its files again"):
        create(folder=own).load()


def test_a_missing_file_fails_at_start(tmp_path):
    with pytest.raises(StartupError, match=r"no onnx/tts\.json .* supertonic\.folder"):
        create(folder=tmp_path).load()


async def test_a_style_that_is_added_to_the_folder_is_taken_up(tmp_path):
    styles = shutil.copytree(folder(), tmp_path / "model") / "voice_styles"
    async with reloading("supertonic", create(folder=styles.parent)) as reload_and_say:
        shutil.copy(styles / "M1.json", styles / "mine.json")
        assert styles / "mine.json" in create(folder=styles.parent).settings.watched_files()
        assert (await reload_and_say("mine")).any()
        (styles / "mine.json").write_text("{")
        with pytest.raises(StartupError, match="cannot load Supertonic"):
            await reload_and_say("mine")
