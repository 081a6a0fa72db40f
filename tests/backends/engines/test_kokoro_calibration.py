import numpy as np
import pytest

from tests.support.commands import run
from tests.support.engines import chunks_of, resources, samples_of
from tests.support.gate import stock_timing_and_pitch
from voxroute_backends.engines.kokoro.calibrate.command import run as calibrate
from voxroute_backends.engines.kokoro.calibration import Calibration, Centre
from voxroute_backends.engines.kokoro.engine import KokoroEngine
from voxroute_backends.engines.kokoro.settings import KokoroSettings
from voxroute_backends.engines.kokoro.stock import SAMPLE_RATE
from voxroute_backends.engines.kokoro.voices import KokoroVoice, load_voices
from voxroute_backends.toolkit.fidelity import level_difference_db, log_mel_distance_db
from voxroute_core.base.errors import StartupError

BLEND = "kokoro/af_heart:2+af_bella"
TEXT = "The ferry leaves at dawn, so bring a warm coat."


@pytest.mark.languages  # It takes a minute.
def test_a_calibrated_blend_streams_and_sounds_like_the_blend(kokoro_voices, tmp_path):
    folder = tmp_path / "mine"
    env = {"VOXROUTE_KOKORO_CUSTOM_VOICES": str(folder)}
    result = run("calibrate", BLEND, "--name", "af_warm", env=env)
    assert result.returncode == 0, result.stderr
    engine = KokoroEngine(KokoroSettings(voices=kokoro_voices, custom_voices=folder), resources())
    assert next(voice for voice in engine.load().voices if voice.name == "af_warm").fast_path
    with stock_timing_and_pitch(engine):
        chunks = chunks_of(engine, TEXT, "kokoro/af_warm", profile="windowed")
    samples, expected = np.concatenate(chunks), samples_of(engine, TEXT, BLEND, profile="exact")
    assert len(chunks) > 3
    assert log_mel_distance_db(samples, expected, SAMPLE_RATE) <= 1.2
    assert abs(level_difference_db(samples, expected)) <= 1.5


@pytest.mark.parametrize(
    ("voice", "name", "cause"),
    [
        (BLEND, None, "needs --name"),
        (BLEND, "af_sky", "--name must be new"),
        (BLEND, "../out", "--name must be new"),
        ("kokoro/bf_emma+bf_lily", "warm", "start the name like bf_"),
        ("kokoro/af_sky", None, "give --name to copy it there"),
        ("kokoro/af_nobody", None, "has no voice af_nobody"),
        ("piper/en_US-ljspeech-medium", None, "only Kokoro's"),
    ],
)
def test_what_cannot_be_calibrated_is_named(
    kokoro_voices, tmp_path, monkeypatch, capsys, voice, name, cause
):
    monkeypatch.setenv("VOXROUTE_KOKORO_CUSTOM_VOICES", str(tmp_path))
    assert calibrate(voice, name, config_file=None) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_calibration_holds_only_for_the_file_that_it_was_made_for(kokoro_voices, tmp_path):
    settings = KokoroSettings(voices=kokoro_voices, custom_voices=tmp_path)
    file, styles = tmp_path / "mine.v2.bin", np.ones((510, 256), np.float32)
    styles.tofile(file)
    assert load_voices(settings)["mine.v2"].centre is None
    centre = Centre(np.zeros((2, 3)), np.ones(4))
    Calibration(KokoroVoice("", styles, 0).digest, -3.5, centre).save_beside(file)
    calibrated = load_voices(settings)["mine.v2"]
    assert (calibrated.gain_db, calibrated.centre.statistics.tolist()) == (-3.5, [1] * 4)
    (styles * 2).tofile(file)
    assert load_voices(settings)["mine.v2"].centre is None
    (tmp_path / "mine.v2.calibration.npz").write_bytes(b"PK cut short")
    with pytest.raises(StartupError, match=r"calibration\.npz.*calibrate the voice again"):
        load_voices(settings)


def test_a_calibration_of_another_shape_is_refused_by_name(kokoro_voices, tmp_path):
    voice = KokoroVoice("mine", np.ones((510, 256), np.float32), 0)
    voice.styles.tofile(file := tmp_path / "mine.bin")
    Calibration(voice.digest, 0, Centre(np.zeros((2, 3)), np.ones(4))).save_beside(file)
    engine = KokoroEngine(KokoroSettings(voices=kokoro_voices, custom_voices=tmp_path), resources())
    with pytest.raises(StartupError, match="mine's calibration is not for this model"):
        engine.load()


def test_an_operators_voice_cannot_hide_a_published_one(kokoro_voices, tmp_path):
    np.ones((510, 256), np.float32).tofile(tmp_path / "af_heart.bin")
    with pytest.raises(StartupError, match="there already is a voice af_heart"):
        load_voices(KokoroSettings(voices=kokoro_voices, custom_voices=tmp_path))
