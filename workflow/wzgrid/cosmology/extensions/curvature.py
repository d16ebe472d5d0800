"""`+omk`: spatial curvature. It bends distances too, so the background treats it itself."""

from wzgrid.cosmology.extensions.extension import Extension, Training
from wzgrid.cosmology.parameters import Parameter, Role, Uniform


def _camb_arguments(omk: float) -> dict[str, float]:
    # At CAMB's default sampling in k, Planck's ln L jitters by 0.05 as the curvature changes.
    # This brings it within 0.01 of its limit, where a flat universe's already is.
    return {"omk": omk, "Accuracy.IntkAccuracyBoost": 1.6} if omk else {}


CURVATURE = Extension(
    Parameter("omk", r"\Omega_k", Role.EXTENSION, Uniform(-0.3, 0.3), in_lcdm=0.0),
    limits=(-0.9, 0.9),
    description="The curvature",
    camb_arguments=_camb_arguments,
    step=0.004,
    training=Training((-0.32, 0.32), share=0.16),
)
