import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from tests.support.engines import chunks_of, outputs_of, resources, samples_of
from tests.support.gate import FrontErrors, stock_timing_and_pitch
from tests.support.whisper import transcribe, word_error_rate
from voxroute.v1 import backend_pb2, voice_pb2
from voxroute_backends.engines.kokoro.calibrate.fit import Observation, fit
from voxroute_backends.engines.kokoro.engine import KokoroEngine
from voxroute_backends.engines.kokoro.files import load_vocabulary, model_path
from voxroute_backends.engines.kokoro.g2p import Tokenizer
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE, StockModel
from voxroute_backends.engines.kokoro.voices import MAX_TOKENS, KokoroVoice, load_voices, style_for
from voxroute_backends.toolkit.fidelity import level_difference_db, log_mel_distance_db
from voxroute_backends.toolkit.vocoder import windows
from voxroute_core.base.errors import StartupError
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Catalog

TEXT = "The ferry leaves at dawn, so bring a warm coat."
CALIBRATION = Path(__file__).with_name("af_warm.calibration.npz")


def load(**settings):
    engine = KokoroEngine(KokoroSettings(**settings), resources())
    return engine, {voice.name: voice for voice in engine.load().voices}


@pytest.fixture(scope="module")
def loaded(kokoro_voices, voices, tmp_path_factory):
    """With `af_warm`, as the released `voxroute calibrate kokoro/af_heart:2+af_bella` left it."""
    folder = tmp_path_factory.mktemp("voices")
    shutil.copy(CALIBRATION, folder)
    # One rounding for each product and one for the sum, so any machine gives the same bytes.
    heart, bella = voices["af_heart"].styles, voices["af_bella"].styles
    (heart * np.float32(2 / 3) + bella * np.float32(1 / 3)).tofile(folder / "af_warm.bin")
    return load(voices=kokoro_voices, custom_voices=folder)


@pytest.fixture(scope="module")
def voices(kokoro_voices):
    return load_voices(KokoroSettings(voices=kokoro_voices))


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer(load_vocabulary(None))


@pytest.fixture(scope="module")
def stock(voices, tokenizer):
    """The published graph, untouched."""
    model = StockModel(model_path(None), resources().threads)

    def speak(text, blend):
        (tokens,) = tokenizer.tokenize(text, "en-US")
        style = style_for([(voices[name], share) for name, share in blend.items()], len(tokens))
        return next(model.speak(tokens, style))

    return speak


@pytest.mark.parametrize("name", ["af_heart", "am_michael", "af_nova"])
def test_given_the_stock_timing_and_pitch_the_windowed_path_sounds_alike(
    loaded, stock, name, monkeypatch
):
    # Windows grow with the machine's speed, and the count below must not depend on that.
    monkeypatch.setattr(windows, "_MAX_GROWTH", windows._MIN_GROWTH)
    distances = []
    for text in (TEXT, "Done.", "Where did you park the van?"):
        with stock_timing_and_pitch(loaded[0]):
            chunks = chunks_of(loaded[0], text, f"kokoro/{name}", profile="windowed")
        samples, expected = np.concatenate(chunks), stock(text, {name: 1})
        assert len(chunks) > (3 if " " in text else 2)
        assert len(chunks[1]) < len(chunks[2])
        assert abs(level_difference_db(samples, expected)) <= 1.5
        distances.append(log_mel_distance_db(samples, expected, SAMPLE_RATE))
    assert np.mean(distances) <= 1.2


def test_a_calibration_by_the_release_is_taken_for_the_rebuilt_voice(loaded):
    voice = loaded[1]["af_warm"]
    with np.load(CALIBRATION) as stored:
        assert stored["format"] == 1
        assert stored["voice_digest"] == loaded[0]._voices["af_warm"].digest
        assert voice.gain_db == stored["gain_db"]
    assert voice.fast_path


@pytest.mark.parametrize(
    ("voice", "blend"),
    [("af_warm", "af_heart:2+af_bella"), ("af_heart+am_michael", "af_heart+am_michael")],
    ids=["calibrated by the release", "a blend"],
)
def test_other_voices_stream_within_the_gate(loaded, voice, blend):
    engine = loaded[0]
    with stock_timing_and_pitch(engine):
        chunks = chunks_of(engine, "Good night.", f"kokoro/{voice}", profile="windowed")
    expected = samples_of(engine, "Good night.", f"kokoro/{blend}", profile="exact")
    assert len(chunks) > 1  # The exact path gives one.
    assert log_mel_distance_db(np.concatenate(chunks), expected, SAMPLE_RATE) <= 1.2
    assert abs(level_difference_db(np.concatenate(chunks), expected)) <= 1.5


@pytest.mark.parametrize(
    ("blend", "profile"),
    [
        ("af_heart:2+af_bella", "windowed"),
        ("af_heart+am_michael", "windowed"),
        ("ef_dora+af_heart+af_warm", "windowed"),
        ("am_onyx:9+bf_alice", "windowed"),
        ("am_onyx+bf_alice", "exact"),
        ("bm_fable+bm_george", "exact"),
    ],
)
def test_a_blend_streams_unless_its_voices_are_too_unlike(loaded, blend, profile):
    voices = [
        voice_pb2.Voice(
            id=f"kokoro/{name}",
            languages=voice.languages,
            blendable=voice.blendable,
            cost_profile=voice.cost_profile,
            fast_path=vars(voice.fast_path),
        )
        for name, voice in loaded[1].items()
    ]
    catalog = Catalog(backend_pb2.Capabilities(engine="kokoro", voices=voices))
    offer = catalog.named_offer(VoiceId.parse(f"kokoro/{blend}"), SpeechOptions())
    assert offer.cost_profile == profile


def test_the_front_in_int8_keeps_the_stock_timing_and_pitch(loaded, voices, tokenizer):
    front, errors = loaded[0]._model.front, FrontErrors()
    (tokens,) = tokenizer.tokenize(f"{TEXT} Where did you park the van last night?", "en-US")
    for name in ("af_heart", "bm_george"):
        style = style_for([(voices[name], 1)], len(tokens))
        stock = front.as_published(tokens, style)
        errors.add_durations(front.in_int8(tokens, style).durations, stock.durations)
        errors.add_pitch(front.in_int8(tokens, style, stock.durations).f0, stock.f0)
    assert errors.durations_pass, errors.durations
    assert errors.pitch_passes, errors.pitch


def test_the_published_encoder_is_held_only_while_it_has_callers(loaded, monkeypatch):
    def is_held_after(profile):
        outputs_of(loaded[0], "Hi.", "kokoro/af_heart", profile=profile)
        return loaded[0]._model.front._published is not None

    assert is_held_after("exact")
    assert is_held_after("windowed")
    monkeypatch.setattr("voxroute_backends.engines.kokoro.front._IDLE_SECONDS", -1)
    assert not is_held_after("windowed")


def test_the_exact_path_is_the_stock_graph_also_for_blends(loaded, stock, monkeypatch):
    monkeypatch.setattr("voxroute_backends.toolkit.vocoder.network._STEP_SECONDS", 0)
    *pauses, samples = outputs_of(
        loaded[0], "Good night.", "kokoro/af_bella:3+am_adam", profile="exact"
    )
    assert len(pauses) > 48  # The layers that have a norm.
    expected = stock("Good night.", {"af_bella": 0.75, "am_adam": 0.25})
    np.testing.assert_allclose(samples, expected, atol=1e-4)


def test_the_fast_spectrum_has_the_published_graphs_phases_in_any_windows(loaded):
    spectrum = loaded[0]._model.generator.spectrum
    f0 = np.r_[np.linspace(90, 310, 50), np.full(9, 0.3), np.linspace(2900, 120, 21)]
    f0 = f0.astype(np.float32)[None]
    edges, columns = [0, 1, 700, 3000, 3333, f0.size * 60 + 1], spectrum.fast(f0)
    found = np.concatenate([columns(*window) for window in pairwise(edges)], axis=2)[0]
    expected = spectrum.exact(f0)(0, edges[-1])[0]
    np.testing.assert_allclose(found[:11], expected[:11], atol=1e-3)
    np.testing.assert_allclose(found[:, 3002:3539], expected[:, 3002:3539], atol=1e-6)  # No voice.
    # An exact transform turns nearly half of the last bin's phases from π to -π, or back.
    assert (np.abs(found[11:] - expected[11:]) > 1).mean(axis=1).max() < 0.05


def test_every_published_voice_has_the_fast_path(loaded):
    voices = loaded[1]
    assert next(iter(voices)) == "af_heart"
    assert len(voices) == 54 - 5 - 8 + 1  # Japanese and Chinese need their extras.
    assert all(voice.fast_path for voice in voices.values())


def test_a_voice_that_only_shares_a_validated_name_has_none(voices, tmp_path):
    (voices["af_heart"].styles * 0.9).tofile(tmp_path / "af_heart.bin")
    assert load(voices=tmp_path)[1]["af_heart"].fast_path is None


def test_the_operator_can_force_the_exact_path(kokoro_voices):
    assert not any(voice.fast_path for voice in load(voices=kokoro_voices, exact=True)[1].values())


def test_an_unknown_model_file_in_a_folder_takes_the_exact_path(voices, stock, tmp_path):
    shutil.copyfile(model_path(None), tmp_path / "model.onnx")
    with (tmp_path / "model.onnx").open("ab") as model:
        model.write(b"\x32\x01x")  # A doc string: the same graph, with another hash.
    shutil.copyfile(model_path(None).parents[1] / "tokenizer.json", tmp_path / "tokenizer.json")
    (tmp_path / "voices").mkdir()
    voices["af_heart"].styles.tofile(tmp_path / "voices" / "af_heart.bin")
    engine, described = load(folder=tmp_path)
    assert described["af_heart"].fast_path is None
    (samples,) = chunks_of(engine, "Right.", "kokoro/af_heart", profile="exact")
    np.testing.assert_allclose(samples, stock("Right.", {"af_heart": 1}), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bf_emma", "The next train is on time."),
        ("ef_dora", "La casa está cerca del mar."),
        ("ff_siwis", "La maison est près de la mer."),
        ("if_sara", "La casa è vicino al mare."),
        ("pf_dora", "A casa fica perto do mar."),
    ],
)
def test_other_languages_are_understood(loaded, name, text):
    (language,) = loaded[1][name].languages
    samples = samples_of(loaded[0], text, f"kokoro/{name}", language=language)
    assert word_error_rate(text, transcribe(samples, language=language[:2])) <= 0.2


def test_hindi_is_understood(loaded):
    samples = samples_of(loaded[0], "भारत एक बड़ा देश है।", "kokoro/hf_alpha", language="hi")
    # Whisper base writes Hindi in Urdu's script, so let it translate.
    assert "is a big country" in transcribe(samples, language="en")


def test_text_that_outgrows_the_models_cap_is_split_not_cut(tokenizer):
    text = "777777777 " * 24
    runs = list(tokenizer.tokenize(text, "en-US"))
    assert max(map(len, runs)) <= MAX_TOKENS < sum(map(len, runs))
    assert sum(map(len, runs)) + len(runs) - 1 == len(tokenizer.phonemes(text, "en-US"))


def test_the_fit_recovers_a_linear_relation():
    rng, voice = np.random.default_rng(0), KokoroVoice("v", np.zeros(1, np.float32), 0)
    mixing = rng.normal(size=(4, 12))

    def observe(description):
        means, log_variances = np.split(description @ mixing / 10, 2)
        return Observation(description, means, np.exp(log_variances))

    predictor = fit({voice.digest: [observe(rng.normal(size=4)) for _ in range(2000)]})
    truth = observe(np.ones(4, np.float32))
    predicted = predictor.predict([(voice, 1.0)], truth.description)
    np.testing.assert_allclose(predicted.mean, truth.means, atol=0.03)
    np.testing.assert_allclose(predicted.variance, truth.variances, rtol=0.03)


def test_what_cannot_load_says_how_to_mend_it(kokoro_voices, tmp_path):
    with pytest.raises(StartupError, match=r"no \.bin voice files.*VOXROUTE_KOKORO_VOICES"):
        load(voices=tmp_path)
    (tmp_path / "af_heart.bin").write_bytes(b"<html>")
    with pytest.raises(StartupError, match=r"af_heart\.bin is not a Kokoro voice"):
        load(voices=tmp_path)
    with pytest.raises(StartupError, match=r"has no tokenizer\.json"):
        load(voices=kokoro_voices or model_path(None).parents[1] / "voices", folder=tmp_path)
    with pytest.raises(StartupError, match=r"preload has ja.*kokoro-ja"):
        load(voices=kokoro_voices, preload=["ja"])
    with pytest.raises(StartupError, match="preload has de, but the voices speak"):
        load(voices=kokoro_voices, preload=["de"])
