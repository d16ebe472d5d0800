"""What a data set measures, as a function of a prediction with shape (measurements, N)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPEED_OF_LIGHT, Needs, Product


class Powers(NamedTuple):
    """A quantity as a `factor` times powers of D_M, H, f sigma8, r_d, c, z and 1 + z."""

    distance: float = 0
    hubble: float = 0
    growth: float = 0
    ruler: float = 0
    c: float = 0
    z: float = 0
    one_plus_z: float = 0
    factor: float = 1

    @property
    def products(self) -> dict[Product, float]:
        of = {Product.DISTANCE: self.distance, Product.HUBBLE: self.hubble}
        return {p: power for p, power in (of | {Product.F_SIGMA8: self.growth}).items() if power}


QUANTITIES = {
    "DM_over_rs": Powers(distance=1, ruler=-1),
    "DA_over_rs": Powers(distance=1, ruler=-1, one_plus_z=-1),
    "DH_over_rs": Powers(hubble=-1, ruler=-1, c=1),
    "DV_over_rs": Powers(distance=2 / 3, hubble=-1 / 3, ruler=-1, c=1 / 3, z=1 / 3),
    "rs_over_DV": Powers(distance=-2 / 3, hubble=1 / 3, ruler=1, c=-1 / 3, z=-1 / 3),
    "F_AP": Powers(distance=1, hubble=1, c=-1),
    "theta_BAO": Powers(distance=-1, ruler=1, factor=180 / np.pi),
    "DL": Powers(distance=1, one_plus_z=1),
    "DA": Powers(distance=1, one_plus_z=-1),
    "H": Powers(hubble=1),
    "H_rs": Powers(hubble=1, ruler=1),
    "f_sigma8": Powers(growth=1),
}
"""H is in km/s/Mpc, H r_d in km/s, theta_BAO in degrees, and DL and DA in Mpc."""
MODULUS_SCALE = 4000
"""About c / H0 in Mpc, which keeps `Moduli` near zero, where single precision is finest."""
MAGNITUDES_PER_E_FOLD = 5 / np.log(10)


class Part(StrEnum):
    """What a set of CMB spectra is made of. The low multipoles are those below l = 30."""

    LOW_TT = "low_tt"
    LOW_EE = "low_ee"
    TT = "tt"
    TE = "te"
    EE = "ee"


class Row(NamedTuple):
    """The label of one measurement: a quantity at a redshift, or the `Part` that it belongs to."""

    quantity: str = ""
    z: float = np.nan
    part: str = ""

    def __str__(self) -> str:
        return self.part or f"{self.quantity} at {self.z:g}"


class Observable(ABC):
    """A frozen dataclass of arrays and plain values, so that it can be stored."""

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def __call__(self, prediction: Prediction) -> Array: ...

    @property
    def rows(self) -> list[Row]:
        """A label for each value, if they are measurements that can be left out one by one."""
        return []

    def subset(self, keep: Array) -> Self:
        """The observable of the `rows` that `keep` marks."""
        raise NotImplementedError


@dataclass(frozen=True)
class Expansion(Observable):
    """Distances, BAO ratios, H(z) and f sigma8(z): one of `QUANTITIES` in each row."""

    z: Array
    quantities: list[str]

    @cached_property
    def _factors(self) -> dict[Product, tuple[Array, Array]]:
        """For each product, the rows that hold it and its powers there."""
        factors = {}
        for product in sorted(products_of(self.quantities)):
            powers = np.array([QUANTITIES[q].products.get(product, 0) for q in self.quantities])
            factors[product] = np.flatnonzero(powers), powers[powers != 0, None]
        return factors

    @cached_property
    def _constant_and_ruler(self) -> Array:
        powers = Powers(*np.array([QUANTITIES[q] for q in self.quantities], float).T)
        constant = SPEED_OF_LIGHT**powers.c * self.z**powers.z * (1 + self.z) ** powers.one_plus_z
        return np.array([powers.factor * constant, powers.ruler])[..., None]

    @property
    def needs(self) -> Needs:
        return Needs({p: np.unique(self.z[rows]) for p, (rows, _) in self._factors.items()})

    def __call__(self, prediction: Prediction) -> Array:
        parts = [
            (rows, powers, prediction.at(product, self.z[rows]))
            for product, (rows, powers) in self._factors.items()
        ]
        precision = np.result_type(*(values for *_, values in parts))
        constant, ruler = self._constant_and_ruler.astype(precision)
        total = constant * prediction.parameters["rdrag"].astype(precision) ** ruler
        for rows, powers, values in parts:
            total[rows] *= values ** powers.astype(precision)
        return total

    @property
    def rows(self) -> list[Row]:
        return [Row(quantity, z) for quantity, z in zip(self.quantities, self.z, strict=True)]

    def subset(self, keep: Array) -> Self:
        return type(self)(self.z[keep], np.array(self.quantities)[keep].tolist())


@dataclass(frozen=True)
class Moduli(Observable):
    """5 log10(D_M / (z MODULUS_SCALE)): the smooth part of a distance modulus."""

    z: Array

    @property
    def needs(self) -> Needs:
        return Needs.at(self.z, Product.DISTANCE)

    def __call__(self, prediction: Prediction) -> Array:
        distance = prediction.at(Product.DISTANCE, self.z)
        scale = (MODULUS_SCALE * self.z[:, None]).astype(distance.dtype)
        return float(MAGNITUDES_PER_E_FOLD) * np.log(distance / scale)


@dataclass(frozen=True)
class ParameterValue(Observable):
    name: str
    part: str = ""
    """The `Part` of a set that it stands in for."""

    @property
    def rows(self) -> list[Row]:
        return [Row(part=self.part)] if self.part else []

    @property
    def needs(self) -> Needs:
        return Needs(parameters=frozenset({self.name}))

    def __call__(self, prediction: Prediction) -> Array:
        return _value_of(self.name, prediction)[None]


@dataclass(frozen=True)
class ParameterValues(Observable):
    """Several parameters that were measured together."""

    names: list[str]

    @property
    def needs(self) -> Needs:
        return Needs(parameters=frozenset(self.names))

    def __call__(self, prediction: Prediction) -> Array:
        return np.array([_value_of(name, prediction) for name in self.names])


def _value_of(name: str, prediction: Prediction) -> Array:
    if name in EXTENSIONS and name not in prediction.parameters:
        # A model without the extension holds its standard value.
        return np.full(len(prediction.valid), EXTENSIONS[name].parameter.in_lcdm)
    return prediction.parameters[name]


def products_of(quantities: Iterable[str]) -> frozenset[Product]:
    return frozenset(product for name in quantities for product in QUANTITIES[name].products)
