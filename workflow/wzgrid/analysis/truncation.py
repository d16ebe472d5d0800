"""The prior that a sampler sees if it drops the points where a likelihood is zero.

PolyChord does so, and the BAO DR11 likelihood is zero off its tables. The posterior is the same,
but the evidence is divided by the share of the prior that is left.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wzgrid.analysis.marginals import prior_draws
from wzgrid.core.arrays import Parameters, batch_size, blocks, select
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory


@dataclass(frozen=True)
class Truncation:
    prior: Prior
    """Without the parameters that distances do not depend on."""
    points: Parameters
    """Equally weighted draws from what is left."""
    ln_share: float
    ln_share_err: float

    @classmethod
    def of(cls, prior: Prior, data: DataSet, emulator: Emulator, seed: int, size: int) -> Self:
        seen = tuple(p for p in prior.others if p.name in Basis.ACOUSTIC.sampled)
        prior = replace(prior, basis=Basis.ACOUSTIC, others=seen)
        draws, theory = prior_draws(prior, seed, size), FastTheory(prior, data.needs, emulator)
        count = batch_size(draws)
        predictions = (theory.predict(select(draws, block)) for block in blocks(count))
        kept = np.concatenate([p.valid & np.isfinite(data.log_likelihood(p)) for p in predictions])
        share = kept.mean()
        error = np.sqrt((1 - share) / (share * count))
        return cls(prior, select(draws, kept), np.log(share), error)
