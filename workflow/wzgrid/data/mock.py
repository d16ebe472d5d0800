"""Simulated data sets, for forecasts."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Likelihood, Origin
from wzgrid.data.observables import Expansion, products_of
from wzgrid.data.supernovae import by_errors, supernova_term
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Accuracy, Needs, Product

_MODULUS = "mu"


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
    camb_version: str

    @property
    def parent(self) -> Likelihood | None:
        return self.like

    @property
    def experiment(self) -> Likelihood:
        return self.like.experiment if self.like else self

    def beside(self, others: list[Likelihood]) -> Likelihood:
        return replace(self, **_declared_by(self.like.beside(others))) if self.like else self

    def _predict(self, needs: Needs) -> Prediction:
        # CAMB takes longer to import than most data sets take to read.
        from wzgrid.theory.exact import ExactTheory

        point = self.truth.complete({}, 1)
        found = ExactTheory(self.truth, needs).predict(point)
        # A truth given by H0 may leave tau at its usual value, and may have an r_d of its own.
        usual = batch_of_one({"tau": PLANCK_2018["tau"]})
        return replace(found, parameters=usual | found.parameters | point)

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
            if quantity == _MODULUS:
                terms.append(supernova_term(z, z, np.zeros(len(z)), by_errors(errors)))
            else:
                observable = Expansion(z, [quantity] * len(z))
                values = observable(self._predict(observable.needs))[:, 0]
                terms.append(Gaussian.from_errors(observable, values, errors * values))
        return terms

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        """Every form comes from one universe and starts from the same random numbers."""
        blank = replace(parent, name=self.name) if parent else DataSet(self.name, self._survey())
        forms = {form: blank.in_form(form, self.accuracy) for form in ("", *blank.forms)}
        truth = self._predict(needs_of(list(forms.values())))
        terms = {
            form: data.simulated(truth, 0, self._noise(), self.error_scale).terms
            for form, data in forms.items()
        }
        return replace(forms[""], terms=terms.pop(""), forms=terms)

    def _noise(self) -> np.random.Generator | None:
        seed = self.noise_seed
        return None if seed is None else random_stream(seed, "mock", self.name)


def _declared_by(like: Likelihood) -> dict[str, Any]:
    names = ("products", "reads", "nuisance", "accuracy", "form", "ties", "parts", "family")
    return {name: getattr(like, name) for name in names}


def _declared_for(quantities: set[str]) -> dict[str, Any]:
    products = products_of(quantities - {_MODULUS})
    products |= {Product.DISTANCE} if _MODULUS in quantities else set()
    accuracy = Accuracy.STANDARD if Product.F_SIGMA8 in products else Accuracy.PAPER
    return {"products": products, "accuracy": accuracy}


def mock(name: str, entry: dict[str, Any], like: Likelihood | None, truth: Prior) -> Likelihood:
    same = _declared_by(like) if like else _declared_for(set(entry["errors"]))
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
        camb_version=version("camb"),
        **same,
    )
