"""A best fit's gain over LCDM as a Gaussian σ, and the cases in which that means nothing."""

import numpy as np
from scipy.special import chdtrc, gammaln, ndtri_exp

from wzgrid.core.arrays import batch_of_one
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior

_TEST_Z = np.array([0.0, 10.0, 100.0, 1000.0])


def extra_parameters(prior: Prior) -> int:
    """How many parameters a model adds to LCDM's, or 0 if Wilks's theorem does not hold for it.

    It holds if LCDM is one point of the model, and not on the edge of a parameter's range.
    """
    own = [p for p in prior.parameters if p.role in (Role.DARK_ENERGY, Role.EXTENSION)]
    if not (prior.dark_energy.nests_lcdm and _extensions_nest(prior)):
        return 0
    lcdm = {p.name: p.in_lcdm for p in own if p.sampled and p.in_lcdm is not None}
    inside = all(p.bounds[0] < lcdm.get(p.name, np.nan) < p.bounds[1] for p in own if p.sampled)
    if not (inside and np.all(prior.dark_energy.allows(prior.complete(batch_of_one(lcdm), 1)))):
        return 0
    return len(lcdm)


def _extensions_nest(prior: Prior) -> bool:
    """Three degenerate neutrinos, for one, are never LCDM's single massive one."""
    for extension in prior.extensions:
        name, usual = extension.parameter.name, extension.parameter.in_lcdm
        if usual is None or prior.fixed.get(name, usual) != usual:
            return False
        added = extension.added_density
        if added and not np.allclose(added(np.array([usual]), _TEST_Z), 0, atol=1e-10):
            return False
    return True


def wilks_sigma(delta_chi2: float, extra: float) -> float:
    """N with P(|x| > N) = P(chi^2_extra > -delta_chi2) for a normal x (arXiv:2503.14738)."""
    if not extra or np.isnan(delta_chi2):
        return np.nan
    gain = max(-delta_chi2, 0.0)
    if tail := chdtrc(extra, gain):
        log_tail = np.log(tail)
    else:
        # Below the smallest float, the first term of the asymptotic series.
        log_tail = (extra / 2 - 1) * np.log(gain / 2) - gain / 2 - gammaln(extra / 2)
    return abs(float(ndtri_exp(log_tail - np.log(2))))
