"""What the CMB says of the early universe alone (arXiv:2503.14738, Appendix A)."""

import numpy as np

from wzgrid.data.download import Store
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.observables import ParameterValues
from wzgrid.data.terms import Gaussian, Term

_MEAN = np.array([0.010410274, 0.02223, 0.14208])
"""Of theta_*, omega_b and omega_b + omega_c."""
_COVARIANCE = 1e-9 * np.array(
    [[0.006621, 0.12444, -1.1929], [0.12444, 21.344, -94.001], [-1.1929, -94.001, 1488.4]]
)
_PARAMETERS = ["thetastar", "ombh2", "omch2"]
_TO_PARAMETERS = np.array([[100, 0, 0], [0, 1, 0], [0, -1, 1]])


def _read(store: Store) -> list[Term]:
    mean, covariance = _TO_PARAMETERS @ _MEAN, _TO_PARAMETERS @ _COVARIANCE @ _TO_PARAMETERS.T
    return [Gaussian.from_covariance(ParameterValues(_PARAMETERS), mean, covariance)]


LIKELIHOOD = Released(
    name="cmb_early",
    label="Early CMB",
    credit="Lemos & Lewis 2023, as compressed by the DESI Collaboration 2025",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY, Overlap.CMB_LENSING}),
    reads=frozenset(_PARAMETERS),
    read=_read,
)
