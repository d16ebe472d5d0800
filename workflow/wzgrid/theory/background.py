"""The expansion history of a batch of flat universes, on one fixed grid.

Densities are physical (Omega h^2) and multiplied by a^3, which keeps them near one at all
times: single precision then gives distances to 1e-6. Lengths are in units of c / (100 km/s/Mpc)
until they leave this module.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wzgrid.common import Array, Parameters
from wzgrid.equation_of_state import EquationOfState
from wzgrid.interpolation import gauss_legendre, interpolation_matrix
from wzgrid.models import Prior
from wzgrid.theory.prediction import SPEED_OF_LIGHT

HUBBLE_LENGTH = SPEED_OF_LIGHT / 100
OMEGA_PHOTONS = 2.472975328714087e-05
OMEGA_NEUTRINO = 0.0006448993754203254
"""The one massive neutrino of 0.06 eV today, as CAMB has it."""
_ONE_NEUTRINO = 7 / 8 * (4 / 11) ** (4 / 3) * OMEGA_PHOTONS
_MASSIVE_SHARE = 3.044 / 3
_MASSLESS = OMEGA_PHOTONS + (3.046 - _MASSIVE_SHARE) * _ONE_NEUTRINO

Z_END = 1090.0
"""Where the distance and sound horizon integrals meet; z* is a small step away."""
_LATE, _EARLY, _BEND = 97, 6, 0.7
_STEP = np.arccosh(1 + np.log1p(Z_END) / _BEND) / (_LATE - 1)
_NEWTON_STEPS, _NEWTON_TOLERANCE = 12, 2e-3


def _log_y(position: Array) -> Array:
    """ln(1 + z) along the grid, whose steps are small where dark energy can turn sharply."""
    return _BEND * (np.cosh(_STEP * position) - 1)


def _fast_particles(z: Array) -> Array:
    """a^3 times the density of photons and neutrinos."""
    momentum, weight = np.polynomial.laguerre.laggauss(40)
    weight = weight * momentum**2 / (1 + np.exp(-momentum))
    massless = _MASSIVE_SHARE * _ONE_NEUTRINO
    mean_momentum = weight @ momentum / weight.sum()
    mass = OMEGA_NEUTRINO / massless * mean_momentum
    energy = np.hypot(momentum, mass / (1 + z[:, None])) @ weight / (weight @ momentum)
    return (_MASSLESS + massless * energy) * (1 + z)


def distance_weights(z: Array) -> Array:
    """Rows that integrate 1 / sqrt(a^3 H^2) on the late grid into D_M(z)."""
    end = np.arccosh(1 + np.log1p(z) / _BEND) / _STEP
    whole = np.arange(_LATE - 1.0)
    nodes, weights = gauss_legendre(np.append(whole, np.floor(end)), np.append(whole + 1, end), 4)
    weights = weights * _BEND * _STEP * np.sinh(_STEP * nodes) * np.exp(-_log_y(nodes) / 2)
    values = interpolation_matrix(nodes.ravel(), _LATE).reshape(*nodes.shape, _LATE)
    pieces = np.einsum("in,ing->ig", weights, values)
    below = np.vstack([np.zeros(_LATE), np.cumsum(pieces[: _LATE - 1], axis=0)])
    return (below[end.astype(int)] + pieces[_LATE - 1 :]).astype(np.float32)


def _column(values: Array) -> Array:
    return values.astype(np.float32)[:, None]


# CAMB starts its sound horizon at a = 1e-8, which moves H0 by 1e-4.
_early_a, _early_da = (x[::-1] for x in gauss_legendre(1e-8, 1 / (1 + Z_END), _EARLY))
LOG_Y = _log_y(np.arange(_LATE))
"""ln(1 + z) at the late nodes, from today to `Z_END`."""
_GRID = np.concatenate([np.expm1(LOG_Y), 1 / _early_a - 1])
_FAST = _column(_fast_particles(_GRID))
_END = _LATE - 1
_TO_END = distance_weights(np.array([Z_END]))[0]
_SOUND_A = _column(1 / (1 + _GRID[_END:]))
_SOUND_WEIGHTS = _column(np.append(1, _early_da)) / np.sqrt(3 * _SOUND_A)


def _scaled_dark_energy(dark_energy: EquationOfState, z: Array) -> Array:
    exponent = dark_energy.log_density(z).astype(np.float32)
    exponent -= _column(3 * np.log1p(z))
    # Beyond these bounds single precision overflows, or slows down on denormal numbers.
    return np.exp(np.clip(exponent, -40, 40, out=exponent), out=exponent)


def _inverse_root(density: Array) -> Array:
    return np.divide(np.float32(1), np.sqrt(density, out=density), out=density)


class AcousticScale:
    """theta_MC, the sound horizon over the distance at Hu and Sugiyama's z*, as CAMB defines it."""

    def __init__(self, points: Parameters, dark_energy: EquationOfState) -> None:
        baryons = points["ombh2"].astype(np.float32)
        self.cold = baryons + points["omch2"].astype(np.float32)
        self.matter = self.cold + _FAST
        self.shape = _scaled_dark_energy(dark_energy, _GRID)
        exponent = 0.560 / (1 + 21.1 * baryons**1.81)
        factor = 0.0783 * baryons**-0.238 / (1 + 39.5 * baryons**0.763)
        z_star = 1048 * (1 + 0.00124 * baryons**-0.738)
        z_star *= 1 + factor * (self.cold + OMEGA_NEUTRINO) ** exponent
        # From Z_END to z*, a few parts in a thousand, each integrand is a power law in a.
        stretch = (1 + Z_END) / (1 + z_star) - 1
        self._sound = _SOUND_WEIGHTS / np.sqrt(1 + 3e4 * baryons * _SOUND_A)
        self._sound[0] *= stretch * (1 - 0.57 / 2 * stretch) / (1 + Z_END)
        self._distance_step = stretch * (1 - 0.38 / 2 * stretch) / (1 + Z_END) ** 0.5

    def slowness(self, omega_de: Array) -> Array:
        """1 / sqrt(a^3 H^2) on the whole grid."""
        density = self.shape * omega_de
        density += self.matter
        return _inverse_root(density)

    def lengths(self, slowness: Array) -> tuple[Array, Array]:
        """The sound horizon and the distance, both linear in the slowness."""
        sound = np.einsum("gn,gn->n", self._sound, slowness[_END:])
        return sound, _TO_END @ slowness[:_LATE] - self._distance_step * slowness[_END]

    def dark_energy_today(self, hubble: float) -> Array:
        """Omega_DE h^2 for this H0; dark energy is never negative."""
        return np.maximum(np.float32((hubble / 100) ** 2) - self.matter[0], np.float32(1e-4))

    def reaches(self, theta: Array, hubble_range: tuple[float, float]) -> Array:
        """Whether an H0 in the range gives this theta, which grows with H0."""
        low, high = (
            100 * np.divide(*self.lengths(self.slowness(self.dark_energy_today(hubble))))
            for hubble in hubble_range
        )
        return (low < theta) & (theta < high)

    def solve(self, theta: Array, hubble_range: tuple[float, float]) -> tuple[Array, ...]:
        """Omega_DE h^2 by Newton's method in its logarithm, its slowness, and where it exists."""
        low, high = (self.dark_energy_today(hubble) for hubble in hubble_range)
        target = (theta / 100).astype(np.float32)
        # What matters is the density near z = 0.8, which hardly depends on w.
        omega_de = np.clip(0.053 / self.shape[_PIVOT], low, high)
        for _ in range(_NEWTON_STEPS):
            slowness = self.slowness(omega_de)
            response = slowness * self.shape
            response *= slowness
            response *= slowness
            (sound, distance), (sound_loss, distance_loss) = map(self.lengths, (slowness, response))
            slope = omega_de / 2 * (distance_loss / distance - sound_loss / sound)
            step = np.log(target * distance / sound) / np.maximum(slope, 1e-3)
            wanted = omega_de * np.exp(np.clip(step, -2, 2))
            previous, omega_de = omega_de, np.clip(wanted, low, high)
            if np.abs(omega_de / previous - 1).max() < _NEWTON_TOLERANCE:
                break
        # The last step is small enough to take to first order.
        response *= (previous - omega_de) / 2
        slowness += response
        return omega_de, slowness, (omega_de == wanted) & (np.abs(step) < _NEWTON_TOLERANCE)


_PIVOT = int(np.searchsorted(_GRID, 0.8))


@dataclass(frozen=True)
class Background:
    dark_energy: EquationOfState
    cold: Array
    """Baryons and dark matter, as Omega h^2."""
    omega_de: Array
    valid: Array
    shape: Array
    """a^3 rho_DE over its value today, on the late grid."""
    slowness: Array
    """1 / sqrt(a^3 H^2) on the late grid."""
    sound_horizon: Array
    """CosmoMC's approximate r_s(z*) in Mpc."""

    @classmethod
    def of(cls, prior: Prior, points: Parameters) -> Self:
        dark_energy = prior.equation_of_state(points)
        if prior.base == "late":
            return cls._from_hubble(points, dark_energy)
        return cls._from_theta(points, dark_energy, prior.hubble_range)

    @classmethod
    def _from_theta(
        cls, points: Parameters, dark_energy: EquationOfState, hubble_range: tuple[float, float]
    ) -> Self:
        scale = AcousticScale(points, dark_energy)
        omega_de, slowness, valid = scale.solve(points["theta"], hubble_range)
        sound = HUBBLE_LENGTH * scale.lengths(slowness)[0]
        shape = scale.shape[:_LATE]
        return cls(dark_energy, scale.cold, omega_de, valid, shape, slowness[:_LATE], sound)

    @classmethod
    def _from_hubble(cls, points: Parameters, dark_energy: EquationOfState) -> Self:
        total = (points["H0"] / 100) ** 2
        cold = (points["omegam"] * total - OMEGA_NEUTRINO).astype(np.float32)
        omega_de = total.astype(np.float32) - cold - _FAST[0]
        shape = _scaled_dark_energy(dark_energy, _GRID[:_LATE])
        slowness = _inverse_root(shape * omega_de + cold + _FAST[:_LATE])
        return cls(dark_energy, cold, omega_de, omega_de > 0, shape, slowness, np.empty(0))

    @property
    def hubble_today(self) -> Array:
        return 100 / self.slowness[0]

    @property
    def matter_fraction(self) -> Array:
        return (self.cold + OMEGA_NEUTRINO) * self.slowness[0] ** 2

    def dark_energy_fraction(self, rows: Array | slice | int) -> Array:
        """Omega_DE at nodes of the late grid."""
        return self.omega_de * self.shape[rows] * self.slowness[rows] ** 2


def inside_prior(prior: Prior, points: Parameters) -> Array:
    """Which points of the box the prior keeps, at half the cost of solving for H0."""
    if prior.base == "late":
        return Background.of(prior, points).valid & prior.allows(points)
    scale = AcousticScale(points, prior.equation_of_state(points))
    return scale.reaches(points["theta"], prior.hubble_range) & prior.allows(points)


class Redshifts:
    """Distances and expansion rates at fixed redshifts, with the set-up paid once."""

    def __init__(self, distance_z: Array, hubble_z: Array) -> None:
        self._weights = HUBBLE_LENGTH * distance_weights(distance_z)
        self._hubble_z = hubble_z
        self._fast = _column(_fast_particles(hubble_z))
        self._scale = _column(100 * (1 + hubble_z) ** 1.5)

    def distances(self, background: Background) -> Array:
        """D_M in Mpc."""
        return self._weights @ background.slowness

    def rates(self, background: Background) -> Array:
        """H in km/s/Mpc."""
        if not len(self._hubble_z):
            return np.empty((0, len(background.cold)), np.float32)
        density = _scaled_dark_energy(background.dark_energy, self._hubble_z) * background.omega_de
        return self._scale * np.sqrt(density + background.cold + self._fast)
