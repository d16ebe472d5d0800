"""Planck's lensing band powers, which the 2018 and PR4 releases give in one format.

model_b = sum_L W_b PP + sum_l [(M_b^TT TT + M_b^EE EE + M_b^TE TE) / y_cal^2 + M_b^PP PP] - f_b,
where M and f correct the estimator for the model's own spectra (arXiv:1807.06210).
"""

from dataclasses import dataclass, field, replace

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.parameters import Parameter
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Likelihood, Overlap, Released
from wzgrid.data.sets.formats.plik import CALIBRATION, Y_CAL
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import PRIMARY, Accuracy, Product

PR4_FOLDER = (
    "carronj/planck_PR4_lensing/d0e89baf8f32bec9aab25a4486d31b20ff59f51f/planckpr4lensing/data_pr4/"
)
PR4_STEM = "pp_consext8_npipe_smicaed_TiPi_jTP_pre30T_kfilt_rdn0cov_PS1"
PR4_CORRECTIONS = pinned(
    PR4_FOLDER + PR4_STEM,
    {
        "_lens_delta_window/window1.dat": "a1eeece703f8f948ea5b9fcf9660ab1d7f9da443822c7dba49872fb1a019c513",
        "_lens_delta_window/window2.dat": "a399746a1f3208b23e420d5c2dd8d775e4b10b53f56b1ecbe6f4b18e83419659",
        "_lens_delta_window/window3.dat": "1164b4611da265394454ce055baa19acc818a768b5701015108a7adefce8cb92",
        "_lens_delta_window/window4.dat": "5a2174239111c0fe0e91b887cd857fbcdd55410fa4e7ee3b03ccad29cea92385",
        "_lens_delta_window/window5.dat": "b5602073d48366962a4404418146795b5a9fd37038d055d851b74f58da966130",
        "_lens_delta_window/window6.dat": "6a7d1fbdc53a5d932a825b711fb01f0b6a8d560870e49a63b53544131f03ee47",
        "_lens_delta_window/window7.dat": "7a842be42b3ad324bb9ac82ae0dec206926cc7ac60ad6a05cbff8015670956da",
        "_lens_delta_window/window8.dat": "c3aa3591beb1d074947065c087ec30600d36f622b6958cb60f7a7c7d222c97f1",
        "_lens_delta_window/window9.dat": "c8053ba80161d63d562d605b92932adfaeb04147ed1c5e3684fdaee15144ec48",
    },
)
"""They also serve Planck's bands within ACT's likelihoods."""
MARGINALISED = "marginalised"
_BANDS, _LAST_MULTIPOLE = 9, 2500
_CORRECTED = (Product.TT, Product.EE, Product.TE)
"""In the order of the files' columns."""


def _weights(store: Store, folder: str, columns: int) -> Array:
    """With shape (columns, bands, multipoles from 0). One that a file skips weighs nothing."""
    weights = np.zeros((columns, _BANDS, _LAST_MULTIPOLE + 1))
    for band in range(_BANDS):
        multipoles, *values = np.loadtxt(store(f"{folder}/window{band + 1}.dat")).T
        weights[:, band, multipoles.astype(int)] = values
    return weights


def correction_weights(store: Store, stem: str) -> dict[Product, Array]:
    """Read M for each spectrum, with shape (bands, multipoles from 0)."""
    spectra = (*_CORRECTED, Product.PP)
    weights = _weights(store, f"{stem}_lens_delta_window", len(spectra))
    return dict(zip(spectra, weights, strict=True))


def _terms(store: Store, stem: str, variant: str, corrections: dict[Product, Array]) -> list[Term]:
    (binning,) = _weights(store, f"{stem}_window", 1)
    windows = [Window.from_matrix(Product.PP, binning + corrections.pop(Product.PP), {})]
    for spectrum, correction in corrections.items():
        windows.append(Window.from_matrix(spectrum, correction, CALIBRATION))
    measured = np.loadtxt(store(f"{stem}_bandpowers.dat"), usecols=4)
    fiducial = np.loadtxt(store(f"{stem}{variant}_lensing_fiducial_correction.dat"), usecols=1)
    covariance = np.loadtxt(store(f"{stem}{variant}_cov.dat"))
    bands = Bandpowers(_BANDS, windows)
    return [Gaussian.from_covariance(bands, measured + fiducial, covariance)]


def with_spectra(store: Store, stem: str) -> list[Term]:
    return _terms(store, stem, "", correction_weights(store, stem))


def marginalised(store: Store, stem: str) -> list[Term]:
    """With the CMB's spectra integrated out."""
    (own,) = _weights(store, f"{stem}_CMBmarged_lens_delta_window", 1)
    return _terms(store, stem, "_CMBmarged", {Product.PP: own})


def has_spectra(likelihoods: list[Likelihood]) -> bool:
    """Whether any of them measures the CMB's spectra, which decides the form of lensing."""
    return any(
        one.family != Family.LENSING and not one.products.isdisjoint(PRIMARY) for one in likelihoods
    )


@dataclass(frozen=True, kw_only=True)
class PlanckLensing(Released):
    products: frozenset[Product] = frozenset({*_CORRECTED, Product.PP})
    nuisance: tuple[Parameter, ...] = (Y_CAL,)
    accuracy: Accuracy = Accuracy.STANDARD
    family: Family = field(default=Family.LENSING, compare=False)
    overlaps: frozenset[str] = field(default=frozenset({Overlap.CMB_LENSING}), compare=False)

    def beside(self, others: list[Likelihood]) -> Likelihood:
        if not has_spectra(others):
            return replace(self, form=MARGINALISED, products=frozenset({Product.PP}), nuisance=())
        for other in others:
            # Planck's spectra decide which parameter calibrates both.
            if other.family == Family.CMB and Y_CAL in other.experiment.nuisance:
                spectra = other.beside(others)
                name = dict(spectra.ties).get(Y_CAL.name, Y_CAL.name)
                calibration = tuple(p for p in spectra.nuisance if p.name == name)
                return replace(self, nuisance=calibration, ties=spectra.ties)
        return self
