"""What a dark energy model makes of a batch of points: N histories of its density."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array

RECOMBINATION_Z = 1090.0
_EARLY_ERA = np.array([10.0, RECOMBINATION_Z])
_CROSSING_STEPS = 300
_MOST_LOG = 40
"""Beyond this single precision overflows, or slows down on denormal numbers."""


def redshift_grid(z_max: float) -> Array:
    """Where w(z) is tabulated: in steps of about 0.05."""
    return np.linspace(0, z_max, max(round(z_max / 0.05), 20) + 1).round(6)


class History(ABC):
    """Redshifts are increasing, and results have the shape (len(z), N)."""

    @abstractmethod
    def density(self, z: Array) -> Array:
        """Give rho_DE(z) / rho_DE(0), which may be negative."""

    @abstractmethod
    def w(self, z: Array) -> Array:
        """Give pressure over density, which diverges where the density passes through zero."""

    def added_matter(self, z: Array) -> Array | None:
        """Give rho_c a^3 less its value at recombination, over today's critical density.

        None stands for dark matter that is conserved.
        """
        return None

    @property
    def exists(self) -> Array | bool:
        """Where the model has a solution. Elsewhere the values are finite, but mean nothing."""
        return True

    @property
    def kinks(self) -> Array:
        """The redshifts at which the density, w or its slope is known to jump, in any shape."""
        return np.empty(0)

    @property
    def jumps(self) -> Array | None:
        """(N,): the redshift at which each density jumps, if they do."""
        return None

    def diluted_density(self, z: Array) -> Array:
        """Give a^3 rho_DE(z) / rho_DE(0) in single precision, as the fast background takes it."""
        diluted, most = self.density(z) / (1 + z[:, None]) ** 3, np.exp(_MOST_LOG)
        return np.clip(diluted, -most, most).astype(np.float32)

    def log_density(self, z: Array, precision: type = float) -> Array:
        """Give ln|rho_DE(z) / rho_DE(0)|, at least as precise as asked."""
        return np.log(np.abs(self.density(z)).clip(1e-300, 1e300))

    def apparent_w(self, z: Array) -> Array | None:
        """Give the w that H(z) implies if today's matter is taken to be conserved, where it is not.

        It is NaN where the density that such an observer infers is not positive.
        """
        return None

    @property
    def early_w(self) -> Array:
        """The mean of w in ln a from z = 10 to recombination."""
        near, far = self.log_density(_EARLY_ERA)
        return (far - near) / (3 * np.diff(np.log1p(_EARLY_ERA))) - 1

    def first_crossing(self, z_max: float) -> Array:
        """Find the lowest redshift below `z_max` at which w passes through -1, or NaN."""
        return first_crossing(self.w, z_max)


class FluidHistory(History):
    """A positive density that is conserved, and so follows from w."""

    @abstractmethod
    def log_density(self, z: Array, precision: type = float) -> Array:
        """Give ln[rho(z) / rho(0)] = 3 int (1 + w) dln(1 + z), at least as precise as asked."""

    def density(self, z: Array) -> Array:
        return np.exp(self.log_density(z))

    def diluted_density(self, z: Array) -> Array:
        exponent = self.log_density(z, np.float32).astype(np.float32, copy=False)
        exponent -= (3 * np.log1p(z)).astype(np.float32)[:, None]
        return np.exp(np.clip(exponent, -_MOST_LOG, _MOST_LOG, out=exponent), out=exponent)


def first_crossing(w_at: Callable[[Array], Any], z_max: float) -> Array:
    """Find where each of a batch of w(z) first passes through -1, or NaN."""
    z = np.linspace(0, z_max, _CROSSING_STEPS + 1)
    w = w_at(z)
    # A w that is held at -1 is on neither side, whatever rounding says.
    sides, columns = (w < -1 - 5e-7, w > -1 + 5e-7), np.arange(w.shape[1])
    found = sides[0].any(axis=0) & sides[1].any(axis=0)
    row = np.maximum(*(side.argmax(axis=0) for side in sides)).clip(1)
    before, after = (w[[row - 1, row], columns] + 1).round(6)
    return np.where(found, z[row - 1] + z[1] * before / np.where(found, before - after, 1), np.nan)
