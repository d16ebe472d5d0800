"""What fills a batch of universes, short of how much dark energy there is.

Densities are physical (Omega h^2) and multiplied by a^3, which keeps them near one at all
times: single precision then gives distances to 1e-6. Lengths are in units of c / (100 km/s/Mpc).
"""

from functools import lru_cache

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.dark_energy.history import FluidHistory, History
from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.radiation import OMEGA_NEUTRINO, standard_particles
from wzgrid.theory.grid import column

_LEAST_DARK_ENERGY, _LEAST_DENSITY = np.float32(1e-4), np.float32(1e-10)
_MOST_ANGLE, _MOST_OPENING = np.float32(np.pi - 1e-4), np.float32(30)


@lru_cache(32)
def _standard_particles(z: bytes) -> Array:
    return standard_particles(np.frombuffer(z))


def neutrino_matter(extensions: tuple[Extension, ...], points: Parameters) -> Array | float:
    """What Omega_m h^2 holds besides baryons and dark matter."""
    added = (e.added_matter(points[e.parameter.name]) for e in extensions if e.added_matter)
    return sum(added, OMEGA_NEUTRINO)


def bending(curvature: Array | None, radial: Array) -> Array | float:
    """D_M over the radial distance: sinh(x) / x or sin(x) / x, which stops at the antipode."""
    if curvature is None:
        return 1.0
    x = np.sqrt(np.abs(curvature)) * radial + np.float32(1e-12)
    opened, closed = np.sinh(np.minimum(x, _MOST_OPENING)), np.sin(np.minimum(x, _MOST_ANGLE))
    return np.where(curvature > 0, opened, closed) / x


class Fluids:
    """At the redshifts `z`, the first of which is 0, a^3 H^2 = rest + omega_de `following`.

    Omega_k is a share of today's total, and so one part of it follows the dark energy.
    """

    def __init__(
        self,
        history: History,
        extensions: tuple[Extension, ...],
        points: Parameters,
        cold: Array,
        z: Array,
        cold_is_todays: bool = False,
    ) -> None:
        """`cold` is the Omega h^2 of baryons and dark matter, by default at recombination."""
        self.history, self.cold = history, cold.astype(np.float32)
        self._extensions, self._points, self._z = extensions, points, z
        self._rest = self.cold + _standard_particles(z.tobytes())
        self.neutrino_matter = neutrino_matter(extensions, points)
        self.matter_today = self.cold + self.neutrino_matter
        self.added_matter: Array | float = 0.0
        """What a coupling has given dark matter since recombination."""
        if (added := history.added_matter(z)) is not None:
            self.added_matter = added = (added * (points["H0"] / 100) ** 2).astype(np.float32)
            if cold_is_todays:
                self.cold = self.cold - added[0]
                self._rest -= added[0]
            self._rest += added
            self.matter_today = self.cold + added[0] + self.neutrino_matter
        for extension in extensions:
            if extension.added_density:
                self._rest += extension.added_density(points[extension.parameter.name], z)
        self.rest_today = self._rest[0].copy()
        self.shape = history.diluted_density(z)
        """a^3 rho_DE over its value today."""
        self.following, self.curved = self.shape, CURVATURE in extensions
        self._omk = points[CURVATURE.parameter.name].astype(np.float32) if self.curved else 0.0
        if self.curved:
            share = column(1 / (1 + z)) * (self._omk / (1 - self._omk))
            self.following = self.shape + share
            self._rest += share * self.rest_today

    @property
    def may_bounce(self) -> bool:
        return self.curved or not isinstance(self.history, FluidHistory)

    @property
    def early_matter(self) -> Array:
        """Omega_m h^2 as recombination would have it."""
        return self.cold + self.neutrino_matter

    def at(self, z: Array) -> "Fluids":
        return Fluids(self.history, self._extensions, self._points, self.cold, z)

    def remainder(self, hubble: Array | float) -> Array:
        """Omega_DE h^2 for this H0."""
        return np.square(hubble / 100, dtype=np.float32) * (1 - self._omk) - self.rest_today

    def dark_energy_today(self, hubble: Array | float) -> Array:
        """The same, but never negative."""
        return np.maximum(self.remainder(hubble), _LEAST_DARK_ENERGY)

    def curvature(self, omega_de: Array) -> Array | None:
        """Omega_k h^2."""
        return (omega_de + self.rest_today) * self._omk / (1 - self._omk) if self.curved else None

    def density(self, omega_de: Array) -> Array:
        density = self.following * omega_de
        density += self._rest
        # A universe may have bounced. It then comes out as endlessly old and far.
        return np.maximum(density, _LEAST_DENSITY, out=density) if self.may_bounce else density

    def slowness(self, omega_de: Array) -> Array:
        """Give 1 / sqrt(a^3 H^2), to be integrated over the redshifts."""
        density = self.density(omega_de)
        slowness = np.divide(np.float32(1), np.sqrt(density, out=density), out=density)
        if (jumps := self.history.jumps) is not None:
            # The node nearest to a jump takes the mean over the step that it stands for.
            place = np.interp(np.log1p(jumps), np.log1p(self._z), np.arange(len(self._z)))
            node, each = place.round().astype(int).clip(1, len(self._z) - 2), np.arange(len(place))
            share = (place - node + 0.5).clip(0, 1)
            sides = slowness[node - 1, each], slowness[node + 1, each]
            slowness[node, each] = share * sides[0] + (1 - share) * sides[1]
        return slowness
