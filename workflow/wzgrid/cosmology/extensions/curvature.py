"""`+omk`: spatial curvature. It bends distances too, so the background treats it itself."""

from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.parameters import Parameter, Role


def _camb_arguments(omk: float) -> dict[str, float]:
    return {"omk": omk}


CURVATURE = Extension(Parameter("omk", r"\Omega_k", Role.EXTENSION, in_lcdm=0.0), _camb_arguments)
