"""ACT DR6's lensing over L = 40 to 763: the authors' act_baseline (arXiv:2304.05202)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.act_spt_lensing import (
    ACT,
    ACT_SIMULATIONS,
    CORRECTED,
    RELEASE,
    ActLensing,
    block,
    joint_term,
)
from wzgrid.data.sets.formats.lensing_corrections import act_correction
from wzgrid.data.terms import Term

_FILES = pinned(
    RELEASE,
    {
        "covmat_act_cmbmarg.txt": "18ce4a7c542b7e23ecc17d492a8dbf748bf84a3bc30dc337a8999d9f4925c294",
        "covmat_act.txt": "e710817fc88e0321e6d2a8dc3805489ada0df3f3d930e6e341e4aa929a36f361",
    },
)


def _read(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_act_cmbmarg.txt"))
    return [joint_term([block(store, "act")], covariance, ACT_SIMULATIONS)]


def _read_corrected(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_act.txt"))
    corrections = [act_correction(store)]
    return [joint_term([block(store, "act")], covariance, ACT_SIMULATIONS, corrections)]


LIKELIHOOD = ActLensing(
    name="act_lensing",
    label="ACT DR6 lensing",
    credit="Qu et al. 2024; Madhavacheril et al. 2024",
    read=_read,
    read_forms={CORRECTED: _read_corrected},
    pins=_FILES | ACT,
)
