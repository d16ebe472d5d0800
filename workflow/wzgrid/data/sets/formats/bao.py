"""The forms in which BAO surveys release their likelihoods."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.likelihood import DISTANCES, Family, Overlap, Released
from wzgrid.data.observables import Expansion
from wzgrid.data.terms import Gaussian, Tabulated
from wzgrid.theory.products import Product

BAO_DATA = "CobayaSampler/bao_data/bb0c1c9009dc76d1391300e169e8df38fd1096db/"
WHOLE_SURVEY = frozenset({Overlap.GALAXIES, Overlap.QUASARS_AND_FOREST, Overlap.FOREST})
"""The overlaps of SDSS and DESI, which share sky with every tracer."""


@dataclass(frozen=True, kw_only=True)
class Survey(Released):
    products: frozenset[Product] = DISTANCES
    family: Family = field(default=Family.BAO, compare=False)


def gaussian_rows(mean: Path, covariance: Path) -> Gaussian:
    """From rows of z, value and quantity."""
    z, values, quantities = np.loadtxt(mean, "f8, f8, U16", unpack=True)
    observable = Expansion(z, quantities.tolist())
    return Gaussian.from_covariance(observable, values, np.loadtxt(covariance))


def across_and_along(z: float) -> Expansion:
    return Expansion(np.array([z, z]), ["DM_over_rs", "DH_over_rs"])


def on_grid(points: Array, values: Array) -> tuple[list[Array], Array]:
    """The two axes and the table, from a row for each node in any order."""
    axes = [np.unique(column) for column in points.T]
    return axes, values[np.lexsort(points.T[::-1])].reshape([len(axis) for axis in axes])


def alpha_scan(z: float, fiducial: tuple[float, float], alphas: Array, like: Array) -> Tabulated:
    """From rows of (alpha_perp, alpha_par), which scale the fiducial D_A / r_d and D_H / r_d."""
    _, table = on_grid(alphas, like)
    scale = np.array(fiducial) * [1 + z, 1]
    step = np.ptp(alphas, axis=0) / (np.array(table.shape) - 1)
    origin = scale * alphas.min(axis=0)
    return Tabulated(across_and_along(z), origin, scale * step, table / table.max())


def main_galaxy_sample(path: Path) -> tuple[Expansion, Array, Array]:
    """SDSS MGS (Ross et al. 2015): its observable, the nodes of its table, and ln L on them."""
    chi2 = np.loadtxt(path)
    fiducial_volume = 638.9518 / 148.69
    alphas = 0.8005 + 0.001 * np.arange(len(chi2))
    observable = Expansion(np.array([0.15]), ["DV_over_rs"])
    return observable, fiducial_volume * alphas, (chi2.min() - chi2) / 2
