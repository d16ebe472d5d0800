"""What must hold all over the prior of a user's model, tested before any sampling."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, batch_size, point_at, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.curve import Curve
from wzgrid.cosmology.dark_energy.defined import Defined, Unsound, refusal
from wzgrid.cosmology.dark_energy.density import DensityCurve, RateCurve
from wzgrid.cosmology.dark_energy.quadrature import END

MOST_W = 1000.0
"""Beyond this, w is taken to be on its way to a pole."""
_LOG_Y = np.concatenate([np.linspace(0, 2.5, 51), np.linspace(2.5, END, 31)[1:]])
_ROUND_Z = np.array([0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0])
_Z = np.union1d(np.expm1(_LOG_Y), _ROUND_Z)
_HUGE = 1e30
_TODAY = np.zeros((1, 1))
_LATE = np.less_equal(_Z, _ROUND_Z[-1])
_SUSPECTS, _ZOOMS, _ZOOM_POINTS = 64, 8, 17
_CLIMB_Z, _CLIMBERS, _CLIMB_STEPS, _CLIMB_TRIALS = np.array([0.0, 0.3, 1.0, 3.0]), 4, 16, 32
_FADED, _LEAST_JUMP = 1e-8, 1e-4
"""Densities, as shares of today's and of their own."""
_NEAR_ZERO, _RATE_TOLERANCE, _SOLVED_PROBES = 1e-4, 1e-5, 256


def _refuse(bad: Array, z: Array, points: Parameters, problem: str) -> None:
    if bad.any():
        row = int(bad.any(axis=1).argmax())
        column = int(bad[row].argmax())
        redshift = np.broadcast_to(z, bad.shape)[row, column]
        raise refusal(problem, {"z": redshift} | point_at(points, column))


def _scan(model: Curve, z: Array, points: Parameters, size: int) -> Array:
    """Give w at these redshifts, or a^3 times a signed density, if all is well there."""
    shape = len(z), size
    if not isinstance(model, DensityCurve):
        w = np.broadcast_to(model.w(z, points), shape)
        _refuse(~np.isfinite(w), z, points, "w is not finite")
        return w
    density, late = np.broadcast_to(model.density(z, points), shape), z <= _ROUND_Z[-1]
    _refuse(np.isnan(density) | np.isinf(density) & late, z, points, "The density is not finite")
    today = model.density(_TODAY, points)
    _refuse(np.broadcast_to(today <= 0, (1, size)), _TODAY, points, "The density is not positive")
    if model.signed:
        return np.clip(density / (1 + z) ** 3, -_HUGE, _HUGE) / today
    _refuse((density < 0) | (density == 0) & late, z, points, "The density reaches zero")
    w = np.broadcast_to(model.w(z, points), shape)
    # One that fades away in the far past does no harm, though rounding swamps its slope.
    faded = ~late & (density < _FADED * today)
    return np.where(np.isfinite(w) & ~faded, w, 0)


def _divergence(model: Curve) -> str:
    return "The density diverges or jumps" if isinstance(model, DensityCurve) else "w diverges"


def _refuse_poles(model: Curve, w: Array, points: Parameters, reach: Array) -> None:
    """A pole lies between the redshifts that were tried, so close in on the sharpest turns."""
    turn = np.abs(np.diff(w, 2, axis=0)) / (1 + np.abs(w[:-2]).clip(max=np.abs(w[2:])))
    turn *= reach[2:, None]
    columns = np.argsort(-turn.max(axis=0))[:_SUSPECTS]
    rows, points = turn[:, columns].argmax(axis=0), select(points, columns)
    low, high = _Z[np.maximum(rows - 1, 0)], _Z[np.minimum(rows + 3, len(_Z) - 1)]
    near = np.abs(np.arange(len(_Z))[:, None] - rows - 1) <= 2
    usual, each = np.abs(w[:, columns] * near).max(axis=0), np.arange(len(columns))
    for _ in range(_ZOOMS):
        z = np.linspace(low, high, _ZOOM_POINTS)
        found = _scan(model, z, points, len(columns))
        peak = np.abs(found - np.median(found, axis=0)).argmax(axis=0)
        low, high = (z[np.clip(peak + side, 0, _ZOOM_POINTS - 1), each] for side in (-1, 1))
    _refuse(np.abs(found) > np.maximum(MOST_W, 10 * usual), z, points, _divergence(model))


def _refuse_poles_in_parameters(model: Curve, w: Array, points: Parameters) -> None:
    """Climb |w| from its highest values, in ever smaller steps."""
    rng = random_stream(0, "poles")
    columns = np.argsort(-np.abs(w[_Z.searchsorted(_CLIMB_Z)]), axis=1)[:, :_CLIMBERS].ravel()
    z = _CLIMB_Z.repeat(len(columns) // len(_CLIMB_Z) * _CLIMB_TRIALS)[None]
    for step in 0.1 * 0.4 ** np.arange(_CLIMB_STEPS):
        start, points = select(points, columns.repeat(_CLIMB_TRIALS)), {}
        # The first trial of each stays where it is.
        steps = step * (np.arange(z.size) % _CLIMB_TRIALS > 0)
        for name, (low, high) in model.box.items():
            points[name] = (start[name] + (high - low) * rng.normal(0, steps)).clip(low, high)
        points = {
            name: np.where(model.allows(points), x, start[name]) for name, x in points.items()
        }
        found = np.abs(_scan(model, z, points, z.size))
        best = found.reshape(-1, _CLIMB_TRIALS).argmax(axis=1)
        columns = best + _CLIMB_TRIALS * np.arange(len(best))
    _refuse(found > 10 * MOST_W, z, points, _divergence(model))


def _refuse_jumps(model: DensityCurve, points: Parameters) -> None:
    """CAMB is given w, which knows nothing of a jump in the density."""
    points = select(points, slice(_SUSPECTS))
    z, size = _Z[_LATE, None], min(batch_size(model.probes), _SUSPECTS)
    for _ in range(_ZOOMS + 1):
        z = np.broadcast_to(z, (len(z), size))
        slopes = 3 * (1 + _scan(model, z, points, size))
        expected = np.diff(np.log1p(z), axis=0) * np.minimum(slopes[1:], slopes[:-1])
        rises = np.diff(np.log(np.broadcast_to(model.density(z, points), z.shape)), axis=0)
        rows, each = np.abs(rises - expected).argmax(axis=0), np.arange(size)
        z = np.linspace(z[rows, each], z[rows + 1, each], _ZOOM_POINTS)
    _refuse(np.abs(rises) > _LEAST_JUMP, z[1:], points, "The density jumps")


def _require_elementwise(model: Curve, points: Parameters) -> None:
    size = min(len(_Z) // 2, batch_size(model.probes))
    z, points = _Z[:size], select(points, slice(size))
    crossed = np.broadcast_to(model.value(_Z[:, None], points), (len(_Z), size))
    paired = model.value(z[None], points)
    if not np.allclose(paired, np.diagonal(crossed), rtol=1e-6, atol=1e-6, equal_nan=True):
        raise WzgridError(
            "Its value at one redshift and point must not depend on the others in the arrays."
        )


def _require_acceleration(w: Array) -> None:
    if w[_LATE].min() > 0:
        raise WzgridError(
            f"w is positive all over the prior, and at least {w[0].min():.3g} today, so this is no "
            "dark energy. If it is H / H0, give its square as `E2`, or as a function with "
            "`gives: E2`. A density goes under `density`, or with `gives: density`."
        )


def _require_unit_rate(model: RateCurve, points: Parameters) -> None:
    today = np.ravel(model.value(_TODAY, points))
    if (wrong := ~(np.abs(today - 1) < _RATE_TOLERANCE)).any():
        values = ", ".join(f"{n} = {x:.6g}" for n, x in point_at(points, wrong.argmax()).items())
        raise WzgridError(
            f"E2 is H^2 / H0^2, so it must be 1 today, but is {today[wrong][0]:.6g} at {values}. "
            "Leave out radiation and curvature, which wzgrid adds."
        )


def _vet_curve(model: Curve) -> None:
    size, points = batch_size(model.probes), model.own(model.probes)
    values = _scan(model, _Z[:, None], points, size)
    _require_elementwise(model, points)
    for reach in (_LATE, ~_LATE):
        _refuse_poles(model, values, points, reach)
    _refuse_poles_in_parameters(model, values, points)
    if not isinstance(model, DensityCurve):
        _require_acceleration(values)
    elif not model.signed:
        _refuse_jumps(model, points)


def _vetted_density(model: DensityCurve) -> DensityCurve:
    """Take it for a fluid, unless that fails where the density reaches zero."""
    if isinstance(model, RateCurve):
        _require_unit_rate(model, model.own(model.probes))
    try:
        _vet_curve(model)
        return model
    except Unsound as fault:
        point = batch_of_one(fault.point)
        if not model.relative_density(point.pop("z"), point).item() < _NEAR_ZERO:
            raise
    signed = model.changed(signed=True)
    _vet_curve(signed)
    points = signed.own(signed.probes)
    left = signed.steepest_step(points, batch_size(signed.probes))[1] / signed.density(
        _TODAY, points
    )
    return signed.changed(jumps=bool((left > 10 * _LEAST_JUMP).any()))


def vetted(model: Defined) -> Defined:
    """Refuse a model that is unsound somewhere, and mark a density that is no fluid's."""
    if isinstance(model, DensityCurve):
        return _vetted_density(model)
    if isinstance(model, Curve):
        _vet_curve(model)
        return model
    # Solving these raises any fault. The last probes are those on the faces and corners.
    size = batch_size(model.probes)
    points = select(model.probes, slice(None, None, max(size // _SOLVED_PROBES, 1)))
    if not np.any(model.history(points).exists):
        raise WzgridError(f"All over its prior, {model.exclusion}.")
    return model
