"""The exact expansion of a universe that CAMB cannot take, in double precision.

Photons, neutrinos and recombination are CAMB's. Only the integrals over H(z) are done here.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any

import camb
import numpy as np
from scipy.interpolate import CubicSpline

from wzgrid.core.arrays import Array
from wzgrid.core.interpolation import gauss_legendre
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.dark_energy.history import RECOMBINATION_Z
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.theory.acoustic import BARYON_LOADING, last_scattering
from wzgrid.theory.camb_setup import camb_parameters
from wzgrid.theory.grid import FIRST_A, HUBBLE_LENGTH, HUBBLE_TIME
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

_END = float(np.log(1e12))
_EDGES = _END * np.linspace(0, 1, 1001) ** 2
"""Of the panels in ln(1 + z)."""
_LAMBDA = WTable(np.array([0.0, _END]), np.array([-1.0, -1.0]))


class Particles:
    """Photons and neutrinos, as CAMB has them."""

    def __init__(self, extensions: dict[str, float]) -> None:
        params = camb_parameters(Universe(PLANCK_2018 | {"H0": 70.0} | extensions, _LAMBDA))
        log_y = np.linspace(0, _END, 600)
        found = camb.get_background(params, no_thermo=True).get_background_densities(
            np.exp(-log_y), ["photon", "neutrino", "nu"], format="array"
        )
        # CAMB gives 8 pi G a^4 rho, in 1 / Mpc^2.
        found *= HUBBLE_LENGTH**2 / 3
        self.photons, self.omnuh2, self.n_eff = found[0, 0], params.omnuh2, params.N_eff
        self._spline = CubicSpline(log_y, np.log(found.sum(axis=1)))

    def density(self, log_y: Any) -> Any:
        """Give their Omega h^2 times a^3."""
        return np.exp(self._spline(np.minimum(log_y, _END)) + log_y)


@lru_cache(4)
def _particles(extensions: tuple[tuple[str, float], ...]) -> Particles:
    return Particles(dict(extensions))


def particles_of(extensions: tuple[Extension, ...], values: dict[str, float]) -> Particles:
    dense = (extension.name for extension in extensions if extension.added_density)
    return _particles(tuple((name, values[name]) for name in dense))


class IntegratedExpansion:
    """It has those methods of CAMB's results that the exact theory reads."""

    def __init__(self, universe: Universe) -> None:
        self._values, self._history = universe.values, universe.dark_energy
        self._particles = particles_of(universe.extensions, universe.values)
        self._h_squared = (self._values["H0"] / 100) ** 2
        self._curvature = self._values.get("omk", 0) * self._h_squared
        today = np.zeros(1)
        self._dark_energy = self._h_squared - self._curvature - self._matter_and_particles(today)

    def _cold(self, z: Array) -> Array:
        added = self._history.added_matter(z)
        change = 0 * z if added is None else self._h_squared * added[:, 0]
        return self._values["ombh2"] + self._values["omch2"] + change

    def _matter_and_particles(self, z: Array) -> Array:
        return (self._cold(z) + self._particles.density(np.log1p(z))) * (1 + z) ** 3

    def _rate(self, z: Array) -> Array:
        """Give H / (100 km/s/Mpc) at rising redshifts."""
        dark_energy = self._dark_energy * self._history.density(z)[:, 0]
        return np.sqrt(self._matter_and_particles(z) + self._curvature * (1 + z) ** 2 + dark_energy)

    def _integral(self, factor: Callable[[Array], Array], low: float, ends: Array) -> Array:
        """Integrate factor(1 + z) / h(z) in ln(1 + z), from one value of that to several."""
        edges = np.unique(
            np.concatenate([_EDGES, np.log1p(np.ravel(self._history.kinks)), [low], ends])
        )
        edges = edges[(edges >= low) & (edges <= ends.max())]
        nodes, weights = gauss_legendre(edges[:-1], edges[1:], 4)
        y = np.exp(nodes.ravel())
        panels = ((factor(y) / self._rate(y - 1)).reshape(nodes.shape) * weights).sum(axis=1)
        return np.append(0, panels.cumsum())[edges.searchsorted(ends)]

    def _transverse_distance(self, z: Any) -> Array:
        radial = self._integral(lambda y: y, 0, np.log1p(np.atleast_1d(z)))
        root = np.emath.sqrt(self._curvature)
        return HUBBLE_LENGTH * (np.real(np.sinh(root * radial) / root) if root else radial)

    def _sound_horizon(self, z: float, loading: float, start: float = _END) -> float:
        """Integrate from `start`, in ln(1 + z). `loading` is 3 rho_b / 4 rho_gamma today."""
        found = self._integral(
            lambda y: y / np.sqrt(3 + 3 * loading / y), np.log1p(z), np.array([start])
        )
        return HUBBLE_LENGTH * found.item()

    def hubble_parameter(self, z: Any) -> Any:
        rates = 100 * self._rate(np.atleast_1d(z))
        return rates if np.ndim(z) else rates.item()

    def angular_diameter_distance(self, z: Array) -> Array:
        return self._transverse_distance(z) / (1 + z)

    def physical_time(self, z: float) -> float:
        return HUBBLE_TIME * self._integral(np.ones_like, np.log1p(z), _EDGES[-1:]).item()

    def cosmomc_theta(self) -> float:
        baryons, matter = self._values["ombh2"], self._values["omch2"] + self._particles.omnuh2
        z = float(last_scattering(np.array(baryons), np.array(baryons + matter)))
        return (
            self._sound_horizon(z, BARYON_LOADING * baryons, -np.log(FIRST_A))
            / self._transverse_distance(z).item()
        )

    @cached_property
    def _recombination(self) -> Any:
        """CAMB's results for a plain universe that expands as fast at recombination."""
        z = np.array([RECOMBINATION_Z])
        extra = (self._dark_energy * self._history.density(z)[0] / (1 + z) ** 3).item()
        dark_matter = max(self._values["omch2"] + extra, 1e-4)
        hubble = max(self._values["H0"], 150 * (dark_matter + 0.1) ** 0.5)
        values = self._values | {"omch2": dark_matter, "H0": hubble}
        values.pop("omk", None)
        return camb.get_background(camb_parameters(Universe(values, _LAMBDA)))

    def get_derived_params(self) -> dict[str, float]:
        found = self._recombination.get_derived_params()
        loading = 3 * self._values["ombh2"] / (4 * self._particles.photons)
        rstar, rdrag = (self._sound_horizon(found[name], loading) for name in ("zstar", "zdrag"))
        angle = 100 * rstar / self._transverse_distance(found["zstar"]).item()
        return found | {"rstar": rstar, "rdrag": rdrag, "thetastar": angle}

    @property
    def Params(self) -> Any:  # noqa: N802
        particles = self._particles
        matter = (self._cold(np.zeros(1)).item() + particles.omnuh2) / self._h_squared
        return SimpleNamespace(
            **{name: self._values[name] for name in ("H0", "ombh2", "omch2")},
            omegam=matter,
            omnuh2=particles.omnuh2,
            N_eff=particles.n_eff,
            # No data that such a model can take say anything of reionisation.
            Reion=SimpleNamespace(redshift=np.nan),
        )
