"""Distributions of one quantity at each redshift, on bins that each row chooses for itself.

A row's bins run from its lowest sample to its highest, so nothing falls outside them. They are
even in ln(1 + |x - median| / width), which resolves a narrow band and an unbounded tail alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.fft import dct, idct

from wzgrid.core.arrays import Array

EXACT = 1e-7
"""A value this near to zero is LCDM's: w + 1 and ln(rho / rho_0) are both zero there."""
_LEAST_WIDTH = 1e-6
_PILOT = 256
"""Samples that set a row's median and width."""


def row_interp(x: Array, known_x: Array, known_y: Array) -> Array:
    """`np.interp` on each row; `x` may be one row for all."""
    x = np.broadcast_to(x, (len(known_x), np.shape(x)[-1]))
    return np.array([*map(np.interp, *(part.astype(float) for part in (x, known_x, known_y)))])


def _squashed(u: Array) -> Array:
    size = np.abs(u)
    size += 1
    return np.copysign(np.log(size, out=size), u, out=size)


def _accumulated(mass: Array) -> Array:
    return np.pad(mass.cumsum(axis=1), ((0, 0), (1, 0))).astype(np.float32)


def histograms(
    values: Array, bins: int, weights: Array, *others: Array, least_atom: float = 0.0
) -> list["Histogram"]:
    """Of (rows, N) values: one for `weights`, and one on the same bins for each of `others`.

    Samples at zero that weigh under `least_atom` together are there by chance, and are no atom.
    """
    values = np.ascontiguousarray(values, np.float32)
    levels = (np.arange(_PILOT) + 0.5) / _PILOT * weights.sum()
    pilot = np.sort(values[:, weights.cumsum().searchsorted(levels)], axis=1)
    low, high, centre = values.min(axis=1), values.max(axis=1), pilot[:, _PILOT // 2]
    width = pilot[:, -_PILOT // 6] - pilot[:, _PILOT // 6]
    width = np.maximum(np.where(width > 0, width, high - low), _LEAST_WIDTH)
    start, end = _squashed((np.array([low, high]) - centre) / width)
    step = np.maximum((end - start) / bins, _LEAST_WIDTH)
    # The bin after the last takes what lies at zero.
    mass = np.empty((1 + len(others), len(values), bins + 1))
    for i, row in enumerate(values):
        # A w that is constant, or constant in bins, repeats its rows.
        if i and low[i] == low[i - 1] and np.array_equal(row, values[i - 1]):
            mass[:, i] = mass[:, i - 1]
            continue
        position = (_squashed((row - centre[i]) / width[i]) - start[i]) / step[i]
        index = np.minimum(position, bins - 1, out=position).astype(np.intp)
        if weights[at_zero := np.abs(row) < EXACT].sum() > least_atom:
            index[at_zero] = bins
        mass[:, i] = [np.bincount(index, each, bins + 1) for each in (weights, *others)]
    even = np.linspace(start, end, bins + 1, axis=1, dtype=float)
    edges = centre[:, None] + width[:, None] * np.copysign(np.expm1(np.abs(even)), even)
    edges = edges.clip(low[:, None], high[:, None]).astype(np.float32)
    edges[:, 0], edges[:, -1] = low, high
    return [Histogram(edges, _accumulated(each[:, :-1]), each[:, -1]) for each in mass]


@dataclass(frozen=True)
class Histogram:
    edges: Array
    """(rows, bins + 1). Where the quantity is held fixed, they all coincide."""
    cumulative: Array
    """The weight below each edge, without the atom."""
    atom: Array
    """(rows,): the weight at exactly zero."""

    def packed(self) -> Array:
        return np.column_stack([self.edges, self.cumulative, self.atom]).astype(np.float32)

    @classmethod
    def unpacked(cls, columns: Array) -> Self:
        edges, cumulative = np.hsplit(columns[:, :-1], 2)
        return cls(edges, cumulative, columns[:, -1].astype(float))

    @property
    def mass(self) -> Array:
        """The weight of each row without its atom."""
        return self.cumulative[:, -1].astype(float)

    def below(self, x: Array) -> Array:
        return row_interp(x, self.edges, self.cumulative)

    def within(self, edges: Array) -> Array:
        return np.diff(self.below(edges), axis=1)

    def quantiles(self, levels: Array | list[float]) -> Array:
        """(levels, rows), with the atom."""
        atom, wanted = self.atom[:, None], np.outer(self.mass + self.atom, levels)
        past = wanted - self.below(np.zeros(1))
        found = row_interp(wanted - atom * (past > 0), self.cumulative, self.edges)
        return np.where((past > 0) & (past <= atom), 0.0, found).T

    def window(self) -> tuple[Array, Array]:
        """Each row's range without its atom and far tails: 6 sigma each way for a Gaussian."""
        low, high = replace(self, atom=np.zeros_like(self.atom)).quantiles([0.025, 0.975])
        first, last = self.edges[:, [0, -1]].T
        return np.maximum(2 * low - high, first), np.minimum(2 * high - low, last)

    def smoothed(self, size: float) -> Self:
        """Under a Gaussian of Scott's width for `size` samples, reflected at the window's ends.

        So nothing leaks past a prior's edge. The first and last bins hold the far tails.
        """
        bins = self.edges.shape[1] - 1
        even = np.linspace(*self.window(), bins + 1, axis=1)
        below = self.below(even)
        mass, position = np.diff(below, axis=1), np.arange(bins)
        share = mass / np.maximum(mass.sum(axis=1, keepdims=True), 1e-300)
        spread = np.sqrt(np.maximum(share @ position**2 - (share @ position) ** 2, 0))
        kernel = np.exp(-0.5 * np.outer(spread * size**-0.2, np.pi * position / bins) ** 2)
        smooth = below[:, :1] + _accumulated(np.maximum(idct(dct(mass) * kernel), 0))
        edges = np.hstack([self.edges[:, :1], even, self.edges[:, -1:]])
        cumulative = np.hstack([self.cumulative[:, :1], smooth, self.cumulative[:, -1:]])
        cumulative = np.maximum.accumulate(cumulative, axis=1)
        return type(self)(edges.astype(np.float32), cumulative.astype(np.float32), self.atom)

    @classmethod
    def mix(cls, parts: list[Self], shares: Array, edges: Array | None = None) -> Self:
        """The weighted sum, by default on bins that are dense wherever a part's are."""
        edges = _pooled_edges(parts, shares) if edges is None else edges
        cumulative, atom = np.zeros(edges.shape), np.zeros(len(edges))
        for share, part in zip(shares, parts, strict=True):
            cumulative += share * part.below(edges)
            atom += share * part.atom
        cumulative[:, 0] = 0
        return cls(edges, cumulative, atom)


def _pooled_edges(parts: Sequence[Histogram], shares: Array) -> Array:
    size = max(part.edges.shape[1] for part in parts)
    pool = np.hstack([part.edges for part in parts])
    # The root leaves a part with a small share enough bins for the tails that it makes.
    claims = [np.sqrt(share * part.mass + 1e-12) for share, part in zip(shares, parts, strict=True)]
    claim = np.repeat(np.transpose(claims), [part.edges.shape[1] for part in parts], axis=1)
    order = pool.argsort(axis=1, kind="stable")
    pool, claim = (np.take_along_axis(x, order, axis=1) for x in (pool, claim))
    rank = claim.cumsum(axis=1) / claim.sum(axis=1, keepdims=True)
    # Every edge is one of the parts', so that few bins straddle the end of a prior.
    picks = np.array([row.searchsorted(np.linspace(0, 1, 2 * size)) for row in rank])
    picks[:, -1] = pool.shape[1] - 1
    return np.take_along_axis(pool, picks, axis=1)
