"""How fine a grid of redshifts a model needs."""

from functools import cache, lru_cache

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size, select
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant
from wzgrid.cosmology.dark_energy.contents import USUAL_HUBBLE, USUAL_MATTER
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.acoustic import AcousticScale
from wzgrid.theory.fluids import Fluids
from wzgrid.theory.grid import STANDARD, Grid

_FINENESSES, _REFERENCE = (1, 2, 4, 8, 16), 24
_DRAWS, _LEAST_NEAR, _NEAR = 128, 16, 0.15
"""Where some of a prior's draws are within this share of LCDM's lengths, they alone count."""
_TEST_Z = np.array([0.3, 0.7, 1.3, 2.33])
_TOLERANCE, _SHARE = 1.2e-4, 0.9
_THETA_LEVER = 3
"""An error in theta moves H0, and so every distance, by this many times as much."""
_grid = cache(Grid)


def _lengths(history: History, points: Parameters, grid: Grid) -> Array:
    """Give ln of some distances, of that to last scattering, and of the sound horizon."""
    cold = points["omegam"] * (USUAL_HUBBLE / 100) ** 2
    fluids = Fluids(history, (), points, cold, grid.z, cold_is_todays=True)
    slowness = fluids.slowness(fluids.dark_energy_today(USUAL_HUBBLE))
    sound, radial = AcousticScale(fluids, points["ombh2"], grid).lengths(slowness)
    return np.log([*grid.distance_weights(_TEST_Z) @ slowness[: grid.late], radial, sound])


def _in_usual_universe(model: DarkEnergyModel, points: Parameters) -> Parameters:
    usual = {"omegam": np.clip(USUAL_MATTER, *model.matter_range), "H0": USUAL_HUBBLE}
    usual["ombh2"] = PLANCK_2018["ombh2"]
    return points | {name: np.full(batch_size(points), value) for name, value in usual.items()}


@lru_cache(64)
def _errors(model: DarkEnergyModel) -> Array:
    """Measure the errors of each fineness, as (finenesses, lengths), until they are small."""
    points = _in_usual_universe(model, select(model.probes, slice(_DRAWS)))
    history = model.history(points)
    with np.errstate(all="ignore"):
        best = _lengths(history, points, _grid(_REFERENCE, _REFERENCE))
        offsets = np.abs(best - _lengths(CosmologicalConstant().history(points), points, STANDARD))
        counted = np.isfinite(best).all(axis=0) & history.exists
        near = counted & (offsets.max(axis=0) < _NEAR)
        counted = near if near.sum() >= _LEAST_NEAR else counted
        errors = []
        for fineness in _FINENESSES if counted.any() else ():
            found = np.abs(_lengths(history, points, _grid(fineness, fineness)) - best)
            errors.append(np.quantile(found[:, counted], _SHARE, axis=1))
            if _THETA_LEVER * errors[-1].max() < _TOLERANCE:
                break
    return np.array(errors or [np.zeros(len(best))])


def grid_for(prior: Prior) -> Grid:
    """Choose the coarsest grid that follows most of a model's prior, or else the finest."""
    if not prior.dark_energy.may_be_sharp:
        return STANDARD
    errors, basis = _errors(prior.dark_energy), prior.basis
    lever = _THETA_LEVER if basis.solves_hubble else 1
    late = np.maximum(errors[:, :-2].max(axis=1), lever * errors[:, -2])
    early = lever * errors[:, -1] if basis.has_recombination else np.zeros(1)
    enough = (np.append(x[:-1] < _TOLERANCE, True).argmax() for x in (late, early))
    return _grid(*(_FINENESSES[index] for index in enough))


def follows(prior: Prior, points: Parameters) -> bool:
    """Say whether the fast background follows a model's density at most of these points."""
    model = prior.dark_energy
    if not model.may_be_sharp:
        return True
    points = _in_usual_universe(model, points)
    history, z = model.history(points), _grid(_REFERENCE).z[: _grid(_REFERENCE).late // 2]
    with np.errstate(all="ignore"):
        grids = grid_for(prior), _grid(_REFERENCE, _REFERENCE)
        errors = np.abs(np.subtract(*(_lengths(history, points, grid) for grid in grids)))
        # A spike in w may also slip between the nodes of its own single-precision integral.
        missed = (
            np.abs(history.log_density(z, np.float32) - history.log_density(z))
            / (1 + z[:, None]) ** 3
        )
    errors = errors if prior.basis.has_recombination else errors[:-2]
    worst = np.maximum(_THETA_LEVER * errors.max(axis=0), missed.max(axis=0) / 4)
    return bool(np.quantile(worst, _SHARE) < 2 * _TOLERANCE)
