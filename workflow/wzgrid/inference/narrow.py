"""A cell under a narrower prior, by reweighting a finished one: Z' = Z <prior' / prior>."""

from dataclasses import replace

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, point_at, select
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.cell import Cell
from wzgrid.inference.objective import chi_squared
from wzgrid.inference.posterior import prior_volume
from wzgrid.inference.weights import effective_size
from wzgrid.study.spec import CellSpec

LEAST_SIZE = 10_000


def _prior_ratio(narrow: Prior, wide: Prior, points: Parameters, size: int) -> Array:
    """Before either is restricted."""
    ratio = np.ones(size)
    for new, old in zip(narrow.sampled, wide.sampled, strict=True):
        if new.prior != old.prior:
            x, (low, high) = points[new.name], new.edges or (-np.inf, np.inf)
            log_ratio = new.distribution.log_density(x) - old.distribution.log_density(x)
            ratio *= np.exp(log_ratio) * ((low <= x) & (x <= high))
    return ratio


def narrowed(wide: Cell, spec: CellSpec) -> Cell | None:
    """None if the new prior reaches past the old one, or too few samples lie in it."""
    prior, points = spec.prior, wide.points()
    # A process's amplitude may be held at another value, and its length sets how many modes it has.
    if prior.fixed != wide.prior.fixed or prior.names != wide.prior.names:
        return None
    pairs = zip(prior.sampled, wide.prior.sampled, strict=True)
    if any(new.bounds[0] < old.bounds[0] or new.bounds[1] > old.bounds[1] for new, old in pairs):
        return None
    ratio = _prior_ratio(prior, wide.prior, points, len(wide.weights))
    gain = float(wide.weights @ ratio)
    if not gain or effective_size(wide.weights * ratio) < LEAST_SIZE:
        return None
    keep = ratio > 0
    points, weights = select(points, keep), (wide.weights * ratio / gain)[keep]
    volume, volume_err = prior_volume(prior, random_stream(spec.seed, "narrow", prior.model))
    ln_z = wide.ln_z + np.log(gain * wide.diagnostics["prior_volume"] / volume)
    gain_err = float(np.linalg.norm(wide.weights * (ratio / gain - 1)))
    diagnostics = wide.diagnostics | {
        "ess": effective_size(weights),
        "mean_ln_l": float(weights @ points["log_like"]),
        "prior_volume": volume,
        "reweighted": 1.0,
    }
    best = wide.best_fit
    if not _prior_ratio(prior, wide.prior, batch_of_one(best), 1)[0]:
        # The best sample only bounds the best fit.
        chi2 = chi_squared(prior, points)
        best = point_at(points | {"chi2": chi2}, int(chi2.argmin()))
        diagnostics["chi2_spread"] = np.inf
    return replace(
        wide,
        ln_z=float(ln_z),
        ln_z_err=float(np.linalg.norm([wide.ln_z_err, gain_err, volume_err])),
        samples=select(wide.samples, keep),
        weights=weights,
        best_fit=best,
        diagnostics=diagnostics,
        settings=spec.settings(),
    )
