"""Times one peer in `.venv-peers`, which has none of Voxroute. JSON comes in and goes out.

Each peer gets a scratch copy of our model, with the same weights.
"""

import json
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import kokoro_pi
import numpy as np
import onnx
import sherpa_onnx
from kokoro_onnx.tokenizer import Tokenizer
from kokoro_pi import graph, paths

SETTLE_SECONDS = 0.2


def sherpa_files(model, metadata, ids, scratch):
    described = onnx.load(model)
    onnx.helper.set_model_props(described, {key: str(value) for key, value in metadata.items()})
    onnx.save(described, scratch / "model.onnx")
    (scratch / "tokens.txt").write_text("".join(f"{s} {i}\n" for s, i in ids.items()), "utf-8")
    return {"model": str(scratch / "model.onnx"), "tokens": str(scratch / "tokens.txt")}


def sherpa(**model):
    """It takes espeak-ng's phonemes from outside, and hands over each sentence as it is done."""
    phonemize = Tokenizer().phonemize
    model = sherpa_onnx.OfflineTtsModelConfig(**model)
    tts = sherpa_onnx.OfflineTts(sherpa_onnx.OfflineTtsConfig(model=model, max_num_sentences=1))

    def speak(text, deliver):
        def on_chunk(samples, _progress):
            deliver(samples)
            return 1  # Go on.

        sentences = re.split(r"(?<=[.?!]) ", phonemize(text))
        config = sherpa_onnx.GenerationConfig()
        config.phoneme_codepoints = [list(map(ord, sentence)) for sentence in sentences]
        tts.generate("", config, on_chunk)

    return speak


def sherpa_kokoro(scratch, threads, model, styles, vocabulary):
    styles = np.array(styles, np.float32)
    styles.tofile(scratch / "voices.bin")
    metadata = {
        "model_type": "kokoro",
        "version": 2,
        "sample_rate": 24_000,
        "n_speakers": 1,
        "has_espeak": 1,
        "voice": "en-us",
        "style_dim": f"{len(styles)},1,{styles.shape[1]}",
    }
    files = sherpa_files(model, metadata, vocabulary, scratch)
    kokoro = sherpa_onnx.OfflineTtsKokoroModelConfig(voices=str(scratch / "voices.bin"), **files)
    return sherpa(kokoro=kokoro, num_threads=threads)


def sherpa_piper(scratch, threads, model, config):
    metadata = {
        "model_type": "vits",
        "comment": "piper",
        "language": "English",
        "sample_rate": config["audio"]["sample_rate"],
        "n_speakers": config["num_speakers"],
        "has_espeak": 1,
        "voice": config["espeak"]["voice"],
    }
    ids = {symbol: found[0] for symbol, found in config["phoneme_id_map"].items()}
    vits = sherpa_onnx.OfflineTtsVitsModelConfig(**sherpa_files(model, metadata, ids, scratch))
    return sherpa(vits=vits, num_threads=threads)


def kokoro_pi_float(scratch, threads, model, styles):
    """Its float variant, split as its server streams. Its int8 kernel is vectorised only on Arm.

    `kokoro-pi build` takes no model but its own download, so this applies the same rewrites.
    """
    fused, rewrites = graph.optimise(onnx.load(model))
    if not all(rewrites.values()):
        raise RuntimeError(f"some of kokoro-pi's rewrites do not match this model: {rewrites}")
    # Under this export's name for the input, its kokoro-onnx would pass the speed as an integer.
    for node in fused.graph.node:
        node.input[:] = ["tokens" if name == "input_ids" else name for name in node.input]
    fused.graph.input[0].name = "tokens"
    onnx.save(fused, scratch / "fused.onnx")
    shutil.copyfile(paths.prebuilt_library(), scratch / paths.LIBRARY)
    with (scratch / "voices-v1.0.bin").open("wb") as voices:
        np.savez(voices, af_heart=np.array(styles, np.float32)[:, None, :])
    variant = {"model": "fused.onnx", "custom_ops": [paths.LIBRARY], "backend": "float-fused"}
    (scratch / "models.json").write_text(json.dumps({"variants": {"float": variant}}))
    peer = kokoro_pi.Kokoro(scratch, variant="float", threads=threads, warm=False)

    def speak(text, deliver):
        for piece in peer.split_for_streaming(text):
            deliver(peer.create(piece)[0].ravel())

    return speak


PEERS = {peer.__name__: peer for peer in (sherpa_kokoro, sherpa_piper, kokoro_pi_float)}


def timed(speak, text):
    time.sleep(SETTLE_SECONDS)
    began, arrivals = time.perf_counter(), []
    speak(text, lambda _samples: arrivals.append(time.perf_counter() - began))
    return {"first_audio": arrivals[0], "total": arrivals[-1]}


def main(peer, texts, **settings):
    with tempfile.TemporaryDirectory() as scratch:
        speak = PEERS[peer](Path(scratch), **settings)
        timed(speak, texts[0])
        print(json.dumps([timed(speak, text) for text in texts]))


if __name__ == "__main__":
    main(**json.load(sys.stdin))
