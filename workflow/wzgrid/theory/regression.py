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
    scale: Array
    factors: Array
    """(3, terms): the variables in each term, counted from 1; 0 stands for the number one."""
    coefficients: Array
    """(..., outputs, terms)"""
    inverse_root: Array
    """R^-T for the QR decomposition of the training terms."""

    @classmethod
    def fit(
        cls, variables: Array, outputs: Array, size: int, weights: Array, uncentred: int = 0
    ) -> Self:
        """Take `size` terms, each time the one that removes the most squared error.

        The first variables can be left `uncentred`, so that terms vanish where they are zero.
        """
        centre, scale = variables.mean(axis=1), variables.std(axis=1)
        varying = np.flatnonzero(np.append(True, scale > 1e-7 * np.abs(centre) + 1e-12))
        centre[:uncentred], scale[scale == 0] = 0, 1
        factors = np.array(list(combinations_with_replacement(varying, 3))).T
        terms = _terms(variables, centre, scale, factors).astype(float)
        flat = outputs.reshape(-1, len(weights))
        chosen = _choose(terms * weights, flat * weights, size)
        terms = terms[chosen]
        solution = np.linalg.lstsq((terms * weights).T, (flat * weights).T)[0].T
        inverse_root = np.linalg.inv(np.linalg.qr(terms.T, mode="r")).T.astype(np.float32)
        coefficients = solution.reshape(*outputs.shape[:-1], -1).astype(np.float32)
        return cls(centre, scale, factors[:, chosen], coefficients, inverse_root)

    def part(self, index: int | slice) -> Self:
        """Some of the outputs."""
        return replace(self, coefficients=self.coefficients[index])

    def where_zero(self, variables: list[int]) -> Self:
        """The same where these uncentred variables are zero, in fewer terms."""
        kept = ~np.isin(self.factors - 1, variables).any(axis=0)
        return replace(
            self,
            factors=self.factors[:, kept],
            coefficients=np.ascontiguousarray(self.coefficients[..., kept]),
            inverse_root=self.inverse_root[:, kept],
        )

    def __call__(self, variables: Array) -> Array:
        return self.coefficients @ _terms(variables, self.centre, self.scale, self.factors)

    def covers(self, variables: Array) -> Array:
        """Whether each point's leverage is one that a training point could have had."""
        terms = _terms(variables, self.centre, self.scale, self.factors)
        return ((self.inverse_root @ terms) ** 2).sum(axis=0) < _MOST_LEVERAGE


def added(regressions: list[Regression], variables: Array) -> Array:
    first, *more = (regression(variables) for regression in regressions)
    return sum(more, first)


def any_covers(regressions: list[Regression], variables: Array) -> Array:
    return np.any([regression.covers(variables) for regression in regressions], axis=0)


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


def _terms(variables: Array, centre: Array, scale: Array, factors: Array) -> Array:
    standard = np.ones((len(scale) + 1, variables.shape[1]), np.float32)
    np.divide(variables - centre[:, None], scale[:, None], out=standard[1:])
    terms = standard[factors[0]]
    terms *= standard[factors[1]]
    terms *= standard[factors[2]]
    return terms
