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
_REACHES = np.geomspace(0.03, 4, 6)[:, None, None]
_MIMIC_Z = np.array([0.0, 0.25, 0.5, 0.9, 1.4, 2.3, 1090.0])
_MIMIC_WEIGHTS = np.array([[0, 0.03, 0.1, 0.27, 0.2, 0.4], [0.25, 0.35, 0.25, 0.15, 0, 0]])
"""Roughly where BAO, and where supernovae, measure H(z), among all but the last redshift."""
_LOGARITHMIC = ("H0", "rdrag")
"""BAO fix their product, which is a straight line in the logarithms."""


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
        moving = bool(prior.nodes)
        self.amplitudes = np.flatnonzero([moving and name[0] == "w" for name in prior.names])
        self._logarithmic = np.isin(prior.names, _LOGARITHMIC)
        limits = np.array(list(prior.ranges.values())).reshape(-1, 2)
        widths = np.ptp(limits, axis=1)
        limits[self._logarithmic] = np.log(limits[self._logarithmic])
        if "y_cal" in prior.ranges:
            limits[prior.names.index("y_cal")] = 1 + CALIBRATION_SD * np.array([-8, 8])
        self._low, self._span = limits[:, :1], np.ptp(limits, axis=1)[:, None]
        self._log_scale = np.log(self._span[:, 0] / widths).sum()

    def with_data(self, datasets: list[DataSet]) -> Self:
        """The same posterior on simulated copies of its (compressed) data sets."""
        twin = copy(self)
        twin.datasets = datasets
        return twin

    def transform(self, unit: Array) -> tuple[Parameters, Array]:
        """The parameters at points of the unit cube, and ln of the prior density there."""
        inside = np.clip(unit, 0, 1)
        values = self._low + self._span * inside
        log_prior = self._log_scale + values[self._logarithmic].sum(axis=0)
        log_prior[(inside != unit).any(axis=0)] = -np.inf
        values[self._logarithmic] = np.exp(values[self._logarithmic])
        points = self.prior.complete(
            dict(zip(self.prior.names, values, strict=True)), len(log_prior)
        )
        return points, log_prior + self.prior.log_shape(points)

    def trends(self, unit: Array) -> Array:
        """The matter fraction and overall rate with which each w(z) best mimics LCDM's H(z).

        Dark energy with w near zero can stand in for matter. The ridge that this makes holds a
        few percent of a posterior without the CMB, at an Omega_m far from all the rest. The first
        trend is roughly Omega_DE at recombination, which moves the sound horizon.
        """
        loose, names = self.loose, np.array(self.prior.names)[self.loose]
        values = dict(zip(names, self._low[loose] + self._span[loose] * unit[loose], strict=True))
        dark_energy = self.prior.equation_of_state(self.prior.complete(values, unit.shape[1]))
        dilution = 3 * np.log1p(_MIMIC_Z)[:, None]
        shapes = np.exp(np.clip(dark_energy.log_density(_MIMIC_Z) - dilution, -30, 5))
        shape, early = shapes[:-1], shapes[-1]
        wanted, trends = 0.3 + 0.7 * np.exp(-dilution[:-1]), [early / (early + 0.4)]
        for weights in _MIMIC_WEIGHTS:
            mean = weights @ shape
            spread = (shape - mean) * weights[:, None]
            amount = wanted[:, 0] @ spread / (np.einsum("zn,zn->n", spread, shape) + 1e-5)
            amount = np.clip(amount, 0.05, 1.1 * (weights @ wanted) / mean)
            total = weights @ wanted + amount * (1 - mean)
            trends += [amount / np.maximum(total, 0.05), np.log(np.maximum(total, 0.05))]
        return np.array(trends)

    def responses(self, unit: Array) -> Array:
        """Each free amplitude's weight in averages of w(z) that reach ever further back."""
        prior, nodes = self.prior, self.prior.nodes or 0
        positions = {n: unit[i] for i, n in enumerate(prior.names) if n.startswith("u")}
        points = prior.complete(positions, unit.shape[1])
        z = np.zeros((nodes + 2, unit.shape[1]))
        z[1:-1], z[-1] = [points[f"z{i + 1}"] for i in range(nodes)], prior.z_range[1]
        along = z if prior.placement == "z" else 2 * z / (1 + z)
        # The kernel 2 r^2 / (r + v)^3 makes these the means of its integral over each segment.
        fading = _REACHES / (_REACHES + along)
        segments = fading[:, :-1] * fading[:, 1:]
        weights = -np.diff(segments, axis=1, prepend=1, append=0)
        return weights[:, [f"w{i}" in prior.ranges for i in range(nodes + 2)]]

    def log_likelihood(self, prediction: Prediction) -> Array:
        total = np.where(prediction.valid, 0.0, -np.inf)
        for data in self.datasets:
            total += data.log_likelihood(prediction)
        return total

    def evaluate(self, unit: Array) -> tuple[Array, Array]:
        log_prior, log_like = np.empty((2, unit.shape[1]))
        for block in blocks(unit.shape[1]):
            points, log_prior[block] = self.transform(unit[:, block])
            log_like[block] = self.log_likelihood(self.theory.predict(points))
        return log_prior, log_like


def blocks(size: int, length: int = BLOCK) -> list[slice]:
    return [slice(start, start + length) for start in range(0, size, length)]
