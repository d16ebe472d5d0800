"""Whether a model fits the data at all."""

import numpy as np

from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.emulator import Emulator


def chi_squared_sigma(chi2: float, count: int) -> float:
    """The one-sided Gaussian sigma of a chi^2 with `count` degrees of freedom.

    This is the saddle-point formula r + ln(u / r) / r, which is good to 0.04 however far out.
    """
    chi2, count = max(chi2, 1e-3), max(count, 1)
    u = (chi2 - count) / np.sqrt(2 * count)
    if abs(u) < 1e-3:
        return float(np.sqrt(2 / count) / 3)
    r = np.sign(u) * np.sqrt(chi2 - count - count * np.log(chi2 / count))
    return float(r + np.log(u / r) / r)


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
    return chi_squared_sigma(float(excess), count)
