"""When the CAMB check has seen enough of a cell.

For Gaussian errors of true scatter S, nu s^2 / S^2 follows a chi-squared law, where s is the
scatter of n effective draws and nu = n - 1. A cell passes once its s is so low that an emulator
with twice the bar would seldom give it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtr, chdtrc, chdtri

from wzgrid.core.arrays import Array

MAX_SCATTER = 0.1
"""The bar, in ln L."""
LEAST_EFFECTIVE = 3.2
BAD_SCATTER, _PASS_CHANCE = 2 * MAX_SCATTER, 0.008
"""Over the effective draws, at each look. In all, `BAD_SCATTER` then passes under once in 100."""
_FAIL_CHANCE, _DECISIVE_DRAWS, _MOST_EFFECTIVE = 0.005, 16, 200
_CAUTION = 0.75
"""The error on the shift takes the scatter at this level of confidence."""
_GROWTH = 2.5
"""The most that one look may multiply the draws by."""


@dataclass(frozen=True)
class Agreement:
    """Of exact less fast ln L, over one posterior."""

    shift: float
    """ln of the posterior mean of L_exact / L_fast, which is the change in ln Z."""
    mean: float
    scatter: float
    effective: float

    @classmethod
    def of(cls, errors: Array, weights: Array, most_effective: float = np.inf) -> Self:
        weights = weights / weights.sum()
        mean, inverse = weights @ errors, weights @ weights
        scatter = np.sqrt(weights @ (errors - mean) ** 2 / max(1 - inverse, 0.1))
        shift = mean + np.log(weights @ np.exp(np.clip(errors - mean, -50, 50)))
        return cls(float(shift), float(mean), float(scatter), min(1 / inverse, most_effective))

    def shift_error(self, least_scatter: float = 0.0, effective: float = 0.0) -> float:
        """A handful of draws can agree by luck, so their scatter is taken on the high side."""
        count = effective or self.effective
        if count <= 1:
            # Every parameter is fixed, and the one draw is the whole posterior.
            return 0.0
        cautious = self.scatter * np.sqrt((count - 1) / chdtri(count - 1, _CAUTION))
        return float(max(cautious, least_scatter) / np.sqrt(count))

    @property
    def fails(self) -> bool:
        freedom = self.effective - 1
        if self.scatter < MAX_SCATTER:
            return False
        unlikely = chdtrc(freedom, freedom * (self.scatter / MAX_SCATTER) ** 2) < _FAIL_CHANCE
        return unlikely or self.effective >= _DECISIVE_DRAWS or not np.isfinite(self.scatter)

    def _passes_with(self, effective: float, wanted_error: float, least_scatter: float) -> bool:
        freedom = effective - 1
        safe = (
            chdtr(freedom, freedom * (self.scatter / BAD_SCATTER) ** 2) < _PASS_CHANCE / effective
        )
        precise = self.shift_error(least_scatter, effective) <= wanted_error
        return self.scatter < MAX_SCATTER and safe and (precise or effective >= _MOST_EFFECTIVE)

    def wanted(self, wanted_error: float, least_scatter: float = 0.0) -> float:
        """The effective draws to have at the next look: no more than now, once it is decided."""
        effective = self.effective
        while not self.fails and not self._passes_with(effective, wanted_error, least_scatter):
            effective += 0.25
            if effective >= _GROWTH * self.effective:
                break
        return effective
