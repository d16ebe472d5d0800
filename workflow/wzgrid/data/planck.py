"""The Planck likelihoods: plik_lite at high l, and compressed bins below l = 30."""

import numpy as np
from scipy.io import FortranFile

from wzgrid.common import Array
from wzgrid.data.download import Store
from wzgrid.data.observables import Bandpowers, Parameter
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.prediction import MULTIPOLES, SPECTRA

_PLIK_BINS = {"tt": 215, "te": 199, "ee": 199}


def _positions(spectrum: str, multipoles: Array) -> Array:
    return SPECTRA.index(spectrum) * len(MULTIPOLES) + multipoles - MULTIPOLES[0]


def _binning(store: Store, pattern: str, first_l: int, counts: dict[str, int]) -> Bandpowers:
    """The released weights act on C_l; ours act on D_l."""
    low, high, weights = (
        np.loadtxt(store(pattern.format(name))) for name in ("blmin", "blmax", "bweight")
    )
    bands = []
    for spectrum, count in counts.items():
        for first, last in zip(low[:count], high[:count], strict=True):
            index = np.arange(int(first), int(last) + 1)
            ell = first_l + index
            bands.append((_positions(spectrum, ell), weights[index] * 2 * np.pi / ell / (ell + 1)))
    return Bandpowers.from_bands(bands)


def _plik_lite(store: Store, year: int, version: int, spectra: tuple[str, ...]) -> Gaussian:
    folder = f"planck{year}_plik_lite"
    counts = {name: _PLIK_BINS[name] for name in spectra}
    used, released = sum(counts.values()), sum(_PLIK_BINS.values())
    with FortranFile(store(f"{folder}/c_matrix_plik_v{version}.dat")) as file:
        lower = np.tril(file.read_reals(float).reshape(released, released))[:used, :used]
    mean = np.loadtxt(store(f"{folder}/cl_cmb_plik_v{version}.dat"))[:used, 1]
    bands = _binning(store, folder + "/{}.dat", 30, counts)
    return Gaussian.from_covariance(bands, mean, lower + np.tril(lower, -1).T)


def _lognormal_bins(store: Store, spectrum: str, name: str) -> Gaussian:
    """A log-normal density in D_l is a Gaussian in ln(D_l - loc), centred on mu - sigma^2."""
    first, last, mu, sigma, *loc = np.loadtxt(store(name)).T
    ranges = [np.arange(int(low), int(high) + 1) for low, high in zip(first, last, strict=True)]
    bands = [(_positions(spectrum, ell), np.full(len(ell), 1 / len(ell))) for ell in ranges]
    observable = Bandpowers.from_bands(bands, floor=loc[0] if loc else np.zeros(len(mu)))
    constant = np.sum(sigma**2 / 2 - mu - np.log(sigma * np.sqrt(2 * np.pi)))
    return Gaussian(observable, np.diag(1 / sigma), mu / sigma - sigma, float(constant))


def planck2015(store: Store) -> list[Term]:
    _, mean, errors = np.loadtxt(store("CTT_bin_low_ell_2015.dat")).T
    low_l = _binning(store, "{}_low_ell.dat", 2, {"tt": 2})
    return [
        _plik_lite(store, 2015, 18, ("tt",)),
        Gaussian.from_errors(low_l, mean, errors),
        # In place of the lowTEB polarisation likelihood.
        Gaussian.from_errors(Parameter("tau"), np.array([0.067]), np.array([0.023])),
    ]


def planck2018(store: Store) -> list[Term]:
    return [
        _plik_lite(store, 2018, 22, SPECTRA),
        _lognormal_bins(store, "tt", "lognormal_fit_2bins_TT.txt"),
        _lognormal_bins(store, "ee", "lognormal_fit_3bins_EE.txt"),
    ]
