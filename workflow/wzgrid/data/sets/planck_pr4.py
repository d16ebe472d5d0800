"""CamSpec on Planck PR4 (arXiv:2205.10869) in 572 bins, with Commander and SimAll below l = 30.

Each TT is [D_l + amp (l / 1500)^n] / y_cal^2. TE and EE are D_l over y_cal^2 and their own
calibration. The binned precision is A. Reeves's; its bins are inferred from it, as plain means.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.parameters import Normal, Parameter, Role, Speed, Uniform
from wzgrid.data.bandpowers import Bandpowers, PowerLaw, Window
from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.observables import Part
from wzgrid.data.sets.formats.planck_low_l import COMMANDER_AND_SIMALL, commander, simall
from wzgrid.data.sets.formats.plik import CALIBRATION, Y_CAL
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import Accuracy, Product

_BIN_STARTS = np.r_[30:100:5, 100:500:10, 500:1010:15, 1010:2500:25]
_PIVOT, _HIGHEST_AMPLITUDE, _HIGHEST_INDEX = 1500.0, 50.0, 5.0


class _Spectrum(NamedTuple):
    product: Product
    first: int
    last: int
    frequencies: str = ""


_SPECTRA = [
    _Spectrum(Product.TT, 30, 2000, "143"),
    _Spectrum(Product.TT, 500, 2500, "217"),
    _Spectrum(Product.TT, 500, 2500, "143x217"),
    _Spectrum(Product.TE, 30, 2000),
    _Spectrum(Product.EE, 30, 2000),
]
"""In the order of the precision, and of the file's columns after 100x100, which is not used."""


def _nuisance(spectrum: _Spectrum) -> tuple[Parameter, ...]:
    """A foreground's amplitude and index, or a polarised spectrum's calibration."""
    nuisance = partial(Parameter, role=Role.NUISANCE, speed=Speed.LIKELIHOOD)
    if spectrum.product != Product.TT:
        name = spectrum.product.upper()
        return (nuisance(f"cal{name}", f"c_{{{name}}}", prior=Normal(1.0, 0.01)),)
    name, latex = spectrum.frequencies, spectrum.frequencies.replace("x", r"\times ")
    amplitude = nuisance(f"amp_{name}", f"A_{{{latex}}}", prior=Uniform(0.0, _HIGHEST_AMPLITUDE))
    index = nuisance(f"n_{name}", f"n_{{{latex}}}", prior=Uniform(0.0, _HIGHEST_INDEX))
    return amplitude, replace(index, scaled_by=amplitude.name)


def _bins(spectrum: _Spectrum) -> list[tuple[Array, Array]]:
    starts = [start for start in _BIN_STARTS if spectrum.first <= start <= spectrum.last]
    edges = pairwise([*starts, spectrum.last + 1])
    return [(np.arange(low, high), np.full(high - low, 1 / (high - low))) for low, high in edges]


def _camspec(store: Store) -> Gaussian:
    _, *columns = np.loadtxt(store("like_NPIPE_12.6_unified_spectra.txt")).T
    windows, measured = [], []
    parts: list[str] = []
    for spectrum, column in zip(_SPECTRA, columns, strict=True):
        bins, names = _bins(spectrum), [parameter.name for parameter in _nuisance(spectrum)]
        window = Window.from_bands(spectrum.product, bins, CALIBRATION, len(parts))
        if spectrum.product == Product.TT:
            amplitude, index = names
            window = replace(window, foreground=PowerLaw(amplitude, index, _PIVOT, _HIGHEST_INDEX))
        else:
            window = replace(window, calibration=CALIBRATION | dict.fromkeys(names, -1.0))
        windows.append(window)
        measured += [weights @ column[multipoles] for multipoles, weights in bins]
        parts += [Part(spectrum.product)] * len(bins)
    whitening = np.linalg.cholesky(np.load(store("binned_covinv.npy")), upper=True)
    return Gaussian(Bandpowers(len(parts), windows, parts=parts), whitening, whitening @ measured)


def _read(store: Store) -> list[Term]:
    return [_camspec(store), commander(store, CALIBRATION), simall(store, CALIBRATION)]


_PARTS: dict[str, tuple[Parameter, ...]] = {
    part: tuple(p for one in _SPECTRA if one.product.value == part for p in _nuisance(one))
    for part in Part
}
_FILES = pinned(
    "alexander-reeves/jax_pr4/c40e594573ce6484c5869b51f89ca1bc7b79dd51/data/camspec_pr4/",
    {
        "binned_covinv.npy": "2971afbaa11bb1716e44858b44e52dedaee6a32f002a96192a710c354179c7cf",
        "like_NPIPE_12.6_unified_spectra.txt": "640a8f58fadbc730e70cf43e93000f5be21c65138a5bb294ec986b94801a059e",
    },
)
LIKELIHOOD = Released(
    name="planck_pr4",
    label="Planck PR4",
    credit="Rosenberg, Gratton & Efstathiou 2022 (CamSpec), as binned by A. Reeves; "
    "Planck Collaboration V 2020 (Commander and SimAll)",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset(spectrum.product for spectrum in _SPECTRA),
    nuisance=(Y_CAL, *(parameter for own in _PARTS.values() for parameter in own)),
    parts=_PARTS,
    accuracy=Accuracy.STANDARD,
    read=_read,
    pins=_FILES | COMMANDER_AND_SIMALL,
)
