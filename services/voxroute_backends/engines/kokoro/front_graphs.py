"""Writes Kokoro's encoder anew from the published weights, as graphs that multiply in 8 bits.

`timing` reads the tokens, and gives their durations and states. `pitch` takes a state for each
unit of duration, and gives the prosody and the pitch. `timing-precise` keeps ALBERT in floats.
"""

from collections.abc import Iterator

import numpy as np

from voxroute_backends.toolkit.onnx.graph import FLOAT, INT64, Graph
from voxroute_backends.toolkit.onnx.int8_layers import Int8Layers, Observer
from voxroute_backends.toolkit.onnx.layers import END, RUNTIME_DOMAIN, Layers
from voxroute_backends.toolkit.onnx.session import Tensor

_ALBERT = "/encoder/bert/encoder/albert_layer_groups.0/albert_layers.0/"
_ALBERT_LAYERS, _HEADS, _HEAD_SIZE, _ALBERT_EPSILON = 12, 12, 64, 1e-12
_STATE, _STYLE, _EPSILON, _SLOPE = 512, 128, 1e-5, 0.2
# Layers' inputs are measured on random letters, stress marks, spaces and a full stop. Real
# sentences did no better.
_EXAMPLES, _EXAMPLE_LENGTH, _STYLE_DEVIATION = 6, 60, 0.2
_EXAMPLE_TOKENS = [*range(43, 150), *range(43, 69), *[16] * 30, *[156] * 20, 157, 158, 3]
_FULL_STOP = 4


def front_graphs(published: Graph) -> Iterator[tuple[str, bytes]]:
    observer = Observer()
    encoder = _Encoder(published, observer)
    states, _ = encoder.timing()
    twice = observer.add("Concat", states, states, axis=1)  # About the usual duration.
    encoder.pitch(observer.reshape(twice, -1, _STATE))
    spreads = observer.spreads(_examples())
    but_albert = {name: spread for name, spread in spreads.items() if "albert" not in name}
    for name, measured in [("timing", spreads), ("timing-precise", but_albert)]:
        layers = Int8Layers(measured)
        encoder = _Encoder(published, layers)
        states, durations = encoder.timing()
        inputs = {"input_ids": INT64, "style": FLOAT}
        yield f"{name}.onnx", layers.export(inputs, {"states": states, "lengths": durations})
    prosody, f0 = encoder.pitch("states")
    inputs = {"states": FLOAT, "style": FLOAT}
    yield "pitch.onnx", layers.export(inputs, {"prosody": prosody, "f0": f0})


def _examples() -> list[dict[str, Tensor]]:
    random = np.random.RandomState(0)  # Its numbers are the same in every version.
    return [
        {
            "input_ids": np.array(
                [[0, *random.choice(_EXAMPLE_TOKENS, _EXAMPLE_LENGTH), _FULL_STOP, 0]]
            ),
            "style": random.normal(0, _STYLE_DEVIATION, (1, 2 * _STYLE)).astype(np.float32),
        }
        for _ in range(_EXAMPLES)
    ]


class _Encoder:
    def __init__(self, published: Graph, layers: Layers) -> None:
        self._published, self._layers, self._add = published, layers, layers.add
        self._made_by = {node.output[0]: node for node in published.nodes}
        self._style = layers.slice("style", _STYLE, END)

    def timing(self) -> tuple[str, str]:
        """Each token's state, and its duration before rounding."""
        layers, add = self._layers, self._add
        rows = layers.repeat(_ALBERT_LAYERS, self._embeddings(), self._albert_layer)
        rows = layers.linear(rows, *self._dense("/encoder/bert_encoder/"), "albert output")
        for index in (0, 2, 4):
            path = "/encoder/predictor/text_encoder/lstms."
            rows = self._lstm(rows, f"{path}{index}/")
            scale, shift = self._styled(f"{path}{index + 1}/")
            rows = add("LayerNormalization", rows, scale, shift, epsilon=_EPSILON)
        projection = self._dense("/encoder/predictor/duration_proj/linear_layer/")
        shares = layers.linear(self._lstm(rows, "/encoder/predictor/lstm/"), *projection)
        return rows, add("ReduceSum", add("Sigmoid", shares), np.array([1]), keepdims=0)

    def pitch(self, states: str) -> tuple[str, str]:
        """The prosody and the pitch, shaped as published."""
        layers, add = self._layers, self._add
        rows = prosody = self._lstm(states, "/encoder/shared/")
        for index in range(3):
            rows = self._block(rows, f"/encoder/F0.{index}/")
        f0 = layers.convolution(rows, *self._kernel("/encoder/F0_proj/"))
        return layers.reshape(add("Transpose", prosody), 1, _STATE, -1), layers.reshape(f0, 1, -1)

    def _embeddings(self) -> str:
        layers, add = self._layers, self._add
        words, positions, kinds = (
            self._published.value(f"encoder.bert.embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        rows = add("Gather", words, layers.reshape("input_ids", -1))
        places = add("Gather", positions + kinds[0], layers.positions(rows))
        rows = self._summed_norm(rows, places, "/encoder/bert/embeddings/LayerNorm/")
        return layers.linear(
            rows, *self._dense("/encoder/bert/encoder/embedding_hidden_mapping_in/")
        )

    def _albert_layer(self, rows: str) -> str:
        layers, add = self._layers, self._add
        parts = [self._dense(f"{_ALBERT}attention/{name}/") for name in ("query", "key", "value")]
        weights, bias = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        heads = layers.reshape(
            layers.linear(rows, weights, bias, "albert heads"), 0, -1, _HEAD_SIZE
        )
        query, key, value = layers.split(add("Transpose", heads, perm=[1, 0, 2]), 3, axis=0)
        scores = add(
            "FusedMatMul", query, key, transB=1, alpha=_HEAD_SIZE**-0.5, domain=RUNTIME_DOMAIN
        )
        mixed = add("Transpose", add("MatMul", add("Softmax", scores), value), perm=[1, 0, 2])
        mixed = layers.linear(
            add("Flatten", mixed), *self._dense(f"{_ALBERT}attention/dense/"), "albert mix"
        )
        rows = self._summed_norm(rows, mixed, f"{_ALBERT}attention/LayerNorm/")
        wide = layers.linear(rows, *self._dense(f"{_ALBERT}ffn/"), "albert widen")
        wide = add("FastGelu", wide, domain=RUNTIME_DOMAIN)
        narrow = layers.linear(wide, *self._dense(f"{_ALBERT}ffn_output/"), "albert narrow")
        return self._summed_norm(rows, narrow, f"{_ALBERT}full_layer_layer_norm/")

    def _summed_norm(self, first: str, second: str, path: str) -> str:
        total, operands = (
            self._add("Add", first, second),
            self._operands(f"{path}LayerNormalization"),
        )
        return self._add("LayerNormalization", total, *operands, epsilon=_ALBERT_EPSILON)

    def _lstm(self, rows: str, path: str) -> str:
        """The style, which the model appends to every row, is a part of the bias here."""
        layers = self._layers
        weights, recurrent, bias = self._operands(f"{path}LSTM")
        of_style = weights[:, :, _STATE:].reshape(-1, _STYLE).T
        styled = layers.linear(self._style, of_style, bias.reshape(2, 2, -1).sum(axis=1).ravel())
        halves = layers.reshape(styled, 2, -1), np.zeros(weights.shape[:2], np.float32)
        both = self._add("Concat", *halves, axis=1)
        return layers.lstm(rows, weights[:, :, :_STATE], recurrent, both, f"{path}LSTM")

    def _block(self, rows: str, path: str) -> str:
        layers, add = self._layers, self._add
        branch = self._activated(rows, f"{path}norm1/")
        if f"{path}pool/ConvTranspose_output_0" in self._made_by:
            branch = self._doubled(branch, *self._operands(f"{path}pool/ConvTranspose"))
            (weights,) = self._operands(f"{path}conv1x1/Conv")
            rows = layers.convolution(rows, weights, np.zeros(len(weights), np.float32))
            rows = layers.reshape(add("Concat", rows, rows, axis=1), -1, len(weights))
        branch = layers.convolution(branch, *self._kernel(f"{path}conv1/"), f"{path}conv1")
        branch = self._activated(branch, f"{path}norm2/")
        branch = layers.convolution(branch, *self._kernel(f"{path}conv2/"), f"{path}conv2")
        return add("Mul", add("Add", rows, branch), 0.5**0.5)

    def _doubled(self, rows: str, weights: Tensor, bias: Tensor) -> str:
        """A transposed convolution of each channel, with three taps and a stride of two."""
        layers, add = self._layers, self._add
        before, centre, after = weights[:, 0].T
        following = layers.slice(layers.padded(rows, len(bias), 1), 2, END, axis=0)
        odd = add("Add", add("Mul", rows, after), add("Mul", following, before))
        both = add("Concat", add("Mul", rows, centre), odd, axis=1)
        return add("Add", layers.reshape(both, -1, len(bias)), bias)

    def _activated(self, rows: str, path: str) -> str:
        """After a norm of each channel over the sentence."""
        add, over_rows = self._add, np.array([0])
        scale, shift = self._styled(path)
        centred = add("Sub", rows, add("ReduceMean", rows, over_rows))
        variance = add("ReduceMean", add("Mul", centred, centred), over_rows)
        scale = add("Div", scale, add("Sqrt", add("Add", variance, _EPSILON)))
        return add("LeakyRelu", add("Add", add("Mul", centred, scale), shift), alpha=_SLOPE)

    def _styled(self, path: str) -> tuple[str, str]:
        """A norm's scale and shift."""
        layers, (weights, bias) = self._layers, self._operands(f"{path}fc/Gemm")
        scale, shift = layers.split(
            layers.reshape(layers.linear(self._style, weights.T, bias), -1), 2
        )
        return self._add("Add", scale, 1.0), shift

    def _dense(self, path: str) -> tuple[Tensor, Tensor]:
        return self._operands(f"{path}MatMul")[0], self._operands(f"{path}Add")[0]

    def _kernel(self, path: str) -> tuple[Tensor, Tensor]:
        weights, bias = self._operands(f"{path}Conv")
        return weights, bias

    def _operands(self, node: str) -> list[Tensor]:
        published, inputs = self._published, self._made_by[f"{node}_output_0"].input
        return [published.value(name) for name in inputs if name in published.constants]
