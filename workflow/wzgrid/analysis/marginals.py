"""P(w|z) and its companions, which add up linearly in a model average."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wzgrid.analysis.expansion import om_and_deceleration
from wzgrid.analysis.histogram import EXACT, Histogram, histograms
from wzgrid.core.arrays import BLOCK, Array, Parameters, batch_size, blocks, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.weights import effective_size, resampled
from wzgrid.theory.background import inside_prior, with_matter

W_BINS, COMPANION_BINS = 256, 128
PRIOR_DRAWS = 256 * BLOCK
_MOST_PRIOR_DRAWS = 16 * PRIOR_DRAWS
_EXPANSION_DRAWS = 4 * BLOCK
"""They give the 95% bands of Om(z) and q(z) to 0.04 of a standard deviation."""


@dataclass(frozen=True)
class Marginals:
    """Rows run over z. With its atom, which is LCDM's value, each histogram sums to one."""

    w: Histogram
    """Of w + 1."""
    w_variance: Histogram
    """The same with squared weights."""
    smooth: Histogram
    moments: Array
    """(3, z): the means of w + 1 and of its square, and P(w < -1)."""
    log_density: Histogram
    """ln[rho_DE(z) / rho_DE(0)]."""
    expansion: Histogram
    """The rows of Om(z), then those of q(z)."""
    crossing: Histogram
    """One row: the lowest redshift where w = -1. Its atom is the chance that there is none."""

    @classmethod
    def of(cls, z: Array, prior: Prior, points: Parameters, weights: Array) -> Self:
        rows = resampled(weights, _EXPANSION_DRAWS, random_stream(0, "expansion"))
        parts = (om_and_deceleration(prior, select(points, rows[b]), z) for b in blocks(len(rows)))
        expansion = np.hstack([np.vstack(part) for part in parts])
        if isinstance(prior.dark_energy, CosmologicalConstant):
            points, weights = select(points, slice(1)), np.ones(1)
        offset, log_density = np.empty((2, len(z), len(weights)), np.float32)
        crossing, moments = np.empty((1, len(weights))), np.zeros((3, len(z)))
        for block in blocks(len(weights), 2 * BLOCK):
            history = prior.history(select(points, block))
            offset[:, block] = values = history.w(z) + 1
            moments += [x @ weights[block] for x in (values, values**2, values < -EXACT)]
            log_density[:, block] = history.log_density(z, np.float32)
            crossing[:, block] = np.nan_to_num(history.first_crossing(z[-1]))
        if not (np.isfinite(moments).all() and np.isfinite(log_density).all()):
            raise WzgridError(f"{prior.model} has a w or a density that is not finite.")
        w, w_variance = histograms(offset, W_BINS, weights, weights**2)
        return cls(
            w,
            w_variance,
            w.smoothed(effective_size(weights)),
            moments,
            histograms(log_density, COMPANION_BINS, weights)[0],
            histograms(expansion, COMPANION_BINS, np.full(len(rows), 1 / len(rows)))[0],
            histograms(crossing, 8 * W_BINS, weights)[0],
        )

    @classmethod
    def of_prior(cls, z: Array, prior: Prior, seed: int) -> Self:
        constant = isinstance(prior.dark_energy, CosmologicalConstant)
        points = prior_draws(prior, seed, 2 * _EXPANSION_DRAWS if constant else PRIOR_DRAWS)
        return cls.of(z, prior, points, np.full(batch_size(points), 1 / batch_size(points)))

    @classmethod
    def mix(cls, parts: list[Self], shares: Array) -> Self:
        w = Histogram.mix([part.w for part in parts], shares)
        return cls(
            w,
            Histogram.mix([part.w_variance for part in parts], shares**2, w.edges),
            Histogram.mix([part.smooth for part in parts], shares),
            np.tensordot(shares, [part.moments for part in parts], 1),
            Histogram.mix([part.log_density for part in parts], shares),
            Histogram.mix([part.expansion for part in parts], shares),
            Histogram.mix([part.crossing for part in parts], shares),
        )

    @property
    def point_mass(self) -> float:
        """The probability that w = -1 at every redshift."""
        return round(float(self.w.atom.min()), 12)

    @property
    def sd(self) -> Array:
        variance = self.moments[1] - self.moments[0] ** 2
        return np.sqrt(variance * (variance > 1e-12))

    @property
    def sides(self) -> Array:
        """(2, z): P(w < -1) and P(w > -1)."""
        return np.clip([self.moments[2], 1 - self.moments[2] - self.w.atom], 0, 1).round(12)


def prior_draws(prior: Prior, seed: int, size: int = PRIOR_DRAWS) -> Parameters:
    """What the restrictions leave of `size` draws, or of more if that is under a quarter."""
    rng = random_stream(seed, "prior", prior.model, prior.basis)
    prior = replace(prior, others=tuple(p for p in prior.others if p.role != Role.NUISANCE))
    batches: list[Parameters] = []
    drawn = kept = 0
    while drawn < size or (kept < size / 4 and drawn < _MOST_PRIOR_DRAWS):
        points = prior.draw(BLOCK, rng)
        inside = inside_prior(prior, points)
        if inside.any():
            batches.append(with_matter(prior, select(points, inside)))
        drawn, kept = drawn + BLOCK, kept + int(inside.sum())
    return concatenate(batches)
