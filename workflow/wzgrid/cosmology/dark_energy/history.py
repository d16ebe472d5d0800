"""What a dark energy model makes of a batch of points: N histories w(z)."""

from abc import ABC, abstractmethod

import numpy as np

from wzgrid.core.arrays import Array

_EARLY_ERA = np.array([10.0, 1090.0])
_CROSSING_STEPS = 300


def redshift_grid(z_max: float) -> Array:
    """Where w(z) is tabulated: in steps of about 0.05."""
    return np.linspace(0, z_max, max(round(z_max / 0.05), 20) + 1).round(6)


class History(ABC):
    """Redshifts are increasing, and results have the shape (len(z), N)."""

    @abstractmethod
    def w(self, z: Array) -> Array: ...

    @abstractmethod
    def log_density(self, z: Array, precision: type = float) -> Array:
        """ln[rho(z) / rho(0)] = 3 int (1 + w) dln(1 + z), at least as precise as asked."""

    @property
    def kinks(self) -> Array:
        """The redshifts at which w or its slope is known to jump, in any shape."""
        return np.empty(0)

    @property
    def early_w(self) -> Array:
        """The mean of w in ln a from z = 10 to recombination."""
        near, far = self.log_density(_EARLY_ERA)
        return (far - near) / (3 * np.diff(np.log1p(_EARLY_ERA))) - 1

    def first_crossing(self, z_max: float) -> Array:
        """The lowest redshift below `z_max` at which w passes through -1; NaN if there is none."""
        z = np.linspace(0, z_max, _CROSSING_STEPS + 1)
        # A w that is held at -1 is on neither side, whatever rounding says.
        w = self.w(z)
        sides, columns = (w < -1 - 5e-7, w > -1 + 5e-7), np.arange(w.shape[1])
        found = sides[0].any(axis=0) & sides[1].any(axis=0)
        row = np.maximum(*(side.argmax(axis=0) for side in sides)).clip(1)
        before, after = (w[[row - 1, row], columns] + 1).round(6)
        return np.where(
            found, z[row - 1] + z[1] * before / np.where(found, before - after, 1), np.nan
        )
