"""`+mnu`: three degenerate neutrinos whose masses sum to `mnu`, in eV."""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology import radiation
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.parameters import Parameter, Role

_SPECIES = 3


def _camb_arguments(mnu: float) -> dict[str, float]:
    return {"mnu": mnu, "num_massive_neutrinos": _SPECIES}


def _added_density(mnu: Array, z: Array) -> Array:
    density = radiation.massive_neutrinos(mnu, _SPECIES, z)
    density += radiation.massless_particles(_SPECIES, z) - radiation.standard_particles(z)
    return density


def _added_matter(mnu: Array) -> Array:
    return radiation.massive_neutrinos(mnu, _SPECIES, np.zeros(1))[0] - radiation.OMEGA_NEUTRINO


NEUTRINO_MASS = Extension(
    Parameter("mnu", r"\Sigma m_\nu", Role.EXTENSION, in_lcdm=radiation.STANDARD_MASS, unit="eV"),
    _camb_arguments,
    _added_density,
    _added_matter,
    camb_switch=0.3,
)
