"""Lensing from ACT DR6, Planck PR4 and SPT-3G: actplanckspt3g_baseline (arXiv:2504.20038)."""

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
        "muse_likelihood.npz": "736970558290e1810448241b20fda62fcc3480da6f81a7c676b4476ce722381c",
        "covmat_actplanckspt3g_analytic_offdiagonal.txt": "167f1a32b03b9f77aabb9e2179e6c60229dd79ae9cd7b222242f5884c6b5066a",
    },
)


def _read(store: Store) -> list[Term]:
    with np.load(store("muse_likelihood.npz")) as muse:
        # SPT's weights start at L = 1.
        spt = muse["d_kk"], np.pad(muse["bpwf"], ((0, 0), (1, 0)))
    blocks = [block(store, "act"), block(store, "planck"), spt]
    covariance = np.loadtxt(store("covmat_actplanckspt3g_analytic_offdiagonal.txt"))
    return [joint_term(blocks, covariance, PLANCK_SIMULATIONS)]


LIKELIHOOD = LensOnly(
    name="act_planck_spt_lensing",
    label="ACT + Planck + SPT lensing",
    credit="Qu et al. 2025, joining ACT DR6, Planck PR4 and SPT-3G (Ge et al. 2025)",
    read=_read,
    pins=_FILES | ACT | PLANCK,
)
