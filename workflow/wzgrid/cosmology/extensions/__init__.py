"""What any model can take after a +, one to a file."""

from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.extensions.neutrino_mass import NEUTRINO_MASS

EXTENSIONS = {extension.parameter.name: extension for extension in (NEUTRINO_MASS, CURVATURE)}
