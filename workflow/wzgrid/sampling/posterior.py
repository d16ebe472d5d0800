"""A prior, data and the fast theory, as a target for the importance sampler."""

from copy import copy
from typing import Self

import numpy as np

from wzgrid.common import Array, Parameters
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.models import CALIBRATION_SD, Prior
from wzgrid.theory.background import inside_prior
from wzgrid.theory.emulator import Emulator, FastTheory
from wzgrid.theory.prediction import Prediction

BLOCK = 1024
"""Points evaluated at once: enough to hide Python, few enough to stay in the cache."""
_HALF_WIDTH = np.sqrt(3)
_LOGARITHMIC = ("H0", "rdrag")
"""BAO fix their product, which is a straight line in the logarithms."""


def squash(x: Array) -> tuple[Array, Array]:
    """A map onto (0, 1) that is close to the normal CDF, and ln of its derivative."""
    half = x * (0.7978845608 + 0.0356774081 * x * x)
    slope = 1.5957691216 + 0.2140644488 * x * x
    small = np.exp(-2 * np.minimum(np.abs(half), 40))
    return 0.5 + 0.5 * np.tanh(half), np.log(slope / (1 + small) ** 2) - 2 * np.abs(half)


def prior_volume(prior: Prior, rng: np.random.Generator, size: int = 16_384) -> tuple[float, float]:
    """The share of the box that the prior keeps, and the error on its logarithm."""
    kept = drawn = 0
    # Stop once the error is below 0.003.
    while drawn < size or (drawn < 64 * size and drawn - kept > 9e-6 * drawn * kept):
        kept += int(inside_prior(prior, prior.draw(BLOCK, rng)).sum())
        drawn += BLOCK
    return kept / drawn, float(np.sqrt((1 - kept / drawn) / max(kept, 1)))


class Posterior:
    """The prior here is the whole box; dividing by `prior_volume` renormalises it."""

    def __init__(self, prior: Prior, datasets: list[DataSet], emulator: Emulator) -> None:
        self.prior = prior
        self.datasets = [data.compressed(emulator.modes) for data in datasets]
        self.theory = FastTheory(prior, needs_of(self.datasets), emulator)
        self.loose = np.isin(prior.names, prior.dark_energy_names)
        self._logarithmic = np.isin(prior.names, _LOGARITHMIC)
        limits = np.array(list(prior.ranges.values())).reshape(-1, 2)
        self._log_width = np.log(np.ptp(limits, axis=1))
        limits[self._logarithmic] = np.log(limits[self._logarithmic])
        if "y_cal" in prior.ranges:
            limits[prior.names.index("y_cal")] = 1 + CALIBRATION_SD * np.array([-8, 8])
        self._low, self._span = limits[:, :1], np.ptp(limits, axis=1)[:, None]

    def with_data(self, datasets: list[DataSet]) -> Self:
        """The same posterior on simulated copies of its (compressed) data sets."""
        twin = copy(self)
        twin.datasets = datasets
        return twin

    def transform(self, x: Array) -> tuple[Parameters, Array]:
        """The parameters at x, and ln of the prior density in x.

        Base parameters are linear in x, which keeps their posterior Gaussian. Those of dark
        energy are squashed, so that a Gaussian proposal does not spill over their edges.
        """
        tight = int((~self.loose).sum())
        unit = np.empty_like(x)
        unit[:tight] = np.clip(0.5 + x[:tight] / (2 * _HALF_WIDTH), 0, 1)
        unit[tight:], log_slope = squash(x[tight:])
        values = self._low + self._span * unit
        log_prior = log_slope.sum(axis=0) + values[self._logarithmic].sum(axis=0)
        log_prior += np.sum(np.log(self._span[:, 0]) - self._log_width)
        log_prior -= tight * np.log(2 * _HALF_WIDTH)
        log_prior[(np.abs(x[:tight]) > _HALF_WIDTH).any(axis=0)] = -np.inf
        values[self._logarithmic] = np.exp(values[self._logarithmic])
        points = self.prior.complete(dict(zip(self.prior.names, values, strict=True)), x.shape[1])
        return points, log_prior + self.prior.log_shape(points)

    def log_likelihood(self, prediction: Prediction) -> Array:
        total = np.where(prediction.valid, 0.0, -np.inf)
        for data in self.datasets:
            total += data.log_likelihood(prediction)
        return total

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        log_prior, log_like = np.empty((2, x.shape[1]))
        for block in blocks(x.shape[1]):
            points, log_prior[block] = self.transform(x[:, block])
            log_like[block] = self.log_likelihood(self.theory.predict(points))
        return log_prior, log_like


def blocks(size: int, length: int = BLOCK) -> list[slice]:
    return [slice(start, start + length) for start in range(0, size, length)]
