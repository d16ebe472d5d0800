"""What the model's own spectra add to ACT's and Planck's lensing bands (arXiv:2304.05202).

The estimators were normalised, and their N1 bias removed, for a fiducial cosmology. The
corrections for another are linear in its spectra, and vanish on the fiducial.
"""

from typing import NamedTuple

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.planck_lensing import PR4_CORRECTIONS, PR4_STEM, correction_weights
from wzgrid.theory.products import Product

KAPPA_PER_PP = np.pi / 2
"""C_L^kk over [L (L + 1)]^2 C_L^pp / 2 pi."""
ACT_CORRECTIONS = pinned(
    "Lbalkenhol/candl_data/cb3378db8aaa2eecfc0c9a1ed3792ab1075d682b/candl_data/ACT_DR6_Lens_v1/",
    {
        "dAL_dC_BB.fits": "8df8b07cef1f66327334046a182011f4e2e89fc34dfa0591cc16fe7d9ab9016b",
        "dAL_dC_EE.fits": "bd91cd336672205500f369895010a3c46761e3ed18053b00c3481223811fcce0",
        "dAL_dC_TE.fits": "a8b161ba572cc48929c01cf414c59ad3116045850c7d66f0dafd28166d86bf7b",
        "dAL_dC_TT.fits": "17189f7e189f4e2937c8fd62023a7c5768875e12e1b163af24c3f19385f99c92",
        "fAL.txt": "151e9a3293e9eb0e1ec53a21d977339247d5385e33374e969914725a273e86f7",
        "fiducial_Cl_kk.txt": "8dacf19205d13404b7a1542a5181896c24bd3f7a9b8ddda6641f46c1bfd0872d",
        "fiducial_correction.txt": "91282d7a218d29cda3b250770535fe59d51a5c693ad9e1413fe0cfdfe105181f",
        "lens_delta_windows_phicmb/window_0.txt": "b5637015471ab27bf6e7952a08c558939768a704b0e576e69fe3095e5019b9e1",
        "lens_delta_windows_phicmb/window_1.txt": "a13ec652b5eded8e9e5c02305adcaed60cf9766f3d3f29060e03ec1cb7c4ad3c",
        "lens_delta_windows_phicmb/window_2.txt": "51767cbf17480f845aea6f2c8c64d316786afe6321281c811084c679ae9a98ea",
        "lens_delta_windows_phicmb/window_3.txt": "7d414dcfe56e80f384fc964aa3c5486caea6b3ae54ef40696214c44915d33a58",
        "lens_delta_windows_phicmb/window_4.txt": "a0b1f1b915ef48a28ec52039b83a610840bf7722ae22f49ff44afc31ecddaaab",
        "lens_delta_windows_phicmb/window_5.txt": "fff798904220c7098cf671ef5d6d35da8b2367e4816775638196d48d6116d447",
        "lens_delta_windows_phicmb/window_6.txt": "fc79695242f0b083d7f07b588c3f397d267e0f89429ec31129a8202e48661a56",
        "lens_delta_windows_phicmb/window_7.txt": "aa2f9c7323cad973e267fbef9cbac950f8e6d3f7fd404a96dfa22796ffd397e7",
        "lens_delta_windows_phicmb/window_8.txt": "00206178595aa4db2b7a0968cb1837b2b902fa3dec8614dd65e411e160986e8f",
        "lens_delta_windows_phicmb/window_9.txt": "e0927588dd278edc012ceee6e46dbba64734dd868c1408a53cf9043a625a00b2",
        "norm_corr_fiducial_correction.txt": "b56fac2e031ae918fa591c3f9ef5decf3daf8dc0b6d989311a13e46f377854b3",
        "windows/kk_window_functions.txt": "79abddc88d3bbcd4b1e9dd2479f830b4140535b55bd50f8fe76691ecfa849384",
    },
)
_FIDUCIAL = pinned(
    "msyriac/orphics/b909bc4ddc8704ab319baac0af0ab84dd5b00bc2/data/cosmo2017_10K_acc3_",
    {
        "lensedCls.dat": "76b97e1301e15aed584901234382aa3ee55dc212fd25d48f1faea6539a2b1939",
        "lenspotentialCls.dat": "ad653df9d499648a171d6685c406b927a691d0a2538c2f9a3b2e905721b77704",
    },
)
PLANCK_CORRECTIONS = _FIDUCIAL | PR4_CORRECTIONS
_ACT_COLUMNS = (Product.TT, Product.TE, Product.EE, Product.BB, Product.PP)


class Correction(NamedTuple):
    """Each band gains the sum of weights . spectrum over the spectra, less `fiducial`."""

    weights: dict[Product, Array]
    """(bands, multipoles from 0)"""
    fiducial: Array


def _from_zero(rows: Array) -> Array:
    """Pad rows that start at l = 2."""
    return np.pad(rows, ((0, 0), (2, 0)))


def act_correction(store: Store) -> Correction:
    """Read that of ACT's ten baseline bands, from candl's copy of the authors' matrices."""
    from astropy.io import fits  # Late, since planning a study must stay quick.

    ell, *binning = np.loadtxt(store("kk_window_functions.txt")).T
    files = (store(f"lens_delta_windows_phicmb/window_{band}.txt") for band in range(len(binning)))
    _, *of_bias = np.array([np.loadtxt(file) for file in files]).transpose(2, 0, 1)
    weights = dict(zip(_ACT_COLUMNS, of_bias, strict=True))
    weights[Product.PP] *= KAPPA_PER_PP
    kappa, normalisation = (np.loadtxt(store(f"{n}.txt")) for n in ("fiducial_Cl_kk", "fAL"))
    # The matrices are compressed row by row, and the bands weigh only a quarter of the rows.
    first, *_, last = np.flatnonzero(np.any(binning, axis=0))
    rows = slice(int(first), int(last) + 1)
    response = -2 * np.array(binning)[:, rows] * kappa[rows] / normalisation[rows]
    for spectrum in _ACT_COLUMNS[:-1]:
        with fits.open(store(f"dAL_dC_{spectrum.upper()}.fits")) as file:
            weights[spectrum] += response @ file[1].section[rows] * 2 * np.pi / ell / (ell + 1)
    offsets = (np.loadtxt(store(f"{start}fiducial_correction.txt")) for start in ("", "norm_corr_"))
    return Correction({name: _from_zero(x) for name, x in weights.items()}, np.add(*offsets))


def planck_correction(store: Store) -> Correction:
    """Read that of Planck's nine bands. PR4's own windows stand in for ACT's matrices for them."""
    tt, ee, te = np.loadtxt(store("cosmo2017_10K_acc3_lensedCls.dat"), usecols=(1, 2, 4)).T
    pp = np.loadtxt(store("cosmo2017_10K_acc3_lenspotentialCls.dat"), usecols=5)
    fiducial = {Product.TT: tt, Product.EE: ee, Product.TE: te, Product.PP: pp}
    own = correction_weights(store, PR4_STEM)
    weights = {spectrum: KAPPA_PER_PP * rows for spectrum, rows in own.items()}
    sums = [rows[:, 2:] @ fiducial[name][: rows.shape[1] - 2] for name, rows in weights.items()]
    return Correction(weights, np.sum(sums, axis=0))
