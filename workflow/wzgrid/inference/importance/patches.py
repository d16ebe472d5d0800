"""Small Gaussians on what a fitted mixture has missed: a narrow mode, or the far end of a ridge.

A fit by likelihood gives no thought to a thousandth of the posterior, yet that is where the
heaviest weights lie. Patches start on those draws, and each shrinks onto what it finds nearby.
"""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.inference.importance.mixture import Mixture

_NEW, _MOST, _STEPS = 12, 48, 3
_HEAVY = 2.0
"""A weight this many times the usual calls for a patch."""
_FIRST_SIZE = 0.25
"""Of the covariance of the fitted components around it."""
_SPARE_SHARE, _MOST_SHARE = 0.15, 0.5
"""Of the draws: what the patches get beyond the mass that they hold, and at most."""
_MARGIN = 1.2
"""A factor on their covariances."""


def _seeds(fitted: Mixture, x: Array, weights: Array) -> Mixture:
    order = np.argsort(weights)
    median = weights[order[np.cumsum(weights[order]).searchsorted(weights.sum() / 2)]]
    heaviest = order[-_NEW:]
    heaviest = heaviest[weights[heaviest] >= min(_HEAVY * median, weights[order[-2]])]
    shapes = np.einsum("kn,kij->nij", fitted.split(x[:, heaviest])[0], fitted.covariances)
    return Mixture(
        np.full(len(heaviest), 1 / len(heaviest)), x[:, heaviest].T, shapes * _FIRST_SIZE
    )


def patched(fitted: Mixture, old: Mixture | None, x: Array, weights: Array) -> Mixture:
    """Expectation-maximisation beside `fitted`, which is held. The shares add up to less than 1."""
    weights = weights / weights.sum()
    patches = Mixture.blend(
        (_SPARE_SHARE, _seeds(fitted, x, weights)), *[(1.0, old)] if old else []
    )
    background, start, pull = fitted.log_density(x) + np.log(_HEAVY), patches, len(x) + 2
    for _ in range(_STEPS):
        parts, log_patches = patches.split(x)
        lead = 1 / (1 + np.exp(np.clip(background - log_patches, -40, 40)))
        rows = np.flatnonzero(lead > 0.02 * lead.max())
        claims = parts[:, rows] * (lead * weights)[rows] + 1e-30
        masses = claims.sum(axis=1)
        claims /= masses[:, None]
        # A patch that rests on a few draws stays near where it started.
        trust = 1 / (1 + pull * np.einsum("kn,kn->k", claims, claims))
        means, covariances = claims @ x[:, rows].T, np.empty_like(start.covariances)
        for k, (claim, mean) in enumerate(zip(claims, means, strict=True)):
            members = np.flatnonzero(claim > 1e-4 * claim.max())
            spread = (x[:, rows[members]] - mean[:, None]) * np.sqrt(claim[members])
            covariances[k] = (
                trust[k] * _MARGIN * spread @ spread.T + (1 - trust[k]) * start.covariances[k]
            )
        # The lightest get more than their due, since too much costs less than too little.
        need = np.sqrt(masses) * (claims @ lead[rows]) + 1e-12
        shares = masses + need / need.sum() * _SPARE_SHARE
        patches = Mixture(shares * min(1, _MOST_SHARE / shares.sum()), means, covariances)
    kept = np.argsort(-need)[:_MOST]
    return Mixture(patches.shares[kept], patches.means[kept], patches.covariances[kept])
