"""wzgrid's data sets and fast theory as cobaya components, a point at a time."""

from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.theory import Theory

from wzgrid.core.arrays import Parameters
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.models import BASE_PARAMETERS
from wzgrid.theory.background import Background
from wzgrid.theory.emulator import Emulator, FastTheory
from wzgrid.theory.exact import NOT_FOR_CAMB, read_prediction, requirements
from wzgrid.theory.prediction import Prediction


def derived_names(prior: Prior) -> list[str]:
    """What a cell holds of these three where it does not sample them."""
    return [] if prior.base == "late" else list(BASE_PARAMETERS["late"])


def _batch(prior: Prior, point: dict[str, float]) -> Parameters:
    return prior.complete({name: np.array([value]) for name, value in point.items()}, 1)


def _total(datasets: list[DataSet], prediction: Prediction) -> float:
    return float(sum(data.log_likelihood(prediction)[0] for data in datasets))


class FastBackground(Theory):
    """The slow half of the fast theory. Points outside the restricted prior end here."""

    model_prior: dict[str, Any] | None = None
    speed = 3000

    def initialize(self) -> None:
        self._prior = Prior(**(self.model_prior or {}))

    def get_requirements(self) -> list[str]:
        base = ("omegam", "H0") if self._prior.base == "late" else BASE_PARAMETERS["acoustic"]
        return [*base, *self._prior.dark_energy_names]

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **point: float) -> bool:
        points = _batch(self._prior, point)
        state["background"] = background = Background.of(self._prior, points)
        return bool(background.valid & self._prior.allows(points))

    def get_background(self) -> Background:
        return self.current_state["background"]


class FastData(Likelihood):
    """Data set files against the emulator."""

    model_prior: dict[str, Any] | None = None
    files: list[str] = []
    emulator = ""
    speed = 3000

    def initialize(self) -> None:
        self._prior = Prior(**(self.model_prior or {}))
        emulator = Emulator.read(self.emulator)
        self._datasets = [DataSet.read(path).compressed(emulator.modes) for path in self.files]
        self._theory = FastTheory(self._prior, needs_of(self._datasets), emulator)

    def get_requirements(self) -> list[str]:
        return ["background", *self._prior.ranges, *self._prior.fixed]

    def get_can_provide_params(self) -> list[str]:
        return derived_names(self._prior)

    def logp(self, _derived: dict[str, float] | None = None, **point: float) -> float:
        background = self.provider.get_background()
        prediction = self._theory.predict(_batch(self._prior, point), background)
        if _derived is not None:
            _derived |= {name: float(prediction.parameters[name][0]) for name in self.output_params}
        return _total(self._datasets, prediction)


class ExactData(Likelihood):
    """Data set files against CAMB."""

    model_prior: dict[str, Any] | None = None
    files: list[str] = []
    speed = 500

    def initialize(self) -> None:
        self._prior = Prior(**(self.model_prior or {}))
        self._datasets = [DataSet.read(path) for path in self.files]
        self._needs = needs_of(self._datasets)
        self._base = BASE_PARAMETERS[self._prior.base]

    def get_requirements(self) -> dict[str, Any]:
        after_camb = [name for name in NOT_FOR_CAMB if name in self._base]
        return requirements(self._prior, self._needs) | dict.fromkeys(after_camb)

    def logp(self, **_: float) -> float:
        point = {name: self.provider.get_param(name) for name in self._base}
        return _total(self._datasets, read_prediction(self.provider, self._needs, point))
