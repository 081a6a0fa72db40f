import logging
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
import torch
import yaml
from pocket_tts.default_parameters import DEFAULT_VOICE_FOR_LANGUAGE, MAX_TOKEN_PER_CHUNK
from pocket_tts.modules.text_conditioner import SentencePieceTokenizer
from pocket_tts.utils.config import CONFIGS_DIR
from pocket_tts.utils.utils import _ORIGINS_OF_PREDEFINED_VOICES

import voxroute
from tests.engines.pocket import test_conformance
from tests.engines.pocket.checkpoint import CONTROL_TOKENS, create, folder
from tests.support.engines import reloading
from tests.support.servers import hear
from voxroute_backends.engine import EngineRequest, RunawayError, UnavailableError, UnspeakableError
from voxroute_backends.engines.pocket import catalogue, files
from voxroute_backends.engines.pocket.prompts import Prompter
from voxroute_backends.host.warm_up import sample_reference
from voxroute_backends.testing import CLONE, SENTENCE, routed, served
from voxroute_core.base.errors import StartupError
from voxroute_core.base.voice_id import VoiceId


@pytest.fixture
def engine():
    loaded = create(device="cpu")
    loaded.load()
    return loaded


@pytest.fixture
def prompts(engine, monkeypatch):
    """The tokens of each prompt that reaches the model."""
    conditioner, seen = engine.models["en"].library.flow_lm.conditioner, []

    def prepare(text):
        seen.append(conditioner.tokenizer.encode(text))
        return conditioner.tokenizer(text)

    monkeypatch.setattr(conditioner, "prepare", prepare)
    return seen


@pytest.fixture
def own_folder(tmp_path):
    return shutil.copytree(folder(), tmp_path / "models")


def speech(engine, text=SENTENCE, voice="alba", source=None):
    request = EngineRequest(
        text=text,
        voice=VoiceId.parse(f"pocket/{voice}"),
        language="en",
        speed=1,
        cost_profile="english",
        prepared=engine.prepare(voice, source),
    )
    return engine.synthesize(request)


def text_of(engine, prompts):
    return " ".join(map(engine.models["en"].library.flow_lm.conditioner.tokenizer.decode, prompts))


def test_audio_comes_a_frame_at_a_time(engine):
    assert {len(chunk) for chunk in speech(engine)} == {1920}


def test_presets_and_clones_shape_the_speech(engine):
    def seeded(*voice):
        torch.manual_seed(0)
        return np.concatenate(list(speech(engine, SENTENCE, *voice)))

    reference = sample_reference()
    other = replace(reference, samples=reference.samples[:32_000], sample_rate=16_000)
    assert np.array_equal(seeded("alba"), seeded("alba"))
    assert not np.array_equal(seeded("alba"), seeded("marius"))
    assert not np.array_equal(seeded("clone-en", reference), seeded("clone-en", other))


def test_closing_stops_the_generation_and_its_threads(engine):
    library, steps, stops = engine.models["en"].library, [], []
    generate = library.generate_audio_stream

    def noting_stop(*arguments, stop, **options):
        stops.append(stop)
        return generate(*arguments, stop=stop, **options)

    def hold_third_step(*_):
        steps.append(None)
        if len(steps) == 3:
            stops[0].wait(30)

    library.generate_audio_stream = noting_stop
    library.flow_lm.out_eos.register_forward_hook(hold_third_step)
    threads, speaking = set(threading.enumerate()), speech(engine)
    next(speaking)
    speaking.close()
    assert set(threading.enumerate()) <= threads
    assert stops[0].is_set()
    assert len(steps) <= 3


def test_speech_that_reaches_the_librarys_limit_is_reported(engine):
    engine.models["en"].library.eos_threshold = 1e9
    with pytest.raises(RunawayError):
        list(speech(engine, "Your table."))


@pytest.mark.parametrize("text", ["Xylophones " * 18, "Quick quiz, " * 16, "X" * 200])
def test_long_text_becomes_short_prompts_and_is_not_logged(engine, prompts, caplog, text):
    caplog.set_level(logging.DEBUG)
    list(speech(engine, text))
    # The library may add a full stop.
    assert max(map(len, prompts)) <= MAX_TOKEN_PER_CHUNK + 1
    said = "".join(filter(str.isalpha, text_of(engine, prompts)))
    assert said.lower() == "".join(filter(str.isalpha, text)).lower()
    assert text[:8] not in caplog.text


def test_control_tokens_are_only_text(engine, prompts):
    list(speech(engine, "A <s> b </s> ＜pad＞ <\u200bunk> <0x41>."))
    assert not {token for tokens in prompts for token in tokens} & set(range(len(CONTROL_TOKENS)))
    assert "0x41" in text_of(engine, prompts)


def test_unknown_characters_are_respelled(engine, prompts):
    list(speech(engine, "Bjørn’s café in Łódź 🍕."))
    assert text_of(engine, prompts) == "Bjorn's café in Lodz pizza ."


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_a_sentencepiece_tokenizer_tells_what_it_lacks(tmp_path, byte_fallback):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["Bjorn's café is open."]),
        model_prefix=tmp_path / "tokenizer",
        model_type="char",
        vocab_size=300,
        byte_fallback=byte_fallback,
    )
    path = str(tmp_path / "tokenizer.model")
    size = sentencepiece.SentencePieceProcessor(path).vocab_size()
    prompter = Prompter(SentencePieceTokenizer(size, path), {})
    assert prompter.prompts("Bjørn’s café.") == ["Bjorn's café."]
    with pytest.raises(UnspeakableError):
        prompter.prompts("你好")


@pytest.mark.parametrize("text", ["Say 你好.", "Привет", " ", "?!"])
def test_unreadable_text_is_refused(engine, text):
    with pytest.raises(UnspeakableError):
        next(speech(engine, text))


def test_each_model_has_its_own_voices_and_cost_profile():
    capabilities = create(models="english,french").load()
    assert [(v.name, *v.languages, v.cost_profile, v.quality) for v in capabilities.voices] == [
        ("alba", "en", "english", 70),
        ("marius", "en", "english", 70),
        ("mine", "en", "english", 70),
        ("cosette", "en", "english", 70),
        ("estelle-en", "en", "english", 60),
        ("clone-en", "en", "english", 70),
        ("estelle", "fr", "french", 70),
        ("mine-fr", "fr", "french", 70),
        ("alba-fr", "fr", "french", 60),
    ]
    assert capabilities.preload == ["alba", "estelle"]


async def test_callers_get_only_what_each_model_and_the_operator_allow():
    subject = replace(
        test_conformance.TestPocket.subject,
        create=lambda: create(models="english,french"),
        server_settings={"allow_non_commercial": False},
    )
    with served(subject) as stack, routed(stack) as router:
        async with voxroute.connect(router.server) as client:
            assert "pocket/cosette" not in [voice.id for voice in await client.voices()]
            heard = await hear(client, "Votre table est prête.", language="fr", batch=True)
            assert heard.started.voice == "pocket/estelle"
            with pytest.raises(voxroute.VoxrouteError):
                await hear(client, "Votre table est prête.", language="fr", batch=True, **CLONE)


def test_the_catalogue_agrees_with_the_library():
    origins = _ORIGINS_OF_PREDEFINED_VOICES
    assert catalogue.PRESET_LANGUAGES.keys() == origins.keys()
    restricted = {name for name, url in origins.items() if "/expresso/" in url or "/ears/" in url}
    assert catalogue.PRESET_LICENCES.keys() == restricted
    for model, preset in DEFAULT_VOICE_FOR_LANGUAGE.items():
        assert catalogue.PRESET_LANGUAGES[preset] == catalogue.language_of(model)
    assert all(catalogue.language_of(path.stem) for path in CONFIGS_DIR.glob("*.yaml"))


@pytest.mark.parametrize(
    ("token", "accepted", "clones"), [(None, True, False), ("t", False, False), ("t", True, True)]
)
def test_hub_weights_clone_only_with_access(monkeypatch, tmp_path, token, accepted, clones):
    source, fetched = folder() / "english", []
    config = yaml.safe_load((source / "config.yaml").read_text())
    published = yaml.safe_load((CONFIGS_DIR / "english.yaml").read_text())
    config |= {key: value for key, value in published.items() if key.startswith("weights_path")}
    address = published["flow_lm"]["lookup_table"]["tokenizer_path"]
    config["flow_lm"]["lookup_table"]["tokenizer_path"] = address
    (tmp_path / "english.yaml").write_text(yaml.safe_dump(config))

    def hub_file(repository, filename, *, revision, remedy):
        fetched.append((repository, filename))
        assert len(revision) == 40
        if repository == "kyutai/pocket-tts" and not accepted:
            raise StartupError("403")
        name = filename.removeprefix("languages/english/")
        return source / ("embeddings/alba.safetensors" if "/" in name else name)

    monkeypatch.setattr(files, "CONFIGS_DIR", tmp_path)
    monkeypatch.setattr(files, "hub_file", hub_file)
    monkeypatch.setattr(files, "get_token", lambda: token)
    monkeypatch.setattr(files, "try_to_load_from_cache", lambda *_, **__: None)
    engine = create(folder=None)
    kinds = [voice.kind for voice in engine.load().voices]
    assert (kinds.count("preset"), "clone" in kinds) == (27, clones)
    assert any(repository == "kyutai/pocket-tts" for repository, _ in fetched) == bool(token)
    assert not any("cosette" in filename for _, filename in fetched)
    assert list(speech(engine, voice="lola-en"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": "klingon"}, "not a model's name"),
        ({"models": "english_/../french"}, "not a model's name"),
        ({"models": "english,english_2m_2026-10"}, "the same language"),
        ({"models": "german"}, "there is no .*model.safetensors; check pocket.folder"),
        ({"models": "english_huge", "folder": None}, "Choose from dutch"),
        ({"device": "metal"}, "pocket.device is metal"),
    ],
)
def test_bad_settings_fail_at_start(settings, message):
    with pytest.raises(StartupError, match=message):
        create(**settings).load()


@pytest.mark.parametrize("name", ["config.yaml", "model.safetensors", "tokenizer.json"])
def test_a_damaged_model_fails_at_start(own_folder, name):
    (own_folder / "english" / name).write_text("damaged")
    with pytest.raises(StartupError, match=r"correct it|fetch them again"):
        create(folder=own_folder).load()


def test_a_model_without_any_voice_fails_at_start(own_folder):
    shutil.rmtree(own_folder / "french" / "embeddings")
    with pytest.raises(StartupError, match="has no presets"):
        create(folder=own_folder, models="french").load()


def test_a_damaged_preset_is_named_in_the_log_and_its_path_is_kept_from_callers(own_folder, caplog):
    (own_folder / "english/embeddings/marius.safetensors").write_text("damaged")
    engine = create(folder=own_folder)
    engine.load()
    with pytest.raises(UnavailableError, match=r"^cannot load marius; see the backend's log$"):
        engine.prepare("marius", None)
    assert "marius.safetensors is not a saved voice" in caplog.text


async def test_a_preset_that_is_added_or_replaced_is_taken_up(own_folder):
    presets, engine = own_folder / "english/embeddings", create(folder=own_folder, device="cpu")
    async with reloading("pocket", engine) as reload_and_say:
        shutil.copy(presets / "alba.safetensors", presets / "mine.safetensors")
        assert presets / "mine.safetensors" in engine.settings.watched_files()
        assert (await reload_and_say("mine")).any()
        (presets / "mine.safetensors").write_bytes(b"no longer the one in memory")
        with pytest.raises(voxroute.VoxrouteError, match="cannot load mine"):
            await reload_and_say("mine")
