"""`+mnu`: three degenerate neutrinos whose masses sum to `mnu`, in eV."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology import radiation
from wzgrid.cosmology.extensions.extension import Extension, Training
from wzgrid.cosmology.parameters import Parameter, Role, Uniform

_SPECIES = 3


def _camb_arguments(mnu: float) -> dict[str, float]:
    return {"mnu": mnu, "num_massive_neutrinos": _SPECIES}


def _added_density(mnu: Array, z: Array) -> Array:
    density = radiation.massive_neutrinos(mnu, _SPECIES, z)
    density += radiation.massless_particles(_SPECIES, z) - radiation.standard_particles(z)
    return density


def _added_matter(mnu: Array) -> Array:
    return radiation.massive_neutrinos(mnu, _SPECIES, np.zeros(1))[0] - radiation.OMEGA_NEUTRINO


def _variables(mnu: Array) -> Parameters:
    """Free streaming goes as the root of the mass, and LCDM has one massive neutrino."""
    return {"root_mnu": np.sqrt(mnu + 0.03) - 0.3, "three_masses": np.ones(len(mnu))}


NEUTRINO_MASS = Extension(
    Parameter(
        "mnu",
        r"\Sigma m_\nu",
        Role.EXTENSION,
        Uniform(0.0, 1.0),
        in_lcdm=radiation.STANDARD_MASS,
        unit="eV",
    ),
    limits=(0, 5),
    description="The sum of the neutrino masses in eV",
    camb_arguments=_camb_arguments,
    step=0.05,
    training=Training((0, 1.1), share=0.45),
    added_density=_added_density,
    added_matter=_added_matter,
    more_variables=_variables,
)
