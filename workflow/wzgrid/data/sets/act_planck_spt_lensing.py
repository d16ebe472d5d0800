"""Lensing from ACT DR6, Planck PR4 and SPT-3G: actplanckspt3g_baseline (arXiv:2504.20038)."""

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
        "muse_likelihood.npz": "736970558290e1810448241b20fda62fcc3480da6f81a7c676b4476ce722381c",
        "covmat_actplanckspt3g_analytic_offdiagonal.txt": "167f1a32b03b9f77aabb9e2179e6c60229dd79ae9cd7b222242f5884c6b5066a",
        "covmat_actplanckspt3g_analytic_offdiagonal_no_cmbmarg.txt": "e52e76077af14863ef88c05647597679793c8e99c54e99c5850e18f0e1a5e3ff",
    },
)


def _blocks(store: Store) -> list[Block]:
    with np.load(store("muse_likelihood.npz")) as muse:
        # SPT's weights start at L = 1.
        spt = muse["d_kk"], np.pad(muse["bpwf"], ((0, 0), (1, 0)))
    return [block(store, "act"), block(store, "planck"), spt]


def _read(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_actplanckspt3g_analytic_offdiagonal.txt"))
    return [joint_term(_blocks(store), covariance, PLANCK_SIMULATIONS)]


def _read_corrected(store: Store) -> list[Term]:
    covariance = np.loadtxt(store("covmat_actplanckspt3g_analytic_offdiagonal_no_cmbmarg.txt"))
    corrections = [act_correction(store), planck_correction(store)]
    return [joint_term(_blocks(store), covariance, PLANCK_SIMULATIONS, corrections)]


LIKELIHOOD = ActLensing(
    name="act_planck_spt_lensing",
    label="ACT + Planck + SPT lensing",
    credit="Qu et al. 2025, joining ACT DR6, Planck PR4 and SPT-3G (Ge et al. 2025)",
    read=_read,
    read_forms={CORRECTED: _read_corrected},
    pins=_FILES | ACT | PLANCK,
)
