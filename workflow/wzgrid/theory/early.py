"""The thermal history on the fast background: abundances, recombination and reionisation."""

from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.theory.acoustic import last_scattering
from wzgrid.theory.background import Background
from wzgrid.theory.grid import GRID, HUBBLE_LENGTH, LATE

RECOMBINATION = ("rdrag", "thetastar", "zstar", "zdrag", "rstar")
NEED_RECOMBINATION = frozenset({*RECOMBINATION[1:], "DAstar", "R", "lA"})
"""The parameters that take more of `RECOMBINATION` than r_d."""
_STANDARD_N_EFF = 3.044
_THOMSON = 0.069091
"""sigma_T c / (100 km/s/Mpc), times the protons in a critical density for h = 1."""
_HELIUM_Z, _HELIUM_MASS = 3.5, 3.9715
_REIONISED = slice(int(GRID[:LATE].searchsorted(80)))


def recombination_scales(points: Parameters, background: Background) -> Array:
    """Approximate `RECOMBINATION` on the background alone. The emulator corrects these."""
    redshift = last_scattering(points["ombh2"].astype("f4"), background.fluids.early_matter)
    horizon = HUBBLE_LENGTH * background.lengths[0]
    return np.array([horizon, background.theta, redshift, redshift, horizon])


def abundances(ombh2: Any, n_eff: Any) -> dict[str, Any]:
    """Look up helium's mass and nucleon fractions, and 1e5 D/H, in CAMB's table of BBN."""
    from camb.bbn import get_predictor  # Late, since CAMB is slow to import.

    table, at = get_predictor(), (ombh2, n_eff - _STANDARD_N_EFF)
    return {"YHe": table.Y_He(*at), "Y_p": table.Y_p(*at), "DHBBN": 1e5 * table.DH(*at)}


def reionisation_redshift(points: Parameters, background: Background, helium: Array) -> Array:
    """Find the z of a sudden reionisation that has the optical depth tau.

    CAMB's tanh in (1 + z)^1.5 is made to have the same depth, and tau is nearly linear in that.
    """
    z, slowness = GRID[_REIONISED], background.slowness[_REIONISED]
    y, share = (1 + z) ** 1.5, helium / (_HELIUM_MASS * (1 - helium))
    widths = np.diff(y)[:, None]
    doubly = np.clip(((1 + _HELIUM_Z) ** 1.5 - y[:-1, None]) / widths, 0, 1)
    steps = (1 + share + share * doubly) * (slowness[1:] + slowness[:-1]) * widths / 3
    steps *= _THOMSON * points["ombh2"] * (1 - helium)
    passed = np.clip((points["tau"] - steps.cumsum(axis=0)) / steps + 1, 0, 1)
    return (1 + (passed * widths).sum(axis=0)) ** (2 / 3) - 1
