"""`+omk`: spatial curvature. It bends distances too, so the background treats it itself."""

from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.parameters import Parameter, Role

CURVATURE = Extension(
    Parameter("omk", r"\Omega_k", Role.EXTENSION, in_lcdm=0.0), lambda omk: {"omk": omk}
)
