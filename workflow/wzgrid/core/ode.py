"""A batch of ordinary differential equations, each solved with steps of its own.

scipy solves one system at a time, and would take a millisecond for each point.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, select

# Dormand and Prince's pair of orders 5 and 4.
_TIMES = np.array([1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])[:, None]
_STAGES = [
    np.array([1 / 5]),
    np.array([3 / 40, 9 / 40]),
    np.array([44 / 45, -56 / 15, 32 / 9]),
    np.array([19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729]),
    np.array([9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656]),
    np.array([35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84]),
]
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
MOST_STEPS, _LEAST_STEP = 3000, 1e-9


class Equations(ABC):
    """dy/dx for y of the shape (variables, N). `held` has an array of length N for each name."""

    @abstractmethod
    def forcing(self, x: Array, held: Parameters) -> Array:
        """Work out, for several rows of x at once, what the slopes need that depends on x alone."""

    @abstractmethod
    def slopes(self, forcing: Array, y: Array, held: Parameters, out: Array) -> None: ...

    @abstractmethod
    def error(self, errors: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        """Measure a step's errors against the tolerance."""

    @abstractmethod
    def longest_step(self, x: Array) -> Array: ...

    @abstractmethod
    def finished(self, x: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        """Say which solutions end here. It may keep notes in `held`."""


@dataclass(frozen=True)
class Paths:
    """The nodes of N solutions in flat arrays, ordered by solution and then by x."""

    owner: Array
    x: Array
    values: Array
    """(quantities, nodes)"""
    slopes: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        owner, *rest = (
            np.concatenate(x, axis=-1) for x in zip(*(p.arrays for p in parts), strict=True)
        )
        return cls(owner, *rest).nodes(owner.argsort(kind="stable"))

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.owner, self.x, self.values, self.slopes

    def nodes(self, picked: Array) -> Self:
        return type(self)(*(array[..., picked] for array in self.arrays))

    @cached_property
    def first(self) -> Array:
        """The index of each solution's first node."""
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    @cached_property
    def last(self) -> Array:
        return np.append(self.first[1:], len(self.x)) - 1

    @cached_property
    def widths(self) -> Array:
        """From each node to the next. After a solution's last it is zero."""
        widths = np.diff(self.x, append=0)
        widths[self.last] = 0
        return widths

    @cached_property
    def cubics(self) -> Array:
        """(quantities, 4, nodes): Hermite's cubic on each interval, in the share of it passed."""
        rise = np.diff(self.values, append=0) * (self.widths > 0)
        start, end = self.slopes * self.widths, np.roll(self.slopes, -1, axis=1) * self.widths
        return np.stack([self.values, start, 3 * rise - 2 * start - end, start + end - 2 * rise], 1)

    def at(self, x: Array, quantities: tuple[int, ...], precision: type = float) -> list[Array]:
        """Interpolate to rising x, as (len(x), N). Beyond its ends a solution is constant."""
        size = len(self.first)
        passed = np.bincount(x.searchsorted(self.x) * size + self.owner, None, (len(x) + 1) * size)
        node = passed.reshape(-1, size)[:-1].cumsum(axis=0)
        node = np.maximum(node, 1, out=node) + (self.first - 1)
        scale = 1 / np.where(self.widths > 0, self.widths, np.inf)
        share = x.astype(precision)[:, None] - self.x.astype(precision).take(node)
        share *= scale.astype(precision).take(node)
        np.maximum(share, 0, out=share)
        return [
            cubic(self.cubics[q].astype(precision).take(node, axis=1), share) for q in quantities
        ]


def cubic(coefficients: Array, t: Array) -> Array:
    total = coefficients[3] * t
    for coefficient in coefficients[2:0:-1]:
        total += coefficient
        total *= t
    total += coefficients[0]
    return total


def solve(equations: Equations, x: Array, y: Array, held: Parameters) -> tuple[Paths, Array]:
    """Integrate towards larger x. Also say which solutions stalled before they were finished."""
    rows, stalled = np.arange(len(x)), np.zeros(len(x), bool)
    slopes, step = np.empty_like(y), equations.longest_step(x)
    with np.errstate(all="ignore"):
        equations.slopes(equations.forcing(x[None], held)[..., 0, :], y, held, slopes)
        parts = [Paths(rows, x, y, slopes)]
        for _ in range(MOST_STEPS):
            stages = np.empty((len(_ERROR), *y.shape))
            flat, stages[0] = stages.reshape(len(stages), -1), slopes
            forcing = equations.forcing(x + _TIMES * step, held)
            for k, weights in enumerate(_STAGES, start=1):
                trial = (weights @ flat[:k]).reshape(y.shape)
                trial *= step
                trial += y
                equations.slopes(forcing[..., k - 1, :], trial, held, stages[k])
            errors = (_ERROR @ flat).reshape(y.shape) * step
            error = equations.error(errors, trial, stages[-1], held)
            taken = error < 1
            x = np.where(taken, x + step, x)
            y, slopes = np.where(taken, trial, y), np.where(taken, stages[-1], slopes)
            parts.append(Paths(rows, x, y, slopes).nodes(taken))
            # fmax, since a step whose error is not finite must shrink.
            growth = np.minimum(np.fmax(0.85 * error**-0.2, 0.2), 4)
            step = np.minimum(step * growth, equations.longest_step(x))
            ended = equations.finished(x, y, slopes, held)
            stalled[rows] = ~ended & (step < _LEAST_STEP)
            going = ~ended & (step >= _LEAST_STEP)
            if not going.all():
                rows, x, y, slopes, step = (a[..., going] for a in (rows, x, y, slopes, step))
                held = select(held, going)
            if not len(rows):
                break
    stalled[rows] = True
    return Paths.joined(parts), stalled
