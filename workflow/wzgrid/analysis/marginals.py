"""P(w|z) and its companions, which add up linearly in a model average."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wzgrid.analysis.histogram import EXACT, Histogram, histograms
from wzgrid.analysis.kinematics import om_and_deceleration
from wzgrid.core.arrays import BLOCK, Array, Parameters, batch_size, blocks, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.weights import effective_size, resampled
from wzgrid.theory.background import inside_prior, with_matter

W_BINS, COMPANION_BINS, _Z_BINS = 256, 128, 2048
PRIOR_DRAWS = 128 * BLOCK
_MOST_PRIOR_DRAWS, _COMPANION_DRAWS = 32 * PRIOR_DRAWS, 16 * BLOCK
_EXPANSION_DRAWS = 4 * BLOCK
"""They give the 95% bands of Om(z) and q(z) to 0.04 of a standard deviation."""
_LEAST_ATOM = 0.01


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
    def of(cls, z: Array, prior: Prior, points: Parameters, weights: Array, thin: int = 1) -> Self:
        """The density and the crossing come from one sample in `thin`."""
        expansion = _expansion(z, prior, points, weights)
        if isinstance(prior.dark_energy, CosmologicalConstant):
            points, weights = select(points, slice(1)), np.ones(1)
        w, w_variance, moments = _offsets(z, prior, points, weights)
        smooth = w.smoothed(effective_size(weights))
        points, weights = select(points, slice(None, None, thin)), weights[::thin]
        log_density, crossing = _companions(z, prior, points, weights / weights.sum())
        return cls(w, w_variance, smooth, moments, log_density, expansion, crossing)

    @classmethod
    def of_prior(cls, z: Array, prior: Prior, seed: int) -> Self:
        constant = isinstance(prior.dark_energy, CosmologicalConstant)
        points = prior_draws(prior, seed, 2 * _EXPANSION_DRAWS if constant else PRIOR_DRAWS)
        size = batch_size(points)
        return cls.of(z, prior, points, np.full(size, 1 / size), max(size // _COMPANION_DRAWS, 1))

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

    def packed(self) -> dict[str, Array]:
        """In few arrays, since each costs a file more than its numbers do."""
        return {k: x.packed() if isinstance(x, Histogram) else x for k, x in vars(self).items()}

    @classmethod
    def unpacked(cls, arrays: dict[str, Array]) -> Self:
        parts = {name: Histogram.unpacked(x) for name, x in arrays.items() if name != "moments"}
        return cls(moments=arrays["moments"], **parts)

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
        return np.clip([self.moments[2], 1 - self.moments[2] - self.w.atom], 0, 1).round(7)


def _histories(prior: Prior, points: Parameters) -> Iterator[tuple[slice, History]]:
    return ((b, prior.history(select(points, b))) for b in blocks(batch_size(points), 2 * BLOCK))


def _offsets(
    z: Array, prior: Prior, points: Parameters, weights: Array
) -> tuple[Histogram, Histogram, Array]:
    """The fields `w`, `w_variance` and `moments`."""
    offset, moments = np.empty((len(z), len(weights)), np.float32), np.zeros((3, len(z)))
    for block, history in _histories(prior, points):
        offset[:, block] = values = history.w(z) + 1
        moments[0] += values @ weights[block]
        moments[1] += np.square(values, out=values) @ weights[block]
    if not np.isfinite(moments).all():
        raise WzgridError(f"{prior.model} has a w that is not finite inside its prior.")
    w, variance = histograms(offset, W_BINS, weights, weights**2, least_atom=_LEAST_ATOM)
    moments[2] = w.below(np.array([-EXACT]))[:, 0]
    return w, variance, moments


def _companions(
    z: Array, prior: Prior, points: Parameters, weights: Array
) -> tuple[Histogram, Histogram]:
    """The fields `log_density` and `crossing`."""
    logs, crossing = np.empty((len(z), len(weights)), np.float32), np.empty((1, len(weights)))
    for block, history in _histories(prior, points):
        logs[:, block] = history.log_density(z, np.float32)
        crossing[:, block] = np.nan_to_num(history.first_crossing(z[-1]))
    return histograms(logs, COMPANION_BINS, weights)[0], histograms(crossing, _Z_BINS, weights)[0]


def _expansion(z: Array, prior: Prior, points: Parameters, weights: Array) -> Histogram:
    rows = resampled(weights, _EXPANSION_DRAWS, random_stream(0, "expansion"))
    parts = (om_and_deceleration(prior, select(points, rows[b]), z) for b in blocks(len(rows)))
    values = np.hstack([np.vstack(part, dtype=np.float32) for part in parts])
    return histograms(values, COMPANION_BINS, np.full(len(rows), 1 / len(rows)))[0]


def _latin_hypercube(prior: Prior, rng: np.random.Generator) -> Parameters:
    """Even in each parameter, which takes the noise out of the prior under a narrow band."""
    shares = ((rng.permutation(BLOCK) + rng.random(BLOCK)) / BLOCK for _ in prior.sampled)
    pairs = zip(prior.sampled, shares, strict=True)
    return prior.complete({p.name: p.distribution.quantile(share) for p, share in pairs}, BLOCK)


def prior_draws(prior: Prior, seed: int, size: int = PRIOR_DRAWS) -> Parameters:
    """What the restrictions leave of `size` draws, or of more if that is under a quarter."""
    rng = random_stream(seed, "prior", prior.model, prior.basis)
    prior = replace(prior, others=tuple(p for p in prior.others if p.role != Role.NUISANCE))
    batches: list[Parameters] = []
    drawn = kept = 0
    while drawn < size or (kept < size / 4 and drawn < _MOST_PRIOR_DRAWS):
        points = _latin_hypercube(prior, rng)
        inside = inside_prior(prior, points)
        if inside.any():
            batches.append(with_matter(prior, select(points, inside)))
        drawn, kept = drawn + BLOCK, kept + int(inside.sum())
    return concatenate(batches)
