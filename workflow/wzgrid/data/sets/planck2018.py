"""Planck 2018: plik_lite TT, TE and EE, and log-normal bins of TT and EE below l = 30."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Likelihood, Overlap, Released
from wzgrid.data.sets import act_dr6_lite
from wzgrid.data.sets.formats.plik import (
    ALL_BINS,
    CALIBRATION,
    PLANCK_LITE,
    Y_CAL,
    plik_lite,
)
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import PRIMARY, Accuracy, Product

_HIGH_L = pinned(
    PLANCK_LITE + "planck2018_plik_lite/",
    {
        "blmin.dat": "325b351cbf8f694556bb13e98f285344e8d66811bb8eef18bcdcf1626518719d",
        "blmax.dat": "c28ade0fa5270c7e87ba07bdcb68aef8783b132b352bfaa36c04d17694ab4014",
        "bweight.dat": "8afcbd8bad769e2de96bacd80177e6543f96b2b406e6c2da1fd0d26718c9e415",
        "c_matrix_plik_v22.dat": "ad90378c50bd67841764179c90ae6711fa4317c649966ab2b0712143b31e0a32",
        "cl_cmb_plik_v22.dat": "dac0d9d493213e77c940a10a968cf0da3c5730bae60e1356c4cd8bcff96377ff",
    },
)
_LOW_L = pinned(
    "heatherprince/planck-low-py/e5982cf27061ba4762a0f9bd6545d739b5699e1d/data/",
    {
        "lognormal_fit_2bins_TT.txt": "f6c4fcf0d393f49f5c72eb1aa21ac8accca102cb744c4568c86ffe0375468fd1",
        "lognormal_fit_3bins_EE.txt": "ed9395eaa1731008734aa40150ab57fc485576d8aa800a0459904aa72f644fe1",
    },
)
_CUT = "cut"
_BINS_BESIDE_ACT = {Product.TT: 114, Product.TE: 69, Product.EE: 69}
"""Those that end by l = 1000 in TT, and by l = 600 in TE and EE (arXiv:2503.14452)."""


def _lognormal_bins(store: Store, spectrum: Product, name: str) -> Gaussian:
    """A log-normal density in D_l is a Gaussian in ln(D_l - loc), centred on mu - sigma^2."""
    first, last, mu, sigma, *loc = np.loadtxt(store(name)).T
    ranges = [np.arange(int(low), int(high) + 1) for low, high in zip(first, last, strict=True)]
    bands = [(ell, np.full(len(ell), 1 / len(ell))) for ell in ranges]
    window = Window.from_bands(spectrum, bands, CALIBRATION)
    observable = Bandpowers(len(mu), [window], loc[0] if loc else np.zeros(len(mu)))
    constant = np.sum(sigma**2 / 2 - mu - np.log(sigma * np.sqrt(2 * np.pi)))
    return Gaussian(observable, np.diag(1 / sigma), mu / sigma - sigma, float(constant))


def _read(store: Store, bins: dict[Product, int] = ALL_BINS) -> list[Term]:
    return [
        plik_lite(store, 22, bins),
        _lognormal_bins(store, Product.TT, "lognormal_fit_2bins_TT.txt"),
        _lognormal_bins(store, Product.EE, "lognormal_fit_3bins_EE.txt"),
    ]


@dataclass(frozen=True, kw_only=True)
class Planck2018(Released):
    def beside(self, others: list[Likelihood]) -> Likelihood:
        """ACT takes over the small scales, and its calibration serves both."""
        if not any(isinstance(other.experiment, act_dr6_lite.Act) for other in others):
            return self
        shared = act_dr6_lite.CALIBRATION
        return replace(self, form=_CUT, nuisance=(shared,), ties=((Y_CAL.name, shared.name),))


LIKELIHOOD = Planck2018(
    name="planck2018",
    label="Planck 2018",
    credit="Planck Collaboration V 2020 (plik_lite TT, TE, EE); low-l bins of Prince & Dunkley",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset(PRIMARY),
    nuisance=(Y_CAL,),
    accuracy=Accuracy.STANDARD,
    read=_read,
    read_forms={_CUT: partial(_read, bins=_BINS_BESIDE_ACT)},
    pins=_HIGH_L | _LOW_L,
)
