"""Models that are given by their density, or by E2 = H^2 / H0^2."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size
from wzgrid.cosmology.dark_energy.curve import LCDM_TEST_Z, Curve
from wzgrid.cosmology.dark_energy.history import RECOMBINATION_Z, FluidHistory, History
from wzgrid.cosmology.dark_energy.model import MATTER, CambForm

_STEP, _MOST_STEP = 1e-5, 3e-3
"""In ln(1 + z), for the slope of a density."""
_RESOLVED = 1e-9
"""The least share of E2 that can be told from rounding."""
_JUMP_Z = np.expm1(np.log1p(RECOMBINATION_Z) * np.linspace(0, 1, 33) ** 2)[:, None]
_ZERO_Z, _NEAR_ZERO = np.expm1(np.linspace(0, 2.5, 251)), 1e-3
_ZOOMS, _ZOOM_POINTS = 7, 5


@dataclass(frozen=True)
class DensityCurve(Curve):
    """Its values are rho_DE up to a factor, and w = -1 + (1/3) dln(rho) / dln(1 + z)."""

    signed: bool = field(default=False, kw_only=True)
    """Whether the density reaches zero somewhere in the prior."""
    jumps: bool = field(default=False, kw_only=True)

    @property
    def camb_form(self) -> CambForm:
        return CambForm.NONE if self.signed else CambForm.PPF

    @property
    def obstacle(self) -> str:
        return "a density that reaches zero" if self.signed else ""

    @property
    def exclusion(self) -> str:
        return "H² ≤ 0" if self.signed else ""

    def has_w(self, z_max: float) -> bool:
        return z_max < self._first_zero

    @cached_property
    def _first_zero(self) -> float:
        """A redshift just short of the lowest at which a density of the prior comes to zero."""
        if not self.signed:
            return np.inf
        density = self.relative_density(_ZERO_Z, self.own(self.probes))
        dips = np.vstack([density[1:], density[-1:]]) > density
        reached = ((density <= 0) | (dips & (density < _NEAR_ZERO))).any(axis=1)
        return _ZERO_Z[reached.argmax() - 1] if reached.any() else np.inf

    def density(self, z: Array, points: Parameters) -> Array:
        """Give rho_DE up to a factor, element by element."""
        return self.value(z, points)

    def slope_step(self, z: Array) -> Array | float:
        return _STEP

    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        # Forward differences of second order, since a formula may end at z = 0.
        step = self.slope_step(z)
        here, near, far = (self.density((1 + z) * np.exp(k * step) - 1, points) for k in range(3))
        with np.errstate(all="ignore"):
            if self.signed:
                return (4 * near - far - 3 * here) / (6 * step * here) - 1
            return (4 * np.log(near / here) - np.log(far / here)) / (6 * step) - 1

    def relative_density(self, z: Array, points: Parameters) -> Array:
        """Give rho_DE(z) / rho_DE(0), as (len(z), N)."""
        values = self.density(np.append(0, z)[:, None], points)
        with np.errstate(all="ignore"):
            return values[1:] / values[0] if len(values) > 1 else np.ones((len(z), 1))

    def departure(self, points: Parameters) -> Array:
        if not self.signed:
            return super().departure(points)
        found = self.relative_density(LCDM_TEST_Z, points) - 1
        return np.broadcast_to(found, (len(LCDM_TEST_Z), batch_size(points)))

    @property
    def amplitudes(self) -> list[str]:
        return [] if self.signed else super().amplitudes

    def steepest_step(self, points: Parameters, size: int) -> tuple[Array, Array]:
        """Close in on where a^3 rho_DE changes most. Give that redshift, and the change left."""
        z, each = _JUMP_Z, np.arange(size)
        for _ in range(_ZOOMS + 1):
            z = np.broadcast_to(z, (len(z), size))
            density = np.broadcast_to(self.density(z, points), z.shape)
            # A density that overflows in the far past has no jump there.
            changes = np.abs(np.diff(np.where(np.isfinite(density), density, np.nan), axis=0))
            changes = np.nan_to_num(changes / (1 + z[1:]) ** 3)
            row = changes.argmax(axis=0)
            z = np.linspace(z[row, each], z[row + 1, each], _ZOOM_POINTS)
        return z[_ZOOM_POINTS // 2], changes[row, each]

    def history(self, points: Parameters) -> History:
        kind = _Signed if self.signed else _Positive
        return kind(self, self.own(points), batch_size(points))


@dataclass(frozen=True)
class RateCurve(DensityCurve):
    """Its values are E2 without radiation or curvature: what is not matter is dark energy."""

    @property
    def uses_matter(self) -> bool:
        return True

    @property
    def assumption(self) -> str:
        return "assumed to be a smooth fluid in general relativity, with the expansion of its E2"

    def density(self, z: Array, points: Parameters) -> Array:
        matter = points[MATTER] * (1 + z) ** 3
        with np.errstate(invalid="ignore", over="ignore"):
            rest, least = self.value(z, points) - matter, _RESOLVED * matter
            # In the far past rounding swamps the difference, which then plays no part.
            return np.where(rest < -least, -1, 1) * np.sqrt(rest**2 + least**2)

    def slope_step(self, z: Array) -> Array | float:
        return np.minimum(_STEP * (1 + z), _MOST_STEP)


@dataclass(frozen=True)
class _Signed(History):
    model: DensityCurve
    points: Parameters
    size: int

    def w(self, z: Array) -> Array:
        return np.broadcast_to(self.model.w(z[:, None], self.points), (len(z), self.size)).round(8)

    def density(self, z: Array) -> Array:
        found = np.broadcast_to(self.model.relative_density(z, self.points), (len(z), self.size))
        faulty = np.isnan(found).any(axis=0)
        self.model.require_sound(faulty, self.points, "The density is not finite")
        return found

    @cached_property
    def jumps(self) -> Array | None:
        return self.model.steepest_step(self.points, self.size)[0] if self.model.jumps else None

    @property
    def kinks(self) -> Array:
        return np.empty(0) if self.jumps is None else self.jumps


class _Positive(FluidHistory, _Signed):
    def log_density(self, z: Array, precision: type = float) -> Array:
        found = np.broadcast_to(self.model.relative_density(z, self.points), (len(z), self.size))
        with np.errstate(all="ignore"):
            return self.model.defined(np.log(found, dtype=float), self.points)
