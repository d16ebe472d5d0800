"""A map onto the unit cube under which a nodal posterior is nearly Gaussian.

Loose coordinates are squashed, so that a Gaussian does not spill over their edges. Those that
data hold tightly map linearly, about a mean that follows the loose ones.

Node amplitudes need more. Data fix a few smooth averages of w(z), and which amplitudes those
weigh depends on where the nodes lie: the posterior is a thin sheet that turns as they move, and
no small mixture follows it. So the averages are learned as Gaussian measurements, and each
amplitude in turn is placed by what they say of it, given the amplitudes before it and allowing
for those still to come. The map is exact whatever it learns: a poor fit only costs efficiency.
"""

from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from wzgrid.core.arrays import Array

_UNIFORM_VARIANCE = 1 / 12
SLOPE = np.sqrt(_UNIFORM_VARIANCE)
_LINEAR, _CUBIC = 0.7978845608, 0.0356774081
_NEARLY_ONE = 1 - 1e-14
_CAUTION, _LOOSEST, _FEW = np.array([0.3, 1.5, 3.0, 4.0]), 0.75, 5
"""What is added to the variances of the tightest averages: trusting them in full leaves holes.

Beyond a few amplitudes it fades, since the others can then make up for any one.
"""
_BLOCK, _RIDGE = 4096, 1e-3
_LEAST_SCALE = 0.02
"""Keeps a `Bend` finite where the coordinate that scales a slope is zero."""


class Target(Protocol):
    """A posterior on the unit cube."""

    loose: Array
    """For each coordinate, whether the posterior may spread over its whole range."""
    amplitudes: Array
    """The loose coordinates that `responses` weighs, if any; the responses ignore their values."""
    extents: Array
    """(2, coordinates): the centre and standard deviation of a Gaussian that covers the prior."""
    slopes: Array
    """(2, pairs): tight coordinates, and for each the one by which the data see it multiplied."""
    rugged: bool
    """Whether it may have many narrow modes, which must be searched for."""

    def evaluate(self, unit: Array) -> tuple[Array, Array]:
        """ln prior density and ln L at the columns of `unit`, which may lie off the cube."""

    def trends(self, unit: Array) -> Array:
        """Functions of the loose coordinates alone, which the tight ones may follow."""

    def responses(self, unit: Array) -> Array:
        """(averages, amplitudes, N): how much each amplitude counts in each average."""


def _log_slope(x: Array, tanh: Array) -> Array:
    slopes = (_LINEAR / 2 + 1.5 * _CUBIC * x * x) * (1 - tanh * tanh)
    return np.log(slopes, dtype=np.float32).sum(axis=0, dtype=float)


def _squash(x: Array) -> tuple[Array, Array]:
    """Nearly the normal CDF, with lighter tails and a closed inverse; and ln of its Jacobian."""
    tanh = np.tanh(x * (_LINEAR + _CUBIC * x * x)).clip(-_NEARLY_ONE, _NEARLY_ONE)
    return 0.5 + 0.5 * tanh, _log_slope(x, tanh)


def _unsquash(unit: Array) -> tuple[Array, Array]:
    tanh, scale = (
        np.clip(2 * unit - 1, -_NEARLY_ONE, _NEARLY_ONE),
        2 * np.sqrt(_LINEAR / (3 * _CUBIC)),
    )
    # Single precision is faster, and moves a density by parts in a million.
    inner = np.log((1 + tanh) / (1 - tanh), dtype=np.float32) * np.float32(1.5 / (_LINEAR * scale))
    x = scale * np.sinh(np.arcsinh(inner) / 3)
    return x, _log_slope(x, tanh)


@dataclass(frozen=True)
class Bend:
    """Divides each slope by a power of its scale, which turns a straight ridge into a hyperbola.

    A foreground amp (l / pivot)^n is nearly linear in amp and amp n, so those two are Gaussian.
    """

    target: Target
    centres: Array | float = 0.0
    """The typical ln of each scale."""
    powers: Array | float = 0.0

    @classmethod
    def fit(cls, target: Target, unit: Array, weights: Array) -> Self:
        """Learn from points whose weights sum to one. On the prior the powers are zero."""
        slopes, scales = np.log(np.abs(unit[target.slopes]) + _LEAST_SCALE)
        centres = (scales @ weights)[:, None]
        scales -= centres
        powers = -(slopes * scales) @ weights / (scales**2 @ weights + 1e-12)
        return cls(target, centres, powers.clip(0, 1)[:, None])

    def _log_factors(self, unit: Array) -> Array:
        scales = np.log(np.abs(unit[self.target.slopes[1]]) + _LEAST_SCALE)
        return self.powers * (self.centres - scales)

    def forward(self, unit: Array) -> None:
        """Bend these points in place."""
        unit[self.target.slopes[0]] *= np.exp(self._log_factors(unit))

    def inverse(self, unit: Array) -> tuple[Array, Array]:
        """Undo `forward`, and give ln of the factor by which that stretches volume."""
        logs, straight = self._log_factors(unit), unit.copy()
        straight[self.target.slopes[0]] /= np.exp(logs)
        return straight, logs.sum(axis=0)


@dataclass(frozen=True)
class Shear:
    """Moves the tight coordinates with the trends of the loose ones, and so keeps volumes."""

    target: Target
    pull: Array | None = None

    @classmethod
    def fit(cls, target: Target, unit: Array, weights: Array) -> tuple[Self, Array]:
        """Learn from points whose weights sum to one. Also gives their `shift`."""
        if target.loose.all() or not target.loose.any():
            return cls(target), np.zeros_like(unit)
        trends = target.trends(unit)
        weighted = (trends - (trends @ weights)[:, None]) * weights
        covariance = weighted @ trends.T
        covariance += np.diag(_RIDGE * np.diag(covariance) + 1e-12)
        pull = np.linalg.solve(covariance, weighted @ unit.T).T * ~target.loose[:, None]
        return cls(target, pull), pull @ trends

    def shift(self, unit: Array) -> Array:
        """It is the same before and after the move."""
        return np.zeros_like(unit) if self.pull is None else self.pull @ self.target.trends(unit)


@dataclass(frozen=True)
class Transport:
    target: Target
    measurements: Array = field(default_factory=lambda: np.empty((0, 0)))
    """Rows that combine the averages into independent measurements of unit error."""
    measured: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, target: Target, unit: Array, weights: Array) -> Self:
        """Learn from points whose weights sum to one."""
        if len(target.amplitudes):
            return cls(target, *_tightest_averages(target, unit, weights))
        return cls(target)

    def forward(self, x: Array) -> tuple[Array, Array]:
        """Points in the cube, and ln of the factor by which the map stretches volume there."""
        loose = self.target.loose
        unit = 0.5 + SLOPE * x
        unit[loose], log_slope = _squash(x[loose])
        return unit, self._place(unit, inverse=False) + self._plain_stretch(log_slope)

    def inverse(self, unit: Array) -> tuple[Array, Array]:
        """Undo `forward`, and give the same stretch."""
        loose, plain = self.target.loose, unit.copy()
        stretch = self._place(plain, inverse=True)
        x = (plain - 0.5) / SLOPE
        x[loose], log_slope = _unsquash(plain[loose])
        return x, stretch + self._plain_stretch(log_slope)

    def _plain_stretch(self, log_slope: Array) -> Array:
        return log_slope + np.log(SLOPE) * (~self.target.loose).sum()

    def _place(self, unit: Array, inverse: bool) -> Array:
        """Move the amplitudes, in place."""
        stretch, amplitudes = np.zeros(unit.shape[1]), self.target.amplitudes
        for start in range(0, unit.shape[1] if len(self.measured) else 0, _BLOCK):
            block = unit[:, start : start + _BLOCK]
            rows = np.tensordot(self.measurements, self.target.responses(block), 1).swapaxes(0, 1)
            block[amplitudes], stretch[start : start + _BLOCK] = _in_turn(
                block[amplitudes], rows, self.measured, inverse
            )
        return stretch


def _tightest_averages(target: Target, unit: Array, weights: Array) -> tuple[Array, Array]:
    """The measurements, and their values, that would shrink the prior to these points."""
    responses = target.responses(unit)
    scaled = (responses * np.sqrt(_UNIFORM_VARIANCE * weights)).reshape(len(responses), -1)
    prior_variance, axes = np.linalg.eigh(scaled @ scaled.T)
    usable = prior_variance > 1e-6 * prior_variance[-1]
    whitening = (axes[:, usable] / np.sqrt(prior_variance[usable])).T
    white = whitening @ np.einsum("kmn,mn->kn", responses, unit[target.amplitudes] - 0.5)
    mean = white @ weights
    covariance = ((white - mean[:, None]) * weights) @ white.T + 1e-10 * np.eye(len(white))
    shrinkage, directions = np.linalg.eigh(covariance)
    caution = 1 + _CAUTION * min(1, _FEW / len(target.amplitudes)) ** 2
    shrinkage = shrinkage[: len(caution)] * caution[: len(shrinkage)]
    tight = np.flatnonzero(shrinkage < _LOOSEST)
    rows = directions[:, tight].T * np.sqrt(1 / shrinkage[tight] - 1)[:, None]
    return rows @ whitening, rows @ mean / (1 - shrinkage[tight])


def _in_turn(given: Array, rows: Array, measured: Array, inverse: bool) -> tuple[Array, Array]:
    """Quantiles to amplitudes, or back, from the last node to the first.

    Each follows a logistic distribution cut to the cube, whose CDF and quantiles are closed forms.
    """
    size = given.shape[1]
    # The inverse covariance of the measurements' noise and of the amplitudes still to come.
    precision = np.repeat(np.eye(len(measured))[..., None], size, axis=2)
    gains, strengths = [], []
    for row in rows:
        gains.append(gain := np.einsum("ijn,jn->in", precision, row))
        strengths.append(strength := np.einsum("in,in->n", gain, row))
        precision -= gain[:, None] * (gain / (1 / _UNIFORM_VARIANCE + strength))
    left = np.repeat(measured[:, None], size, axis=1)
    moved, stretch = np.empty_like(given), np.zeros(size)
    for i in reversed(range(len(rows))):
        strength = np.maximum(strengths[i], 1e-3)
        rate = 0.8 * np.sqrt(strength)
        centre = rate * np.einsum("in,in->n", gains[i], left) / strength
        centre = np.clip(centre, -rate / 2 - 2, rate / 2 + 2) + rate / 2
        low = np.tanh(-centre)
        span = np.tanh(rate - centre) - low
        if inverse:
            tanh = np.tanh(rate * given[i] - centre)
            moved[i] = (tanh - low) / span
        else:
            tanh = np.clip(low + span * given[i], -_NEARLY_ONE, _NEARLY_ONE)
            moved[i] = np.clip((np.arctanh(tanh) + centre) / rate, 0, 1)
        stretch += np.log(span / (rate * np.maximum(1 - tanh * tanh, 1 - _NEARLY_ONE)))
        left -= rows[i] * ((given if inverse else moved)[i] - 0.5)
    return moved, stretch
