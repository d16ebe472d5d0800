"""DESI DR2's BAO, with the Lyman-alpha forest's full shape in place of its BAO (arXiv:2607.27410).

The forest's five numbers are second-hand, from three sources that agree.
"""

from dataclasses import replace

import numpy as np

from wzgrid.data.download import Store
from wzgrid.data.sets import desi_dr2
from wzgrid.data.sets.formats.bao import across_and_along
from wzgrid.data.terms import Gaussian, Term

_FOREST_Z = 2.33
_MEAN, _ERRORS, _CORRELATION = np.array([39.32, 8.600]), np.array([0.33, 0.066]), 0.225
"""Of D_M / r_d and D_H / r_d."""


def _read(store: Store) -> list[Term]:
    (bao,) = desi_dr2.LIKELIHOOD.read(store)
    others = np.array([row.z != _FOREST_Z for row in bao.observable.rows])
    covariance = np.outer(_ERRORS, _ERRORS) * np.array([[1, _CORRELATION], [_CORRELATION, 1]])
    forest = Gaussian.from_covariance(across_and_along(_FOREST_Z), _MEAN, covariance)
    return [bao.subset(others), forest]


LIKELIHOOD = replace(
    desi_dr2.LIKELIHOOD,
    name="desi_dr2_lya_fs",
    label="DESI DR2 + Lyα full shape",
    credit="DESI Collaboration, DR2 BAO (2025) and Lyα full shape (2026, quoted second-hand)",
    read=_read,
)
