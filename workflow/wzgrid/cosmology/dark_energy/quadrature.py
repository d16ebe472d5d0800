"""ln rho = 3 int (1 + w) dx for a batch of curves, where x = ln(1 + z).

All curves share some panels, on each of which w is taken for a polynomial, so that the integral
is one matrix product. A panel on which one curve has a step or a spike is divided for it alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import legendre, polynomial

from wzgrid.core.arrays import Array

Curves = Callable[[Array, Array | slice], Array]
"""w at x, which is a column or has a column for each of the curves that are picked."""

END = float(np.log(1e9))
"""Beyond this CAMB does not follow dark energy."""
_ROOTS, _HALVINGS = np.array([0, 0.5, 1.5, 3.5, 7.5, END]), np.array([6, 6, 3, 1, 0])
"""The widest panels, and how often each may be halved for all curves."""
_ROUGH_SHARE = 0.15
"""A panel that more of a prior's curves would divide is halved for all."""
_PARTS, _DEGREE = 4, 8
# Lobatto's nodes include the ends, so that no step can hide beside one.
_NODES = np.r_[0, (1 + legendre.Legendre.basis(_DEGREE).deriv().roots().real) / 2, 1]
_ANTIDERIVATIVE = polynomial.polyint(np.linalg.inv(polynomial.polyvander(_NODES - 0.5, _DEGREE)))
_ANTIDERIVATIVE[0] = -polynomial.polyval(-0.5, _ANTIDERIVATIVE)
"""From values at the nodes to the running integral, in powers of the offset from the middle."""
_STEP_ERROR = 0.15
"""The error that a step leaves in a panel's mean, over its two highest Legendre coefficients."""
_MEASURES = np.linalg.inv(legendre.legvander(2 * _NODES - 1, _DEGREE))[[0, -2, -1]]


class Effort(NamedTuple):
    tolerance: float
    """On a panel's part of ln rho, times dark energy's share of the density."""
    least_share: float
    divisions: int
    most_panels: int
    """Divided at a time for one curve, from the lowest redshift. It bounds time and memory."""


SINGLE, DOUBLE = Effort(2e-4, 0.0, 6, 6), Effort(1e-6, 1e-2, 10, 32)


def _at_nodes(curves: Curves, edges: Array) -> Array:
    """(panels, nodes, N): the integrand."""
    x = edges[:-1, None] + np.diff(edges)[:, None] * _NODES
    slopes = curves(x.reshape(-1, 1), slice(None)) + 1
    slopes *= 3
    return slopes.reshape(*x.shape, -1)


def _measured(slopes: Array, widths: Array) -> tuple[Array, Array]:
    """Each panel's integral, and a bound on its error."""
    mean, odd, even = (_MEASURES.astype(slopes.dtype) @ slopes).swapaxes(0, 1)
    widths = widths.astype(slopes.dtype)
    return mean * widths, (np.abs(odd) + np.abs(even)) * (_STEP_ERROR * widths)


def _allowed(integrals: Array, edges: Array, effort: Effort) -> Array:
    """The error that a panel may have: it matters as far as dark energy does, then or earlier."""
    logs = np.zeros((len(edges), integrals.shape[1]), integrals.dtype)
    for k, width in enumerate(np.diff(edges).tolist()):
        logs[k + 1] = logs[k] + integrals[k] - 3 * width
    for k in reversed(range(len(integrals))):
        np.maximum(logs[k], logs[k + 1], out=logs[k])
    return effort.tolerance / (np.exp(logs[:-1].clip(-30, 0)) + effort.least_share)


def shared_edges(curves: Curves) -> Array:
    """The panels that serve these curves best, which should be a fair draw from the prior."""
    levels = []
    for halving in range(_HALVINGS.max() + 1):
        position = np.arange((len(_ROOTS) - 1) * 2**halving + 1) / 2**halving
        edges = np.interp(position, np.arange(len(_ROOTS)), _ROOTS)
        levels.append((edges, *_measured(_at_nodes(curves, edges), np.diff(edges)[:, None])))
    finest_edges, finest, _ = levels[-1]
    finest_allowed = _allowed(finest, finest_edges, SINGLE)
    deceived = np.zeros(len(_ROOTS) - 1, bool)
    halved = []
    for edges, integrals, errors in reversed(levels[:-1]):
        allowed = finest_allowed[:: len(finest) // len(integrals)]
        truth = finest.reshape(len(integrals), -1, finest.shape[1]).sum(axis=1)
        rough = errors > allowed
        # A spike that fell between the nodes here could do so on any panel nearby.
        missed = ~rough & (np.abs(integrals - truth) > 3 * allowed)
        deceived |= missed.reshape(len(deceived), -1).any(axis=1)
        wanted = deceived.repeat(len(integrals) // len(deceived))
        halved.append((edges, wanted | (rough.mean(axis=1) > _ROUGH_SHARE)))
    found, reached = [_ROOTS], np.ones(len(deceived), bool)
    for halving, (edges, wanted) in enumerate(reversed(halved)):
        reached &= (halving < _HALVINGS).repeat(2**halving)
        found.append((edges[:-1] + edges[1:])[reached & wanted] / 2)
        reached = (reached & wanted).repeat(2)
    return np.sort(np.concatenate(found))


@lru_cache(16)
def _weights(edges: bytes, x: bytes, precision: np.dtype) -> Array:
    ends = np.frombuffer(edges)
    offsets = ((np.frombuffer(x)[:, None] - ends[:-1]) / np.diff(ends)).clip(0, 1) - 0.5
    weights = (
        polynomial.polyvander(offsets, _DEGREE + 1) @ _ANTIDERIVATIVE * (offsets > -0.5)[..., None]
    )
    return (
        (weights * np.diff(ends)[:, None])
        .reshape(len(offsets), ends[1:].size * len(_NODES))
        .astype(precision)
    )


class _Pieces(NamedTuple):
    """Panels of single curves."""

    owner: Array
    low: Array
    width: Array
    integral: Array
    slopes: Array
    """(pieces, nodes)"""


def _divided(
    curves: Curves, owner: Array, low: Array, width: Array, allowed: Array, effort: Effort
) -> _Pieces:
    """Smooth pieces that cover these panels, which are ordered by curve and then by redshift."""
    inner = ((np.arange(_PARTS)[:, None] + _NODES) / _PARTS).reshape(-1, 1).astype(allowed.dtype)
    found = []
    for left in reversed(range(effort.divisions)):
        x = low.astype(inner.dtype) + width.astype(inner.dtype) * inner
        slopes = (3 * (1 + curves(x, owner))).reshape(_PARTS, len(_NODES), -1)
        width = width / _PARTS
        integrals, errors = _measured(slopes, width)
        panel, part = np.nonzero((errors > allowed).T & (left > 0))
        first = np.arange(len(panel)) - owner[panel].searchsorted(owner[panel]) < effort.most_panels
        panel, part = panel[first], part[first]
        smooth = np.ones(errors.shape, bool)
        smooth[part, panel] = False
        j, i = np.nonzero(smooth)
        found.append((owner[i], low[i] + j * width[i], width[i], integrals[j, i], slopes[j, :, i]))
        if not len(panel):
            break
        owner, width, allowed = owner[panel], width[panel], allowed[panel]
        low = low[panel] + part * width
    return _Pieces(*map(np.concatenate, zip(*found, strict=True)))


@dataclass(frozen=True)
class Integral:
    edges: Array
    slopes: Array
    """At the shared nodes, and zero on the panels that `pieces` cover."""
    pieces: _Pieces | None

    @classmethod
    def of(cls, curves: Curves, edges: Array, effort: Effort) -> Self:
        slopes, widths, pieces = _at_nodes(curves, edges), np.diff(edges), None
        integrals, errors = _measured(slopes, widths[:, None])
        if (errors > effort.tolerance / 2).any():
            allowed = _allowed(integrals, edges, effort)
            owner, panel = np.nonzero((errors > allowed).T)
            if len(owner):
                slopes[panel, :, owner] = 0
                rough = owner, edges[panel], widths[panel], allowed[panel, owner]
                pieces = _divided(curves, *rough, effort)
        return cls(edges, slopes.reshape(-1, slopes.shape[2]), pieces)

    def up_to(self, x: Array) -> Array:
        """(len(x), N), for rising x."""
        weights = _weights(self.edges.tobytes(), x.astype(float).tobytes(), self.slopes.dtype)
        total, size = weights @ self.slopes, self.slopes.shape[1]
        if self.pieces:
            owner, low, width, integral, slopes = self.pieces
            first, past = x.searchsorted(low, "right"), x.searchsorted(low + width, "right")
            steps = np.bincount(past * size + owner, integral, (len(x) + 1) * size)
            total += np.tri(len(x), len(x) + 1, dtype=total.dtype) @ steps.reshape(-1, size).astype(
                total.dtype
            )
            piece = np.repeat(np.arange(len(owner)), past - first)
            row = (
                first[piece]
                + np.arange(len(piece))
                - (np.cumsum(past - first) - (past - first))[piece]
            )
            offsets = (x[row] - low[piece]) / width[piece] - 0.5
            partial = polynomial.polyval(offsets, _ANTIDERIVATIVE @ slopes[piece].T, tensor=False)
            total[row, owner[piece]] += partial * width[piece]
        return total
