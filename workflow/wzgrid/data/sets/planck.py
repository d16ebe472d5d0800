"""`planck2015` and `planck2018`: plik_lite at high l, and compressed bins below l = 30."""

import numpy as np

from wzgrid.cosmology.parameters import Normal, Parameter, Role, Speed
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.observables import ParameterValue
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import PRIMARY, Accuracy, Product

Y_CAL = Parameter("y_cal", r"y_\mathrm{cal}", Role.NUISANCE, Normal(1.0, 0.0025), Speed.LIKELIHOOD)
CALIBRATION = {Y_CAL.name: -2.0}
_PLIK_BINS = {Product.TT: 215, Product.TE: 199, Product.EE: 199}


def _binning(store: Store, pattern: str, first_l: int, counts: dict[Product, int]) -> Bandpowers:
    """The released weights act on C_l; ours act on D_l."""
    low, high, weights = (
        np.loadtxt(store(pattern.format(name))) for name in ("blmin", "blmax", "bweight")
    )
    size, windows = 0, []
    for spectrum, count in counts.items():
        bands = []
        for first, last in zip(low[:count], high[:count], strict=True):
            index = np.arange(int(first), int(last) + 1)
            ell = first_l + index
            bands.append((ell, weights[index] * 2 * np.pi / ell / (ell + 1)))
        windows.append(Window.from_bands(spectrum, bands, CALIBRATION, size))
        size += count
    return Bandpowers(size, [*windows])


def _plik_lite(store: Store, year: int, version: int, spectra: tuple[Product, ...]) -> Gaussian:
    from scipy.io import FortranFile  # Late, since planning a study must stay quick.

    folder = f"planck{year}_plik_lite"
    counts = {name: _PLIK_BINS[name] for name in spectra}
    used, released = sum(counts.values()), sum(_PLIK_BINS.values())
    with FortranFile(store(f"{folder}/c_matrix_plik_v{version}.dat")) as file:
        lower = np.tril(file.read_reals(float).reshape(released, released))[:used, :used]
    mean = np.loadtxt(store(f"{folder}/cl_cmb_plik_v{version}.dat"))[:used, 1]
    bands = _binning(store, folder + "/{}.dat", 30, counts)
    return Gaussian.from_covariance(bands, mean, lower + np.tril(lower, -1).T)


def _lognormal_bins(store: Store, spectrum: Product, name: str) -> Gaussian:
    """A log-normal density in D_l is a Gaussian in ln(D_l - loc), centred on mu - sigma^2."""
    first, last, mu, sigma, *loc = np.loadtxt(store(name)).T
    ranges = [np.arange(int(low), int(high) + 1) for low, high in zip(first, last, strict=True)]
    bands = [(ell, np.full(len(ell), 1 / len(ell))) for ell in ranges]
    window = Window.from_bands(spectrum, bands, CALIBRATION)
    observable = Bandpowers(len(mu), [window], loc[0] if loc else np.zeros(len(mu)))
    constant = np.sum(sigma**2 / 2 - mu - np.log(sigma * np.sqrt(2 * np.pi)))
    return Gaussian(observable, np.diag(1 / sigma), mu / sigma - sigma, float(constant))


def _read_2015(store: Store) -> list[Term]:
    _, mean, errors = np.loadtxt(store("CTT_bin_low_ell_2015.dat")).T
    low_l = _binning(store, "{}_low_ell.dat", 2, {Product.TT: 2})
    return [
        _plik_lite(store, 2015, 18, (Product.TT,)),
        Gaussian.from_errors(low_l, mean, errors),
        # In place of the lowTEB polarisation likelihood.
        Gaussian.from_errors(ParameterValue("tau"), np.array([0.067]), np.array([0.023])),
    ]


def _read_2018(store: Store) -> list[Term]:
    return [
        _plik_lite(store, 2018, 22, PRIMARY),
        _lognormal_bins(store, Product.TT, "lognormal_fit_2bins_TT.txt"),
        _lognormal_bins(store, Product.EE, "lognormal_fit_3bins_EE.txt"),
    ]


PLANCK_2015 = Released(
    name="planck2015",
    label="Planck 2015",
    credit="Planck Collaboration XI 2016 (plik_lite TT); low-l bins of Prince & Dunkley 2019",
    letter="P",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset({Product.TT}),
    reads=frozenset({"tau"}),
    nuisance=(Y_CAL,),
    read=_read_2015,
)
PLANCK_2018 = Released(
    name="planck2018",
    label="Planck 2018",
    credit="Planck Collaboration V 2020 (plik_lite TT, TE, EE); low-l bins of Prince & Dunkley",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset(PRIMARY),
    nuisance=(Y_CAL,),
    accuracy=Accuracy.STANDARD,
    read=_read_2018,
)
