"""Kullback-Leibler divergences of P(w|z), from histograms.

At each z the fine bins are merged to a width that suits the posterior there, which loses about
0.001 nats. What noise adds, a half for each bin over its effective count, is subtracted.
"""

from dataclasses import dataclass

import numpy as np

from wzgrid.analysis.marginals import Marginals, Plane
from wzgrid.core.arrays import Array, Parameters, blocks, select
from wzgrid.cosmology.prior import Prior

_BINS_ACROSS = (30, 100)
"""Merged bins over the posterior's width: more, the more effective samples it has."""


@dataclass(frozen=True)
class Divergence:
    by_z: Array
    error_by_z: Array
    log_ratio: Array
    """(z, fine bins): ln of the posterior over the reference."""
    reference_error: Array

    def integrated(
        self, plane: Plane, prior: Prior, points: Parameters, weights: Array
    ) -> tuple[float, float]:
        """The mean over z and its error, in which one sample counts at every z together."""
        z_weights = plane.z_weights * np.isfinite(self.by_z)
        z_weights /= z_weights.sum() or np.nan
        each = np.concatenate(
            [
                z_weights @ self.log_ratio.take(plane.w_bins(dark_energy.w(plane.z)))
                for block in blocks(len(weights))
                for dark_energy in [prior.equation_of_state(select(points, block))]
            ]
        )
        noise = np.linalg.norm(weights * (each - weights @ each))
        error = np.hypot(noise, z_weights @ self.reference_error)
        return float(z_weights @ np.nan_to_num(self.by_z)), float(error)


def divergence(posterior: Marginals, reference: Array, reference_variance: Array) -> Divergence:
    """D_KL(z) of the continuous part of a posterior from a reference on the same bins."""
    mass = posterior.w.sum(axis=1, keepdims=True)
    p_fine, variance_fine = posterior.w / mass, posterior.w_variance / mass**2
    total = reference.sum(axis=1, keepdims=True)
    q_fine, q_variance_fine = reference / total, reference_variance / total**2
    entropy = -(p_fine * np.log(np.maximum(p_fine, 1e-300))).sum(axis=1)
    across = np.clip(variance_fine.sum(axis=1) ** -0.5 / 1.5, *_BINS_ACROSS)
    widths = np.maximum(np.exp(entropy) / across, 1).round().astype(int)
    # Merged bins start where the reference does, so that none straddles its lower edge.
    start = (q_fine > 1e-12).argmax(axis=1)
    rows, size = p_fine.shape
    merged = np.maximum(np.arange(size) - start[:, None], 0) // widths[:, None]
    merged += size * np.arange(rows)[:, None]
    p, variance, q, q_variance = (
        np.bincount(merged.ravel(), fine.ravel(), rows * size).reshape(rows, size)
        for fine in (p_fine, variance_fine, q_fine, q_variance_fine)
    )
    # A bin that no draw from the reference reached gets half a draw.
    q = np.maximum(q, np.maximum(q_variance.sum(axis=1, keepdims=True) / 2, 1e-12))
    p_safe = np.maximum(p, 1e-300)
    log_ratio = np.log(p_safe / q) * (p > 0)
    raw = (p * log_ratio).sum(axis=1)
    excess = (variance / p_safe).sum(axis=1) - variance.sum(axis=1)
    bias = (excess + (p * q_variance / q**2).sum(axis=1)) / 2
    reference_error = np.sqrt((q_variance * (p / q - 1) ** 2).sum(axis=1))
    noise = np.sqrt((variance * (log_ratio - raw[:, None]) ** 2).sum(axis=1))
    return Divergence(
        raw - bias, np.hypot(noise, reference_error), log_ratio.take(merged), reference_error
    )


def from_prior(posterior: Marginals, prior: Marginals) -> Divergence:
    return divergence(posterior, prior.w, prior.w_variance)


def from_flat(posterior: Marginals, plane: Plane, limits: tuple[float, float]) -> Divergence:
    """NaN, and left out of the mean over z, where the config holds w fixed."""
    flat = np.broadcast_to(plane.flat(limits), posterior.w.shape)
    found = divergence(posterior, flat, np.zeros_like(flat))
    held = posterior.sd == 0
    found.by_z[held] = found.error_by_z[held] = np.nan
    return found


def with_point_mass(continuous: Array, posterior: float, prior: float) -> Array:
    """D_KL when both distributions also have a mass at w = -1."""
    shares = ((posterior, prior), (1 - posterior, 1 - prior))
    return (1 - posterior) * continuous + sum(p * np.log(p / q) for p, q in shares if p > 0)
