"""One history as the table that CAMB takes, whichever model made it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.dark_energy.history import FluidHistory, History

_FIRST_NODES = np.concatenate([np.arange(0, 2.5, 0.01), np.arange(2.5, 18.5, 0.05)])
_APPROACH = 2e-6 * 2.0 ** np.arange(13)
"""CAMB's spline rings at kinks and flattens at z = 0, so nodes close in on each."""
_MOST_BEND, _LEAST_STEP, _HALVINGS = 2e-4, 1e-5, 12
_LARGE_W = 10
"""Above this the bend is relative, or a w that grows with z would take millions of nodes."""
_LEAST_JUMP, _MOST_JUMPS = 1e-3, 50
_LEAST_THAW = 3e-6
_NEGLIGIBLE = -30
"""ln of a^3 rho_DE over today's. CAMB's density would underflow further on."""
_FIT_NODES = np.linspace(0, np.log(4), 25)[1:]


@dataclass(frozen=True)
class WTable(FluidHistory):
    """Linear in ln(1 + z) between the nodes, and constant after the last."""

    log_y: Array
    values: Array
    is_field: bool = False
    """Whether its perturbations are a scalar field's, and not CAMB's PPF."""

    @classmethod
    def of(cls, history: History) -> Self:
        """Of a batch of one."""
        return cls.sampling(lambda z: history.w(z)[:, 0], np.ravel(history.kinks))

    def as_field(self) -> Self:
        """Mark the table as a scalar field's. CAMB's fluid is right only where 1 + w > 1e-6."""
        return replace(self, values=np.hypot(1 + self.values, _LEAST_THAW) - 1, is_field=True)

    @classmethod
    def sampling(cls, w: Callable[[Array], Array], kinks: Array) -> Self:
        around = np.append(0, np.log1p(kinks))[:, None] + np.concatenate([-_APPROACH, _APPROACH])
        x = np.unique(np.concatenate([_FIRST_NODES, around[around > 1e-6]]).round(7))
        for _ in range(_HALVINGS):
            values, middle = w(np.expm1(x)), (x[1:] + x[:-1]) / 2
            bend = np.abs(w(np.expm1(middle)) - (values[1:] + values[:-1]) / 2)
            bend /= np.maximum(np.abs(values[1:]) / _LARGE_W, 1)
            if not (rough := (bend > _MOST_BEND) & (np.diff(x) > _LEAST_STEP)).any():
                break
            x = np.sort(np.append(x, middle[rough]))
        table = cls(x, w(np.expm1(x)))
        sheer = (np.abs(np.diff(table.values)) > _LEAST_JUMP) & (np.diff(x) <= _LEAST_STEP)
        if not len(kinks) and 0 < sheer.sum() <= _MOST_JUMPS:
            # A formula does not say where it jumps.
            return cls.sampling(w, np.expm1((x[1:] + x[:-1])[sheer] / 2))
        if table.is_cpl:
            return table
        last = np.flatnonzero(table._integral(x) - 3 * x > _NEGLIGIBLE)[-1] + 2
        return cls(x[:last], np.nan_to_num(table.values[:last], nan=-1, neginf=-1))

    def w(self, z: Array) -> Array:
        return np.interp(np.log1p(z), self.log_y, self.values)[:, None]

    def log_density(self, z: Array, precision: type = float) -> Array:
        return self._integral(np.log1p(z))[:, None]

    def _integral(self, log_y: Array) -> Array:
        x, w = self.log_y, self.values
        running = np.append(0, np.cumsum(np.diff(x) * (1 + (w[1:] + w[:-1]) / 2)))
        k = x.searchsorted(log_y, side="right") - 1
        return 3 * (running[k] + (log_y - x[k]) * (1 + (w[k] + np.interp(log_y, x, w)) / 2))

    @cached_property
    def _through_ends(self) -> tuple[float, float]:
        return self.values[0], (self.values[-1] - self.values[0]) / -np.expm1(-self.log_y[-1])

    @cached_property
    def is_cpl(self) -> bool:
        w0, wa = self._through_ends
        return bool(np.abs(w0 - wa * np.expm1(-self.log_y) - self.values).max() < 1e-9)

    @cached_property
    def nearest_cpl(self) -> tuple[float, float]:
        """The (w0, wa) whose density best follows this one below z = 3, with w0 + wa <= 0.

        The non-linear models take only those two.
        """
        if self.is_cpl:
            return self._through_ends
        weight, slope = np.exp(-_FIT_NODES), 1 + np.expm1(-_FIT_NODES) / _FIT_NODES
        mean_w = weight * (self._integral(_FIT_NODES) / (3 * _FIT_NODES) - 1)
        w0, wa = np.linalg.lstsq(np.column_stack([weight, weight * slope]), mean_w)[0]
        if w0 + wa <= 0:
            return w0, wa
        shape = (1 - slope) * weight
        today = float(shape @ mean_w / (shape @ shape))
        return today, -today
