"""Planck 2015: plik_lite TT, two bins below l = 30, and a prior on tau."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.observables import ParameterValue, Part
from wzgrid.data.sets.formats.plik import ALL_BINS, PLANCK_LITE, Y_CAL, binning, plik_lite
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import Product

_HIGH_L = pinned(
    PLANCK_LITE + "planck2015_plik_lite/",
    {
        "blmin.dat": "325b351cbf8f694556bb13e98f285344e8d66811bb8eef18bcdcf1626518719d",
        "blmax.dat": "c28ade0fa5270c7e87ba07bdcb68aef8783b132b352bfaa36c04d17694ab4014",
        "bweight.dat": "8afcbd8bad769e2de96bacd80177e6543f96b2b406e6c2da1fd0d26718c9e415",
        "c_matrix_plik_v18.dat": "34fe8fe5985e160962b1005c2a6d1ace156e0b8ec468ae7fc9a371497cf86ade",
        "cl_cmb_plik_v18.dat": "e75f25bd443e514e9d8c62b50bcf8c3ec6b97d84f4cbca96479bb2679da7da9d",
    },
)
_LOW_L = pinned(
    PLANCK_LITE + "planck2015_low_ell/",
    {
        "CTT_bin_low_ell_2015.dat": "42f23ee176a791106af2f4db529c78f95b4915a68655698072dfd065c93bbb5a",
        "blmin_low_ell.dat": "526718b75ee8689e97e6e4162c5319f0a937c19fe31d5c37f1927813184badf8",
        "blmax_low_ell.dat": "e4449d2230545c8da4cd2b6ab228de2a953b9b113bee16d06bde50b152ddb400",
        "bweight_low_ell.dat": "5973300301bfedad94ec1c7d298afa4f3745207eb33094a173d581444a995b1a",
    },
)


def _read(store: Store) -> list[Term]:
    _, mean, errors = np.loadtxt(store("CTT_bin_low_ell_2015.dat")).T
    low_l = binning(store, "{}_low_ell.dat", 2, {Product.TT: 2})
    tau = ParameterValue("tau", Part.LOW_EE)
    return [
        plik_lite(store, 18, {Product.TT: ALL_BINS[Product.TT]}),
        Gaussian.from_errors(low_l, mean, errors),
        # In place of the lowTEB polarisation likelihood.
        Gaussian.from_errors(tau, np.array([0.067]), np.array([0.023])),
    ]


LIKELIHOOD = Released(
    name="planck2015",
    label="Planck 2015",
    credit="Planck Collaboration XI 2016 (plik_lite TT); low-l bins of Prince & Dunkley 2019",
    letter="P",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset({Product.TT}),
    reads=frozenset({"tau"}),
    nuisance=(Y_CAL,),
    parts={Part.LOW_TT: (), Part.LOW_EE: (), Part.TT: ()},
    read=_read,
    pins=_HIGH_L | _LOW_L,
)
