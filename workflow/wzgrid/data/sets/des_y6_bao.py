"""DES Y6's angular BAO outside DESI's area, so that it goes with DESI (arXiv:2601.14864)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.observables import Expansion
from wzgrid.data.sets.formats.bao import Survey
from wzgrid.data.terms import Tabulated, Term
from wzgrid.theory.products import Product

_Z, _FIDUCIAL = 0.851, 20.384795
"""The file's alpha is D_M / r_d at this redshift, over this value."""


def _read(store: Store) -> list[Term]:
    path = store("likelihood_DESY6_DR1tiles_noDESI.csv")
    alphas, chi2 = np.loadtxt(path, delimiter=",", skiprows=1).T
    ratios, log_like = _FIDUCIAL * alphas, (chi2.min() - chi2) / 2
    observable, step = Expansion(np.array([_Z]), ["DM_over_rs"]), np.ptp(ratios) / (len(chi2) - 1)
    origin, steps = ratios[:1], np.array([step])
    return [Tabulated(observable, origin, steps, log_like, logarithmic=True, holds_ends=True)]


LIKELIHOOD = Survey(
    name="des_y6_bao",
    label="DES Y6 BAO",
    credit="DES Y6 BAO outside DESI's area, arXiv:2601.14864",
    products=frozenset({Product.DISTANCE}),
    read=_read,
    pins=pinned(
        "juanejo95/cosmosis-standard-library/7b0ffd28ebd7277fb696088b8b6c3215e773205e/likelihood/bao/des/y6-no-desi/",
        {
            "likelihood_DESY6_DR1tiles_noDESI.csv": "167e37fc8dd11b7a8b3f030fecd0b1378e4b950177700b940da7b7695a37ff92",
        },
    ),
)
