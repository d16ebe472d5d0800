"""Bands on w(z) and what follows from it, by quantile and by equal density."""

import numpy as np
from scipy.special import erfinv, ndtri

from wzgrid.analysis.histogram import EXACT, Histogram, row_interp
from wzgrid.analysis.kinematics import KINEMATICS
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import Reconstruction
from wzgrid.analysis.quantiles import QUANTILES
from wzgrid.core.arrays import Array

MAX_SIGMA = 5.0
RESOLVED_SIGMA = 3.7
"""A tail of 1e-4: the samples resolve none thinner."""
SETTLED = 0.99
"""A prior that gives an answer this probability leaves the data no say."""
_LEVELS = list(QUANTILES.values())
_PLANE_BINS = 300
_END_MARGIN = 0.01
"""In standard deviations. The parts of an average each end at a last sample of their own."""
_SKEW_ALLOWANCE = 1.5
_FAIR_DENSITY = 0.5
"""The least that a prior's density at -1 may be of that at the posterior's median."""
_GAP_DENSITY = 0.05
"""Below this share, the prior as good as leaves out -1."""


def _sigma(enclosed: Array) -> Array:
    return np.minimum(np.sqrt(2) * erfinv(np.clip(enclosed, 0, 1)), MAX_SIGMA)


def _centres(edges: Array) -> Array:
    return (edges[..., 1:].astype(float) + edges[..., :-1]) / 2


def _nearest_bins(smooth: Histogram) -> Array:
    """Each bin itself or, if it has no width, a neighbour that has."""
    wide = np.diff(smooth.edges) > 0
    last = np.maximum.accumulate(np.arange(wide.shape[1]) * wide, axis=1)
    return np.maximum(last, wide.argmax(axis=1)[:, None])


def _density(smooth: Histogram) -> Array:
    width = np.diff(smooth.edges.astype(float))
    density = np.diff(smooth.cumulative) / np.where(width > 0, width, np.inf)
    return np.take_along_axis(density, _nearest_bins(smooth), axis=1)


def _at(x: Array, smooth: Histogram, values: Array, beyond: float) -> Array:
    """Values of the bins, interpolated."""
    inside = (x >= smooth.edges[:, :1]) & (x <= smooth.edges[:, -1:])
    return np.where(inside, row_interp(x, _centres(smooth.edges), values), beyond)


def iso_density_sigma(smooth: Histogram) -> Array:
    """For each bin, the mass of all denser ones as a Gaussian sigma.

    LCDM's point mass is infinitely dense, and so counts first.
    """
    order = np.argsort(-_density(smooth), axis=1)
    ranked = np.take_along_axis(np.diff(smooth.cumulative.astype(float)), order, axis=1)
    enclosed = np.empty_like(ranked)
    np.put_along_axis(enclosed, order, ranked.cumsum(axis=1) - ranked / 2, axis=1)
    # Where w is held at a value, all of the mass is at that point.
    held = smooth.edges[:, :1] == smooth.edges[:, -1:]
    return np.where(held, MAX_SIGMA, _sigma(smooth.atom[:, None] + enclosed))


def central_sigma(smooth: Histogram) -> Array:
    """Sigma from central intervals, for priors, whose flat tops have no densest point."""
    share = _centres(smooth.cumulative) / np.maximum(smooth.mass[:, None], 1e-30)
    return _sigma(np.abs(2 * share - 1))


def reconstruction(marginals: Marginals, sigma: Array) -> Reconstruction:
    """On one even grid that holds every redshift's window."""
    smooth = marginals.smooth
    low, high = smooth.window()
    edges = np.linspace(low.min(initial=-EXACT), high.max(initial=EXACT), _PLANE_BINS + 1)
    mass = smooth.within(edges)
    return Reconstruction(
        marginals.point_mass,
        edges - 1,
        (mass / np.diff(edges)).astype("f4"),
        _at(_centres(edges), smooth, sigma, MAX_SIGMA).astype("f2"),
        np.maximum(smooth.mass - mass.sum(axis=1), 0),
    )


def _named(prefix: str, quantiles: Array) -> dict[str, Array]:
    return {prefix + name: values for name, values in zip(QUANTILES, quantiles, strict=True)}


def _lcdm_point(marginals: Marginals) -> Array:
    """(z, 1): where w + 1 is zero or, if the samples end there, just inside them."""
    margin = _END_MARGIN * marginals.sd[:, None]
    first, last = marginals.smooth.edges[:, [0, -1]].T[..., None]
    nearest = np.clip(0, first + margin, last - margin)
    return np.where(np.abs(nearest) < 2 * margin, nearest, 0)


def _lcdm_sigma(marginals: Marginals) -> Array:
    """The level of equal density that passes through w = -1.

    On a flat top the order of the densities is noise, or a slight slope towards the prior's edge.
    So it is held near sqrt(2 ln(peak / density)), which is the same for a Gaussian.
    """
    smooth, density = marginals.smooth, _density(marginals.smooth)
    zero = _lcdm_point(marginals)
    sigma = _at(zero, smooth, iso_density_sigma(smooth), MAX_SIGMA)[:, 0]
    there = np.maximum(_at(zero, smooth, density, 0)[:, 0], 1e-30)
    drop = np.sqrt(2 * np.log(np.maximum(density.max(axis=1) / there, 1)))
    sigma = np.where(marginals.sd > 0, np.minimum(sigma, _SKEW_ALLOWANCE * drop), np.nan)
    return np.where(marginals.w.atom > 0, 0.0, sigma)


def w_columns(z: Array, marginals: Marginals) -> dict[str, Array]:
    if not marginals.has_w:
        return {"z": z}
    mean = marginals.moments[0] - 1
    w = np.where(marginals.sd > 0, marginals.w.quantiles(_LEVELS) - 1, mean)
    return {"z": z, "mean": mean, "sd": marginals.sd, **_named("", w)}


def band_columns(z: Array, marginals: Marginals) -> dict[str, Array]:
    columns = w_columns(z, marginals)
    if marginals.has_w:
        columns |= {"p_phantom": marginals.sides[0], "sigma_lcdm": _lcdm_sigma(marginals)}
    columns |= _named("rho_", marginals.density_quantiles(_LEVELS))
    expansion = np.hsplit(marginals.expansion.quantiles(_LEVELS), len(KINEMATICS))
    for name, quantiles in zip(KINEMATICS, expansion, strict=True):
        columns |= _named(f"{name}_", quantiles)
    if marginals.has_w:
        columns["p_lcdm"] = marginals.w.atom.round(12)
    negative = marginals.density.below(np.array([-1.0]))[:, 0]
    columns["p_negative"] = negative if marginals.signed else np.zeros(len(z))
    if marginals.apparent:
        w = marginals.apparent.quantiles(_LEVELS) - 1
        beyond = (0, 0), (0, len(z) - w.shape[1])
        columns |= _named("apparent_", np.pad(w, beyond, constant_values=np.nan))
    return columns


def posterior_columns(z: Array, posterior: Marginals, prior: Marginals) -> dict[str, Array]:
    """A band, with the columns that allow for what the prior does.

    `departure_sigma` is the one-sided Gaussian sigma of the odds that w lies on its likelier side
    of -1, divided by the prior's odds on that side where they are better than even.
    """
    if not posterior.has_w:
        return band_columns(z, posterior)
    rows, side = np.arange(len(posterior.sd)), posterior.sides.argmax(axis=0)
    both = prior.sides.sum(axis=0)
    one_sided = (both > 0) & (prior.sides.max(axis=0) > SETTLED * both)
    after, before = (x.sides[side, rows].clip(1e-5, 1 - 1e-5) for x in (posterior, prior))
    odds = after / (1 - after) / np.maximum(before / (1 - before), 1)
    departure = ndtri(odds / (1 + odds)).clip(0, RESOLVED_SIGMA)
    points = np.column_stack([np.zeros(len(rows)), posterior.w.quantiles([0.5])[0]])
    at_lcdm, at_median = _at(points, prior.smooth, _density(prior.smooth), 0).T
    # Odds across a gap in the prior say how wide the gap is, and not how far w is from -1.
    rough = _at(points, prior.w, _density(prior.w), 0)
    one_sided |= (rough[:, 0] < _GAP_DENSITY * rough[:, 1]) & (prior.w.atom == 0)
    columns = band_columns(z, posterior)
    sigma, fair = columns["sigma_lcdm"], ~one_sided & (at_lcdm > _FAIR_DENSITY * at_median)
    return columns | {
        "sigma_lcdm": np.where(fair | (sigma < 1), sigma, np.nan),
        "prior_p_phantom": prior.sides[0],
        "one_sided": one_sided.astype(int),
        "departure_sigma": np.where(one_sided | (posterior.sd == 0), np.nan, departure),
    }


def _crossing(crossing: Histogram, prior: Histogram, prefix: str = "") -> dict[str, float]:
    after = min(crossing.mass[0], 1)
    z = row_interp(after * np.array(_LEVELS), crossing.cumulative, crossing.edges)[0]
    levels = zip(QUANTILES, z, strict=True)
    return {
        f"{prefix}p_cross": after,
        **{f"{prefix}z_{name}": at if after else np.nan for name, at in levels},
        f"prior_{prefix}p_cross": min(prior.mass[0], 1),
    }


def crossing_columns(posterior: Marginals, prior: Marginals) -> dict[str, float]:
    columns = _crossing(posterior.crossing, prior.crossing)
    if posterior.apparent_crossing and prior.apparent_crossing:
        columns |= _crossing(posterior.apparent_crossing, prior.apparent_crossing, "apparent_")
    return columns


def settles_crossing(prior: Marginals) -> bool:
    return not 1 - SETTLED < prior.crossing.mass[0] < SETTLED


def contour_columns(z: Array, smooth: Histogram, sigma: Array) -> dict[str, Array]:
    """The intervals inside the 1 and 2 sigma lines: two at one z mean two modes."""
    inside = sigma < np.array([1, 2])[:, None, None]
    # A bin of no width splits no interval.
    inside = np.take_along_axis(inside, _nearest_bins(smooth)[None], axis=2)
    steps = np.diff(np.pad(inside, ((0, 0), (0, 0), (1, 1))).astype(np.int8), axis=2)
    level, row, low = np.nonzero(steps > 0)
    high, edges = np.nonzero(steps < 0)[2], smooth.edges.astype(float) - 1
    return {"sigma": level + 1, "z": z[row], "w_low": edges[row, low], "w_high": edges[row, high]}
