"""`kind: gaussian`: a measurement of one parameter."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import BASE
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Likelihood
from wzgrid.data.observables import ParameterValue
from wzgrid.data.terms import Gaussian

_REACH = 5
"""Standard deviations by which a mean may lie outside its prior."""
_DERIVED_RANGES: dict[str, Range] = {
    "hrd": (10, 400),
    "sigma8": (0, 3),
    "S8": (0, 3),
    "age": (1, 100),
    "thetastar": (0.5, 10),
}
"""These have no prior of their own. The ranges are wide, and catch only a wrong unit."""


@dataclass(frozen=True, kw_only=True)
class GaussianParameter(Likelihood):
    """ln L = -(parameter - mean)^2 / (2 sd^2)."""

    parameter: str
    mean: float
    sd: float

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        observable = ParameterValue(self.parameter)
        term = Gaussian.from_errors(observable, np.array([self.mean]), np.array([self.sd]))
        return DataSet(self.name, [term])


def gaussian(name: str, entry: dict[str, Any], priors: Mapping[str, Range]) -> Likelihood:
    parameter, mean, sd = entry["parameter"], float(entry["mean"]), float(entry["sd"])
    ranges = {known: priors[known] for known in (*BASE, *EXTENSIONS)} | _DERIVED_RANGES
    if parameter not in ranges:
        raise WzgridError(
            f"datasets.{name}: a Gaussian cannot be on {parameter!r}. It is data for every model, "
            f"so it must be on one of {', '.join(ranges)}. A model under `dark_energy` can give "
            "its own parameters normal priors."
        )
    low, high = ranges[parameter]
    if not low - _REACH * sd < mean < high + _REACH * sd:
        raise WzgridError(
            f"datasets.{name} puts {parameter} at {mean:g}, far outside its prior "
            f"[{low}, {high}]. Check the units."
        )
    reads = frozenset({parameter})
    return GaussianParameter(
        name=name, label=name, reads=reads, parameter=parameter, mean=mean, sd=sd
    )
