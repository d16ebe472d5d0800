"""The redshifts on which the fast background is solved, and integrals over them."""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.interpolation import gauss_legendre, running_integral
from wzgrid.theory.products import SPEED_OF_LIGHT

HUBBLE_LENGTH = SPEED_OF_LIGHT / 100
HUBBLE_TIME = 9.777922216807891
"""1 / (100 km/s/Mpc), in Gyr."""
Z_END = 1090.0
"""Where the distance and sound horizon integrals meet; z* is a small step away."""
LATE = 97
"""Nodes from today to `Z_END`."""
_EARLY, _BEND = 6, 0.7
_STEP = np.arccosh(1 + np.log1p(Z_END) / _BEND) / (LATE - 1)
_FIRST_A = 1e-8
"""Where CAMB starts its sound horizon, which moves H0 by 1e-4."""


def _log_y(position: Array) -> Array:
    """ln(1 + z) along the grid, whose steps are small where dark energy can turn sharply."""
    return _BEND * (np.cosh(_STEP * position) - 1)


def late_weights(z: Array, power: float) -> Array:
    """Rows that take f on the late grid to the integral of f a^power dln(1 + z) up to each z."""

    def factor(position: Array) -> Array:
        return _BEND * _STEP * np.sinh(_STEP * position) * np.exp(-power * _log_y(position))

    ends = np.arccosh(1 + np.log1p(z) / _BEND) / _STEP
    return running_integral(ends, LATE, factor).astype(np.float32)


def distance_weights(z: Array) -> Array:
    """Rows that integrate 1 / sqrt(a^3 H^2) into the radial distance."""
    return late_weights(z, 0.5)


def column(values: Array) -> Array:
    return values.astype(np.float32)[:, None]


_early_a, EARLY_WEIGHTS = (x[::-1] for x in gauss_legendre(_FIRST_A, 1 / (1 + Z_END), _EARLY))
LOG_Y = _log_y(np.arange(LATE))
GRID = np.concatenate([np.expm1(LOG_Y), 1 / _early_a - 1])
"""The late nodes, then the early ones."""
