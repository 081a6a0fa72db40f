import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.engines.chattts.checkpoint import FRAMES, create
from tests.engines.chattts.test_conformance import library_first_chunk
from tests.support.engines import reloading
from voxroute_backends.engine import EngineError, EngineRequest, UnspeakableError
from voxroute_backends.engines.chattts.decoder import FRAME_SAMPLES, WindowedDecoder
from voxroute_backends.engines.chattts.loading import CHECKSUMS
from voxroute_backends.engines.chattts.model import Model
from voxroute_backends.engines.chattts.settings import ChatTTSSettings
from voxroute_backends.host.warm_up import sample_reference
from voxroute_core.base.errors import StartupError
from voxroute_core.base.voice_id import VoiceId


@pytest.fixture(scope="module")
def engine():
    created = create(sampling_seed=1)
    created.load()
    return created


def speech(engine, text="Hello.", voice="seed1", language="en", prepared=None):
    voice = VoiceId.parse(f"chattts/{voice}")
    request = EngineRequest(
        text=text, voice=voice, language=language, speed=1, cost_profile="", prepared=prepared
    )
    return engine.synthesize(request)


def say(engine, *arguments, **options):
    return np.concatenate(list(speech(engine, *arguments, **options)))


def say_with(engine, **settings):
    model = Model(engine.model.chat, ChatTTSSettings(sampling_seed=1, **settings))
    return np.concatenate(list(model.speak("Hello.", engine.speakers["seed1"], 10)))


@pytest.fixture
def prompts(engine, monkeypatch):
    """What reaches the tokenizer."""
    seen, tokenizer = [], engine.model.chat.tokenizer
    encode = tokenizer.encode
    monkeypatch.setattr(
        tokenizer, "encode", lambda t, *a, **k: seen.extend(t) or encode(t, *a, **k)
    )
    return seen


def test_a_seed_is_the_same_speaker_everywhere(engine):
    speaker, embedding = engine.model.chat.speaker, engine.speakers["seed1"].embedding
    noise = (embedding - speaker.mean) / speaker.std
    assert noise[:3].tolist() == pytest.approx([1.6243, -0.6118, -0.5282], abs=1e-3)


def test_seeded_speech_repeats_and_depends_on_the_speaker(engine):
    first = say(engine)
    assert np.array_equal(first, say(engine))
    assert not np.array_equal(first, say(engine, voice="seed2"))


def test_with_full_lookahead_it_is_the_librarys_unstreamed_audio(engine):
    torch.manual_seed(1)
    options = engine.model.options(engine.speakers["seed1"])
    (whole,) = next(
        engine.model.chat._infer(
            "Hello.", skip_refine_text=True, split_text=False, params_infer_code=options
        )
    )
    assert len(whole) == (FRAMES - 0.5) * FRAME_SAMPLES
    assert np.abs(say_with(engine, lookahead_frames=54) - whole).max() < 1e-4


@pytest.mark.parametrize(("lookahead", "tolerance"), [(12, 0.01), (54, 1e-5)])
def test_long_speech_is_decoded_in_bounded_windows_without_seams(engine, lookahead, tolerance):
    frames, windows = torch.randn(170, 768, generator=torch.Generator().manual_seed(0)), []
    decoder = WindowedDecoder(lambda w: windows.append(len(w)) or engine.model.decode(w), lookahead)
    chunks = [decoder.advance(frames[:count]) for count in range(2, len(frames), 2)]
    streamed, whole = np.concatenate([*chunks, decoder.finish(frames)]), engine.model.decode(frames)
    assert max(windows) < len(frames)
    assert (streamed - whole).std() < whole.std() * tolerance


def test_first_audio_is_as_early_as_the_librarys_and_closing_ends_the_work(engine):
    steps = []
    with engine.model.chat.gpt.gpt.register_forward_hook(lambda *_: steps.append(1)):
        assert library_first_chunk(engine, "Hello.").size
        library_steps = len(steps)
        speaking = speech(engine)
        assert not len(next(speaking))
        next(chunk for chunk in speaking if len(chunk))
        speaking.close()
    assert len(steps) - library_steps == library_steps == 24


def test_reaching_the_frame_limit_is_an_error(engine):
    with pytest.raises(EngineError, match="cut off"):
        list(engine.model.speak("Hello.", engine.speakers["seed1"], max_seconds=0.3))


def test_text_and_transcripts_stay_text_and_stay_private(engine, prompts, caplog, capfd):
    caplog.set_level(logging.DEBUG, "ChatTTS")
    voice = engine.prepare("clone", replace(sample_reference(), transcript="Zebra [Ptts] 2?"))
    assert len(say(engine, "Zebra [speed_9] 1!", "clone", prepared=voice))
    assert prompts == ["[Stts][empty_spk]Zebra, Ptts, two.[speed_5]Zebra, speed nine, one.[Ptts]"]
    assert not caplog.text
    assert capfd.readouterr() == ("", "")


def test_chinese_is_spoken_unless_the_model_lacks_a_character(engine, prompts):
    assert len(say(engine, "你好！", language="zh"))
    assert prompts == ["[Stts][spk_emb][speed_5]你好。[Ptts]"]
    with pytest.raises(UnspeakableError, match="lacks"):
        say(engine, "你好猫", language="zh")


@pytest.mark.parametrize(
    "change",
    [{"samples": np.zeros(10**6 * 2, np.float32)}, {"transcript": "?"}, {"transcript": "a " * 600}],
    ids=["long recording", "no words", "long transcript"],
)
def test_a_reference_that_does_not_fit_is_refused(engine, change):
    with pytest.raises(UnspeakableError):
        engine.prepare("clone", replace(sample_reference(), **change))


def test_style_and_pace_are_prompted_and_a_rewrite_that_loses_words_is_ignored(engine, prompts):
    say_with(engine, pace=2, style={"fillers": 3, "laughter": 1})
    assert prompts == [
        "[Sbreak]Hello.[Pbreak][oral_3][laugh_1][break_4]",
        "[Stts][spk_emb][speed_2]Hello.[Ptts]",
    ]


def test_a_rewrite_that_keeps_the_words_is_spoken(engine, prompts, monkeypatch):
    # Random weights write no such thing.
    monkeypatch.setattr(engine.model.chat.tokenizer, "decode", lambda _: ["so [uv_break] hello ."])
    say_with(engine, style={})
    assert prompts[-1] == "[Stts][spk_emb][speed_5]so [uv_break] hello .[Ptts]"


def test_sampling_settings_change_the_speech(engine):
    usual = say_with(engine)
    for setting in ({"temperature": 2}, {"top_p": 0.05}, {"top_k": 3}, {"repetition_penalty": 2}):
        assert not np.array_equal(say_with(engine, **setting), usual), setting


def test_missing_or_foreign_files_fail_at_start_and_nothing_is_fetched(
    engine, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StartupError, match=r"no asset/Decoder.*chattts\.folder"):
        create(folder=tmp_path).load()
    assert not list(tmp_path.iterdir())
    (tmp_path / "asset").symlink_to(engine.settings.folder / "asset")
    with pytest.raises(StartupError, match="do not match"):
        create(folder=tmp_path).load()
    (tmp_path / CHECKSUMS).write_text("not JSON")
    with pytest.raises(StartupError, match="cannot load"):
        create(folder=tmp_path).load()


def test_absent_cuda_fails_at_start(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(StartupError, match=r"chattts\.device is cuda"):
        create(device="cuda").load()


async def test_a_speaker_that_is_added_or_changed_is_taken_up():
    async with reloading("chattts", create(sampling_seed=1)) as reload_and_say:
        first = await reload_and_say("mine", speakers={"mine": 7})
        second = await reload_and_say("mine", speakers={"mine": 8})
    assert first.any()
    assert not np.array_equal(first, second)
