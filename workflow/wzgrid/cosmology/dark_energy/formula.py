"""`w:`, `density:` and `E2:` models, from a formula in z or a."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.dark_energy.curve import Curve
from wzgrid.cosmology.dark_energy.density import DensityCurve, RateCurve
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.model import MATTER


@dataclass(frozen=True)
class Formula(Curve):
    text: str

    @cached_property
    def expression(self) -> Expression:
        return Expression(self.text)

    @property
    def uses_matter(self) -> bool:
        return MATTER in self.expression.names

    def value(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        return self.expression(points | {"z": z, "a": 1 / (1 + z)}, np.dtype(precision).type)


@dataclass(frozen=True)
class Density(DensityCurve, Formula):
    """A formula for the density."""


@dataclass(frozen=True)
class Rate(RateCurve, Formula):
    """A formula for E2."""
