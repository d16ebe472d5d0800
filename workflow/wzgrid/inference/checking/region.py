"""Roughly where a posterior lies, in coordinates that every model shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.inference.importance.mixture import Mixture
from wzgrid.theory.background import Background
from wzgrid.theory.grid import GRID

_STEPS = {"ombh2": 1.5e-4, "tau": 0.012, "ns": 0.005, "logA": 0.025}
_STEPS |= {name: extension.step for name, extension in EXTENSIONS.items()}
_COLD_STEP, _THETA_STEP = 1.8e-3, 4e-4
_HISTORY_STEPS = {0.0: 0.08, 0.5: 0.1, 1.5: 0.1, 4.0: 0.07, 30.0: 0.02}
"""In Omega_DE, by redshift. Over all these steps the emulator's error hardly changes."""
_HISTORY_ROWS = GRID.searchsorted(np.array([*_HISTORY_STEPS]))
_WITHOUT_SPECTRA = 5.0
"""The emulator is this much smoother in the base parameters for lensing and growth alone."""


def coordinates(points: Parameters, background: Background, primary: bool) -> Array:
    """In units of those steps."""
    usual: Array = np.zeros(batch_size(points))
    rows: list[Array] = [
        (usual + points.get(n, PLANCK_2018.get(n, 0))) / step for n, step in _STEPS.items()
    ]
    rows += [background.fluids.cold / _COLD_STEP, background.theta / _THETA_STEP]
    history = background.dark_energy_fraction(_HISTORY_ROWS) / np.c_[[*_HISTORY_STEPS.values()]]
    return np.vstack([np.array(rows) / (1 if primary else _WITHOUT_SPECTRA), history])


@dataclass(frozen=True)
class Region:
    """A Gaussian that is at least one step wide, cut to early w above an edge."""

    mean: Array
    covariance: Array
    edge: float

    @classmethod
    def of(cls, at: Array, edge: float = -np.inf) -> Self:
        return cls(at.mean(axis=1), np.cov(at) + np.eye(len(at)), float(edge))

    @cached_property
    def _gaussian(self) -> Mixture:
        return Mixture.single(self.mean, self.covariance)

    @property
    def peak(self) -> float:
        return float(self._gaussian.log_density(self.mean[:, None])[0])

    def log_density(self, at: Array, early_w: Array) -> Array:
        return np.where(early_w > self.edge, self._gaussian.log_density(at), -np.inf)
