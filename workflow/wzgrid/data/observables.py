"""What a data set measures, as a function of a prediction with shape (measurements, N)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPEED_OF_LIGHT, Needs, Product

# Powers of D_M, D_H, r_d, z and c.
QUANTITIES = {
    "DM_over_rs": (1, 0, -1, 0, 0),
    "DH_over_rs": (0, 1, -1, 0, 0),
    "DV_over_rs": (2 / 3, 1 / 3, -1, 1 / 3, 0),
    "rs_over_DV": (-2 / 3, -1 / 3, 1, -1 / 3, 0),
    "H": (0, -1, 0, 0, 1),
}
MAGNITUDES_PER_E_FOLD = 5 / np.log(10)


class Observable(ABC):
    """A frozen dataclass of arrays and plain values, so that it can be stored."""

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def __call__(self, prediction: Prediction) -> Array: ...


@dataclass(frozen=True)
class Expansion(Observable):
    """BAO distance ratios and H(z)."""

    z: Array
    quantities: list[str]

    @property
    def needs(self) -> Needs:
        return Needs.at(self.z, Product.DISTANCE, Product.HUBBLE)

    @cached_property
    def _powers(self) -> Array:
        distance, horizon, ruler, z, c = np.array([QUANTITIES[q] for q in self.quantities]).T
        factor = self.z**z * SPEED_OF_LIGHT ** (c + horizon)
        return np.array([factor, distance, -horizon, ruler], np.float32)[..., None]

    def __call__(self, prediction: Prediction) -> Array:
        factor, distance, rate, ruler = self._powers
        value = factor * prediction.at(Product.DISTANCE, self.z) ** distance
        value *= prediction.at(Product.HUBBLE, self.z) ** rate
        value *= prediction.parameters["rdrag"].astype(value.dtype) ** ruler
        return value

    def subset(self, keep: Array) -> Self:
        return type(self)(self.z[keep], np.array(self.quantities)[keep].tolist())


@dataclass(frozen=True)
class Moduli(Observable):
    """5 log10(D_M / z) up to a constant: the smooth part of a distance modulus."""

    z: Array

    @property
    def needs(self) -> Needs:
        return Needs.at(self.z, Product.DISTANCE)

    def __call__(self, prediction: Prediction) -> Array:
        distance = prediction.at(Product.DISTANCE, self.z)
        scale = (4000 * self.z[:, None]).astype(distance.dtype)
        return float(MAGNITUDES_PER_E_FOLD) * np.log(distance / scale)


@dataclass(frozen=True)
class ParameterValue(Observable):
    name: str

    @property
    def needs(self) -> Needs:
        return Needs(parameters=frozenset({self.name}))

    def __call__(self, prediction: Prediction) -> Array:
        return prediction.parameters[self.name][None]
