"""Some cells of one model on one prior, with both theories."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, batch_size, blocks, select
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import ExactTheory, prediction_of
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.universe import Solution, Universe

_HUBBLE_MARGIN = 1.0
"""A draw at the very edge of the H0 range must not fall off it by rounding."""


class Comparison:
    """Of the terms that need perturbations, or of the others, or with None of all."""

    def __init__(
        self, prior: Prior, data: list[list[DataSet]], emulator: Emulator, perturbed: bool | None
    ) -> None:
        """`data` holds each cell's."""
        low, high = prior.hubble_range
        wider = low - _HUBBLE_MARGIN, high + _HUBBLE_MARGIN
        self.prior = replace(prior, hubble_range=wider, limits=())
        chosen = {}
        for name, whole in {d.name: d for own in data for d in own}.items():
            terms = [
                t for t in whole.terms if perturbed in (None, t.observable.needs.perturbations)
            ]
            # A cobaya likelihood has no terms, and goes whole to one side.
            if terms or (not whole.terms and perturbed in (None, whole.needs.perturbations)):
                chosen[name] = replace(whole, terms=terms)
        self._data = list(chosen.values())
        self._holds = np.array([np.isin([*chosen], [d.name for d in own]) for own in data])
        self.needs = needs_of(self._data)
        self.fast = Posterior(self.prior, self._data, emulator)
        self.universe = ExactTheory(self.prior, self.needs).universe

    @property
    def concerns(self) -> Array:
        """Which cells have any of these terms."""
        return self._holds.sum(axis=1) > 0

    def fast_logs(self, points: Parameters) -> Array:
        """(data sets, N)"""
        parts = (self.fast.theory.predict(select(points, b)) for b in blocks(batch_size(points)))
        return np.hstack([_logs(self.fast.datasets, prediction) for prediction in parts])

    def cell_logs(self, cells: Array | int, logs: Array) -> Array:
        return self._holds[cells] @ np.maximum(logs, -1e30)

    @cached_property
    def _for_any_model(self) -> FastTheory:
        theory = self.fast.theory
        anonymous = replace(self.prior, dark_energy=CosmologicalConstant())
        return FastTheory(anonymous, theory.needs, theory.emulator)

    def errors(
        self, point: dict[str, float], universe: Universe, solution: Solution | None, own: bool
    ) -> Array:
        """Exact less fast ln L for each cell. Another model's point is known by its universe."""
        points = batch_of_one(point)
        if own:
            fast = self.fast.theory.predict(points)
        else:
            fast = self._for_any_model.predict(points, universe.background)
        exact = prediction_of(universe, solution, points, self.prior.basis, self.needs)
        fast_logs, exact_logs = (
            _logs(self.fast.datasets, fast)[:, 0],
            _logs(self._data, exact)[:, 0],
        )
        # On the zero edge of a table the ratio is undefined, and the weight next to nothing.
        both = (fast_logs != -np.inf) & (exact_logs != -np.inf)
        return self._holds @ (np.where(both, exact_logs, 0) - np.where(both, fast_logs, 0))


def _logs(datasets: list[DataSet], prediction: Prediction) -> Array:
    return np.array([data.log_likelihood(prediction) for data in datasets])
