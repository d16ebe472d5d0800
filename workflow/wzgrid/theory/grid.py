"""The redshifts on which the fast background is solved, and integrals over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.interpolation import gauss_legendre, running_integral
from wzgrid.cosmology.dark_energy.history import RECOMBINATION_Z
from wzgrid.theory.products import SPEED_OF_LIGHT

HUBBLE_LENGTH = SPEED_OF_LIGHT / 100
HUBBLE_TIME = 9.777922216807891
"""1 / (100 km/s/Mpc), in Gyr."""
Z_END = RECOMBINATION_Z
"""Where the distance and sound horizon integrals meet; z* is a small step away."""
LATE = 97
"""The standard grid's nodes from today to `Z_END`."""
_EARLY, _BEND = 9, 0.7
_STEP = np.arccosh(1 + np.log1p(Z_END) / _BEND) / (LATE - 1)
FIRST_A = 1e-8
"""Where CAMB starts its sound horizon, which moves H0 by 1e-4."""


def _log_y(position: Array) -> Array:
    """ln(1 + z) along the grid, whose steps are small where dark energy can turn sharply."""
    return _BEND * (np.cosh(_STEP * position) - 1)


def _early_rule(size: int) -> tuple[Array, Array]:
    """Give the rising redshifts and the weights of an integral in a, up to `Z_END`."""
    a, weights = gauss_legendre(FIRST_A, 1 / (1 + Z_END), size)
    return 1 / a[::-1] - 1, weights[::-1]


@dataclass(frozen=True)
class Grid:
    """The standard nodes, with this many times as many on either side of `Z_END`."""

    late_fineness: int = 1
    early_fineness: int = 1

    @property
    def late(self) -> int:
        """How many nodes lie from today to `Z_END`."""
        return (LATE - 1) * self.late_fineness + 1

    @cached_property
    def z(self) -> Array:
        early = (_early_rule(_EARLY * fineness)[0] for fineness in (1, self.early_fineness))
        late = np.expm1(_log_y(np.arange(self.late) / self.late_fineness))
        return np.concatenate([late, np.union1d(*early)])

    @cached_property
    def early_weights(self) -> Array:
        z, weights = _early_rule(_EARLY * self.early_fineness)
        return np.bincount(self.z.searchsorted(z) - self.late, weights, len(self.z) - self.late)

    @cached_property
    def _standard_rows(self) -> Array:
        early = self.z.searchsorted(_early_rule(_EARLY)[0])
        return np.append(np.arange(LATE) * self.late_fineness, early)

    def standard(self, values: Array) -> Array:
        """Pick the standard nodes' rows from values on this grid, or on its late part."""
        if self.late_fineness == self.early_fineness == 1:
            return values
        return values[self._standard_rows[self._standard_rows < len(values)]]

    def late_weights(self, z: Array, power: float) -> Array:
        """Give rows that take f on the late nodes to the integral of f a^power dln(1 + z)."""
        fineness = self.late_fineness

        def factor(node: Array) -> Array:
            slope = _BEND * _STEP / fineness * np.sinh(_STEP * node / fineness)
            return slope * np.exp(-power * _log_y(node / fineness))

        ends = np.arccosh(1 + np.log1p(z) / _BEND) / _STEP * fineness
        # A polynomial of high order would ring beside a sharp feature.
        rule = running_integral if fineness == 1 else _running_trapezoid
        return rule(ends, self.late, factor).astype(np.float32)

    def distance_weights(self, z: Array) -> Array:
        """Give rows that integrate 1 / sqrt(a^3 H^2) into the radial distance."""
        return self.late_weights(z, 0.5)

    @cached_property
    def to_end(self) -> Array:
        return self.distance_weights(np.array([Z_END]))[0]

    @cached_property
    def age_weights(self) -> Array:
        """In Gyr."""
        return HUBBLE_TIME * self.late_weights(np.array([Z_END]), 1.5)[0]


def _running_trapezoid(ends: Array, size: int, factor: Callable[[Array], Array]) -> Array:
    """Do as `running_integral` does, for a function that is straight between the nodes."""
    starts = np.arange(size - 1.0)
    nodes, weights = gauss_legendre(starts, starts + (ends[:, None] - starts).clip(0, 1), 2)
    weights = weights * factor(nodes)
    to_next = (weights * (nodes - starts[:, None])).sum(axis=2)
    return np.pad(weights.sum(axis=2) - to_next, ((0, 0), (0, 1))) + np.pad(
        to_next, ((0, 0), (1, 0))
    )


def column(values: Array) -> Array:
    return values.astype(np.float32)[:, None]


STANDARD = Grid()
GRID, LOG_Y, distance_weights = STANDARD.z, _log_y(np.arange(LATE)), STANDARD.distance_weights
