"""Reads the decoder's weights off the known Kokoro graph, in the form that `Decoder` takes."""

import math

import numpy as np

from voxroute_backends.toolkit.onnx.graph import Graph
from voxroute_backends.toolkit.onnx.session import Tensor
from voxroute_backends.toolkit.vocoder.direct import pack
from voxroute_backends.toolkit.vocoder.direct_kernels import DirectPrecision

TEXT_LAYERS = [f"text_encoder/cnn.{index}" for index in range(3)]
ENERGY_BLOCKS = [f"N.{index}" for index in range(3)]
FIRST_BLOCK, LATER_BLOCKS = "encode", [f"decode.{index}" for index in range(4)]
BLOCK_GAIN = math.sqrt(0.5)
"""On the sum of a block's two branches. It is in their weights."""
# A skip connection reads a tensor that no norm has evened out. Its odd last channels, such as the
# pitch in hertz, would leave the others few bits, and so stay in floats.
EVEN_CHANNELS = 256


def decoder_weights(graph: Graph, precision: DirectPrecision) -> dict[str, Tensor]:
    nodes = {
        node.output[0].removeprefix("/encoder/").removeprefix("/decoder/decoder/"): node
        for node in graph.nodes
    }

    def constants(node: str) -> list[Tensor]:
        found = nodes.get(f"{node}_output_0")
        return [graph.value(n) for n in found.input if n in graph.constants] if found else []

    arrays = {"embedding": constants("text_encoder/embedding/Gather")[0]}

    def convolution(name: str, node: str, numbers: DirectPrecision, gain: float = 1.0) -> None:
        weights, bias = constants(f"{node}/Conv")
        arrays[name], arrays[f"{name}/bias"] = pack(weights * gain, numbers), bias * gain

    for index, layer in enumerate(TEXT_LAYERS):
        convolution(layer, f"{layer}/cnn.{index}.0", precision)
        arrays[f"{layer}/norm"] = np.stack(constants(f"{layer}/cnn.{index}.1/LayerNormalization"))
    convolution("text_summary", "asr_res/asr_res.0", "fp32")
    convolution("energy", "N_proj", "fp32")
    for name, node in ("pitch_halved", "F0_conv"), ("energy_halved", "N_conv"):
        arrays[name], arrays[f"{name}/bias"] = constants(f"{node}/Conv")
    for block in *ENERGY_BLOCKS, FIRST_BLOCK, *LATER_BLOCKS:
        convolution(f"{block}/conv1", f"{block}/conv1", precision)
        convolution(f"{block}/conv2", f"{block}/conv2", precision, BLOCK_GAIN)
        for norm in f"{block}/norm1", f"{block}/norm2":
            arrays[norm], arrays[f"{norm}/bias"] = constants(f"{norm}/fc/Gemm")
        if pool := constants(f"{block}/pool/ConvTranspose"):
            arrays[f"{block}/pool"] = np.stack([*pool[0][:, 0].T, pool[1]])
        for skip in constants(f"{block}/conv1x1/Conv"):
            even = skip.shape[1] // EVEN_CHANNELS * EVEN_CHANNELS
            arrays[f"{block}/skip"] = pack(skip[:, :even] * BLOCK_GAIN, precision)
            if even < skip.shape[1]:
                arrays[f"{block}/odd_skip"] = pack(skip[:, even:] * BLOCK_GAIN, "fp32")
    return arrays
