"""theta_MC: the sound horizon over the distance at Hu and Sugiyama's z*, as CAMB defines it."""

from functools import cache

import numpy as np

from wzgrid.core.arrays import Array, Range
from wzgrid.theory.fluids import Fluids, bending
from wzgrid.theory.grid import GRID, Z_END, Grid, column

BARYON_LOADING = 3e4
"""R = 3e4 ombh2 a, as CosmoMC has it."""
_SOUND_SLOPE, _DISTANCE_SLOPE = 0.57, 0.38
"""Minus the logarithmic slopes in a of the two integrands at `Z_END`, in Planck's universe."""
_PIVOT, _PIVOT_DENSITY = int(np.searchsorted(GRID, 0.8)), 0.053
"""Planck's theta holds a^3 Omega_DE h^2 near this value at z = 0.8, whatever w is."""
_NEWTON_STEPS, _CURVED_STEPS, _NEWTON_TOLERANCE = 12, 30, 2e-3


def last_scattering(baryons: Array, matter: Array) -> Array:
    """z* of Hu & Sugiyama 1996, equation E-1."""
    exponent = 0.560 / (1 + 21.1 * baryons**1.81)
    factor = 0.0783 * baryons**-0.238 / (1 + 39.5 * baryons**0.763)
    return 1048 * (1 + 0.00124 * baryons**-0.738) * (1 + factor * matter**exponent)


@cache
def _sound_rule(grid: Grid) -> tuple[Array, Array]:
    """Give a from `Z_END` back, and the weights there of a sound horizon without baryons."""
    a = column(1 / (1 + grid.z[grid.late - 1 :]))
    return a, column(np.append(1, grid.early_weights)) / np.sqrt(3 * a)


class AcousticScale:
    def __init__(self, fluids: Fluids, baryons: Array, grid: Grid) -> None:
        self._fluids, self._grid, baryons = fluids, grid, baryons.astype(np.float32)
        a, weights = _sound_rule(grid)
        # From Z_END to z*, a few parts in a thousand, each integrand is a power law in a.
        step = (1 + Z_END) / (1 + last_scattering(baryons, fluids.early_matter)) - 1
        self._sound = weights / np.sqrt(1 + BARYON_LOADING * baryons * a)
        self._sound[0] *= step * (1 - _SOUND_SLOPE / 2 * step) / (1 + Z_END)
        self._distance_step = step * (1 - _DISTANCE_SLOPE / 2 * step) / (1 + Z_END) ** 0.5

    def lengths(self, slowness: Array) -> tuple[Array, Array]:
        """The sound horizon and the radial distance, both linear in the slowness."""
        end = self._grid.late - 1
        sound = np.einsum("gn,gn->n", self._sound, slowness[end:])
        return sound, self._grid.to_end @ slowness[: end + 1] - self._distance_step * slowness[end]

    def theta(self, omega_de: Array, slowness: Array) -> Array:
        """100 theta_MC. It is huge if last scattering lies beyond the antipode."""
        sound, radial = self.lengths(slowness)
        return 100 * sound / (radial * bending(self._fluids.curvature(omega_de), radial))

    def reaches(self, theta: Array, hubble_range: Range) -> Array:
        """Whether theta lies between its values at the ends of the range."""
        ends = map(self._fluids.dark_energy_today, hubble_range)
        low, high = (self.theta(end, self._fluids.slowness(end)) for end in ends)
        return (low < theta) & (theta < high)

    def solve(self, theta: Array, hubble_range: Range) -> tuple[Array, Array, Array, Array]:
        """Find Omega_DE h^2 by Newton's method in its logarithm.

        It comes with its slowness, where it was found, and where the search did not settle.
        """
        fluids, target = self._fluids, theta.astype(np.float32)
        low, high = map(fluids.dark_energy_today, hubble_range)
        pivot = np.maximum(fluids.shape[_PIVOT * self._grid.late_fineness], 1e-20)
        omega_de = np.clip(_PIVOT_DENSITY / pivot, low, high)
        exists = self.reaches(theta, hubble_range) if fluids.curved else True
        for _ in range(_CURVED_STEPS if fluids.curved else _NEWTON_STEPS):
            slowness = fluids.slowness(omega_de)
            response = slowness * fluids.following
            response *= slowness
            response *= slowness
            excess, slope = self._excess(omega_de, slowness, response, target)
            step = -excess / np.maximum(slope, 1e-3)
            wanted = omega_de * np.exp(np.clip(step, -2, 2))
            if fluids.curved:
                # theta turns over in open universes and diverges in closed ones: keep a bracket.
                low, high = np.where(excess < 0, (omega_de, high), (low, omega_de))
                strays = ~((low <= wanted) & (wanted <= high) & (excess < 1))
                wanted = np.where(exists, np.where(strays, np.sqrt(low * high), wanted), omega_de)
            previous, omega_de = omega_de, np.clip(wanted, low, high)
            tolerance = _NEWTON_TOLERANCE / (4 if fluids.curved else 1)
            if np.abs(omega_de / previous - 1).max() < tolerance:
                break
        # The last step is small enough to take to first order.
        response *= (previous - omega_de) / 2
        slowness += response
        if fluids.curved:
            settled = np.abs(excess) < _NEWTON_TOLERANCE
        else:
            exists, settled = omega_de == wanted, np.abs(step) < _NEWTON_TOLERANCE
            # A search that has only just come to an end of the range may still turn back.
            exists |= ~settled & (np.abs(omega_de / previous - 1) >= tolerance)
        return omega_de, slowness, exists & settled, exists & ~settled

    def _excess(
        self, omega_de: Array, slowness: Array, response: Array, target: Array
    ) -> tuple[Array, Array]:
        """ln(theta / target), and its derivative in ln(Omega_DE h^2)."""
        (sound, radial), (sound_loss, radial_loss) = map(self.lengths, (slowness, response))
        excess, shortening = np.log(100 * sound / (target * radial)), radial_loss / radial
        if self._fluids.curved:
            curvature = self._fluids.curvature(omega_de)
            bent = bending(curvature, radial)
            # For D = S(x) / sqrt|K| with x = sqrt|K| chi, this is dln(S) / dln(x).
            power = 1 + np.log(bending(curvature, radial * np.float32(1.01)) / bent) / 0.00995
            excess = excess - np.log(bent)
            shortening = power * shortening - (power - 1) / (omega_de + self._fluids.rest_today)
        return excess, omega_de / 2 * (shortening - sound_loss / sound)
