"""Lensing from ACT DR6 and Planck PR4: the authors' actplanck_baseline (arXiv:2304.05203)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.act_spt_lensing import (
    ACT,
    CORRECTED,
    PLANCK,
    PLANCK_SIMULATIONS,
    RELEASE,
    ActLensing,
    Block,
    block,
    joint_term,
)
from wzgrid.data.sets.formats.lensing_corrections import act_correction, planck_correction
from wzgrid.data.terms import Term

_FILES = pinned(
    RELEASE,
    {
        "covmat_actplanck_cmbmarg.txt": "50900b99f89c3c6a8cfeab2c56d34daf88070ff504a77236a4a51c5e08844210",
        "covmat_actplanck.txt": "60b0b9b1c92a379cc071e05bca13bff173361dbee4a90aa5559c0c1adc19e0b5",
    },
)


def _blocks(store: Store) -> list[Block]:
    return [block(store, "act"), block(store, "planck")]


def _read(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_actplanck_cmbmarg.txt"))
    return [joint_term(_blocks(store), covariance, PLANCK_SIMULATIONS)]


def _read_corrected(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_actplanck.txt"))
    corrections = [act_correction(store), planck_correction(store)]
    return [joint_term(_blocks(store), covariance, PLANCK_SIMULATIONS, corrections)]


LIKELIHOOD = ActLensing(
    name="act_planck_lensing",
    label="ACT + Planck lensing",
    credit="Qu et al. 2024; Madhavacheril et al. 2024; Carron, Mirmelstein & Lewis 2022",
    read=_read,
    read_forms={CORRECTED: _read_corrected},
    pins=_FILES | ACT | PLANCK,
)
