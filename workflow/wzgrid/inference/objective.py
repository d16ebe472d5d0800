"""The chi^2 of a posterior, as the minimiser takes it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.prior import Prior
from wzgrid.data.foreign import ForeignData
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import Prediction


def chi_squared(prior: Prior, columns: Parameters) -> Array:
    """-2 ln L, with the Gaussian priors of nuisance parameters counted, as Planck does."""
    return -2 * columns["log_like"] + prior.nuisance_chi_squared(columns)


class Evaluation(NamedTuple):
    chi2: Array
    """Infinite where the model's restriction fails, or no universe exists."""
    residuals: list[Array]
    """Each is (data, N), and their squares have about the curvature of chi^2. There may be none."""
    parameters: Parameters
    """With those that the prior's `derived_ranges` names."""


class Objective(ABC):
    prior: Prior
    most_starts: int | None
    """How many searches a likelihood can afford, if it takes one point at a time."""

    @abstractmethod
    def __call__(self, points: Parameters) -> Evaluation:
        """Evaluate a batch, whose points may lie a little beyond the prior's ranges."""

    def covers(self, points: Parameters) -> Array | bool:
        """Whether the theory can be trusted at each point."""
        return True


class FastObjective(Objective):
    def __init__(self, posterior: Posterior) -> None:
        self.prior, self._posterior = posterior.prior, posterior
        needs = posterior.theory.needs
        needs = replace(needs, parameters=needs.parameters.union(self.prior.derived_ranges))
        self._theory = FastTheory(self.prior.relaxed(), needs, posterior.theory.emulator)
        self._pointwise = any(isinstance(data, ForeignData) for data in posterior.datasets)
        self.most_starts = 8 if self._pointwise else None
        self._terms = [(t, t.gaussian) for data in posterior.datasets for t in data.terms]

    def __call__(self, points: Parameters) -> Evaluation:
        prediction = self._theory.predict(points)
        residuals: list[Array] = []
        if self._pointwise:
            log_like = self._posterior.log_likelihood(prediction)
        else:
            log_like, residuals = self._term_by_term(prediction)
            residuals += [pull[None] for pull in self.prior.nuisance_pulls(points)]
        chi2 = chi_squared(self.prior, points | {"log_like": log_like})
        return Evaluation(chi2, residuals, prediction.parameters)

    def _term_by_term(self, prediction: Prediction) -> tuple[Array, list[Array]]:
        """ln L, and the residuals of the Gaussian that is nearest to each term."""
        total, residuals = np.zeros(len(prediction.valid)), []
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            for term, gaussian in self._terms:
                values = term.observable(prediction)
                total += term.log_likelihood(values)
                if gaussian.observable is not term.observable:
                    values = gaussian.observable(prediction)
                residuals.append(gaussian.matrix @ values - gaussian.data[:, None])
        return np.where(prediction.valid & ~np.isnan(total), total, -np.inf), residuals

    def covers(self, points: Parameters) -> Array:
        return self._posterior.theory.covers(points)
