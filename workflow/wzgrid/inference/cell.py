"""The cell file: one model's posterior on one combination of data, from either sampler."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.records import read_record
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.parameters import Parameter
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.format_1 import upgraded_settings
from wzgrid.inference.weights import resampled
from wzgrid.study.combination import Combination


@lru_cache(64)
def _prior(description: str) -> Prior:
    return Prior.from_description(json.loads(description))


@dataclass(frozen=True)
class Failure:
    """What stands in for a cell that could not be sampled, or did not pass its check."""

    model: str
    combination: str
    cause: str
    fingerprint: str


@dataclass(frozen=True)
class Cell:
    ln_z: float
    """Under the renormalised prior, before the CAMB check's shift."""
    ln_z_err: float
    samples: Parameters
    """Sampled, fixed and derived parameters, and the data's `log_like`."""
    weights: Array
    """They sum to one."""
    best_fit: dict[str, float]
    """The same columns at the best point found, and its `chi2`."""
    diagnostics: dict[str, float]
    """`ess`, `pareto_k`, `evaluations`, `outside`, `mean_ln_l`, `prior_volume` and more."""
    settings: dict[str, Any]
    """`CellSpec.settings`."""
    versions: dict[str, str]
    checksums: dict[str, str]
    walls: dict[str, float] = field(default_factory=dict)
    """The ends of default priors that keep it from the fit that the data want, by parameter."""

    @classmethod
    def read(cls, path: StrPath, samples: bool = True) -> Self:
        found = cls.read_outcome(path, samples)
        if isinstance(found, Failure):
            raise WzgridError(f"{path} holds no result, since sampling failed: {found.cause}")
        return found

    @classmethod
    def read_outcome(cls, path: StrPath, samples: bool = True) -> Self | Failure:
        found = read_record(path, cls, Failure, skip=() if samples else ("samples", "weights"))
        if isinstance(found, Failure) or "fingerprint" in found.settings:
            return found
        return replace(found, settings=upgraded_settings(found.settings, list(found.best_fit)))

    @cached_property
    def prior(self) -> Prior:
        return _prior(json.dumps(self.settings["prior"]))

    @property
    def model(self) -> str:
        return self.settings["prior"]["model"]

    @property
    def combination(self) -> Combination:
        return Combination(self.settings["combination"])

    @property
    def fingerprint(self) -> str:
        """That of the `CellSpec` that it was sampled from; empty in format 1."""
        return self.settings["fingerprint"]

    @property
    def wall_failure(self) -> str:
        """Why its `walls` leave it no number to quote; empty if it has none."""
        if not self.walls:
            return ""
        ends = " and ".join(f"{name} = {wall:g}" for name, wall in self.walls.items())
        keys = " and ".join(f"priors.{name}" for name in self.walls)
        return (
            f"The posterior presses on the end of a default prior, {ends}, and the data are fitted "
            f"better beyond it. Widen {keys}, or check the data."
        )

    @property
    def shown(self) -> list[Parameter]:
        """The columns that vary and mean something physical."""
        hidden = {"log_like", "chi2", *self.prior.fixed}
        columns = (self.prior.parameter(name) for name in self.best_fit if name not in hidden)
        return [parameter for parameter in columns if parameter.shown]

    def points(self, rows: Array | slice = slice(None)) -> Parameters:
        """Some samples in double precision, as theories take them."""
        return {name: x.astype(float) for name, x in select(self.samples, rows).items()}

    def history(self, rows: Array | slice = slice(None)) -> History:
        return self.prior.history(self.points(rows))

    def draw(self, size: int, rng: np.random.Generator) -> Parameters:
        """Equally weighted samples."""
        return self.points(resampled(self.weights, size, rng))
