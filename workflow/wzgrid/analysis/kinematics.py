"""The expansion rate, and two diagnostics of it that need no w(z) to interpret."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import Background
from wzgrid.theory.fluids import Fluids, neutrino_matter

KINEMATICS = ("om", "q", "e", "hubble")


def kinematics(prior: Prior, points: Parameters, z: Array) -> Array:
    """Give Om(z), q(z), E = H / H0 and H, as (4, z, N), on redshifts that start at zero.

    Om = (E^2 - 1) / ((1 + z)^3 - 1) (Sahni et al. 2008, arXiv:0807.3548), which tends to
    2 (1 + q0) / 3 today. q = (1 - Omega_k + 3 w Omega_DE) / 2 leaves out the pressure of
    radiation, as q0 does: 0.001 at z = 5.
    """
    if "H0" not in points:
        solved = Background.of(prior, points)
        points = points | {"H0": solved.hubble_today, "omegam": solved.matter_fraction}
    matter = points["omegam"] * (points["H0"] / 100) ** 2
    cold = matter - neutrino_matter(prior.extensions, points)
    fluids = Fluids(prior.history(points), prior.extensions, points, cold, z, cold_is_todays=True)
    omega_de, growth = fluids.remainder(points["H0"]), (1 + z[:, None]) ** 3
    total, curvature = fluids.density(omega_de), fluids.curvature(omega_de)
    # Just where a density is zero, its w is not finite.
    pressure = 3 * np.nan_to_num(fluids.history.w(z), posinf=0, neginf=0) * fluids.shape * omega_de
    bent = 0.0 if curvature is None else curvature / (1 + z[:, None])
    deceleration = (1 + (pressure - bent) / total) / 2
    squared = total / total[0] * growth
    om = np.vstack([2 * (1 + deceleration[:1]) / 3, (squared[1:] - 1) / (growth[1:] - 1)])
    return np.array([om, deceleration, np.sqrt(squared), points["H0"] * np.sqrt(squared)], "f4")
