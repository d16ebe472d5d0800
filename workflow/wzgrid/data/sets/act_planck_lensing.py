"""Lensing from ACT DR6 and Planck PR4: the authors' actplanck_baseline (arXiv:2304.05203)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.act_spt_lensing import (
    ACT,
    PLANCK,
    PLANCK_SIMULATIONS,
    RELEASE,
    LensOnly,
    block,
    joint_term,
)
from wzgrid.data.terms import Term

_FILES = pinned(
    RELEASE,
    {
        "covmat_actplanck_cmbmarg.txt": "50900b99f89c3c6a8cfeab2c56d34daf88070ff504a77236a4a51c5e08844210",
    },
)


def _read(store: Store) -> list[Term]:
    blocks = [block(store, "act"), block(store, "planck")]
    covariance = np.loadtxt(store("covmat_actplanck_cmbmarg.txt"))
    return [joint_term(blocks, covariance, PLANCK_SIMULATIONS)]


LIKELIHOOD = LensOnly(
    name="act_planck_lensing",
    label="ACT + Planck lensing",
    credit="Qu et al. 2024; Madhavacheril et al. 2024; Carron, Mirmelstein & Lewis 2022",
    read=_read,
    pins=_FILES | ACT | PLANCK,
)
