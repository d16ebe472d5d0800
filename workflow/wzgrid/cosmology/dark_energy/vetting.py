"""What must hold all over the prior of a user's model, tested before any sampling."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size, select
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.curve import Curve
from wzgrid.cosmology.dark_energy.formula import Density
from wzgrid.cosmology.dark_energy.quadrature import END

MOST_W = 1000.0
"""Beyond this, w is taken to be on its way to a pole."""
_LOG_Y = np.concatenate([np.linspace(0, 2.5, 51), np.linspace(2.5, END, 31)[1:]])
_ROUND_Z = np.array([0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0])
_Z = np.union1d(np.expm1(_LOG_Y), _ROUND_Z)
_SUSPECTS, _ZOOMS, _ZOOM_POINTS = 128, 8, 17


def _refuse(bad: Array, z: Array, points: Parameters, problem: str) -> None:
    if bad.any():
        row = int(bad.any(axis=1).argmax())
        column = int(bad[row].argmax())
        values = "".join(f", {name} = {x[column]:.6g}" for name, x in points.items())
        raise WzgridError(
            f"{problem} at z = {np.broadcast_to(z, bad.shape)[row, column]:.6g}{values}. "
            "Narrow the priors, or leave that region out with `require`."
        )


def _scan(model: Curve, z: Array, points: Parameters, size: int) -> Array:
    """w at these redshifts, if all is well there."""
    shape = len(z), size
    if isinstance(model, Density):
        density = np.broadcast_to(model.value(z, points), shape)
        _refuse(np.isnan(density), z, points, "The density is not a number")
        # One that fades away, or grows, beyond what a float holds does no harm.
        fading = (density == 0) | np.isinf(density)
        _refuse((density < 0) | fading & (z < _ROUND_Z[-1]), z, points, "The density reaches zero")
        w = np.broadcast_to(model.w(z, points), shape)
        return np.where(np.isfinite(w), w, 0)
    w = np.broadcast_to(model.w(z, points), shape)
    _refuse(~np.isfinite(w), z, points, "w is not finite")
    return w


def _refuse_poles(model: Curve, w: Array, points: Parameters) -> None:
    """A pole lies between the redshifts that were tried, so close in on the sharpest turns."""
    turn = np.abs(np.diff(w, 2, axis=0)) / (1 + np.abs(w[:-2]).clip(max=np.abs(w[2:])))
    columns = np.argsort(-turn.max(axis=0))[:_SUSPECTS]
    rows, points = turn[:, columns].argmax(axis=0), select(points, columns)
    low, high = _Z[np.maximum(rows - 1, 0)], _Z[np.minimum(rows + 3, len(_Z) - 1)]
    usual, each = np.abs(w[:, columns]).max(axis=0), np.arange(len(columns))
    for _ in range(_ZOOMS):
        z = np.linspace(low, high, _ZOOM_POINTS)
        found = _scan(model, z, points, len(columns))
        peak = np.abs(found - np.median(found, axis=0)).argmax(axis=0)
        low, high = (z[np.clip(peak + side, 0, _ZOOM_POINTS - 1), each] for side in (-1, 1))
    problem = "The density reaches zero or jumps" if isinstance(model, Density) else "w diverges"
    _refuse(np.abs(found) > np.maximum(MOST_W, 2 * usual), z, points, problem)


def _require_elementwise(model: Curve, w: Array, points: Parameters) -> None:
    size = min(len(_Z), w.shape[1])
    paired = model.w(_Z[None, :size], select(points, slice(size)))
    if not np.allclose(paired, np.diagonal(w)[:size], rtol=1e-6, atol=1e-6):
        raise WzgridError(
            "w at one redshift and point must not depend on the others in the arrays."
        )


def vet(model: Curve) -> None:
    size, points = batch_size(model.probes), model.own(model.probes)
    w = _scan(model, _Z[:, None], points, size)
    if not isinstance(model, Density):
        _require_elementwise(model, w, points)
    _refuse_poles(model, w, points)
