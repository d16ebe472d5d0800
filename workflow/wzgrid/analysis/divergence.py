"""Kullback-Leibler divergences of P(w|z): D_KL = int P ln(P / Q) dw, as a sum over P's bins.

The bins lose about 0.001 nats. What noise adds, a half for each bin over its effective count, is
subtracted.
"""

from dataclasses import dataclass

import numpy as np

from wzgrid.analysis.histogram import EXACT, Histogram
from wzgrid.analysis.marginals import Marginals, tabulated_curve
from wzgrid.core.arrays import Array, Parameters, Range, select
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.weights import resampled

_BINS = (32, 128)
"""The least and the most: between them, the root of the effective sample size."""
_ERROR_DRAWS = 384
_TINY = 1e-30


@dataclass(frozen=True)
class Divergence:
    by_z: Array
    error_by_z: Array
    edges: Array
    log_ratio: Array
    """(z, bins + 1): ln(P / Q), with the atom last."""
    reference_error: Array

    def integrated(
        self, z: Array, prior: Prior, points: Parameters, weights: Array
    ) -> tuple[float, float]:
        """The mean over z and its error, in which one sample counts at every z together."""
        z_weights = np.isfinite(self.by_z) * np.r_[0.5, np.ones(len(z) - 2), 0.5]
        if not z_weights.any():
            return np.nan, np.nan
        z_weights /= z_weights.sum()
        # The variance of a weighted mean is a sum over squared weights.
        rows = resampled(weights**2, _ERROR_DRAWS, random_stream(0, "divergence"))
        offsets = tabulated_curve(prior, prior.history(select(points, rows)), z)
        each = z_weights @ [
            ratio[np.where(np.abs(offset) < EXACT, -1, edges[1:-1].searchsorted(offset))]
            for offset, edges, ratio in zip(offsets, self.edges, self.log_ratio, strict=True)
        ]
        mean = float(z_weights @ np.nan_to_num(self.by_z))
        noise = np.sqrt(weights @ weights * np.mean((each - mean) ** 2))
        return mean, float(np.hypot(noise, z_weights @ self.reference_error))


def _merged_edges(posterior: Marginals) -> Array:
    size = 1 / (posterior.w_variance.mass + posterior.w_variance.atom).max()
    bins = 2 ** round(np.log2(np.clip(np.sqrt(size), *_BINS)))
    return posterior.w.edges[:, np.linspace(0, posterior.w.edges.shape[1] - 1, bins + 1, dtype=int)]


def _masses(histogram: Histogram, edges: Array) -> Array:
    """In each bin, and then in the atom."""
    return np.column_stack([histogram.within(edges), histogram.atom])


def _divergence(posterior: Marginals, edges: Array, q: Array, q_error: Array) -> Divergence:
    p, variance = _masses(posterior.w, edges), _masses(posterior.w_variance, edges)
    p_safe = np.maximum(p, _TINY)
    log_ratio = np.log(p_safe / np.maximum(q, _TINY)) * (p > 0)
    raw = (p * log_ratio).sum(axis=1)
    # An atom that is a whole model's share has no sampling noise.
    bias = (np.minimum(variance / p_safe, p) - variance)[:, :-1].sum(axis=1) / 2
    noise = np.sqrt((variance * (log_ratio - raw[:, None]) ** 2)[:, :-1].sum(axis=1))
    return Divergence(raw - bias, np.hypot(noise, q_error), edges, log_ratio, q_error)


def from_prior(posterior: Marginals, prior: Marginals) -> Divergence:
    # The prior's noise is independent from one of its own bins to the next.
    own = prior.w.edges
    p, q, variance = (h.within(own) for h in (posterior.w, prior.w, prior.w_variance))
    half_draw = np.maximum(variance.sum(axis=1, keepdims=True) / 2, _TINY)
    q_error = np.sqrt((variance * (p / np.maximum(q, half_draw) - 1) ** 2).sum(axis=1))
    edges = _merged_edges(posterior)
    # Where no draw from the prior came, half a draw is spread as the posterior is.
    q = np.maximum(_masses(prior.w, edges), half_draw * _masses(posterior.w, edges))
    return _divergence(posterior, edges, q, q_error)


def from_flat(posterior: Marginals, limits: Range) -> Divergence:
    """From a uniform w within limits. NaN, and left out of the mean, where w has one value."""
    edges = _merged_edges(posterior)
    span = max(limits[1] + 1, edges.max()) - min(limits[0] + 1, edges.min())
    q = np.pad(np.diff(edges.astype(float)) / max(span, _TINY), ((0, 0), (0, 1)))
    found = _divergence(posterior, edges, q, np.zeros(len(q)))
    singular = (posterior.sd == 0) | (posterior.w.atom > 1e-3)
    found.by_z[singular] = found.error_by_z[singular] = np.nan
    found.log_ratio[:, -1] = 0
    return found
