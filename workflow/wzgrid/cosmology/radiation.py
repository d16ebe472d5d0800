"""Photons and neutrinos, as Omega h^2 times a^3, with CAMB's conventions."""

from functools import cache, reduce

import numpy as np

from wzgrid.core.arrays import Array

N_EFF = 3.046
STANDARD_MASS = 0.06
"""Of the one massive neutrino, in eV."""
OMEGA_PHOTONS = 2.472975328714087e-05
"""At 2.7255 K."""
OMEGA_NEUTRINO = 0.0006448993754203254
"""CAMB's `omnuh2` for the standard mass."""
# CAMB heats each of the three species to 3.044 / 3, and leaves the rest of N_EFF massless.
_PER_N_EFF = 7 / 8 * (4 / 11) ** (4 / 3) * OMEGA_PHOTONS
OMEGA_RADIATION = OMEGA_PHOTONS + N_EFF * _PER_N_EFF
"""With massless neutrinos."""
_SPECIES = 3.044 / 3 * _PER_N_EFF
_MOMENTA = 5


@cache
def _fermi_dirac() -> tuple[Array, Array]:
    """Gauss's rule for q^2 / (e^q + 1), from its Jacobi matrix (Golub & Welsch 1969)."""
    q, weight = np.polynomial.laguerre.laggauss(40)
    root = np.sqrt(weight * q**2 / (1 + np.exp(-q)))
    polynomials = np.linalg.qr(root[:, None] * np.vander(q, _MOMENTA, increasing=True))[0]
    nodes, vectors = np.linalg.eigh(polynomials.T @ (q[:, None] * polynomials))
    shares = vectors[0] ** 2
    return nodes / (shares @ nodes), shares


def massive_neutrinos(total_mass: Array | float, species: int, z: Array) -> Array:
    """rho = rho_massless <sqrt(q^2 + m^2 a^2)> / <q>, with shape (len(z), N)."""
    rest = np.square(total_mass * (OMEGA_NEUTRINO / STANDARD_MASS), dtype=np.float32)
    massless = (species * _SPECIES * (1 + z[:, None])).astype(np.float32)
    terms = zip(*(x.tolist() for x in _fermi_dirac()), strict=True)
    parts = (np.sqrt((share * q * massless) ** 2 + share**2 * rest) for q, share in terms)
    return reduce(np.add, parts)


def massless_particles(massive_species: int, z: Array) -> Array:
    today = OMEGA_RADIATION - massive_species * _SPECIES
    return (today * (1 + z[:, None])).astype(np.float32)


def standard_particles(z: Array) -> Array:
    return massless_particles(1, z) + massive_neutrinos(STANDARD_MASS, 1, z)
