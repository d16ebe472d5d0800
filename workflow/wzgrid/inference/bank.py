"""One bank of samples that gives the evidence and w(z) for thousands of simulated data sets.

A mock changes the data and not the theory. For Gaussian terms ln L is then a part that belongs
to the sample, a part that belongs to the mock, and their dot product, so all mocks cost one
matrix product. Tables are looked up only at the samples that this leaves with any weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.dataset import DataSet
from wzgrid.data.terms import Gaussian, Tabulated
from wzgrid.inference.importance.sampler import MAX_PARETO_K, SAFE_PARETO_K, adapt, integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.weights import effective_size, from_logs, pareto_k, thinned, typical_weight

TEMPERING = 1 / 4
"""Truths, mocks about them, and posteriors each add a posterior's variance. One more is margin."""
_DRAW, _BATCH_SIZES = 2048, (2**15, 2**17, 2**19, 2**20)
_MOCKS_AT_ONCE, _MOST_KEPT = 32, 2000
_BEYOND_ANY_MOCK = 2000
"""A chi-squared from the typical data."""
_REDONE_SIZE, _REDONE_CALLS = 1000, 50_000_000


@dataclass(frozen=True)
class MockPosterior:
    ln_z: float
    """Under the prior's whole box."""
    ln_z_err: float
    unit: Array
    """Samples in the unit cube."""
    weights: Array
    redone: bool = False


def _gaussians(datasets: list[DataSet]) -> list[Gaussian]:
    return [term for data in datasets for term in data.terms if isinstance(term, Gaussian)]


def _tables(datasets: list[DataSet]) -> list[Tabulated]:
    return [term for data in datasets for term in data.terms if isinstance(term, Tabulated)]


def _data_vector(datasets: list[DataSet]) -> Array:
    return np.concatenate([np.empty(0), *(term.data for term in _gaussians(datasets))])


@dataclass(frozen=True)
class _Batch:
    """The samples that survive out of `drawn` draws."""

    drawn: int
    unit: Array
    vectors: Array
    """The whitened predictions of all Gaussian terms, less the typical data."""
    own: Array
    """The part of the log weight that no mock changes."""
    uniforms: Array
    tabulated: list[Array]


class Bank:
    """Batches of growing size. A mock takes from as few as give it the precision wanted."""

    def __init__(self, typical: Posterior, rng: np.random.Generator) -> None:
        """`typical` holds noise-free data from the middle of the truths."""
        self._posterior, self._rng = typical, rng
        self._centre = _data_vector(typical.datasets)
        self._proposal = adapt(typical, rng, TEMPERING)[0]
        self._batches: list[_Batch] = []

    def _batch(self, level: int) -> _Batch:
        if level == len(self._batches):
            parts = [self._draw() for _ in range(_BATCH_SIZES[level] // _DRAW)]
            unit, vectors, own, *tabulated = (np.hstack(part) for part in zip(*parts, strict=True))
            uniforms = self._rng.random(len(own), np.float32)
            self._batches.append(
                _Batch(_BATCH_SIZES[level], unit, vectors, own, uniforms, tabulated)
            )
        return self._batches[level]

    def _draw(self) -> list[Array]:
        posterior = self._posterior
        unit, log_proposal = self._proposal.draw(_DRAW, self._rng)
        points, log_prior = posterior.transform(unit)
        prediction = posterior.theory.predict(points)
        # Points that are no universe are dropped below.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            whitened = [t.matrix @ t.observable(prediction) for t in _gaussians(posterior.datasets)]
            tabulated = [term.observable(prediction) for term in _tables(posterior.datasets)]
        vectors = np.vstack([np.empty((0, _DRAW)), *whitened]) - self._centre[:, None]
        chi2 = np.einsum("kn,kn->n", vectors, vectors)
        own = log_prior - log_proposal - chi2 / 2
        keep = prediction.valid & (own > -np.inf) & (chi2 < _BEYOND_ANY_MOCK)
        return [x[..., keep].astype("f4") for x in (unit, vectors, own, *tabulated)]

    def analyse(self, mocks: Iterator[list[DataSet]], wanted_err: float) -> Iterator[MockPosterior]:
        """Each mock's posterior; one that the bank does not pin down is sampled on its own."""
        while group := list(islice(mocks, _MOCKS_AT_ONCE)):
            offsets = np.array([_data_vector(mock) - self._centre for mock in group])
            results: dict[int, MockPosterior] = {}
            for level in range(len(_BATCH_SIZES)):
                if not (waiting := [i for i in range(len(group)) if i not in results]):
                    break
                batch = self._batch(level)
                products = offsets[waiting].astype("f4") @ batch.vectors
                for i, logs in zip(waiting, products, strict=True):
                    logs += batch.own
                    found = self._reweight(batch, group[i], logs, -offsets[i] @ offsets[i] / 2)
                    if found and found.ln_z_err < wanted_err:
                        results[i] = found
            yield from (results.get(i) or self.redo(mock) for i, mock in enumerate(group))

    def _reweight(
        self, batch: _Batch, mock: list[DataSet], logs: Array, constant: float
    ) -> MockPosterior | None:
        peak = logs.max(initial=-1e30)
        logs -= peak
        weights = np.exp(np.maximum(logs, -40, out=logs), out=logs)
        # Tables can move the posterior to where the Gaussian terms alone put little weight.
        floor = min(0.02 * typical_weight(weights), weights.sum() / (batch.drawn / 64))
        rows, weights = thinned(weights, floor, batch.uniforms)
        log_weights = np.log(weights, dtype=float)
        for table, values in zip(_tables(mock), batch.tabulated, strict=True):
            log_weights += table.log_likelihood(values[:, rows])
        if np.isfinite(log_weights).sum() < 100:
            return None
        weights = from_logs(log_weights)
        # In a small batch, a doubtful tail can hide an ln Z that is too low.
        if pareto_k(weights) >= (
            MAX_PARETO_K if batch.drawn == _BATCH_SIZES[-1] else SAFE_PARETO_K
        ):
            return None
        ln_z = constant + peak + log_weights.max() + np.log(weights.sum() / batch.drawn)
        error = effective_size(weights) ** -0.5
        floor = max(0.3 * typical_weight(weights), weights.sum() / _MOST_KEPT)
        kept, weights = thinned(weights, floor, self._rng.random(len(rows)))
        return MockPosterior(ln_z, error, batch.unit[:, rows[kept]], weights / weights.sum())

    def redo(self, mock: list[DataSet]) -> MockPosterior:
        estimate = integrate(
            self._posterior.with_data(mock), self._rng, _REDONE_SIZE, _REDONE_CALLS
        )
        return MockPosterior(estimate.ln_z, estimate.ln_z_err, estimate.x, estimate.weights, True)
