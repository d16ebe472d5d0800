"""Batches of piecewise-linear w(z) and the dark energy density that follows from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.dark_energy.history import FluidHistory

POWERS = {"z": 1, "a": -1}
"""w is linear in (1 + z)**power: in redshift or in the scale factor."""
_COINCIDENT = 1e-7
"""Nodes nearer than this make a step."""


@dataclass(frozen=True)
class Piecewise(FluidHistory):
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
        rise, run = np.diff(w, axis=0), np.diff(x, axis=0)
        apart = np.abs(run) > _COINCIDENT
        slope = np.zeros_like(w)
        np.divide(rise, run, out=slope[:-1], where=apart)
        slope[1:] -= slope[:-1].copy()
        offset = -slope * x
        offset[0] += w[0]
        offset[1:] += rise * ~apart
        return cls(1 + z, offset, slope, power)

    @classmethod
    def from_bins(cls, edges: Array, w: Array) -> Self:
        """Constant between the edges, and after the last."""
        start = np.broadcast_to(1 + np.append(0, edges)[:, None], w.shape)
        return cls(start, np.diff(w, axis=0, prepend=0), np.zeros_like(w), POWERS["z"])

    def __len__(self) -> int:
        return self.start.shape[1]

    def w(self, z: Array) -> Array:
        y = 1 + z
        basis = np.array([np.ones_like(y), y**self.power]).T
        # Rounded, so that a node held at -1 is not below it.
        return self._add_pieces(y, basis, np.stack([self.offset, self.slope], axis=1)).round(10)

    def log_density(self, z: Array, precision: type = float) -> Array:
        y = 1 + z
        basis = np.array([np.log(y), y**self.power, np.ones_like(y)]).T
        return self._add_pieces(y, basis, self._density_coefficients)

    @property
    def kinks(self) -> Array:
        return self.start[1:] - 1

    def first_crossing(self, z_max: float) -> Array:
        offset, slope = 1 + self.offset.cumsum(axis=0), self.slope.cumsum(axis=0)
        ends = np.minimum(np.vstack([self.start[1:], np.full(len(self), np.inf)]), 1 + z_max)
        # A node held at -1 is on neither side, whatever rounding says.
        before, after = (
            np.sign((offset + slope * y**self.power).round(7)) for y in (self.start, ends)
        )
        side, first = before[0], np.full(len(self), np.nan)
        for k, start in enumerate(self.start):
            reached = start < 1 + z_max
            jumps = (side * before[k] < 0) & np.isnan(first) & reached
            first[jumps] = start[jumps] - 1
            side = np.where(before[k] == 0, side, before[k])
            crosses = (side * after[k] < 0) & np.isnan(first) & reached
            first[crosses] = (-offset[k, crosses] / slope[k, crosses]) ** self.power - 1
            side = np.where(after[k] == 0, side, after[k])
        return first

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
