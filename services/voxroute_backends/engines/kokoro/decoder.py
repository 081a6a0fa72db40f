"""Kokoro's decoder, with the text encoder and the energy predictor that only it reads.

Its instance norms, and the prediction of the generator's, need the whole sentence.
"""

import numpy as np

from voxroute_backends.engines.kokoro.decoder_weights import (
    BLOCK_GAIN,
    ENERGY_BLOCKS,
    EVEN_CHANNELS,
    FIRST_BLOCK,
    LATER_BLOCKS,
    TEXT_LAYERS,
)
from voxroute_backends.toolkit.mapped_arrays import MappedArrays
from voxroute_backends.toolkit.onnx.session import Session, Tensor
from voxroute_backends.toolkit.vocoder.direct import (
    Activation,
    Calls,
    activated,
    as_layer_rows,
    convolve,
    layer_rows,
)
from voxroute_backends.toolkit.vocoder.rows import Rows

_SLOPE, _EPSILON = 0.2, 1e-5
_AS_IT_IS = Activation()


class Decoder:
    def __init__(self, weights: MappedArrays, lstm: Session) -> None:
        self.weights, self._lstm = weights, lstm

    def features(
        self, ids: Tensor, durations: Tensor, prosody: Tensor, f0: Tensor, style: Tensor
    ) -> Calls[Tensor]:
        """The tensors are laid out as in the published graph."""
        timbre, manner = np.split(style[0], 2)
        text = yield from self._text(ids)
        summary = yield from self._layer("text_summary", text)
        x = as_layer_rows(prosody[0].T)
        for block in ENERGY_BLOCKS:
            x = yield from self._block(block, x, manner)
        energy = yield from self._layer("energy", x)
        curves = [self._halved("pitch_halved", f0[0]), self._halved("energy_halved", energy[:, 0])]
        counts = durations.ravel().astype(np.intp)
        x = np.column_stack([text.repeat(counts, axis=0), *curves])
        beside = np.column_stack([summary.repeat(counts, axis=0), *curves])
        x = as_layer_rows(x)
        for block in FIRST_BLOCK, *LATER_BLOCKS[:-1]:
            x = yield from self._block(block, x, timbre, beside.shape[1])
            x[:, -beside.shape[1] :] = beside
        x = yield from self._block(LATER_BLOCKS[-1], x, timbre)
        return x.T[None]

    def _text(self, ids: Tensor) -> Calls[Rows]:
        x = self.weights["embedding"][ids]
        for layer in TEXT_LAYERS:
            x = yield from self._layer(layer, as_layer_rows(x))
            scale, shift = self.weights[f"{layer}/norm"]
            x = x - x.mean(axis=1, keepdims=True)
            x = x / np.sqrt(np.square(x).mean(axis=1, keepdims=True) + _EPSILON) * scale + shift
            x = np.maximum(x, x * _SLOPE)
        x = self._lstm.run(embedded=x[:, None])["text"][:, 0]
        return as_layer_rows(x)

    def _block(self, name: str, x: Rows, style: Tensor, spare: int = 0) -> Calls[Rows]:
        """A residual block, which may double the rate. It leaves so many channels spare."""
        weights, first = self.weights, self._norm(f"{name}/norm1", style)
        pool, bias = weights.get(f"{name}/pool"), weights[f"{name}/conv2/bias"]
        output = layer_rows(len(x), len(bias) + spare, np.concatenate([bias, np.zeros(spare, "f")]))
        even = x.shape[1] // EVEN_CHANNELS * EVEN_CHANNELS
        if f"{name}/skip" in weights:
            yield from convolve(x[:, :even], _AS_IT_IS, weights[f"{name}/skip"], output)
        else:
            output += x * BLOCK_GAIN
        if even < x.shape[1]:
            yield from convolve(x[:, even:], _AS_IT_IS, weights[f"{name}/odd_skip"], output)
        if pool is not None:
            x, first = _doubled((yield from activated(x, first)), pool), _AS_IT_IS
            output = as_layer_rows(output.repeat(2, axis=0))
        x = yield from self._layer(f"{name}/conv1", x, first)
        yield from convolve(x, self._norm(f"{name}/norm2", style), weights[f"{name}/conv2"], output)
        return output

    def _layer(self, name: str, x: Rows, activation: Activation = _AS_IT_IS) -> Calls[Rows]:
        bias = self.weights[f"{name}/bias"]
        output = layer_rows(len(x), len(bias), bias)
        yield from convolve(x, activation, self.weights[name], output)
        return output

    def _norm(self, name: str, style: Tensor) -> Activation:
        # Not `@`: BLAS would wake its own threads, which then spin against the kernels'.
        both = np.einsum("oi,i->o", self.weights[name], style) + self.weights[f"{name}/bias"]
        scale, shift = both.reshape(2, -1)
        return Activation(scale + 1, shift, _SLOPE, normalised=True)

    def _halved(self, name: str, curve: Tensor) -> Tensor:
        smoothed = np.correlate(np.pad(curve, 1), self.weights[name].ravel())
        return np.asarray(smoothed[::2] + self.weights[f"{name}/bias"])


def _doubled(x: Rows, pool: Tensor) -> Rows:
    """A transposed convolution of each channel by itself."""
    of_next, on_row, of_previous, bias = pool
    doubled = layer_rows(2 * len(x), x.shape[1], bias)
    doubled[::2] += x * on_row
    doubled[1::2] += x * of_previous
    doubled[1:-1:2] += x[1:] * of_next
    return doubled
