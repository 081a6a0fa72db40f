import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from piper import PiperVoice, SynthesisConfig

from tests.support.conversations import of_kind
from tests.support.engines import chunks_of, outputs_of, resources, samples_of, words_of
from tests.support.gate import FrontErrors, SoundErrors, stock_durations
from tests.support.stock_graphs import StockPiper
from voxroute_backends.engine import boundary_before
from voxroute_backends.engines.piper.engine import PiperEngine
from voxroute_backends.engines.piper.files import REPOSITORY, hub_path, voice_files
from voxroute_backends.engines.piper.front_graph import _Writer
from voxroute_backends.engines.piper.settings import PiperSettings
from voxroute_backends.toolkit.fidelity import log_mel_distance_db
from voxroute_backends.toolkit.hub import hub_file
from voxroute_backends.toolkit.onnx.graph import Graph, element_types
from voxroute_backends.toolkit.onnx.layers import Layers
from voxroute_backends.toolkit.onnx.session import Session
from voxroute_core.base.errors import StartupError
from voxroute_core.base.words import RawWordTimes

DEFAULT = "en_US-ljspeech-medium"
TEXT = "The ferry leaves at dawn, so bring a warm coat."


def load(name, folder=None, cache_dir=None, precision="fp32", rewrite_front=False):
    settings = PiperSettings(
        voices=[name],
        folder=folder,
        noise_scale=0,
        noise_w_scale=0,
        rewrite_front=rewrite_front,
        vocoder_precision=precision,
    )
    engine = PiperEngine(settings, resources(cache_dir))
    (voice,) = engine.load().voices
    return engine, voice


def peer(model_path, text, **config):
    """What piper-tts itself makes of the stock graph."""
    settings = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False, **config)
    chunks = PiperVoice.load(model_path).synthesize(text, settings)
    return np.concatenate([chunk.audio_float_array for chunk in chunks])


def edited_voice(folder, edit, **config):
    """The default voice, with an edit to its graph, as `custom` in the folder."""
    model_path, config_path = voice_files(DEFAULT, None)
    model = onnx.load(model_path)
    edit(model.graph)
    onnx.save(model, folder / "custom.onnx")
    fields = json.loads(config_path.read_bytes()) | config
    (folder / "custom.onnx.json").write_text(json.dumps(fields))
    return folder / "custom.onnx"


def insert_after(graph, tensor, make_nodes):
    """Puts nodes between a tensor and its readers."""
    index = next(i for i, node in enumerate(graph.node) if tensor in node.output)
    graph.node[index].output[0] = source = f"{tensor}_before"
    for offset, node in enumerate(make_nodes(source, tensor), 1):
        graph.node.insert(index + offset, node)


@pytest.mark.parametrize("name", [DEFAULT, "en_US-john-medium", "en_GB-cori-high"])
def test_windows_give_the_stock_graphs_samples(name):
    engine, voice = load(name)
    assert voice.languages == [name[:5].replace("_", "-")]
    assert voice.gender == ("male" if "john" in name else "female")
    for text in (TEXT, "A."):
        chunks = chunks_of(engine, text, f"piper/{name}")
        expected = peer(voice_files(name, None)[0], text)
        np.testing.assert_allclose(np.concatenate(chunks), expected, atol=1e-4)
        assert text != TEXT or len(chunks[0]) < max(map(len, chunks[1:]))


def test_int16_is_close_to_the_stock_graph():
    engine, voice = load(DEFAULT, precision="int16")
    found, expected = (
        samples_of(engine, TEXT, f"piper/{DEFAULT}"),
        peer(voice_files(DEFAULT, None)[0], TEXT),
    )
    assert 0.001 < log_mel_distance_db(found, expected, voice.sample_rate) < 0.1


def test_the_rewritten_front_keeps_the_stock_timing_and_sound():
    engine, voice = load(DEFAULT, rewrite_front=True)
    frontend, model = engine._voices[DEFAULT]
    inputs = frontend.inputs(next(frontend.runs(TEXT)), noise_scale=0, noise_w_scale=0)
    stock, timing, sound = StockPiper(DEFAULT), FrontErrors(), SoundErrors()
    durations, expected = stock.whole(inputs["input"], inputs["scales"]).values()
    timing.add_durations(model.front.encode(inputs).durations, durations)
    with stock_durations(model, durations):
        sound.add(samples_of(engine, TEXT, f"piper/{DEFAULT}"), expected, voice.sample_rate)
    assert timing.durations_pass, timing.durations
    assert sound.passes, str(sound)


def test_the_rewritten_front_makes_of_noise_what_the_stock_graph_does():
    graph, ids = Graph.load(voice_files(DEFAULT, None)[0]), np.arange(14, 60)[None]
    random, made_by = np.random.default_rng(0), {node.op_type: node for node in graph.nodes}
    noise = random.normal(0, 3, (ids.size, 2)).astype(np.float32)  # Some is beyond the splines.
    layers, given = Layers(), {"input": ids, "noise": noise}
    ours = layers.export(element_types(given), _Writer(graph, layers).outputs())
    found = Session(ours, 1).run(**given)

    drawn = next(node for node in graph.nodes if node.op_type == "RandomNormalLike").output[0]
    outputs = {"length": made_by["Ceil"].input[0], "prior": "/enc_p/proj/Conv_output_0"}
    given = {"input": ids, "input_lengths": np.array([ids.size]), "noise": noise.T[None]}
    given["scales"] = np.ones(3, np.float32)
    stock = graph.between({"noise": drawn}, outputs).export(element_types(given), outputs)
    expected = Session(stock, 1).run(**given)
    np.testing.assert_allclose(found["log_length"].T, np.log(expected["length"][0]), atol=2e-3)
    prior = np.hstack([found["mean"], found["log_deviation"]])
    np.testing.assert_allclose(prior.T, expected["prior"][0], atol=1e-4)


def test_a_resumed_segment_computes_only_what_will_be_heard():
    engine, voice = load(DEFAULT)
    request = {"text": TEXT, "voice": f"piper/{DEFAULT}", "words": words_of(TEXT)}
    (times,) = of_kind(outputs_of(engine, **request), RawWordTimes)
    cut = round(boundary_before(6, times.times) * voice.sample_rate)
    whole, resumed = samples_of(engine, **request), samples_of(engine, **request, resume_word=6)
    assert not resumed[: cut - 512].any()
    np.testing.assert_allclose(resumed[cut:], whole[cut:], atol=0.02)


def test_speakers_reach_the_streamed_vocoder(tmp_path):
    def add_speakers(graph):
        """Conditions the durations and the vocoder on a random speaker table, where VITS does."""
        # In a single-speaker export, the name `sid` has slipped onto the phoneme embeddings.
        next(tensor for tensor in graph.initializer if tensor.name == "sid").name = "embeddings"
        for node in graph.node:
            node.input[:] = ["embeddings" if name == "sid" else name for name in node.input]
        table = np.random.default_rng(0).normal(0, 0.2, (2, 256)).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(table, "speaker_rows"))
        graph.initializer.append(numpy_helper.from_array(np.array([-1]), "last_axis"))
        graph.input.append(helper.make_tensor_value_info("sid", TensorProto.INT64, [1]))
        random = np.random.default_rng(1)
        for name, shape in [("weight", (192, 256, 1)), ("bias", 192)]:
            value = random.normal(0, 0.05, shape).astype(np.float32)
            graph.initializer.append(numpy_helper.from_array(value, f"dp.cond.{name}"))
        insert_after(
            graph,
            "/dp/pre/Conv_output_0",
            lambda source, output: [
                helper.make_node("Gather", ["speaker_rows", "sid"], ["row"]),
                helper.make_node("Unsqueeze", ["row", "last_axis"], ["speaker"]),
                helper.make_node("Conv", ["speaker", "dp.cond.weight", "dp.cond.bias"], ["pace"]),
                helper.make_node("Add", [source, "pace"], [output]),
            ],
        )
        insert_after(
            graph,
            "/dec/conv_pre/Conv_output_0",
            lambda source, output: [helper.make_node("Add", [source, "speaker"], [output])],
        )

    speakers = {"num_speakers": 2, "speaker_id_map": {"bo": 1, "al": 0}, "default_speaker_id": 1}
    path = edited_voice(tmp_path, add_speakers, **speakers)
    engine, voice = load("custom", tmp_path, tmp_path)
    assert voice.speakers == ["al", "bo"]
    # Long enough for three windows, however fast they grow.
    text = f"{TEXT[:-1]}, and wait for us by the old stone steps."
    spoken = [chunks_of(engine, text, f"piper/custom{suffix}") for suffix in ("@al", "@bo", "")]
    for number, chunks in zip((0, 1, None), spoken, strict=True):
        assert len(chunks) > 2
        expected = peer(path, text, speaker_id=number)
        np.testing.assert_allclose(np.concatenate(chunks), expected, atol=1e-4)
    assert not np.allclose(*(np.concatenate(chunks)[:9000] for chunks in spoken[:2]), atol=1e-2)
    assert list(tmp_path.glob("graphs/*/front-rewritten.onnx"))  # It agreed with the stock graph.


def test_a_graph_that_cannot_stream_speaks_whole_sentences(tmp_path, caplog):
    def remove_mean(graph):
        insert_after(
            graph,
            "/dec/conv_post/Conv_output_0",
            lambda source, output: [
                helper.make_node("ReduceMean", [source], ["mean"], axes=[2]),
                helper.make_node("Sub", [source, "mean"], [output]),
            ],
        )

    def remove_mean_and_double_the_prior(graph):
        remove_mean(graph)
        insert_after(
            graph,
            "/enc_p/proj/Conv_output_0",
            lambda source, output: [helper.make_node("Add", [source, source], [output])],
        )

    path = edited_voice(tmp_path, remove_mean_and_double_the_prior)
    (samples,) = chunks_of(load("custom", tmp_path, tmp_path)[0], TEXT, "piper/custom")
    np.testing.assert_allclose(samples, peer(path, TEXT), atol=1e-4)
    assert "whole sentence at a time" in caplog.text
    assert "the front of custom.onnx stays as published: rewritten" in caplog.text


def test_every_name_in_the_catalogue_leads_to_its_files():
    catalogue = json.loads(hub_file(REPOSITORY, "voices.json", remedy="").read_bytes())
    assert len(catalogue) > 100
    for name, entry in catalogue.items():
        assert {hub_path(name) + ".onnx", hub_path(name) + ".onnx.json"} <= entry["files"].keys()


@pytest.mark.parametrize(
    ("name", "in_folder", "message"),
    [
        ("../voice", True, "not a voice's name"),
        ("ljspeech", False, "such as en_US-ljspeech-medium"),
        ("absent", True, r"no absent\.onnx\.json in"),
        ("cut", True, r"cut\.onnx is not a model.*fetch it again"),
        ("garbled", True, r"garbled\.onnx\.json is not a Piper voice's config"),
    ],
)
def test_a_voice_that_cannot_load_says_why(tmp_path, name, in_folder, message):
    model_path, config_path = voice_files(DEFAULT, None)
    shutil.copyfile(config_path, tmp_path / "cut.onnx.json")
    (tmp_path / "cut.onnx").write_bytes(model_path.read_bytes()[:5000])
    (tmp_path / "garbled.onnx").touch()
    (tmp_path / "garbled.onnx.json").write_text("{}")
    with pytest.raises(StartupError, match=message):
        load(name, tmp_path if in_folder else None, tmp_path)
