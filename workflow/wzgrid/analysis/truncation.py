"""The prior that a sampler sees if it drops the points where a likelihood is zero.

PolyChord does so, and the BAO DR11 likelihood is zero off its tables. The posterior is the same,
but the evidence is divided by the share of the prior that is left.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wzgrid.analysis.marginals import prior_draws
from wzgrid.core.arrays import Parameters, blocks, select
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.models import BASE_PARAMETERS
from wzgrid.theory.emulator import Emulator, FastTheory


@dataclass(frozen=True)
class Truncation:
    points: Parameters
    """Equally weighted draws from what is left."""
    ln_share: float
    ln_share_err: float

    @classmethod
    def of(cls, prior: Prior, data: DataSet, emulator: Emulator, seed: int, size: int) -> Self:
        unseen = set(BASE_PARAMETERS["cmb"]) - set(BASE_PARAMETERS["acoustic"])
        ranges = {name: limits for name, limits in prior.ranges.items() if name not in unseen}
        prior = replace(prior, base="acoustic", ranges=ranges)
        draws, theory = (
            prior_draws(prior, seed, size),
            FastTheory(prior, needs_of([data]), emulator),
        )
        count = len(draws["theta"])
        predictions = (theory.predict(select(draws, block)) for block in blocks(count))
        kept = np.concatenate([p.valid & np.isfinite(data.log_likelihood(p)) for p in predictions])
        share = kept.mean()
        return cls(select(draws, kept), np.log(share), np.sqrt((1 - share) / (share * count)))
