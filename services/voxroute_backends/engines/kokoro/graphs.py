"""Cuts the known Kokoro graph into parts.

`encoder` gives the timing and the pitch, and holds all that must be rounded as published. `decoder`
has the weights that give the features, and `text` their LSTM. All see the whole sentence.
`excitation` turns the pitch into a signal, which `spectrum` transforms. `generator` turns features
and spectrum into sound. It is convolutional but for its instance norms, so it can stream if their
statistics are given.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
from onnx import NodeProto

from voxroute_backends.engines.kokoro.decoder_weights import decoder_weights
from voxroute_backends.engines.kokoro.front_graphs import front_graphs
from voxroute_backends.toolkit.mapped_arrays import arrays_file
from voxroute_backends.toolkit.onnx.graph import FLOAT, INT64, Graph
from voxroute_backends.toolkit.vocoder.direct_kernels import DirectPrecision
from voxroute_backends.toolkit.vocoder.network import AUDIO
from voxroute_backends.toolkit.vocoder.plan import SNAKE

KNOWN_MODEL_SHA256 = "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
"""The file whose tensors are named below."""
RECIPE = "kokoro-9"
SAMPLES_PER_FRAME = 300
COLUMNS_PER_FRAME = 60
"""Of the excitation's spectrum, which has one column more at its start."""
STFT_SIZE, STFT_HOP = 20, 5

_GENERATOR = "/decoder/decoder/generator/"
_TEXT_TYPES = {"input_ids": INT64, "style": FLOAT, "speed": FLOAT}
_DURATIONS = {"durations": "/encoder/Gather_output_0"}
_EXCITATION = {"excitation": _GENERATOR + "Reshape_3_output_0"}
_PITCH = {"f0": "/encoder/Reshape_output_0"}
_PROSODY = {"prosody": "/encoder/Transpose_2_output_0"}
_EMBEDDED = {"embedded": "/encoder/text_encoder/lstm/Transpose_output_0"}
_TEXT = {"text": "/encoder/text_encoder/lstm/Reshape_output_0"}
_FEATURES = {"features": "/decoder/decoder/decode.3/Div_4_output_0"}
_SPECTRUM = {"spectrum": _GENERATOR + "Concat_3_output_0"}
_COMPLEX = {"complex": _GENERATOR + "STFT_output_0"}
_INVERSE_STFT = _GENERATOR + "istft/stft/ConvTranspose_output_0"


def build_graphs(path: Path) -> Iterator[tuple[str, bytes]]:
    graph = Graph.load(path)
    encoded = _DURATIONS | _PITCH | _PROSODY
    yield "encoder.onnx", graph.between({}, encoded).export(_TEXT_TYPES, encoded)
    yield from front_graphs(graph)
    lstm = graph.between(_EMBEDDED, _TEXT)
    yield "text.onnx", lstm.export({"embedded": FLOAT}, _TEXT)
    for precision in get_args(DirectPrecision):
        yield f"decoder-{precision}.npy", arrays_file(decoder_weights(graph, precision))
    excitation = graph.between(_PITCH, _EXCITATION)
    yield "excitation.onnx", excitation.export({"f0": FLOAT}, _EXCITATION)
    spectrum = _without_overlap(graph.between(_EXCITATION, _SPECTRUM | _COMPLEX))
    yield "spectrum.onnx", spectrum.export({"excitation": FLOAT}, _SPECTRUM | _COMPLEX)
    generator = _condensed(graph.between(_FEATURES | _SPECTRUM, {AUDIO: "waveform"}))
    types = dict.fromkeys([*_FEATURES, *_SPECTRUM, "style"], FLOAT)
    yield "generator.onnx", generator.export(types, [AUDIO])


def whole_graph(path: Path) -> bytes:
    """As published, but it also gives the durations."""
    outputs = _DURATIONS | {AUDIO: "waveform"}
    return Graph.load(path).between({}, outputs).export(_TEXT_TYPES, outputs)


def _without_overlap(spectrum: Graph) -> Graph:
    """It then takes each column's samples in turn, and so can be given any choice of columns."""
    (transform,) = (node for node in spectrum.nodes if node.op_type == "STFT")
    transform.input[1] = spectrum.constant(np.array(STFT_SIZE, np.int64))
    return spectrum


def _condensed(generator: Graph) -> Graph:
    """With one node for each norm and each Snake, which the export spells out."""
    made_by = {node.output[0]: node for node in generator.nodes}
    result = generator.empty_copy()
    for output, node in made_by.items():
        term = made_by.get(node.input[-1]) if node.op_type == "Add" else None
        power = made_by.get(term.input[-1]) if term and term.op_type == "Mul" else None
        if "/adain" in output and node.op_type == "Add" and "/Mul_" in node.input[0]:
            scale, normalised = made_by[node.input[0]].input
            centred, deviation = (made_by[name] for name in made_by[normalised].input)
            epsilon = generator.value(made_by[deviation.input[0]].input[1]).item()
            inputs = [centred.input[0], scale, node.input[1]]
            result.add("InstanceNormalization", inputs, output, epsilon=epsilon)
        elif term and power and power.op_type == "Pow":
            angle = made_by[made_by[power.input[0]].input[0]]
            result.add(SNAKE, [node.input[0], angle.input[0], term.input[0]], output)
        elif output == _INVERSE_STFT:
            audio = _inverse_stft(result, node)
        else:
            result.nodes.append(node)
    return result.between({}, {AUDIO: audio})


def _inverse_stft(graph: Graph, overlap_add: NodeProto) -> str:
    """The published ending, less its window correction, which touches only the first ten samples
    of the opening silence."""
    summed = graph.add(
        "ConvTranspose", overlap_add.input, strides=[STFT_HOP], pads=[STFT_SIZE // 2] * 2
    )
    return graph.add("Mul", [summed, graph.constant(np.array(STFT_SIZE / STFT_HOP, np.float32))])
