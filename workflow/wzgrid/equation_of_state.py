"""Batches of piecewise-linear w(z) and the dark energy density that follows from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.common import Array

POWERS = {"z": 1, "a": -1}
"""w is linear in (1 + z)**power: in redshift or in the scale factor."""


@dataclass(frozen=True)
class EquationOfState:
    """N functions w(z), each a sum of pieces.

    Piece k adds offset_k + slope_k (1 + z)**power wherever 1 + z > start_k.
    Every array has the shape (pieces, N). The first piece starts at z = 0.
    """

    start: Array
    offset: Array
    slope: Array
    power: int

    @classmethod
    def cpl(cls, w0: Array, wa: Array) -> Self:
        """w0 + wa (1 - a) at all redshifts."""
        return cls(np.ones((1, len(w0))), (w0 + wa)[None], -wa[None], POWERS["a"])

    @classmethod
    def from_nodes(cls, z: Array, w: Array, placement: str) -> Self:
        """Straight lines between sorted nodes, the first at z = 0, and constant after the last."""
        power = POWERS[placement]
        x = (1 + z) ** power
        slope = np.zeros_like(w)
        # The floor turns two coincident nodes into a step.
        slope[:-1] = (w[1:] - w[:-1]) * power / np.maximum(np.abs(x[1:] - x[:-1]), 1e-9)
        slope[1:] -= slope[:-1].copy()
        offset = -slope * x
        offset[0] += w[0]
        return cls(1 + z, offset, slope, power)

    def __len__(self) -> int:
        return self.start.shape[1]

    def w(self, z: Array) -> Array:
        """w at increasing redshifts, with shape (len(z), N)."""
        y = 1 + z
        basis = np.array([np.ones_like(y), y**self.power]).T
        # Rounded, so that a node held at -1 is not below it.
        return self._add_pieces(y, basis, np.stack([self.offset, self.slope], axis=1)).round(10)

    def log_density(self, z: Array) -> Array:
        """ln[rho(z) / rho(0)] = 3 int (1 + w) dln(1 + z) at increasing redshifts."""
        y = 1 + z
        basis = np.array([np.log(y), y**self.power, np.ones_like(y)]).T
        return self._add_pieces(y, basis, self._density_coefficients)

    @property
    def early_w(self) -> Array:
        """w above the last node, or as a -> 0 for CPL."""
        return self.offset.sum(axis=0)

    def first_crossing(self, z_max: float) -> Array:
        """The lowest redshift below `z_max` at which w passes through -1; NaN if there is none."""
        offset, slope = 1 + self.offset.cumsum(axis=0), self.slope.cumsum(axis=0)
        ends = np.minimum(np.vstack([self.start[1:], np.full(len(self), np.inf)]), 1 + z_max)
        # A node held at -1 is on neither side, whatever rounding says.
        side = np.sign((offset[0] + slope[0]).round(7))
        first = np.full(len(self), np.nan)
        for k, after in enumerate(np.sign((offset + slope * ends**self.power).round(7))):
            crosses = (side * after < 0) & np.isnan(first) & (self.start[k] < 1 + z_max)
            first[crosses] = (-offset[k, crosses] / slope[k, crosses]) ** self.power - 1
            side = np.where(after == 0, side, after)
        return first

    def halofit_w(self) -> tuple[Array, Array]:
        """The (w0, wa) that halofit sees: for nodes, the mean of w in ln a below z = 3 and 0."""
        if len(self.start) == 1:
            return self.offset[0] + self.slope[0], -self.slope[0]
        mean = self.log_density(np.array([3.0]))[0] / (3 * np.log(4)) - 1
        return mean, np.zeros_like(mean)

    @cached_property
    def _density_coefficients(self) -> Array:
        coefficients = np.empty((len(self.start), 3, len(self)))
        logarithmic, linear, constant = coefficients.swapaxes(0, 1)
        logarithmic[:] = 3 * self.offset
        logarithmic[0] += 3
        linear[:] = 3 * self.power * self.slope
        constant[:] = -logarithmic * np.log(self.start) - linear * self.start**self.power
        return coefficients

    @cached_property
    def _start_bounds(self) -> Array:
        return np.array([self.start[1:].min(axis=1), self.start[1:].max(axis=1)])

    def _add_pieces(self, y: Array, basis: Array, coefficients: Array) -> Array:
        if len(coefficients) == 1:
            return basis @ coefficients[0]
        # Only rows between a piece's lowest and highest start differ from point to point.
        first, last = np.searchsorted(y, self._start_bounds, side="right").tolist()
        total = np.empty((len(y), len(self)))
        summed = coefficients[0]
        for piece, (low, high) in enumerate(zip([0, *last], [*last, len(y)], strict=True)):
            summed = summed + coefficients[piece] if piece else summed
            if high > low:
                np.matmul(basis[low:high], summed, out=total[low:high])
        for piece, (low, high) in enumerate(zip(first, last, strict=True), start=1):
            if high > low:
                part = basis[low:high] @ coefficients[piece]
                part *= y[low:high, None] > self.start[piece]
                total[low:high] += part
        return total
