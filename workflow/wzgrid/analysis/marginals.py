"""P(w|z) and its companions, which add up linearly in a model average."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from wzgrid.analysis.histogram import EXACT, Histogram, histograms
from wzgrid.analysis.kinematics import kinematics
from wzgrid.core.arrays import BLOCK, Array, Parameters, batch_size, blocks, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant
from wzgrid.cosmology.dark_energy.history import History, first_crossing
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.weights import effective_size, resampled
from wzgrid.theory.background import kept_points

W_BINS, COMPANION_BINS, _Z_BINS = 256, 128, 2048
PRIOR_DRAWS = 128 * BLOCK
_MOST_PRIOR_DRAWS, _COMPANION_DRAWS = 32 * PRIOR_DRAWS, 16 * BLOCK
_EXPANSION_DRAWS = 4 * BLOCK
"""They give the 95% bands of Om(z) and q(z) to 0.04 of a standard deviation."""
_COSTLY_DRAWS = 32 * BLOCK
_LEAST_ATOM, _MOST_LOG = 0.01, 60
_MOST_DIVERGED, _FAR_W = 0.02, 100
"""An apparent w is tabulated while its pole lies beyond its 95% band."""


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
    density: Histogram
    """Of ln[rho_DE(z) / rho_DE(0)] or, if `signed`, of that ratio less one."""
    expansion: Histogram
    """The rows of each of `KINEMATICS` in turn."""
    crossing: Histogram
    """One row: the lowest redshift where w = -1. Its atom is the chance that there is none."""
    signed: bool = False
    has_w: bool = True
    """If not, the first four fields are of `tabulated_curve`, and serve only the KL divergence."""
    apparent: Histogram | None = None
    """Of 1 + a coupling's apparent w, as far in z as that is finite for nearly all samples."""
    apparent_crossing: Histogram | None = None

    @classmethod
    def of(cls, z: Array, prior: Prior, points: Parameters, weights: Array, thin: int = 1) -> Self:
        """The density and the crossing come from one sample in `thin`."""
        rows = resampled(weights, _EXPANSION_DRAWS, random_stream(0, "expansion"))
        draws, model = select(points, rows), prior.dark_energy
        expansion, signed = _expansion(z, prior, draws), bool(model.obstacle)
        apparent = _apparent(z, prior, draws) if signed else ()
        if isinstance(model, CosmologicalConstant):
            points, weights = select(points, slice(1)), np.ones(1)
        w, w_variance, moments = _offsets(z, prior, points, weights)
        smooth = w.smoothed(effective_size(weights))
        points, weights = select(points, slice(None, None, thin)), weights[::thin]
        density, crossing = _companions(z, prior, points, weights / weights.sum())
        parts = w, w_variance, smooth, moments, density, expansion, crossing
        return cls(*parts, signed, model.has_w(z[-1]), *apparent)

    @classmethod
    def of_prior(cls, z: Array, prior: Prior, seed: int) -> Self:
        model, size = prior.dark_energy, PRIOR_DRAWS
        if isinstance(model, CosmologicalConstant):
            size = 2 * _EXPANSION_DRAWS
        elif model.is_costly:
            size = _COSTLY_DRAWS
        points = prior_draws(prior, seed, size)
        size = batch_size(points)
        return cls.of(z, prior, points, np.full(size, 1 / size), max(size // _COMPANION_DRAWS, 1))

    @classmethod
    def mix(cls, parts: list[Self], shares: Array) -> Self:
        """Average the densities and rates of all parts, and the w of those that have one."""
        signed = any(part.signed for part in parts)
        densities = [part.density_ratio if signed else part.density for part in parts]
        density = Histogram.mix(densities, shares)
        expansion = Histogram.mix([part.expansion for part in parts], shares)
        has_w = np.array([part.has_w for part in parts], bool)
        if has_w.any() and not has_w.all():
            parts, shares = list(compress(parts, has_w)), shares[has_w] + 1e-300
            shares = shares / shares.sum()
        w = Histogram.mix([part.w for part in parts], shares)
        return cls(
            w,
            Histogram.mix([part.w_variance for part in parts], shares**2, w.edges),
            Histogram.mix([part.smooth for part in parts], shares),
            np.tensordot(shares, [part.moments for part in parts], 1),
            density,
            expansion,
            Histogram.mix([part.crossing for part in parts], shares),
            signed,
            bool(has_w.any()),
        )

    def packed(self) -> dict[str, Any]:
        """In few arrays, since each costs a file more than its numbers do."""
        given = {name: x for name, x in vars(self).items() if x is not None}
        return {name: x.packed() if isinstance(x, Histogram) else x for name, x in given.items()}

    @classmethod
    def unpacked(cls, found: dict[str, Any]) -> Self:
        plain = ("moments", "signed", "has_w")
        fields: dict[str, Any] = {
            name: x if name in plain else Histogram.unpacked(x) for name, x in found.items()
        }
        return cls(**fields)

    @property
    def density_ratio(self) -> Histogram:
        """Of rho_DE(z) / rho_DE(0) - 1."""
        if self.signed:
            return self.density
        return replace(self.density, edges=np.expm1(np.minimum(self.density.edges, _MOST_LOG)))

    def density_quantiles(self, levels: list[float]) -> Array:
        found = self.density.quantiles(levels)
        return found + 1 if self.signed else np.exp(found)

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


def _density_offset(history: History, z: Array) -> Array:
    return np.minimum(history.density(z), np.exp(_MOST_LOG)).clip(-np.exp(_MOST_LOG)) - 1


def tabulated_curve(prior: Prior, history: History, z: Array) -> Array:
    """Give w + 1 or, for a model whose w diverges, rho_DE(z) / rho_DE(0) - 1."""
    return history.w(z) + 1 if prior.dark_energy.has_w(z[-1]) else _density_offset(history, z)


def _histories(prior: Prior, points: Parameters) -> Iterator[tuple[slice, History]]:
    return ((b, prior.history(select(points, b))) for b in blocks(batch_size(points), 2 * BLOCK))


def _offsets(
    z: Array, prior: Prior, points: Parameters, weights: Array
) -> tuple[Histogram, Histogram, Array]:
    """The fields `w`, `w_variance` and `moments`."""
    offset, moments = np.empty((len(z), len(weights)), np.float32), np.zeros((3, len(z)))
    for block, history in _histories(prior, points):
        offset[:, block] = values = tabulated_curve(prior, history, z)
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
    """Make the fields `density` and `crossing`."""
    values, crossing = np.empty((len(z), len(weights)), np.float32), np.zeros((1, len(weights)))
    for block, history in _histories(prior, points):
        if prior.dark_energy.obstacle:
            values[:, block] = _density_offset(history, z)
        else:
            values[:, block] = history.log_density(z, np.float32)
        if prior.dark_energy.has_w(z[-1]):
            crossing[:, block] = np.nan_to_num(history.first_crossing(z[-1]))
    return histograms(values, COMPANION_BINS, weights)[0], histograms(crossing, _Z_BINS, weights)[0]


def _evenly(values: Array, bins: int) -> Histogram:
    return histograms(values, bins, np.full(values.shape[1], 1 / values.shape[1]))[0]


def _expansion(z: Array, prior: Prior, draws: Parameters) -> Histogram:
    parts = [kinematics(prior, select(draws, block), z) for block in blocks(batch_size(draws))]
    return _evenly(np.concatenate(parts, axis=2).reshape(-1, batch_size(draws)), COMPANION_BINS)


def _apparent(z: Array, prior: Prior, draws: Parameters) -> tuple[Histogram, ...]:
    """Make the fields `apparent` and `apparent_crossing`, if the model has a coupling."""
    history = prior.history(draws)
    if (w := history.apparent_w(z)) is None:
        return ()
    w = w[np.isnan(w).mean(axis=1) < _MOST_DIVERGED]
    # As its density falls to zero, an apparent w falls without bound.
    offsets = np.nan_to_num(w + 1, nan=-_FAR_W).clip(-_FAR_W, _FAR_W)
    crossing = np.nan_to_num(first_crossing(history.apparent_w, z[-1]))
    return _evenly(offsets, COMPANION_BINS), _evenly(crossing[None], _Z_BINS)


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
        batches.append(kept_points(prior, points))
        drawn, kept = drawn + BLOCK, kept + batch_size(batches[-1])
    return concatenate(batches)
