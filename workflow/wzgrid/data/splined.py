"""A table of ln L that is interpolated with a not-a-knot cubic spline, as eBOSS's are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.observables import Observable
from wzgrid.data.terms import Tabulated

_B_SPLINES = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
"""The four that are not zero in a cell, as polynomials in the fraction of the way across it."""
_NO_KNOT = (1, -4, 6, -4, 1)
"""The jump in the third derivative at a node."""
_SUBDIVISIONS = 8
"""Mock data are drawn on a grid this much finer, where the spline is as good as straight."""


def _coefficients(table: Array) -> Array:
    """Of the B-splines through the values along the first axis."""
    size = len(table)
    conditions = np.zeros((size + 2, size + 2))
    conditions[:size] = sum(b * np.eye(size, size + 2, k) for k, b in enumerate(_B_SPLINES[:, 0]))
    conditions[-2, : len(_NO_KNOT)] = conditions[-1, -len(_NO_KNOT) :] = _NO_KNOT
    return np.linalg.inv(conditions)[:, :size] @ table


@dataclass(frozen=True, kw_only=True)
class Splined(Tabulated):
    coefficients: Array

    @classmethod
    def through(cls, observable: Observable, axes: list[Array], log_like: Array) -> Self:
        """From evenly spaced axes, and ln L on their grid, whose peak is near 0."""
        coefficients = log_like
        for _ in axes:
            coefficients = _coefficients(coefficients).T
        origin = np.array([axis[0] for axis in axes])
        step = np.array([np.ptp(axis) / (len(axis) - 1) for axis in axes])
        return cls(observable, origin, step, log_like, True, coefficients=coefficients.copy())

    def _interpolate(self, cell: Array, fraction: Array) -> Array:
        flat, width = self.coefficients.ravel(), self.coefficients.shape[-1]
        squared = fraction * fraction
        powers = np.stack([np.ones_like(fraction), fraction, squared, squared * fraction], axis=1)
        weights, near = _B_SPLINES @ powers, np.arange(len(_B_SPLINES))[:, None]

        def along_last_axis(index: Array) -> Array:
            return np.einsum("kn,kn->n", flat.take(index + near), weights[-1])

        if self.table.ndim == 1:
            return along_last_axis(cell[0])
        rows = [along_last_axis(index) for index in (cell[0] + near) * width + cell[1]]
        return np.einsum("kn,kn->n", rows, weights[0])

    @cached_property
    def _finer(self) -> Tabulated:
        last = np.array(self.table.shape) - 1
        position = np.indices(last * _SUBDIVISIONS + 1) / _SUBDIVISIONS
        table = self._at(position.reshape(len(last), -1)).reshape(position.shape[1:])
        return Tabulated(self.observable, self.origin, self.step / _SUBDIVISIONS, table, True)

    def _draw_position(self, rng: np.random.Generator | None) -> Array:
        return self._finer._draw_position(rng) / _SUBDIVISIONS
