"""The built-in data sets, read from the files that the collaborations released."""

from functools import partial

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Family, Overlap, Released
from wzgrid.data.observables import Expansion
from wzgrid.data.supernovae import by_cholesky, supernova_term
from wzgrid.data.terms import Gaussian, Tabulated, Term
from wzgrid.data.textfiles import read_covariance
from wzgrid.data.user import bao_term, supernova_file_term
from wzgrid.theory.products import Product


def _single(z: float, quantity: str, mean: float, error: float, rescale: float) -> Gaussian:
    """`rescale` undoes the survey's use of an approximate sound horizon."""
    observable = Expansion(np.array([z]), [quantity])
    return Gaussian.from_errors(observable, np.array([mean * rescale]), np.array([error * rescale]))


def _scan(z: float, fiducial: tuple[float, float], alphas: Array, likelihood: Array) -> Tabulated:
    """From rows of (alpha_perp, alpha_par), which scale the fiducial D_A / r_d and D_H / r_d."""
    rows, columns = (len(np.unique(axis)) for axis in alphas.T)
    table = likelihood[np.lexsort(alphas.T[::-1])].reshape(rows, columns)
    scale = np.array(fiducial) * [1 + z, 1]
    step = np.ptp(alphas, axis=0) / [rows - 1, columns - 1]
    observable = Expansion(np.array([z, z]), ["DM_over_rs", "DH_over_rs"])
    return Tabulated(observable, scale * alphas.min(axis=0), scale * step, table / table.max())


def _bao_dr11(store: Store) -> list[Term]:
    chi2 = np.loadtxt(store("sdss_MGS_prob.txt"))
    mgs = np.array([638.9518 / 148.69])
    volume = Expansion(np.array([0.15]), ["DV_over_rs"])
    cmass = np.loadtxt(store("sdss_DR11CMASS_consensus.dat"))
    fiducial = (1359.72 / 149.28, 299792.458 / (93.558 * 149.28))
    return [
        _single(0.106, "rs_over_DV", 0.336, 0.015, 1 / 1.027369826),
        Tabulated(volume, 0.8005 * mgs, 0.001 * mgs, (chi2.min() - chi2) / 2, logarithmic=True),
        _single(0.32, "DV_over_rs", 8.250, 0.170, 1.02619239),
        _scan(0.57, fiducial, cmass[:, :2], cmass[:, 2]),
    ]


def _lyman_alpha(name: str, z: float, fiducial: tuple[float, float], store: Store) -> list[Term]:
    scan = np.loadtxt(store(name))
    return [_scan(z, fiducial, scan[:, :2], np.exp(-scan[:, 2] / 2))]


def _jla(store: Store) -> list[Term]:
    z, modulus = np.loadtxt(store("jla_binned_distances_31nodes_v1.txt")).T
    factor = read_covariance(store("cov_jla_binned_distances_31nodes_v1.txt"), len(z))
    return [supernova_term(z, z, modulus, by_cholesky(factor))]


def _desi_dr2(store: Store) -> list[Term]:
    stem = "desi_gaussian_bao_ALL_GCcomb"
    return [bao_term(store(f"{stem}_mean.txt"), store(f"{stem}_cov.txt"))]


def _union3(store: Store) -> list[Term]:
    z, modulus = np.loadtxt(store("Union3/lcparam_full.txt"), usecols=(1, 4)).T
    factor = read_covariance(store("Union3/mag_covmat.txt"), len(z))
    return [supernova_term(z, z, modulus, by_cholesky(factor))]


def _pantheon_plus(store: Store) -> list[Term]:
    table, covariance = store("Pantheon+SH0ES.dat"), store("Pantheon+SH0ES_STAT+SYS.cov")
    return [supernova_file_term(table, covariance, z_min=0.01)]


def _des_dovekie(store: Store) -> list[Term]:
    table = np.genfromtxt(store("DES-Dovekie_HD.csv"), delimiter=",", names=True)
    precision = np.zeros((len(table), len(table)))
    with np.load(store("covtot_inv_000.npz")) as packed:
        precision[np.triu_indices(len(table))] = packed["cov"]
    root = np.linalg.cholesky(precision, upper=True)
    return [supernova_term(table["zHD"], table["zHEL"], table["MU"], lambda x: root @ x)]


def _bao(*overlaps: str) -> dict:
    return {"family": Family.BAO, "products": DISTANCES, "overlaps": frozenset(overlaps)}


_SUPERNOVAE: dict = {
    "family": Family.SUPERNOVAE,
    "products": frozenset({Product.DISTANCE}),
    "overlaps": frozenset({Overlap.SUPERNOVAE}),
}
SETS = [
    Released(
        name="lya_cross",
        label="Lyα cross",
        credit="BOSS DR11, Font-Ribera et al. 2014",
        letter="a",
        read=partial(_lyman_alpha, "BOSSDR11QSOLyaF.scan", 2.36, (11.575, 8.633)),
        **_bao(Overlap.QUASARS_AND_FOREST),
    ),
    Released(
        name="lya_auto",
        label="Lyα auto",
        credit="BOSS DR11, Delubac et al. 2015",
        letter="b",
        read=partial(_lyman_alpha, "BOSSDR11LyaF_k.scan", 2.34, (11.59, 8.708)),
        **_bao(Overlap.FOREST),
    ),
    Released(
        name="bao_dr11",
        label="BAO DR11",
        credit="6dFGS, Beutler et al. 2011; MGS, Ross et al. 2015; BOSS DR11, Anderson et al. 2014",
        letter="B",
        read=_bao_dr11,
        **_bao(Overlap.GALAXIES),
    ),
    Released(
        name="jla", label="JLA", credit="Betoule et al. 2014", letter="S", read=_jla, **_SUPERNOVAE
    ),
    Released(
        name="desi_dr2",
        label="DESI DR2",
        credit="DESI Collaboration 2025, DR2 BAO",
        read=_desi_dr2,
        **_bao(Overlap.GALAXIES, Overlap.QUASARS_AND_FOREST, Overlap.FOREST),
    ),
    Released(
        name="union3", label="Union3", credit="Rubin et al. 2023", read=_union3, **_SUPERNOVAE
    ),
    Released(
        name="pantheon_plus",
        label="Pantheon+",
        credit="Brout et al. 2022",
        read=_pantheon_plus,
        **_SUPERNOVAE,
    ),
    Released(
        name="des_dovekie",
        label="DES-Dovekie",
        credit="Dark Energy Survey, Popovic et al. 2025",
        read=_des_dovekie,
        **_SUPERNOVAE,
    ),
]
