"""Planck's spectra: the binning of plik_lite, and the calibration that all its data share."""

import numpy as np

from wzgrid.cosmology.parameters import Normal, Parameter, Role, Speed
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store
from wzgrid.data.observables import Part
from wzgrid.data.terms import Gaussian
from wzgrid.theory.products import Product

PLANCK_LITE = "heatherprince/planck-lite-py/2c0d0f67e59ce781654cf62dd7fb10757b0e60be/data/"
Y_CAL = Parameter("y_cal", r"y_\mathrm{cal}", Role.NUISANCE, Normal(1.0, 0.0025), Speed.LIKELIHOOD)
CALIBRATION = {Y_CAL.name: -2.0}
ALL_BINS = {Product.TT: 215, Product.TE: 199, Product.EE: 199}
_FIRST_MULTIPOLE = 30


def binning(store: Store, pattern: str, first_l: int, counts: dict[Product, int]) -> Bandpowers:
    """The first `counts` bins of each spectrum. The released weights act on C_l; ours on D_l."""
    low, high, weights = (
        np.loadtxt(store(pattern.format(name))) for name in ("blmin", "blmax", "bweight")
    )
    parts: list[str] = []
    windows = []
    for spectrum, count in counts.items():
        bands = []
        for first, last in zip(low[:count], high[:count], strict=True):
            index = np.arange(int(first), int(last) + 1)
            ell = first_l + index
            bands.append((ell, weights[index] * 2 * np.pi / ell / (ell + 1)))
        windows.append(Window.from_bands(spectrum, bands, CALIBRATION, len(parts)))
        parts += [Part.LOW_TT if first_l < _FIRST_MULTIPOLE else Part(spectrum)] * count
    return Bandpowers(len(parts), windows, parts=parts)


def plik_lite(store: Store, version: int, counts: dict[Product, int]) -> Gaussian:
    """The first `counts` bins of each spectrum."""
    from scipy.io import FortranFile  # Late, since planning a study must stay quick.

    used = np.concatenate([np.arange(n) < counts.get(name, 0) for name, n in ALL_BINS.items()])
    with FortranFile(store(f"c_matrix_plik_v{version}.dat")) as file:
        lower = np.tril(file.read_reals(float).reshape(len(used), -1))[np.ix_(used, used)]
    mean = np.loadtxt(store(f"cl_cmb_plik_v{version}.dat"))[used, 1]
    bands = binning(store, "{}.dat", _FIRST_MULTIPOLE, counts)
    return Gaussian.from_covariance(bands, mean, lower + np.tril(lower, -1).T)
