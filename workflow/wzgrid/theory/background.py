"""The expansion history of a batch of universes, on one fixed grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range, batch_size
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.prior import Prior
from wzgrid.theory import grid
from wzgrid.theory.acoustic import AcousticScale
from wzgrid.theory.fluids import Fluids, bending, neutrino_matter
from wzgrid.theory.grid import GRID, HUBBLE_LENGTH, LATE
from wzgrid.theory.products import Needs, Product

_AGE_WEIGHTS = grid.HUBBLE_TIME * grid.late_weights(np.array([grid.Z_END]), 1.5)[0]
_AGE_AT_END = 3.7e-4
"""In Gyr. It moves by 1e-5 of today's age over the priors."""
_LEAST_DARK_MATTER = 1e-3
_BOUNCED, _BEYOND_ANTIPODE = 1e4, 100.0
"""A slowness, and a 100 theta, that no universe with a Big Bang in view has."""
MATTER_STEPS, MATTER_TOLERANCE, MATTER_GUESS = 30, 2e-5, 0.31


@dataclass(frozen=True)
class Background:
    fluids: Fluids
    omega_de: Array
    slowness: Array
    """1 / sqrt(a^3 H^2) on the grid."""
    valid: Array
    scale: AcousticScale | None

    @classmethod
    def of(cls, prior: Prior, points: Parameters) -> Self:
        if prior.basis.solves_hubble and prior.dark_energy.uses_matter:
            return cls._self_consistent(prior, points)
        history, extensions = prior.history(points), prior.extensions
        if prior.basis.solves_hubble:
            return cls._from_theta(history, extensions, points, prior.hubble_range)
        cold = points["omegam"] * (points["H0"] / 100) ** 2 - neutrino_matter(extensions, points)
        return cls.from_hubble(history, extensions, points, cold, prior.basis.has_recombination)

    @classmethod
    def _self_consistent(cls, prior: Prior, points: Parameters) -> Self:
        """For a w that depends on Omega_m, which depends on w."""
        matter = np.full(batch_size(points), MATTER_GUESS)
        for _ in range(MATTER_STEPS):
            history = prior.history(points | {"omegam": matter})
            found = cls._from_theta(history, prior.extensions, points, prior.hubble_range)
            previous, matter = matter, found.matter_fraction.astype(float).clip(0.01, 0.99)
            settled = np.abs(matter / previous - 1) < MATTER_TOLERANCE
            if (settled | ~found.valid).all():
                break
        return replace(found, valid=found.valid & settled)

    @classmethod
    def _from_theta(
        cls, history: History, extensions: tuple[Extension, ...], points: Parameters, hubble: Range
    ) -> Self:
        fluids = Fluids(history, extensions, points, points["ombh2"] + points["omch2"], GRID)
        scale = AcousticScale(fluids, points["ombh2"])
        return cls(fluids, *scale.solve(points["theta"], hubble), scale)

    @classmethod
    def from_hubble(
        cls,
        history: History,
        extensions: tuple[Extension, ...],
        points: Parameters,
        cold: Array,
        recombination: bool = True,
    ) -> Self:
        """`cold` is the Omega h^2 of baryons and dark matter."""
        least = points["ombh2"] + _LEAST_DARK_MATTER if recombination else 0.0
        z = GRID if recombination else GRID[:LATE]
        fluids = Fluids(history, extensions, points, np.maximum(cold, least), z)
        omega_de = fluids.remainder(points["H0"])
        valid, omega_de = (omega_de > 0) & (cold > least), np.maximum(omega_de, 0)
        slowness = fluids.slowness(omega_de)
        scale = AcousticScale(fluids, points["ombh2"]) if recombination else None
        if fluids.curved:
            valid &= slowness.max(axis=0) < _BOUNCED
            valid &= scale.theta(omega_de, slowness) < _BEYOND_ANTIPODE if scale else True
        return cls(fluids, omega_de, slowness, valid, scale)

    @property
    def hubble_today(self) -> Array:
        return 100 / self.slowness[0]

    @property
    def matter_fraction(self) -> Array:
        return self.fluids.matter_today * self.slowness[0] ** 2

    @cached_property
    def curvature(self) -> Array | None:
        """Omega_k h^2."""
        return self.fluids.curvature(self.omega_de)

    @cached_property
    def lengths(self) -> tuple[Array, Array]:
        """CosmoMC's approximate r_s(z*), and the radial distance there, in c / (100 km/s/Mpc)."""
        assert self.scale, "needs a basis with recombination"
        return self.scale.lengths(self.slowness)

    @property
    def theta(self) -> Array:
        sound, radial = self.lengths
        return 100 * sound / (radial * bending(self.curvature, radial))

    @property
    def age(self) -> Array:
        """In Gyr."""
        return _AGE_WEIGHTS @ self.slowness[:LATE] + _AGE_AT_END

    @property
    def deceleration(self) -> Array:
        """q0 = (1 - Omega_k + 3 w Omega_DE) / 2, leaving out the pressure of radiation."""
        pressure = 3 * self.fluids.history.w(np.zeros(1))[0] * self.omega_de
        bent = 0.0 if self.curvature is None else self.curvature
        return (1 + (pressure - bent) * self.slowness[0] ** 2) / 2

    def dark_energy_fraction(self, rows: Array | slice | int) -> Array:
        """Omega_DE at nodes of the late grid."""
        return self.omega_de * self.fluids.shape[:LATE][rows] * self.slowness[:LATE][rows] ** 2


def inside_prior(prior: Prior, points: Parameters) -> Array:
    """Which points the restricted prior keeps, at half the cost of solving for H0."""
    allowed = prior.dark_energy.allows(points)
    with np.errstate(invalid="ignore"):
        if prior.dark_energy.uses_matter or not prior.basis.solves_hubble:
            return Background.of(prior, points).valid & allowed
        cold = points["ombh2"] + points["omch2"]
        fluids = Fluids(prior.history(points), prior.extensions, points, cold, GRID)
        scale = AcousticScale(fluids, points["ombh2"])
        return scale.reaches(points["theta"], prior.hubble_range) & allowed


def with_matter(prior: Prior, points: Parameters) -> Parameters:
    """Draws from the prior, with `omegam` if their history needs it."""
    if prior.dark_energy.uses_matter and prior.basis.solves_hubble:
        return points | {"omegam": Background.of(prior, points).matter_fraction.astype(float)}
    return points


class Redshifts:
    """Distances and expansion rates at fixed redshifts, with the set-up paid once."""

    def __init__(self, needs: Needs) -> None:
        distance_z, hubble_z = (needs.redshifts.get(p) for p in (Product.DISTANCE, Product.HUBBLE))
        self._weights = None if distance_z is None else grid.distance_weights(distance_z)
        self._hubble_z = None if hubble_z is None else np.append(0.0, hubble_z)

    def __call__(self, background: Background) -> dict[Product, Array]:
        values = {}
        if self._weights is not None:
            radial = self._weights @ background.slowness[:LATE]
            radial *= HUBBLE_LENGTH * bending(background.curvature, radial)
            values[Product.DISTANCE] = radial
        if (z := self._hubble_z) is not None:
            density = background.fluids.at(z).density(background.omega_de)[1:]
            values[Product.HUBBLE] = grid.column(100 * (1 + z[1:]) ** 1.5) * np.sqrt(density)
        return values
