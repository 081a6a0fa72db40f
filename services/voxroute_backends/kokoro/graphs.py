"""Cuts the known Kokoro graph into parts.

`front` sees the whole sentence, and gives the generator's inputs: features, and an excitation
signal that `spectrum` transforms a window at a time. The generator is convolutional but for its
instance norms, whose statistics span the sentence. `exact` is the generator as published;
`windowed` takes those statistics as an input instead, and so can stream.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import NodeProto

from voxroute_backends.onnx.graph import FLOAT, INT64, Graph
from voxroute_backends.onnx.streaming import Timing, make_streaming
from voxroute_backends.onnx.windows import AUDIO
from voxroute_backends.onnx.winograd import with_fast_convolutions

KNOWN_MODEL_SHA256 = "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
"""The file whose tensors are named below."""
RECIPE = "kokoro-2"
SAMPLES_PER_FRAME = 300
COLUMNS_PER_FRAME = 60
"""Of the excitation's spectrum, which has one column more at its start."""
STFT_SIZE, STFT_HOP = 20, 5

_GENERATOR = "/decoder/decoder/generator/"
_FRONT_OUTPUTS = {
    "features": "/decoder/decoder/decode.3/Div_4_output_0",
    "excitation": _GENERATOR + "Reshape_3_output_0",
    "durations": "/encoder/Gather_output_0",
    "f0": "/encoder/Reshape_output_0",
}
_SPECTRUM = _GENERATOR + "Concat_3_output_0"
_GENERATOR_INPUTS = {"features": _FRONT_OUTPUTS["features"], "spectrum": _SPECTRUM}
_GENERATOR_TYPES = dict.fromkeys(["features", "spectrum", "style"], FLOAT)
_INVERSE_STFT = _GENERATOR + "istft/stft/ConvTranspose_output_0"


def build_graphs(path: Path) -> Iterator[tuple[str, bytes]]:
    graph = Graph.load(path)
    text = {"input_ids": INT64, "style": FLOAT, "speed": FLOAT}
    yield "front.onnx", graph.between({}, _FRONT_OUTPUTS).export(text, _FRONT_OUTPUTS)
    spectrum = graph.between({"excitation": _FRONT_OUTPUTS["excitation"]}, {"spectrum": _SPECTRUM})
    yield "spectrum.onnx", spectrum.export({"excitation": FLOAT}, ["spectrum"])
    yield "exact.onnx", _with_statistics_out(_generator(graph))
    yield "windowed.onnx", _with_statistics_in(_generator(graph))


def quick_exact_graph(path: Path) -> bytes:
    """`exact`, up to rounding, in half the time. It needs more memory than a server can spare."""
    return _with_statistics_out(with_fast_convolutions(_generator(Graph.load(path))))


def _generator(graph: Graph) -> Graph:
    return graph.between(_GENERATOR_INPUTS, {AUDIO: "waveform"})


@dataclass(frozen=True)
class _Norm:
    """One adaptive instance norm: `(source - mean) / sqrt(variance + ε) * scale + shift`."""

    source: str
    mean: str
    variance: str
    scale: str
    shift: str
    epsilon: float
    channels: int


def _find_norms(generator: Graph) -> dict[str, _Norm]:
    """By output name. Norms that share a source share their statistics."""
    made_by = {node.output[0]: node for node in generator.nodes}
    norms = {}
    for name, shifted in made_by.items():
        if "/adain" in name and shifted.op_type == "Add" and "/Mul_" in shifted.input[0]:
            scaled = made_by[shifted.input[0]]
            centred, deviation = (made_by[tensor] for tensor in made_by[scaled.input[1]].input)
            variance, epsilon = made_by[deviation.input[0]].input
            projection = made_by[name.rpartition("/")[0] + "/fc/Gemm_output_0"]
            norms[name] = _Norm(
                source=centred.input[0],
                mean=centred.input[1],
                variance=variance,
                scale=scaled.input[0],
                shift=shifted.input[1],
                epsilon=float(generator.value(epsilon)),
                channels=generator.constants[projection.input[2]].dims[0] // 2,
            )
    return norms


def _distinct(norms: dict[str, _Norm]) -> list[_Norm]:
    return list({norm.mean: norm for norm in norms.values()}.values())


def _with_statistics_out(generator: Graph) -> bytes:
    """The statistics are outputs too, for the predictor to be fitted on."""
    result, norms = generator.empty_copy(), _distinct(_find_norms(generator))
    result.nodes = list(generator.nodes)
    result.add("Concat", [norm.mean for norm in norms], "means", axis=1)
    result.add("Concat", [norm.variance for norm in norms], "variances", axis=1)
    return result.export(_GENERATOR_TYPES, [AUDIO, "means", "variances"])


def _with_statistics_in(generator: Graph) -> bytes:
    norms, result = _find_norms(generator), generator.empty_copy()
    given, count = {}, 0
    for norm in _distinct(norms):
        bounds = [result.integers(count), result.integers(count + norm.channels)]
        given[norm.mean] = [result.add("Slice", [name, *bounds]) for name in ("means", "variances")]
        count += norm.channels
    for node in generator.nodes:
        output = node.output[0]
        if found := norms.get(output):
            # With given statistics, the norm is a batch norm: one pass where there were eight.
            flat = result.integers(-1)
            affine = [result.add("Reshape", [name, flat]) for name in (found.scale, found.shift)]
            inputs = [found.source, *affine, *given[found.mean]]
            result.add("BatchNormalization", inputs, output, epsilon=found.epsilon)
        elif output == _INVERSE_STFT:
            audio = _inverse_stft(result, node)
        else:
            result.nodes.append(node)
    frames = 8
    example = {
        "features": np.zeros((1, 512, frames), np.float32),
        "spectrum": np.zeros((1, STFT_SIZE + 2, frames * COLUMNS_PER_FRAME + 1), np.float32),
        "style": np.zeros((1, 256), np.float32),
        "means": np.zeros(count, np.float32),
        "variances": np.ones(count, np.float32),
    }
    streamed = {"features": Timing(), "spectrum": Timing(COLUMNS_PER_FRAME, lag=-1)}
    generator = result.between({}, {AUDIO: audio})
    return make_streaming(generator, streamed, example, fast_convolutions=True)


def _inverse_stft(graph: Graph, overlap_add: NodeProto) -> str:
    """The published ending, less its window correction, which touches only the first ten samples
    of the opening silence."""
    summed = graph.add(
        "ConvTranspose", overlap_add.input, strides=[STFT_HOP], pads=[STFT_SIZE // 2] * 2
    )
    return graph.add("Mul", [summed, graph.constant(np.array(STFT_SIZE / STFT_HOP, np.float32))])
