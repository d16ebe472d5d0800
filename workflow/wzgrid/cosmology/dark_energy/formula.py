"""`w:` and `density:` models, from a formula in z or a."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size
from wzgrid.cosmology.dark_energy.curve import MATTER, Curve
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.history import History

_STEP = 1e-5
"""In ln(1 + z), for the slope of a density."""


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

    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        return self.value(z, points, precision)


@dataclass(frozen=True)
class Density(Formula):
    """The formula is rho_DE up to a factor, and w = -1 + (1/3) dln(rho) / dln(1 + z)."""

    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        # Forward differences of second order, since a formula may end at z = 0.
        here, near, far = (self.value((1 + z) * np.exp(k * _STEP) - 1, points) for k in range(3))
        with np.errstate(all="ignore"):
            return (4 * np.log(near / here) - np.log(far / here)) / (6 * _STEP) - 1

    def history(self, points: Parameters) -> History:
        return _FromDensity(self, self.own(points), batch_size(points))


@dataclass(frozen=True)
class _FromDensity(History):
    model: Density
    points: Parameters
    size: int

    def w(self, z: Array) -> Array:
        return np.broadcast_to(self.model.w(z[:, None], self.points), (len(z), self.size)).round(8)

    def log_density(self, z: Array, precision: type = float) -> Array:
        values = self.model.value(np.append(0, z)[:, None], self.points)
        values = np.broadcast_to(values, (len(z) + 1, self.size))
        with np.errstate(all="ignore"):
            return self.model.defined(np.log(values[1:] / values[0], dtype=float), self.points)
