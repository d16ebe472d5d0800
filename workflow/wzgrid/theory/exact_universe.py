"""A point of a prior as a universe of the exact theory, which finds H0 or omch2 for itself."""

from typing import Any

import camb
import numpy as np

from wzgrid.core.arrays import Parameters, batch_of_one, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.dark_energy.contents import ExactContents
from wzgrid.cosmology.dark_energy.model import CambForm
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import THETA_SLOPE, Background, with_hubble
from wzgrid.theory.camb_setup import camb_parameters, solve_hubble
from wzgrid.theory.integrated import IntegratedExpansion, particles_of
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

_SECANT_STEPS, _THETA_TOLERANCE = 12, 2e-6


def universe_at(prior: Prior, point: dict[str, float]) -> Universe | None:
    """Make the universe at a point, or None if that lies outside the prior."""
    points, model = prior.complete(batch_of_one(point), 1), prior.dark_energy
    if not np.all(model.allows(points)):
        return None
    given = [*prior.basis.sampled, *(extension.name for extension in prior.extensions)]
    values = PLANCK_2018 | {"H0": 70.0} | {name: float(points[name][0]) for name in given}
    values.pop("rdrag", None)
    theta, matter = values.pop("theta"), values.pop("omegam", None)
    if model.is_costly:
        # The fast theory says whether the universe exists, and which of several it is.
        fast = Background.of(prior, points)
        if not fast.valid[0]:
            return None
        if matter is None:
            return _with_theta(prior, points, values, theta, float(fast.hubble_today[0]))
        return _solved(prior, points, values)
    table = WTable.of(prior.history(points))
    params = camb_parameters(Universe(values, table))
    if matter is None:
        exists = solve_hubble(params, theta, prior.hubble_range)
        return Universe(values | {"H0": params.H0}, table) if exists else None
    values = _with_densities(prior, values, matter * params.h**2 - params.omnuh2)
    exists = min(values["ombh2"], values["omch2"]) > 0 and matter + params.omk < 1
    return Universe(values, table) if exists else None


def _with_densities(prior: Prior, values: dict[str, float], cold: float) -> dict[str, float]:
    """Split today's cold matter. Without recombination it may be less than Planck's baryons."""
    fits = prior.basis.has_recombination or cold > values["ombh2"]
    baryons = values["ombh2"] if fits else cold / 2
    return values | {"ombh2": baryons, "omch2": cold - baryons}


def _solved(prior: Prior, points: Parameters, values: dict[str, float]) -> Universe:
    """Solve the model among CAMB's photons and neutrinos, for points that have H0 and omegam."""
    model, h_squared = prior.dark_energy, (values["H0"] / 100) ** 2
    particles, from_recombination = (
        particles_of(prior.extensions, values),
        prior.basis.solves_hubble,
    )
    if not from_recombination:
        values = _with_densities(
            prior, values, points["omegam"].item() * h_squared - particles.omnuh2
        )
    baryons, curvature = values["ombh2"], values.get("omk", 0)

    def others(log_y: float) -> float:
        return (baryons + particles.density(log_y)) / h_squared + curvature * np.exp(-log_y)

    contents = ExactContents(others, values["omch2"] / h_squared, from_recombination)
    history = model.exact_history(points, contents)
    if model.camb_form != CambForm.NONE:
        table = WTable.of(history)
        return Universe(values, table.as_field() if model.camb_form == CambForm.FLUID else table)
    if not from_recombination and (added := history.added_matter(np.zeros(1))) is not None:
        values = values | {"omch2": values["omch2"] - h_squared * added.item()}
    return Universe(values, history)


def _with_theta(
    prior: Prior, points: Parameters, values: dict[str, float], theta: float, hubble: float
) -> Universe:
    """Solve for H0 by secant steps from a guess, with a new history at each."""
    tried: list[tuple[float, float]] = []
    for _ in range(_SECANT_STEPS):
        trial = with_hubble(prior, points, np.array([hubble]))
        universe = _solved(prior, trial, values | {"H0": hubble})
        excess = np.log(100 * background_of(universe, False).cosmomc_theta() / theta)
        if abs(excess) < _THETA_TOLERANCE:
            return universe
        tried.append((np.log(hubble), excess))
        run, rise = np.subtract(tried[-1], tried[-2]) if len(tried) > 1 else (1, THETA_SLOPE)
        hubble *= np.exp(-excess * run / rise)
    raise WzgridError(f"The exact search for H0 did not settle at {point_at(points, 0)}.")


def background_of(universe: Universe, recombination: bool) -> Any:
    """Give CAMB's background or, where it has no table of w to take, our own integration."""
    if not isinstance(universe.dark_energy, WTable):
        return IntegratedExpansion(universe)
    return camb.get_background(camb_parameters(universe), no_thermo=not recombination)
