"""Levenberg-Marquardt descents from many starts at once, inside the unit cube."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wzgrid.core.arrays import Array

Objective = Callable[[Array], tuple[Array, Array]]
"""chi^2 at the columns, and residuals whose squares have about the same curvature."""

_DAMPINGS = np.array([0.06, 0.4, 2.5, 25.0])
_DIFFERENCE = 0.03
"""The step of the derivatives, in widths of the posterior with the other coordinates held."""
_SETTLED, _MOST_DAMPING = 1e-3, 1e3


@dataclass
class Descents:
    objective: Objective
    metric: Array
    """The posterior's inverse covariance, which stands in for any curvature that is missing."""
    x: Array
    """(starts, dimensions)"""

    def __post_init__(self) -> None:
        self.chi2, self._damping = self.objective(self.x.T)[0], np.ones(len(self.x))
        self._moving = np.isfinite(self.chi2)

    def keep_best(self, count: int) -> None:
        self._moving[np.argsort(self.chi2)[count:]] = False

    def descend(self, steps: int) -> None:
        for _ in range(steps):
            if len(rows := np.flatnonzero(self._moving)):
                self._step(rows)

    def _derivatives(self, x: Array) -> tuple[Array, Array]:
        """Half of chi^2's gradient and Hessian."""
        count, size = x.shape
        offsets = np.diag(_DIFFERENCE / np.sqrt(np.diag(self.metric)))
        sides = np.clip([x[:, None] + offsets, x[:, None] - offsets], 0, 1)
        spans = np.einsum("sii->si", sides[0] - sides[1])
        chi2, residuals = self.objective(sides.reshape(-1, size).T)
        with np.errstate(invalid="ignore"):
            gradient = np.subtract(*chi2.reshape(2, count, size)) / spans / 2
            slopes = np.subtract(*residuals.T.reshape(2, count, size, -1)) / spans[..., None]
        known = np.isfinite(gradient)
        slopes = np.where(known[..., None], slopes, 0)
        return np.where(known, gradient, 0), slopes @ slopes.swapaxes(1, 2)

    def _step(self, rows: Array) -> None:
        x, each = self.x[rows], np.arange(len(rows))
        gradient, hessian = self._derivatives(x)
        dampings = self._damping[rows] * _DAMPINGS[:, None]
        matrices = hessian + dampings[..., None, None] * self.metric
        # Coordinates that would leave the cube stop at its face, and the others adjust to that.
        held = np.broadcast_to(np.where(gradient > 0, x == 0, x == 1), matrices.shape[:-1])
        step = np.zeros(held.shape)
        for _ in range(2):
            system = np.where(held[..., None], np.eye(x.shape[1]), matrices)
            step = np.linalg.solve(system, np.where(held, step, -gradient)[..., None])[..., 0]
            trials = np.clip(x + step, 0, 1)
            held, step = held | (trials != x + step), trials - x
        trials[trials < 1e-12], trials[trials > 1 - 1e-12] = 0, 1
        chi2 = self.objective(trials.reshape(-1, x.shape[1]).T)[0].reshape(dampings.shape)
        best = chi2.argmin(axis=0)
        gain = self.chi2[rows] - chi2[best, each]
        better = gain > 0
        self.x[rows[better]] = trials[best, each][better]
        self.chi2[rows[better]] = chi2[best, each][better]
        self._damping[rows] = np.where(better, dampings[best, each], 30 * dampings[-1]).clip(1e-4)
        self._moving[rows] = np.where(better, gain > _SETTLED, self._damping[rows] < _MOST_DAMPING)
