"""Minimise chi^2 over a prior, from many starts at once and with any parameters held.

The method is Levenberg and Marquardt's. Gradients are differences of chi^2 itself. The curvature
is Gauss and Newton's if the objective has residuals, and is otherwise learned by BFGS. All the
starts share each call of the objective, so a batched likelihood is called twice a step.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.inference.objective import Objective
from wzgrid.inference.search_space import SearchSpace

_DAMPINGS = np.array([0.06, 0.4, 2.5, 25.0])
"""Each step tries these multiples of the last damping that served."""
_LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1e3
_DIFFERENCE = 0.03
"""The step of the derivatives: far above the rounding of single precision."""
_SETTLED, _MOST_STEPS = 1e-3, 40
_RANGE_MARGIN, _RANGE_STIFFNESS = 0.005, 50.0
"""A derived parameter meets a spring this far inside its range, in its standard deviations."""
_EDGE_MARGIN, _EDGE_STIFFNESS = 3e-4, 1e3
"""The same for the edge of a model's restriction, in the search space's units."""
_LEAST_COSINE = 0.02
"""Between a step and its change of the gradient. Below this, the change is taken for noise."""


def minimise(
    objective: Objective,
    space: SearchSpace,
    starts: Parameters,
    held: Collection[str] = (),
    cuts: Sequence[tuple[int, int]] = (),
) -> tuple[Parameters, Array]:
    """The local minimum below each start, and its chi^2, which is infinite outside the prior.

    The `held` parameters keep their starting values, which may differ from start to start.
    Each of the `cuts` is a number of steps, and how many of the best starts go on after it.
    """
    descents = _Descents(objective, space, starts, held)
    survivors = dict(cuts)
    for step in range(_MOST_STEPS):
        if step in survivors:
            descents.keep_best(survivors[step])
        if not descents.moving.any():
            break
        descents.step()
    return space.points(descents.x), descents.chi2_inside()


class _Values(NamedTuple):
    """Views of the last axis of an array of values, or of their derivatives."""

    chi2: Array
    excess: Array
    """How far each end of a derived range has its spring compressed; negative if it is slack."""
    residuals: Array


class _Quadratic(NamedTuple):
    """For each start, half of chi^2's derivatives, and the springs as linear functions."""

    gradient: Array
    hessian: Array
    excess: Array
    excess_slopes: Array
    """(starts, parameters, springs)"""


class _Descents:
    def __init__(
        self, objective: Objective, space: SearchSpace, starts: Parameters, held: Collection[str]
    ) -> None:
        self._objective, self._space = objective, space
        self._held = np.array([name in held for name in space.prior.names])
        self.x = space.coordinates(starts)
        self._values = self._evaluate(self.x)
        self.moving = np.isfinite(self._merit(self._values)) & ~self._held.all()
        self._damping = np.ones(len(self.x))
        self._learned = np.tile(space.metric, (len(self.x), 1, 1))
        self._last_x, self._last_slope = self.x.copy(), np.zeros(self.x.shape)

    def _evaluate(self, x: Array) -> Array:
        found = self._objective(self._space.points(x))
        springs = []
        for name, width in self._space.derived_widths.items():
            (low, high), value = self._space.prior.derived_ranges[name], found.parameters[name]
            beyond = np.array([low - value, value - high]) / width
            springs.append(_RANGE_STIFFNESS * (beyond + _RANGE_MARGIN))
        rows = np.vstack([found.chi2, *springs, *found.residuals])
        rows[:, ~np.isfinite(rows).all(axis=0)] = np.inf
        return rows.T.reshape(*x.shape[:-1], -1)

    def _split(self, values: Array) -> _Values:
        end = 1 + 2 * len(self._space.derived_widths)
        return _Values(values[..., 0], values[..., 1:end], values[..., end:])

    def _merit(self, values: Array) -> Array:
        found = self._split(values)
        return found.chi2 + (np.maximum(found.excess, 0) ** 2).sum(axis=-1)

    def chi2_inside(self) -> Array:
        found = self._split(self._values)
        inside = (found.excess <= _RANGE_STIFFNESS * _RANGE_MARGIN).all(axis=-1)
        return np.where(inside, found.chi2, np.inf)

    def keep_best(self, count: int) -> None:
        self.moving[np.argsort(self._merit(self._values))[count:]] = False

    def _slopes(self, rows: Array) -> Array:
        """(starts, parameters, values), by differences that are one-sided beside any wall."""
        x, free = self.x[rows, None], ~self._held
        axes = np.eye(len(free))[free]
        sides = np.clip([x + _DIFFERENCE * axes, x - _DIFFERENCE * axes], *self._space.box)
        values = self._evaluate(sides)
        possible = np.isfinite(values[..., :1])
        rise = np.subtract(*np.where(possible, values, self._values[rows, None]))
        run = np.subtract(*(possible * (sides - x).sum(axis=-1, keepdims=True)))
        slopes = np.zeros((len(rows), len(free), values.shape[-1]))
        slopes[:, free] = rise / np.where(run > 0, run, np.inf)
        return slopes

    def _learn(self, rows: Array, slope: Array) -> Array:
        """The curvature after the BFGS update for the last step. At first it is the posterior's."""
        step, change = self.x[rows] - self._last_x[rows], slope - self._last_slope[rows]
        self._last_x[rows], self._last_slope[rows] = self.x[rows], slope
        overlap = np.vecdot(step, change)
        sizes = np.vecdot(step @ self._space.metric, step)
        sizes *= np.vecdot(np.linalg.solve(self._space.metric, change.T).T, change)
        for row, s, y, sy, size in zip(rows, step, change, overlap, sizes, strict=True):
            if sy > _LEAST_COSINE * np.sqrt(size):
                expected = self._learned[row] @ s
                old = np.outer(expected, expected) / (s @ expected)
                self._learned[row] += np.outer(y, y) / sy - old
        return self._learned[rows]

    def _quadratic(self, rows: Array) -> _Quadratic:
        slopes = self._split(self._slopes(rows))
        if slopes.residuals.size:
            hessian = slopes.residuals @ slopes.residuals.mT
        else:
            hessian = self._learn(rows, slopes.chi2 / 2)
        excess = self._split(self._values[rows]).excess
        return _Quadratic(slopes.chi2 / 2, hessian, excess, slopes.excess)

    def _trials(self, x: Array, model: _Quadratic, dampings: Array, held: Array) -> Array:
        """(dampings, starts, parameters): the minima of the damped models, inside the box.

        A coordinate that would leave the box stops at its face, a spring that would be touched
        takes hold, and the step is solved for again.
        """
        low, high = self._space.box
        damped = model.hessian + dampings[..., None, None] * self._space.metric
        pressing = np.broadcast_to(model.excess > 0, (*dampings.shape, model.excess.shape[1]))
        pushed = model.gradient + np.vecdot(model.excess_slopes, model.excess.clip(0)[:, None])
        step = np.zeros(damped.shape[:-1])
        held = np.broadcast_to(held | np.where(pushed > 0, x == low, x == high), step.shape)
        for _ in range(3):
            springs = model.excess_slopes * pressing[..., None, :]
            matrix = damped + springs @ springs.mT
            force = -model.gradient - np.vecdot(springs, model.excess[:, None])
            system = np.where(held[..., None], np.eye(len(low)), matrix)
            step = np.linalg.solve(system, np.where(held, step, force)[..., None])[..., 0]
            trials = np.clip(x + step, low, high)
            stopped, step = trials != x + step, trials - x
            touched = model.excess + np.vecdot(model.excess_slopes.mT, step[..., None, :]) > 0
            if not ((stopped & ~held).any() or (touched & ~pressing).any()):
                break
            held, pressing = held | stopped, pressing | touched
        return np.where(trials < low + 1e-9, low, np.where(trials > high - 1e-9, high, trials))

    def _sliding_trials(self, x: Array, model: _Quadratic, dampings: Array) -> Array:
        """Trials along the edge of the model's restriction, and then some that stay where it is.

        The latter serve in a corner, where no one plane is the edge.
        """
        normals = self._space.edge_normals(x)
        distance = 1 / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
        outwards = normals * distance * ~self._held
        walled = model._replace(
            excess=np.hstack([model.excess, _EDGE_STIFFNESS * (_EDGE_MARGIN - distance)]),
            excess_slopes=np.dstack([model.excess_slopes, _EDGE_STIFFNESS * outwards]),
        )
        along = self._space.retreated(self._trials(x, walled, dampings, self._held), outwards)
        return np.vstack([along, self._trials(x, model, dampings, self._held | (normals != 0))])

    def step(self) -> None:
        rows = np.flatnonzero(self.moving)
        x, each = self.x[rows], np.arange(len(rows))
        model, dampings = self._quadratic(rows), self._damping[rows] * _DAMPINGS[:, None]
        trials = self._trials(x, model, dampings, self._held)
        if self._space.prior.dark_energy.restriction and not self._space.allows(trials).all():
            trials = np.vstack([trials, self._sliding_trials(x, model, dampings)])
        values = self._evaluate(trials)
        best = self._merit(values).argmin(axis=0)
        gain = self._merit(self._values[rows]) - self._merit(values[best, each])
        better = gain > 0
        self.x[rows[better]] = trials[best, each][better]
        self._values[rows[better]] = values[best, each][better]
        damping = np.where(better, dampings[best % len(_DAMPINGS), each], 30 * dampings[-1])
        self._damping[rows] = np.maximum(damping, _LEAST_DAMPING)
        self.moving[rows] = np.where(better, gain > _SETTLED, damping < _MOST_DAMPING)
