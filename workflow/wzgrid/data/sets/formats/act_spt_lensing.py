"""The lensing likelihoods of ACT DR6, Planck PR4 and SPT-3G, as their authors join them.

The model is a binning matrix times C_L^kk. Beside the CMB's spectra it is corrected for the
model's own. Without them, the covariance has those spectra integrated out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Likelihood, Overlap, Released
from wzgrid.data.sets.formats.lensing_corrections import (
    ACT_CORRECTIONS,
    KAPPA_PER_PP,
    PLANCK_CORRECTIONS,
    Correction,
)
from wzgrid.data.sets.formats.planck_lensing import has_spectra
from wzgrid.data.terms import Gaussian
from wzgrid.theory.products import SPECTRA, Accuracy, Product

CORRECTED = "corrected"
RELEASE = "qujia7/spt_act_likelihood/8dae7419bef0012b3e1fc239d4d1069571e74825/act_dr6_spt_lenslike/data/v1.2/"
ACT = ACT_CORRECTIONS | pinned(
    RELEASE,
    {
        "clkk_bandpowers_act.txt": "7660d216c48aa639dd374a6284b927a2821427fca8e98a3a7845da47c16806ae",
        "binning_matrix_act.txt": "a88fa3dc1ac5289e0580d8d0c1c3e9ee149f06cf62dad328cb5a248fd9985084",
    },
)
PLANCK = PLANCK_CORRECTIONS | pinned(
    RELEASE,
    {
        "clkk_bandpowers_planck.txt": "4bed1f5593d59faec4889d5e87f08eb5ae6ee30e50ea36a75a3efba6b91d3a61",
        "binning_matrix_planck.txt": "05c66f714075a5e1144e4884944f2a0aa1585bc8c5b1805a50dc4a1fa28c0f9e",
    },
)
ACT_SIMULATIONS, PLANCK_SIMULATIONS = 796, 400
_OUTSIDE_BASELINE = [0, 1, *range(12, 18)]
"""ACT's bands below L = 40 and above L = 763."""

Block = tuple[Array, Array]
"""One experiment's band powers, and their weights from L = 0."""


def block(store: Store, experiment: str) -> Block:
    measured = np.loadtxt(store(f"clkk_bandpowers_{experiment}.txt"))
    return measured, np.loadtxt(store(f"binning_matrix_{experiment}.txt"))


def joint_term(
    blocks: list[Block], covariance: Array, simulations: int, corrections: Sequence[Correction] = ()
) -> Gaussian:
    """Join the experiments, ACT first, with `corrections` for the first few.

    Hartlap's factor (N - n - 2) / (N - 1) scales the inverse covariance.
    """
    rows = [(np.arange(len(row)), KAPPA_PER_PP * row) for _, binning in blocks for row in binning]
    used = np.delete(np.arange(len(rows)), _OUTSIDE_BASELINE)
    windows = [Window.from_bands(Product.PP, [rows[band] for band in used], {})]
    measured, first = np.concatenate([values for values, _ in blocks])[used], 0
    for weights, fiducial in corrections:
        windows += [Window.from_matrix(name, matrix, {}, first) for name, matrix in weights.items()]
        measured[first : first + len(fiducial)] += fiducial
        first += len(fiducial)
    hartlap = (simulations - len(used) - 2) / (simulations - 1)
    widened = covariance[np.ix_(used, used)] / hartlap
    return Gaussian.from_covariance(Bandpowers(len(used), windows), measured, widened)


@dataclass(frozen=True, kw_only=True)
class ActLensing(Released):
    products: frozenset[Product] = frozenset({Product.PP})
    accuracy: Accuracy = Accuracy.LENSING
    family: Family = field(default=Family.LENSING, compare=False)
    overlaps: frozenset[str] = field(default=frozenset({Overlap.CMB_LENSING}), compare=False)

    def beside(self, others: list[Likelihood]) -> Likelihood:
        if has_spectra(others):
            return replace(self, form=CORRECTED, products=frozenset(SPECTRA))
        return self
