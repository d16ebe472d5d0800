"""Bands on w(z) and on the dark energy density, by quantile and by equal density."""

import numpy as np
from scipy.special import erfinv

from wzgrid.analysis.evidence import QUANTILES
from wzgrid.analysis.marginals import LOG_DENSITY_EDGES, Marginals, Plane
from wzgrid.core.arrays import Array

MAX_SIGMA = 5.0


def quantiles(histogram: Array, edges: Array, point: float, point_mass: float) -> Array:
    """`QUANTILES` of each row, with a further mass at `point`, which is one of the edges."""
    at = int(np.abs(edges - point).argmin())
    values = np.insert(edges, at, edges[at])
    mass = np.insert(np.atleast_2d(histogram), at, point_mass, axis=1)
    cumulative = np.pad(mass.cumsum(axis=1), ((0, 0), (1, 0)))
    levels = np.array(list(QUANTILES.values()))
    return np.array([np.interp(levels * row[-1], row, values) for row in cumulative]).T


def _sigma(enclosed: Array) -> Array:
    return np.minimum(np.sqrt(2) * erfinv(np.clip(enclosed, 0, 1)), MAX_SIGMA)


def iso_density_sigma(marginals: Marginals) -> Array:
    """For each coarse bin, the mass of all denser ones as a Gaussian sigma.

    LCDM's point mass is infinitely dense, and so counts first.
    """
    order = np.argsort(-marginals.smooth, axis=1)
    ranked = np.take_along_axis(marginals.smooth, order, axis=1)
    enclosed = np.empty_like(ranked)
    np.put_along_axis(enclosed, order, ranked.cumsum(axis=1) - ranked / 2, axis=1)
    return _sigma(marginals.point_mass + enclosed)


def central_sigma(marginals: Marginals) -> Array:
    """Sigma from central intervals, for priors, whose flat tops have no densest point."""
    mass = marginals.smooth / np.maximum(marginals.smooth.sum(axis=1, keepdims=True), 1e-300)
    return _sigma(np.abs(2 * (mass.cumsum(axis=1) - mass / 2) - 1))


def band_columns(plane: Plane, marginals: Marginals) -> dict[str, Array]:
    centres = (plane.w_edges[1:] + plane.w_edges[:-1]) / 2
    offset, held = marginals.moments[0], marginals.sd == 0
    w = quantiles(marginals.w, plane.w_edges, -1, marginals.point_mass)
    w[:, held] = offset[held] - 1
    density = np.exp(quantiles(marginals.log_density, LOG_DENSITY_EDGES, 0, marginals.point_mass))
    density[:, 0] = 1
    at = int(np.abs(plane.coarse_edges + 1).argmin())
    sigma = iso_density_sigma(marginals)[:, at - 1 : at + 1].mean(axis=1)
    sigma[held] = np.where(np.abs(offset[held]) < 1e-9, 0, np.nan)
    return {
        "z": plane.z,
        "mean": offset - 1,
        "sd": marginals.sd,
        **dict(zip(QUANTILES, w, strict=True)),
        "p_phantom": marginals.w @ (centres < -1),
        "sigma_lcdm": sigma * (marginals.point_mass == 0),
        **{f"rho_{name}": values for name, values in zip(QUANTILES, density, strict=True)},
    }


def crossing_columns(plane: Plane, marginals: Marginals) -> dict[str, float]:
    probability = float(marginals.crossing.sum())
    z = quantiles(marginals.crossing, plane.crossing_edges, 0, 0)[:, 0]
    redshifts = {
        f"z_{name}": at if probability else np.nan for name, at in zip(QUANTILES, z, strict=True)
    }
    return {"p_cross": probability, **redshifts}


def contour_columns(plane: Plane, sigma: Array) -> dict[str, Array]:
    """The intervals inside the 1 and 2 sigma lines: two at one z mean two modes."""
    inside = np.pad(sigma < np.array([1, 2])[:, None, None], ((0, 0), (0, 0), (1, 1)))
    steps = np.diff(inside.astype(np.int8), axis=2)
    level, row, low = np.nonzero(steps > 0)
    high = np.nonzero(steps < 0)[2]
    edges = plane.coarse_edges
    return {"sigma": level + 1, "z": plane.z[row], "w_low": edges[low], "w_high": edges[high]}
