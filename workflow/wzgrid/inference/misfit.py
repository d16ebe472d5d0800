"""Whether a model fits the data at all."""

import numpy as np

from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.emulator import Emulator


def misfit_sigma(
    best_fit: dict[str, float], prior: Prior, datasets: list[DataSet], emulator: Emulator
) -> float:
    """How far the best chi^2 lies above its mean, over the directions that a model can move.

    Those are the fast theory's modes and knots under either sampler, so that both give one number.
    """
    if not all(data.terms for data in datasets):
        # A cobaya likelihood does not say how many data it has.
        return np.nan
    terms = [t for data in Posterior(prior, datasets, emulator).datasets for t in data.terms]
    count = sum(term.size for term in terms)
    excess = best_fit["chi2"] + 2 * sum(term.peak for term in terms)
    # Fisher's approximation to the chi-squared law.
    return float(np.sqrt(2 * max(excess, 0)) - np.sqrt(max(2 * count - 1, 0)))
