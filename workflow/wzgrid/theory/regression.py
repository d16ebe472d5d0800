"""Sparse cubic polynomials: chosen term by term, fitted by least squares, evaluated in batches."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from wzgrid.common import Array

_MOST_LEVERAGE = 1.0
"""No training point can exceed this, so a point that does lies outside the training set."""


@dataclass(frozen=True)
class Regression:
    centre: Array
    scale: Array
    factors: Array
    """(3, terms): the variables in each term, counted from 1; 0 stands for the number one."""
    coefficients: Array
    """(outputs, terms)"""
    inverse_root: Array
    """R^-T for the QR decomposition of the training terms."""

    @classmethod
    def fit(cls, variables: Array, outputs: Array, size: int, weights: Array) -> Self:
        """Take `size` terms, each time the one that removes the most squared error."""
        centre, scale = variables.mean(axis=1), variables.std(axis=1)
        factors = np.array(list(combinations_with_replacement(range(len(variables) + 1), 3))).T
        terms = _terms(variables, centre, scale, factors).astype(float)
        left, residual = terms * weights, outputs * weights
        # The floor keeps out terms that differ from chosen ones by rounding alone.
        floor = 1e-6 * np.einsum("tn,tn->t", left, left)
        chosen = [0]
        while len(chosen) < min(size, len(terms)):
            direction = left[chosen[-1]] / np.linalg.norm(left[chosen[-1]])
            left -= np.outer(left @ direction, direction)
            residual = residual - np.outer(residual @ direction, direction)
            gain = ((left @ residual.T) ** 2).sum(axis=1)
            gain /= np.einsum("tn,tn->t", left, left) + floor
            gain[chosen] = -1
            chosen.append(int(gain.argmax()))
        terms = terms[chosen]
        solution = np.linalg.lstsq((terms * weights).T, (outputs * weights).T)[0]
        inverse_root = np.linalg.inv(np.linalg.qr(terms.T, mode="r")).T
        return cls(centre, scale, factors[:, chosen], solution.T.astype(np.float32), inverse_root)

    def __call__(self, variables: Array) -> Array:
        return self.coefficients @ _terms(variables, self.centre, self.scale, self.factors)

    def covers(self, variables: Array) -> Array:
        """Whether each point's leverage is one that a training point could have had."""
        terms = _terms(variables, self.centre, self.scale, self.factors)
        return ((self.inverse_root @ terms) ** 2).sum(axis=0) < _MOST_LEVERAGE


def _terms(variables: Array, centre: Array, scale: Array, factors: Array) -> Array:
    standard = np.ones((len(variables) + 1, variables.shape[1]), np.float32)
    np.divide(variables - centre[:, None], scale[:, None], out=standard[1:])
    terms = standard[factors[0]]
    terms *= standard[factors[1]]
    terms *= standard[factors[2]]
    return terms
