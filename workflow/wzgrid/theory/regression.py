"""Sparse cubic polynomials: chosen term by term, fitted by least squares, evaluated in batches."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array

_MOST_LEVERAGE = 1.0
"""No training point can exceed this, so a point that does lies outside the training set."""


@dataclass(frozen=True)
class Regression:
    centre: Array
    axes: Array
    """Rows that take the variables, less their centre, to the polynomial's coordinates."""
    factors: Array
    """(3, terms): the coordinates in each term, counted from 1; 0 stands for the number one."""
    coefficients: Array
    """(..., outputs, terms)"""
    inverse_root: Array
    """R^-T for the QR decomposition of the training terms."""

    @classmethod
    def fit(
        cls, variables: Array, outputs: Array, size: int, weights: Array, axes: Array | None = None
    ) -> Self:
        """Take `size` terms, each time the one that removes the most squared error."""
        centre = variables.mean(axis=1)
        axes = np.eye(len(variables)) if axes is None else axes
        spread = (axes @ (variables - centre[:, None])).std(axis=1)
        axes = axes[spread > 1e-9] / spread[spread > 1e-9, None]
        factors = np.array(list(combinations_with_replacement(range(len(axes) + 1), 3))).T
        terms = _terms(variables, centre, axes, factors).astype(float)
        flat = outputs.reshape(-1, len(weights))
        chosen = _choose(terms * weights, flat * weights, size)
        terms = terms[chosen]
        solution = np.linalg.lstsq((terms * weights).T, (flat * weights).T)[0].T
        inverse_root = np.linalg.inv(np.linalg.qr(terms.T, mode="r")).T.astype(np.float32)
        coefficients = solution.reshape(*outputs.shape[:-1], -1).astype(np.float32)
        return cls(centre, axes, factors[:, chosen], coefficients, inverse_root)

    def part(self, index: int | slice | tuple[int, slice]) -> Self:
        """Some of the outputs."""
        return replace(self, coefficients=self.coefficients[index])

    def __call__(self, variables: Array) -> Array:
        return self.coefficients @ _terms(variables, self.centre, self.axes, self.factors)

    def covers(self, variables: Array) -> Array:
        """Whether each point's leverage is one that a training point could have had."""
        terms = _terms(variables, self.centre, self.axes, self.factors)
        return ((self.inverse_root @ terms) ** 2).sum(axis=0) < _MOST_LEVERAGE


def added(regressions: list[Regression], variables: Array) -> Array:
    first, *more = (regression(variables) for regression in regressions)
    return sum(more, first)


def _choose(terms: Array, outputs: Array, size: int) -> list[int]:
    """Orthogonal least squares (Chen, Billings & Luo 1989), from the constant term on."""
    lengths = np.einsum("tn,tn->t", terms, terms)
    # The floor keeps out terms that differ from chosen ones by rounding alone.
    floor, overlaps = 1e-6 * lengths, terms @ outputs.T
    chosen, directions = [0], np.empty((0, terms.shape[1]))
    while len(chosen) < min(size, len(terms)):
        direction = terms[chosen[-1]]
        for _ in range(2):
            direction = direction - (directions @ direction) @ directions
        direction /= np.linalg.norm(direction)
        directions, along = np.vstack([directions, direction]), terms @ direction
        lengths = lengths - along**2
        overlaps -= np.outer(along, outputs @ direction)
        gain = np.einsum("to,to->t", overlaps, overlaps) / (np.abs(lengths) + floor)
        gain[chosen], gain[lengths < floor] = -1, -1
        if gain.max() <= 0:
            break
        chosen.append(int(gain.argmax()))
    return chosen


def _terms(variables: Array, centre: Array, axes: Array, factors: Array) -> Array:
    standard = np.ones((len(axes) + 1, variables.shape[1]), np.float32)
    np.matmul(axes, variables - centre[:, None], out=standard[1:])
    terms = standard[factors[0]]
    terms *= standard[factors[1]]
    terms *= standard[factors[2]]
    return terms
