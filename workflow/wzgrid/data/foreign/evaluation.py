"""A cobaya likelihood as a data set: it is evaluated a point at a time on a prediction."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError, concerning
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Accuracy, Needs, Product

if TYPE_CHECKING:
    from wzgrid.data.foreign.blocks import Blocks


@dataclass(frozen=True)
class ForeignData(DataSet):
    """It has no terms. While a cell is sampled, its ln L includes `log_prior`."""

    entry: dict[str, Any] = field(default_factory=dict)
    ties: dict[str, str] = field(default_factory=dict)
    modes: dict[Product, Array] = field(default_factory=dict)
    log_norm: float = 0.0

    @cached_property
    def blocks(self) -> "Blocks":
        from wzgrid.data.foreign.blocks import blocks_of

        return blocks_of(self.entry)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "blocks"}

    @property
    def needs(self) -> Needs:
        return self.blocks.needs | Needs(accuracy=Accuracy(self.accuracy))

    def tied(self, names: dict[str, str]) -> Self:
        return replace(self, ties=names)

    def compressed(self, modes: dict[Product, Array]) -> Self:
        return replace(self, modes=modes)

    def under(self, prior: Prior) -> Self:
        """With its prior normalised in this cell."""
        from wzgrid.data.foreign.priors import log_norm

        with concerning(f"datasets.{self.name}"):
            return replace(self, log_norm=log_norm(self.blocks.factors, prior))

    def simulated(self, *_: Any, **__: Any) -> NoReturn:
        raise WzgridError(f"{self.name} is a cobaya likelihood, whose data cannot be simulated.")

    def log_prior(self, points: Parameters) -> Array | float:
        """What cobaya's priors add to those of the `Parameter`s."""
        with concerning(f"datasets.{self.name}"):
            return sum(factor.log_density(points) for factor in self.blocks.factors) - self.log_norm

    def _evaluate(self, prediction: Prediction, rows: Array, derived: bool = False) -> list[Any]:
        from wzgrid.theory.cobaya.supplier import Batch

        points = prediction.parameters
        points = points | {name: points[other] for name, other in self.ties.items()}
        batch = Batch(replace(prediction, parameters=points), self.modes)
        with concerning(f"datasets.{self.name}"):
            return self.blocks.evaluate(batch, rows, derived)

    def log_likelihood(self, prediction: Prediction) -> Array:
        """cobaya is not called where the prediction is invalid. Its samplers too reject a NaN."""
        total = np.where(prediction.valid, self.log_prior(prediction.parameters), -np.inf)
        finite = [np.isfinite(values).all(axis=0) for values in prediction.values.values()]
        usable = np.all([total > -np.inf, *finite], axis=0)
        if len(rows := np.flatnonzero(usable)):
            total[rows] += np.sum(self._evaluate(prediction, rows), axis=1)
        return np.where(usable & ~np.isnan(total), total, -np.inf)

    @property
    def derived_names(self) -> list[str]:
        return list(self.blocks.model.parameterization.derived_params())

    def derived(self, prediction: Prediction) -> Parameters:
        """The parameters that its own blocks work out."""
        found = self._evaluate(prediction, np.arange(len(prediction.valid)), derived=True)
        return dict(zip(self.derived_names, np.array([row for _, row in found]).T, strict=True))
