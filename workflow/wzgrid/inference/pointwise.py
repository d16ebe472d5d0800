"""Cells with a cobaya likelihood, each call of which costs as much as a hundred batched ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size, blocks, concatenate, select
from wzgrid.data.dataset import DataSet
from wzgrid.data.foreign import ForeignData
from wzgrid.inference.importance.sampler import Estimate, adapt, integrate
from wzgrid.inference.posterior import Posterior


def foreign_of(datasets: list[DataSet]) -> list[ForeignData]:
    return [data for data in datasets if isinstance(data, ForeignData)]


class _Staged:
    """The posterior with its batched data counted as prior, so that they are not tempered."""

    def __init__(self, posterior: Posterior) -> None:
        foreign: list[DataSet] = [*foreign_of(posterior.datasets)]
        ours = [data for data in posterior.datasets if not isinstance(data, ForeignData)]
        self.batched = posterior.with_data(ours)
        self._foreign = posterior.with_data(foreign)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.batched, name)

    def evaluate(self, unit: Array) -> tuple[Array, Array]:
        log_prior, log_like = np.empty((2, unit.shape[1]))
        for block in blocks(unit.shape[1]):
            points, log_prior[block] = self.batched.transform(unit[:, block])
            prediction = self.batched.theory.predict(points)
            log_prior[block] += self.batched.log_likelihood(prediction)
            possible = replace(prediction, valid=log_prior[block] > -np.inf)
            log_like[block] = self._foreign.log_likelihood(possible)
        return log_prior, log_like


def integrate_in_stages(
    posterior: Posterior, rng: np.random.Generator, wanted_size: float, max_calls: int
) -> Estimate:
    """The proposal is fitted to the batched data first, which takes no call of cobaya."""
    staged: Any = _Staged(posterior)
    start = replace(adapt(staged.batched, rng)[0], target=staged) if staged.datasets else None
    estimate = integrate(staged, rng, wanted_size, max_calls, start=start)
    return replace(estimate, log_like=estimate.log_like + staged.batched.evaluate(estimate.x)[1])


def without_priors(datasets: list[DataSet], columns: Parameters) -> Parameters:
    """Take cobaya's prior terms out of `log_like`."""
    priors = sum(data.log_prior(columns) for data in foreign_of(datasets))
    return columns | {"log_like": columns["log_like"] - priors}


def completed(posterior: Posterior, columns: Parameters) -> Parameters:
    """With the parameters that cobaya derives, and the data's own `log_like`."""
    for data in (data for data in foreign_of(posterior.datasets) if data.derived_names):
        points = posterior.prior.complete(
            {name: columns[name] for name in posterior.prior.names}, batch_size(columns)
        )
        parts = (posterior.theory.predict(select(points, b)) for b in blocks(batch_size(points)))
        columns = concatenate(list(map(data.derived, parts))) | columns
    return without_priors(posterior.datasets, columns)
