"""What cobaya likelihoods ask of CAMB, in terms of our products and parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import BASE
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.radiation import OMEGA_NEUTRINO, standard_particles
from wzgrid.theory.early import RECOMBINATION
from wzgrid.theory.grid import Z_END
from wzgrid.theory.products import GROWTH_Z, PRIMARY, SPECTRA, Accuracy, Needs, Product

_RADIAL_Z = 10.0
"""Further on, light may have gone a quarter turn round a closed universe, which D_M cannot tell."""
_AT_REDSHIFTS = {
    "Hubble": (Product.HUBBLE, Z_END),
    "angular_diameter_distance": (Product.DISTANCE, Z_END),
    "angular_diameter_distance_2": (Product.DISTANCE, _RADIAL_Z),
    "comoving_radial_distance": (Product.DISTANCE, _RADIAL_Z),
    "sigma8_z": (Product.SIGMA8, GROWTH_Z[-1].round(9)),
    "fsigma8": (Product.F_SIGMA8, GROWTH_Z[-1].round(9)),
}
"""The product that each comes from, and the highest redshift."""
_RADIATION = float(standard_particles(np.zeros(1))[0, 0]) - OMEGA_NEUTRINO


def _extension(name: str, points: Parameters) -> Array:
    return points.get(name, np.full(len(points["H0"]), EXTENSIONS[name].parameter.in_lcdm))


def _fraction(density: Array | float, points: Parameters) -> Array:
    return density / (points["H0"] / 100) ** 2


def _dark_energy(points: Parameters) -> Array:
    return 1 - points["omegam"] - _extension("omk", points) - _fraction(_RADIATION, points)


_CONVERTED: dict[str, tuple[str, Callable[[Parameters], Array]]] = {
    "As": ("logA", lambda p: 1e-10 * np.exp(p["logA"])),
    "cosmomc_theta": ("theta", lambda p: p["theta"] / 100),
    "omegab": ("ombh2", lambda p: _fraction(p["ombh2"], p)),
    "omegac": ("omch2", lambda p: _fraction(p["omch2"], p)),
    "omega_de": ("omegam", _dark_energy),
    "omegal": ("omegam", _dark_energy),
    "DH": ("DHBBN", lambda p: 1e-5 * p["DHBBN"]),
    "YpBBN": ("Y_p", lambda p: p["Y_p"]),
    "omk": ("H0", lambda p: _extension("omk", p)),
    "mnu": ("H0", lambda p: _extension("mnu", p)),
}
"""CAMB's parameters that we know by other names: the one of ours that each needs, and its value."""
PARAMETERS = (
    *dict.fromkeys([*BASE, *RECOMBINATION, "DAstar", "zeq", "age", "sigma8"]),
    *(name for name in _CONVERTED if name not in ("DH", "YpBBN")),
)
MORE_DERIVED = ("YHe", "Y_p", "YpBBN", "DH", "DHBBN", "zrei", "omnuh2", "R", "lA")
"""`FastCAMB` also gives these. In a study, a likelihood may use some such names for its own."""


class MissingProductError(WzgridError):
    """Its message names what the fast theory lacks."""


def parameter_values(name: str, points: Parameters) -> Array:
    return _CONVERTED[name][1](points) if name in _CONVERTED else points[name]


def needs_for_parameter(name: str) -> Needs:
    return Needs(parameters=frozenset({_CONVERTED[name][0] if name in _CONVERTED else name}))


def needs_for(requirement: str, options: Any) -> Needs:
    """From one item of a likelihood's `get_requirements`."""
    if requirement in PARAMETERS:
        return needs_for_parameter(requirement)
    if requirement == "Cl":
        return _spectra({name.lower(): last for name, last in options.items()})
    if requirement not in _AT_REDSHIFTS:
        raise MissingProductError(requirement)
    product, reach = _AT_REDSHIFTS[requirement]
    z = np.ravel(options.get("z", options.get("z_pairs"))).astype(float)
    if (z > reach).any():
        raise MissingProductError(f"{requirement} beyond z = {reach:g}")
    return Needs.at(z, product)


def _spectra(multipoles: dict[str, int]) -> Needs:
    """At the cheapest of today's accuracies that reaches every multipole."""
    needs = Needs()
    for name, last in multipoles.items():
        if name not in SPECTRA:
            raise MissingProductError(f"Cl {name}")
        product = Product(name)
        enough = [a for a in Accuracy if a > Accuracy.PAPER and a.last_multipole >= last]
        if not enough:
            reach = max(Accuracy).last_multipole
            raise MissingProductError(f"Cl {name} beyond l = {reach}")
        # CAMB gives all the lensed spectra, whichever is asked for.
        spectra = PRIMARY if product in PRIMARY else (product,)
        needs |= Needs(spectra=frozenset(spectra), accuracy=enough[0])
    return needs
