"""The project's conventions for CAMB: a point of a prior as CAMB's parameters."""

from typing import Any

import camb
import numpy as np
from camb.baseconfig import CAMBError
from scipy.optimize import brentq

from wzgrid.core.arrays import Parameters, Range, batch_of_one, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.prior import Prior
from wzgrid.cosmology.radiation import N_EFF, STANDARD_MASS
from wzgrid.theory.background import THETA_SLOPE, Background, with_hubble
from wzgrid.theory.products import Accuracy
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

# CAMB prints hundreds of lines when two time integrals of a kinked w differ by 5e-5 Mpc.
camb.config.print_fortran_warnings = False

COSMOLOGY = {"mnu": STANDARD_MASS, "num_massive_neutrinos": 1, "nnu": N_EFF}
_ORDINARY = {"lmax": 2508, "lens_potential_accuracy": 1, "halofit_version": "mead2020"}
SETTINGS: dict[Accuracy | None, dict[str, Any]] = {
    Accuracy.PAPER: _ORDINARY | {"halofit_version": "takahashi"},
    Accuracy.STANDARD: _ORDINARY,
    # ACTCollaboration/act_dr6_lenslike
    Accuracy.LENSING: _ORDINARY
    | {"lmax": 4000, "lens_potential_accuracy": 4, "lens_output_margin": 1250},
    # ACTCollaboration/DR6-ACT-lite, less its `k_per_logint` 130, which moves ln L by under 0.01.
    Accuracy.ACT: _ORDINARY
    | {
        "lmax": 9000,
        "kmax": 10,
        "nonlinear": True,
        "lens_potential_accuracy": 8,
        "lens_output_margin": 2050,
        "lAccuracyBoost": 1.2,
        "min_l_logl_sampling": 6000,
        "DoLateRadTruncation": False,
    },
}
"""Arguments of `camb.set_params`."""
_HUBBLE_STEP = 1.2
_SECANT_STEPS, _THETA_TOLERANCE = 12, 1e-6


def camb_parameters(universe: Universe, **settings: Any) -> Any:
    values = universe.values
    arguments = COSMOLOGY | {name: values[name] for name in ("H0", "ombh2", "omch2", "tau", "ns")}
    for extension in universe.extensions:
        arguments |= extension.camb_arguments(values[extension.parameter.name])
    arguments["As"] = 1e-10 * np.exp(values["logA"])
    params = camb.set_params(**arguments | settings, dark_energy_model="ppf")
    set_dark_energy(params, universe.dark_energy)
    return params


def set_dark_energy(params: Any, table: WTable) -> None:
    if not table.is_cpl:
        params.DarkEnergy.set_w_a_table(np.exp(-table.log_y[::-1]), table.values[::-1])
    # After a table these reach the non-linear model alone, which would get the slope at z = 0.
    params.DarkEnergy.w, params.DarkEnergy.wa = map(float, table.nearest_cpl)


def solve_hubble(params: Any, theta: float, hubble_range: Range) -> bool:
    """Set H0 from 100 theta_MC, more tightly than CAMB does; False if none lies in range.

    The search goes upwards, since theta diverges at some H0 in a closed universe.
    """
    background = camb.CAMBdata()

    def excess(hubble: float) -> float:
        params.H0 = hubble
        try:
            background.calc_background_no_thermo(params)
            found = 100 * background.cosmomc_theta()
        except CAMBError:
            if params.omk >= 0:
                raise
            return 1.0
        return min(found - theta, 1.0) if found > 0 else 1.0

    matter = params.ombh2 + params.omch2 + params.omnuh2
    low = max(hubble_range[0], 100.1 * np.sqrt(matter / (1 - params.omk)))
    if low >= hubble_range[1] or excess(low) > 0:
        return False
    while excess(high := min(_HUBBLE_STEP * low, hubble_range[1])) < 0:
        if high == hubble_range[1]:
            return False
        low = high
    return abs(excess(brentq(excess, low, high, xtol=1e-5))) < 1e-4


def universe_at(prior: Prior, point: dict[str, float]) -> Universe | None:
    """With H0 or omch2 found by CAMB alone. None if the point lies outside the prior."""
    points = prior.complete(batch_of_one(point), 1)
    if not np.all(prior.dark_energy.allows(points)):
        return None
    given = [*prior.basis.sampled, *(e.parameter.name for e in prior.extensions)]
    values = PLANCK_2018 | {"H0": 70.0} | {name: float(points[name][0]) for name in given}
    values.pop("rdrag", None)
    theta = values.pop("theta")
    if prior.basis.solves_hubble and prior.dark_energy.uses_matter:
        return _self_consistent(prior, points, values, theta)
    matter, table = values.pop("omegam", None), WTable.of(prior.history(points))
    params = camb_parameters(Universe(values, table))
    if matter is None:
        exists = solve_hubble(params, theta, prior.hubble_range)
        return Universe(values | {"H0": params.H0}, table) if exists else None
    cold = matter * params.h**2 - params.omnuh2
    if not prior.basis.has_recombination:
        values["ombh2"] = min(values["ombh2"], cold / 2)
    exists = cold > values["ombh2"] > 0 and matter + params.omk < 1
    return Universe(values | {"omch2": cold - values["ombh2"]}, table) if exists else None


def _self_consistent(
    prior: Prior, points: Parameters, values: dict[str, float], theta: float
) -> Universe | None:
    """Solve for H0 where the history depends on it. The fast theory says which root to take."""
    fast = Background.of(prior, points)
    if not fast.valid[0]:
        return None
    hubble, tried = float(fast.hubble_today[0]), []
    for _ in range(_SECANT_STEPS):
        history = prior.history(with_hubble(prior, points, np.array([hubble])))
        universe = Universe(values | {"H0": hubble}, WTable.of(history))
        background = camb.get_background(camb_parameters(universe), no_thermo=True)
        tried.append((np.log(hubble), excess := np.log(100 * background.cosmomc_theta() / theta)))
        if abs(excess) < _THETA_TOLERANCE:
            return universe
        run, rise = np.subtract(*tried[-2:]) if len(tried) > 1 else (1, THETA_SLOPE)
        hubble *= np.exp(-excess * run / rise)
    raise WzgridError(f"CAMB's search for H0 did not settle at {point_at(points, 0)}.")
