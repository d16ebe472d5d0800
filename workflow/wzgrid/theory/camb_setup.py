"""The project's conventions for CAMB: a universe as CAMB's parameters."""

from typing import Any

import camb
import numpy as np
from camb.baseconfig import CAMBError
from camb.dark_energy import DarkEnergyFluid
from scipy.optimize import brentq

from wzgrid.core.arrays import Range
from wzgrid.cosmology.radiation import N_EFF, STANDARD_MASS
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


def camb_parameters(universe: Universe, **settings: Any) -> Any:
    values = universe.values
    arguments = COSMOLOGY | {name: values[name] for name in ("H0", "ombh2", "omch2", "tau", "ns")}
    for extension in universe.extensions:
        arguments |= extension.camb_arguments(values[extension.parameter.name])
    arguments["As"] = 1e-10 * np.exp(values["logA"])
    params = camb.set_params(**arguments | settings, dark_energy_model="ppf")
    set_dark_energy(params, universe.table)
    return params


def set_dark_energy(params: Any, table: WTable) -> None:
    if table.is_field:
        params.DarkEnergy = DarkEnergyFluid()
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
