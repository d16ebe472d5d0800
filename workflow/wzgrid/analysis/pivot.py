"""The pivot of a w(z) that is linear in two parameters (Albrecht et al., astro-ph/0609591)."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, concatenate
from wzgrid.cosmology.parameters import Parameter, Role
from wzgrid.inference.cell import Cell

W_PIVOT = Parameter("w_pivot", "w_p", Role.DERIVED)
Z_PIVOT = Parameter("z_pivot", "z_p", Role.DERIVED)
_STEPS, _TRIALS = 4000, 12
_LINEAR = 1e-6
"""The most that w may miss a plane by."""


def pivot_redshift(cell: Cell, z_max: float) -> float | None:
    """The first minimum of var w(z), if it lies in (0, z_max).

    For CPL this is 1 / (1 + z) = 1 + cov(w0, wa) / var(wa), where w and wa are uncorrelated.
    """
    names = [p.name for p in cell.prior.dark_energy.parameters if p.sampled]
    if len(names) != 2 or not cell.prior.dark_energy.has_w(z_max) or len(cell.weights) < _TRIALS:
        return None
    z = np.expm1(np.linspace(0, np.log1p(z_max), _STEPS))
    rows = np.linspace(0, len(cell.weights) - 1, _TRIALS).astype(int)
    points, w = cell.points(rows), cell.history(rows).w(z).T
    design = np.column_stack([np.ones(_TRIALS), *(points[name] for name in names)])
    plane = np.linalg.pinv(design) @ w
    if not np.abs(design @ plane - w).max() < _LINEAR:
        return None
    covariance = np.cov([cell.samples[name] for name in names], aweights=cell.weights)
    variance = np.einsum("iz,ij,jz->z", plane[1:], covariance, plane[1:])
    slope = np.sign(np.diff(variance).round(14))
    turns = np.flatnonzero((slope[:-1] < 0) & (slope[1:] > 0))
    return float(z[turns[0] + 1]) if len(turns) else None


def pivot_columns(cell: Cell, z_max: float) -> tuple[Parameters, dict[str, float]]:
    """The samples and the best fit of `w_pivot` and `z_pivot`; empty where there is no pivot."""
    if (z := pivot_redshift(cell, z_max)) is None:
        return {}, {}
    points = concatenate([cell.points(), batch_of_one(cell.best_fit)])
    w: Array = cell.prior.history(points).w(np.array([z]))[0]
    samples = {W_PIVOT.name: w[:-1], Z_PIVOT.name: np.full(len(w) - 1, z)}
    return samples, {W_PIVOT.name: float(w[-1]), Z_PIVOT.name: z}
