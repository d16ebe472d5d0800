"""Simulated data sets, for forecasts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Likelihood, Origin
from wzgrid.data.observables import Expansion
from wzgrid.data.supernovae import by_errors, supernova_term
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Needs


@dataclass(frozen=True, kw_only=True)
class Mock(Likelihood):
    """Data from the exact theory, with noise only if it has a `noise_seed`."""

    truth: Prior
    """With every parameter fixed."""
    like: Likelihood | None
    z: list[float]
    errors: dict[str, list[float]]
    error_scale: float
    noise_seed: int | None

    @property
    def parent(self) -> Likelihood | None:
        return self.like

    def _predict(self, needs: Needs) -> Prediction:
        # CAMB takes longer to import than most data sets take to read.
        from wzgrid.theory.exact import ExactTheory

        return ExactTheory(self.truth, needs).predict(self.truth.complete({}, 1))

    def _survey(self) -> list[Term]:
        """Terms with the survey's errors, whose data are still to be filled in."""
        z = np.array(self.z, float)
        terms: list[Term] = []
        for quantity, given in self.errors.items():
            if len(given) not in (1, len(z)):
                raise WzgridError(
                    f"datasets.{self.name}.errors.{quantity} needs 1 or {len(z)} values."
                )
            errors = np.broadcast_to(np.array(given, float), z.shape)
            if quantity == "mu":
                terms.append(supernova_term(z, z, np.zeros(len(z)), by_errors(errors)))
            else:
                observable = Expansion(z, [quantity] * len(z))
                values = observable(self._predict(observable.needs))[:, 0]
                terms.append(Gaussian.from_errors(observable, values, errors * values))
        return terms

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        blank = replace(parent, name=self.name) if parent else DataSet(self.name, self._survey())
        blank = blank.in_form("", self.accuracy)
        rng = None if self.noise_seed is None else random_stream(self.noise_seed, "mock", self.name)
        return blank.simulated(self._predict(blank.needs), 0, rng, self.error_scale)


def mock(name: str, entry: dict[str, Any], like: Likelihood | None, truth: Prior) -> Likelihood:
    declared = ("products", "reads", "nuisance", "accuracy", "family")
    same = {key: getattr(like, key) for key in declared} if like else {"products": DISTANCES}
    return Mock(
        name=name,
        label=name,
        credit="simulated by wzgrid",
        origin=Origin.SIMULATED,
        truth=truth,
        like=like,
        z=entry.get("z", []),
        errors=entry.get("errors", {}),
        error_scale=entry.get("error_scale", 1),
        noise_seed=entry.get("noise_seed"),
        **same,
    )
