"""Which transform a layer is computed by, and in which numbers."""

from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from voxroute_backends.toolkit.vocoder.hartley import HartleyTiling
from voxroute_backends.toolkit.vocoder.jit import Value
from voxroute_backends.toolkit.vocoder.products import Fp32, Int8Pairs, Int16, Precision, Products
from voxroute_backends.toolkit.vocoder.rows import Rows
from voxroute_backends.toolkit.vocoder.winograd import Tiling

# With fewer channels, making integers of the input costs as much as it saves.
_MIN_INT16_CHANNELS, _MIN_INT8_CHANNELS = 64, 32
# Shorter filters gain nothing by the longer transform.
_MIN_INT8_TAPS = 3
# It takes about the memory that Winograd's method does with a tile of this size.
_MIN_INT8_TILE = 6
# Layers of so many channels and taps spend their time mixing, and are worth a larger tile. The
# next size would add 4 to 13 dB of noise.
_WIDE, _LONG, _LARGE_TILE = 128, 7, 8

_Number = TypeVar("_Number", int, Value)


class Run(NamedTuple):
    """Points that are mixed in the same numbers."""

    products: Products
    points: range

    def rows_of_weights(self, inputs: _Number) -> _Number:
        products, count = self.products, len(self.points)
        closing = count // products.points_together * products.closing_rows
        return inputs // products.channels_in_a_word * count + closing


@dataclass(frozen=True)
class Method:
    tiling: Tiling | HartleyTiling
    runs: tuple[Run, ...]

    @classmethod
    def fastest(cls, shape: tuple[int, ...], tile: int, precision: Precision) -> Self:
        """For weights by output, input and tap."""
        channels, taps = min(shape[:2]), shape[2]
        pays = channels >= _MIN_INT8_CHANNELS and taps >= _MIN_INT8_TAPS and tile >= _MIN_INT8_TILE
        if precision == "int8" and pays:
            # The lowest frequency holds each channel's offset, and so most of the rounding.
            unpaired, paired = range(2), range(2, HartleyTiling.points)
            return cls(HartleyTiling(taps), (Run(Int16(), unpaired), Run(Int8Pairs(), paired)))
        products = Int16() if precision != "fp32" and channels >= _MIN_INT16_CHANNELS else Fp32()
        if isinstance(products, Int16) and pays and channels >= _WIDE and taps >= _LONG:
            tile = _LARGE_TILE
        tiling = Tiling.fitting(taps, tile, products.most_points)
        return cls(tiling, (Run(products, range(tiling.points)),))

    def pack(self, weights: Rows) -> Rows:
        """From a panel's weights by point, input and output, to rows of words."""
        packed = (products.pack(weights[span.start : span.stop]) for products, span in self.runs)
        return np.concatenate([words.reshape(-1, weights.shape[2]) for words in packed])
