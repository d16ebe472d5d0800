"""Our data sets and fast theory as cobaya components, a point at a time."""

from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.theory import Theory

from wzgrid.core.arrays import Parameters, batch_of_one
from wzgrid.cosmology.prior import Prior
from wzgrid.data import foreign  # noqa: F401  Defines a kind of data set to read.
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.background import Background
from wzgrid.theory.cobaya.model_camb import expansion_names
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import background_values
from wzgrid.theory.prediction import Prediction, combinations
from wzgrid.theory.products import GROWTH, Product

_GROWTH_REQUIREMENTS = {Product.SIGMA8: "sigma8_z", Product.F_SIGMA8: "fsigma8"}


def _batch(prior: Prior, point: dict[str, float]) -> Parameters:
    return prior.complete(batch_of_one(point), 1)


class FastBackground(Theory):
    """The slow half of the fast theory. Points outside the restricted prior end here."""

    model_prior: dict[str, Any] | None = None
    """The description of a `Prior`."""
    speed = 3000

    def initialize(self) -> None:
        self._prior = Prior.from_description(self.model_prior or {})

    def get_requirements(self) -> list[str]:
        return expansion_names(self._prior)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **point: float) -> bool:
        points = _batch(self._prior, point)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            state["background"] = background = Background.of(self._prior, points)
        return bool(np.all(background.valid & self._prior.dark_energy.allows(points)))

    def get_background(self) -> Background:
        return self.current_state["background"]


class FastData(Likelihood):
    """Data set files against the emulator."""

    model_prior: dict[str, Any] | None = None
    files: list[str] = []
    emulator = ""
    speed = 3000

    def initialize(self) -> None:
        self._prior = Prior.from_description(self.model_prior or {})
        datasets = list(map(DataSet.read, self.files))
        self._posterior = Posterior(self._prior, datasets, Emulator.read(self.emulator))

    def get_requirements(self) -> list[str]:
        return ["background", *(parameter.name for parameter in self._prior.parameters)]

    def logp(self, _derived: Any = None, **point: float) -> float:
        background = self.provider.get_background()
        prediction = self._posterior.theory.predict(_batch(self._prior, point), background)
        return float(self._posterior.log_likelihood(prediction)[0])


class ExactData(Likelihood):
    """Data set files against cobaya's CAMB."""

    model_prior: dict[str, Any] | None = None
    files: list[str] = []
    takes: list[str] = []
    """All the parameters but those that only cobaya's likelihoods know."""
    speed = 500

    def initialize(self) -> None:
        self._prior = Prior.from_description(self.model_prior or {})
        self._datasets = list(map(DataSet.read, self.files))
        self._needs = needs_of(self._datasets)
        self._growth = self._needs.products.intersection(GROWTH)

    def get_requirements(self) -> dict[str, Any]:
        needs = self._needs
        wanted: dict[str, Any] = dict.fromkeys([*self.takes, *["sigma8"] * needs.growth])
        # The rate sets up the second half of cobaya's CAMB, whatever else is asked of it.
        wanted |= {"CAMB_transfers": None, "Hubble": {"z": [0]}}
        wanted |= {_GROWTH_REQUIREMENTS[p]: {"z": needs.redshifts[p]} for p in self._growth}
        if needs.spectra:
            wanted["Cl"] = {p.value: needs.accuracy.last_multipole for p in needs.spectra}
        return wanted

    def _prediction(self, point: dict[str, float]) -> Prediction:
        needs, provider, basis = self._needs, self.provider, self._prior.basis
        values, derived = background_values(provider.get_CAMB_transfers()[1], basis, needs)
        for product in self._growth:
            method = getattr(provider, f"get_{_GROWTH_REQUIREMENTS[product]}")
            values[product] = method(needs.redshifts[product])[:, None]
        derived |= {"sigma8": provider.get_param("sigma8")} if needs.growth else {}
        spectra = provider.get_Cl(ell_factor=True) if needs.spectra else {}
        values |= {p: spectra[p][: needs.accuracy.last_multipole + 1, None] for p in needs.spectra}
        parameters = _batch(self._prior, derived | point)
        parameters |= combinations(parameters, needs.parameters)
        return Prediction(needs, parameters, np.array([True]), values)

    def logp(self, _derived: Any = None, **point: float) -> float:
        prediction = self._prediction(point)
        if not np.all(self._prior.within_limits(prediction.parameters)):
            return -np.inf
        return float(sum(data.log_likelihood(prediction)[0] for data in self._datasets))
