"""The cell file: one model's posterior on one combination of data, from either sampler."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wzgrid.common import Array, Parameters, StrPath
from wzgrid.models import Prior, select
from wzgrid.records import read_record
from wzgrid.sampling.weights import resampled


@dataclass(frozen=True)
class Cell:
    ln_z: float
    """Under the renormalised prior, before the CAMB check's shift."""
    ln_z_err: float
    samples: Parameters
    """Sampled and fixed parameters, node redshifts, H0, omegam, rdrag and `log_like`."""
    weights: Array
    """They sum to one."""
    best_fit: dict[str, float]
    """The same columns at the best point found, and its `chi2`."""
    diagnostics: dict[str, float]
    """`ess`, `pareto_k`, `evaluations`, `outside`, `mean_ln_l` and `prior_volume`."""
    settings: dict[str, Any]
    versions: dict[str, str]
    checksums: dict[str, str]

    @classmethod
    def read(cls, path: StrPath, samples: bool = True) -> Self:
        return read_record(path, cls, skip=() if samples else ("samples", "weights"))

    @cached_property
    def prior(self) -> Prior:
        return Prior(**self.settings["prior"])

    @property
    def model(self) -> str:
        return self.prior.model

    @property
    def combination(self) -> str:
        return self.settings["combination"]

    def points(self, rows: Array | slice = slice(None)) -> Parameters:
        """Some samples in double precision, as theories take them."""
        return {name: x.astype(float) for name, x in select(self.samples, rows).items()}

    def draw(self, size: int, rng: np.random.Generator) -> Parameters:
        """Equally weighted samples."""
        return self.points(resampled(self.weights, size, rng))
