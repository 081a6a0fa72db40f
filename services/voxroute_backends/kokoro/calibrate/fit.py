"""Fits the statistics predictor by reduced-rank ridge regression."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voxroute_backends.kokoro.calibration import Centre
from voxroute_backends.kokoro.predictor import PROSODY, Predictor
from voxroute_backends.onnx.session import Tensor

_RIDGE = 100.0
_RANK = 96
# A value that hardly varied, such as a rare pitch, must not weigh without bound when it does.
_LEAST_SPREAD = 1e-3
# Or the ridge would drown these few values among the thousand others.
_PROSODY_WEIGHT = 3.0


class Observation(NamedTuple):
    """One sentence through the published generator."""

    description: Tensor
    means: Tensor
    variances: Tensor

    @property
    def statistics(self) -> Tensor:
        return np.concatenate([self.means, np.log(self.variances)])


def centre_of(observations: Sequence[Observation]) -> Centre:
    description = np.array([o.description for o in observations], np.float32).mean(axis=0)
    return Centre(description, _as_stored(np.mean([o.statistics for o in observations], axis=0)))


def _as_stored(values: Tensor) -> Tensor:
    """So that what is validated is what ships."""
    return values.astype(np.float16).astype(np.float32)


def fit(by_digest: Mapping[str, Sequence[Observation]]) -> Predictor:
    """One map for all the voices, each around its own centre."""
    groups = list(by_digest.values())
    descriptions = [np.array([o.description for o in group], np.float64) for group in groups]
    statistics = [np.array([o.statistics for o in group], np.float64) for group in groups]
    centres = list(map(centre_of, groups))
    x = np.concatenate([rows - rows.mean(axis=0) for rows in descriptions])
    y = np.concatenate([rows - rows.mean(axis=0) for rows in statistics])
    x_scale = x.std(axis=0) + _LEAST_SPREAD
    x_scale[PROSODY] /= _PROSODY_WEIGHT
    # In these units, equal errors move a normalised activation equally far.
    deviation = np.sqrt(np.mean([o.variances for group in groups for o in group], axis=0))
    y_scale = np.concatenate([deviation, np.full_like(deviation, 2)])
    x, y = x / x_scale, y / y_scale

    gram = x.T @ x
    weights = np.linalg.solve(gram + _RIDGE * np.eye(len(gram)), x.T @ y)
    # The directions in which the predictions, `x @ weights`, vary most.
    basis = np.linalg.svd(np.linalg.qr(x, mode="r") @ weights, full_matrices=False).Vh[:_RANK]
    return Predictor(
        voice_digests=np.array(list(by_digest)),
        description_centres=np.array([centre.description for centre in centres]),
        statistic_centres=np.array([centre.statistics for centre in centres]),
        encoder=(weights @ basis.T / x_scale[:, None]).astype(np.float32),
        decoder=_as_stored(basis * y_scale),
    )
