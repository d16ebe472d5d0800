"""Sparse polynomials: chosen term by term, fitted by least squares, evaluated in batches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from wzgrid.core.arrays import Array, blocks

_MOST_LEVERAGE = 1.0
"""No training point can exceed this, so a point that does lies outside the training set."""
_GROWTH, _LEAST_ROUND, _SHORTLIST, _DIRECTIONS = 0.25, 4, 6, 16


class Source(Protocol):
    def rows(self, names: Sequence[str]) -> Array:
        """Give these variables at a batch of points, as (variables, N)."""


@dataclass(frozen=True)
class Regression:
    inputs: list[str]
    """The names of its variables."""
    optional: list[str]
    """Those that are zero without their extension. They are not centred."""
    centre: Array
    scale: Array
    factors: Array
    """(degree, terms): the variables in each term, counted from 1, and then zeros.

    The terms are in order of their degree.
    """
    coefficients: Array
    """(..., outputs, terms)"""
    inverse_root: Array
    """R^-T for the QR decomposition of the training terms."""

    @classmethod
    def fit(
        cls,
        source: Source,
        inputs: Sequence[str],
        optional: Sequence[str],
        outputs: Array,
        weights: Array,
        size: int,
        degree: int,
    ) -> Self:
        """Fit `outputs`, as (outputs, N), with the `size` terms that remove the most error."""
        names, used = [*optional, *inputs], weights > 0
        variables, outputs, weights = source.rows(names)[:, used], outputs[:, used], weights[used]
        centre, scale = variables.mean(axis=1, dtype=float), variables.std(axis=1, dtype=float)
        varying = np.flatnonzero(scale > 1e-6 * np.abs(centre) + 1e-12) + 1
        centre[: len(optional)], scale[scale == 0] = 0, 1
        standard = _standardised(variables, centre, scale)
        chosen = _select(standard, varying.tolist(), outputs * weights, weights, size, degree)
        factors = _as_factors(sorted(chosen, key=len), degree)
        terms = _products(standard, factors).astype(float)
        solution = np.linalg.lstsq((terms * weights).T, (outputs * weights).T)[0].T
        inverse_root = np.linalg.inv(np.linalg.qr(terms.T, mode="r")).T
        arrays = (x.astype(np.float32) for x in (solution, inverse_root))
        return cls(names, list(optional), centre, scale, factors, *arrays)

    def part(self, index: int | slice) -> Self:
        """Keep some of the outputs."""
        return replace(self, coefficients=self.coefficients[index])

    def given(self, present: Collection[str]) -> Self:
        """Drop the terms that vanish when only these optional variables are present."""
        absent = [row + 1 for row, name in enumerate(self.optional) if name not in present]
        kept = ~np.isin(self.factors, absent).any(axis=0)
        used = np.union1d(0, self.factors[:, kept])
        inputs = [self.inputs[row] for row in used[1:] - 1]
        return type(self)(
            inputs,
            [name for name in self.optional if name in inputs],
            self.centre[used[1:] - 1],
            self.scale[used[1:] - 1],
            used.searchsorted(self.factors[:, kept]),
            np.ascontiguousarray(self.coefficients[..., kept]),
            self.inverse_root[:, kept],
        )

    @cached_property
    def degrees(self) -> Array:
        return np.count_nonzero(self.factors, axis=0)

    def terms(self, source: Source) -> Array:
        standard = _standardised(source.rows(self.inputs), self.centre, self.scale)
        return _products(standard, self.factors)

    def __call__(self, source: Source) -> Array:
        return self.coefficients @ self.terms(source)

    def covers(self, source: Source) -> Array:
        """Tell whether each point's leverage is one that a training point could have had."""
        return ((self.inverse_root @ self.terms(source)) ** 2).sum(axis=0) < _MOST_LEVERAGE


def added(regressions: list[Regression], source: Source) -> Array:
    first, *more = (regression(source) for regression in regressions)
    return sum(more, first)


def _standardised(variables: Array, centre: Array, scale: Array) -> Array:
    """Put a row of ones on top of the variables, which have unit spread."""
    standard = np.ones((len(scale) + 1, variables.shape[1]), np.float32)
    np.divide(variables - centre[:, None], scale[:, None], out=standard[1:])
    return standard


def _products(standard: Array, factors: Array) -> Array:
    terms = standard[factors[0]]
    for rows in factors[1:]:
        first = len(rows) - np.count_nonzero(rows)
        terms[first:] *= standard[rows[first:]]
    return terms


Term = tuple[int, ...]


def _as_factors(terms: list[Term], degree: int) -> Array:
    return np.array([term + (0,) * (degree - len(term)) for term in terms]).T


def _select(
    standard: Array, varying: list[int], outputs: Array, weights: Array, size: int, degree: int
) -> list[Term]:
    """Choose terms by orthogonal least squares (Chen, Billings & Luo 1989), in rounds.

    A round's candidates are the linear and quadratic terms, and each chosen one times a variable.
    """

    def values(terms: list[Term]) -> Array:
        return _products(standard, _as_factors(terms, degree)) * weights.astype(np.float32)

    chosen: list[Term] = [()]
    basis = (weights / np.linalg.norm(weights))[None]
    while (wanted := min(size - len(chosen), max(_LEAST_ROUND, int(_GROWTH * len(chosen))))) > 0:
        residuals = outputs - (outputs @ basis.T) @ basis
        residuals = np.linalg.eigh(residuals @ residuals.T)[1][:, -_DIRECTIONS:].T @ residuals
        parents = [term for term in (*chosen, *zip(varying)) if len(term) < degree]
        children = {tuple(sorted((*term, row))) for term in parents for row in varying}
        pool = sorted(children.difference(chosen), key=lambda term: (len(term), term))
        if not pool:
            break
        rough = basis.astype(np.float32), residuals.astype(np.float32)
        gains = np.concatenate([_gains(values(pool[b]), *rough) for b in blocks(len(pool), 256)])
        shortlist = [pool[i] for i in np.sort(np.argsort(-gains)[: _SHORTLIST * wanted])]
        picked, directions = _pick(values(shortlist).astype(float), basis, residuals, wanted)
        if not picked:
            break
        chosen, basis = chosen + [shortlist[i] for i in picked], np.vstack([basis, directions])
    return chosen


def _gains(terms: Array, basis: Array, residuals: Array) -> Array:
    """Estimate the squared error that each term would remove, in single precision."""
    lengths, known = np.square(terms).sum(axis=1), np.square(terms @ basis.T).sum(axis=1)
    removed = np.square(terms @ residuals.T).sum(axis=1)
    return removed / (np.abs(lengths - known) + 1e-5 * lengths + 1e-30)


def _pick(terms: Array, basis: Array, residuals: Array, count: int) -> tuple[list[int], Array]:
    """Take the best terms one by one, and give the directions that they add to the basis."""
    # The floor keeps out terms that differ from chosen ones by rounding alone.
    floor = 1e-6 * np.square(terms).sum(axis=1)
    terms = terms - (terms @ basis.T) @ basis
    gram, overlaps, picked = terms @ terms.T, terms @ residuals.T, []
    for _ in range(count):
        lengths = gram.diagonal()
        gains = np.square(overlaps).sum(axis=1) * (lengths > floor) / (np.abs(lengths) + 1e-300)
        if gains.max() <= 0:
            break
        picked.append(best := int(gains.argmax()))
        along = gram[best] / lengths[best]
        overlaps, gram = (
            overlaps - np.outer(along, overlaps[best]),
            gram - np.outer(along, gram[best]),
        )
    return picked, np.linalg.qr(terms[picked].T)[0].T
