"""The two shapes that a likelihood term takes. Each can also simulate its own data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.observables import Observable


@dataclass(frozen=True)
class Gaussian:
    """ln L = constant - |matrix . observable - data|^2 / 2, so the data have unit errors."""

    observable: Observable
    matrix: Array
    data: Array
    constant: float = 0.0

    @classmethod
    def from_covariance(cls, observable: Observable, mean: Array, covariance: Array) -> Self:
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        return cls(observable, whitening, whitening @ mean)

    @classmethod
    def from_errors(cls, observable: Observable, mean: Array, errors: Array) -> Self:
        return cls(observable, np.diag(1 / errors), mean / errors)

    @classmethod
    def with_free_offset(
        cls, observable: Observable, basis: Array, values: Array, whiten: Callable[[Array], Array]
    ) -> Self:
        """For values = basis . observable + offset, with ln L = -chi^2 / 2 at the best offset.

        `whiten` multiplies columns by a matrix W for which W^T W is the inverse covariance.
        """
        columns = whiten(np.column_stack([np.ones(len(values)), values - values.mean(), basis]))
        offset = columns[:, 0] / np.linalg.norm(columns[:, 0])
        columns -= np.outer(offset, offset @ columns)
        return cls(observable, columns[:, 2:], columns[:, 1]).restricted(observable)

    def log_likelihood(self, values: Array) -> Array:
        residual = self.matrix @ values
        residual -= self.data[:, None]
        return self.constant - 0.5 * np.einsum("kn,kn->n", residual, residual)

    def moments(self) -> tuple[Array, Array]:
        """The measured values and their covariance."""
        inverse = np.linalg.pinv(self.matrix, rcond=1e-10)
        return inverse @ self.data, inverse @ inverse.T

    def restricted(self, observable: Observable, basis: Array | None = None) -> Self:
        """The same term, in as few numbers as it takes, where old values = basis . new ones."""
        matrix = self.matrix if basis is None else self.matrix @ basis
        directions, reduced = np.linalg.qr(matrix)
        data = directions.T @ self.data
        rest = self.data - directions @ data
        return type(self)(observable, reduced, data, self.constant - 0.5 * float(rest @ rest))

    def simulated(self, truth: Array, rng: np.random.Generator | None, scale: float = 1) -> Self:
        """New data around `truth`, with errors times `scale`; without `rng`, free of noise."""
        matrix = self.matrix if scale == 1 else self.matrix / scale
        noise = rng.standard_normal(len(matrix)) if rng else 0.0
        return replace(self, matrix=matrix, data=matrix @ truth + noise, constant=0.0)


@dataclass(frozen=True)
class Tabulated:
    """A likelihood on a regular grid in one or two observables, and zero off it."""

    observable: Observable
    origin: Array
    step: Array
    table: Array
    """L, or ln L where that is what is interpolated. The peak likelihood is 1."""
    logarithmic: bool = False

    def log_likelihood(self, values: Array) -> Array:
        return self._at((values - self.origin[:, None]) / self.step[:, None])

    def _at(self, position: Array) -> Array:
        """ln L at fractional indices."""
        last = np.array(self.table.shape)[:, None] - 1
        inside = ((position >= 0) & (position <= last)).all(axis=0)
        position = np.where(inside, position, 0)
        cell = np.minimum(position.astype(np.intp), last - 1)
        value = self._interpolate(cell, position - cell)
        if self.logarithmic:
            return np.where(inside, value, -np.inf)
        return np.log(value, out=np.full(len(value), -np.inf), where=inside & (value > 0))

    def _interpolate(self, cell: Array, fraction: Array) -> Array:
        flat = self.table.ravel()

        def along_last_axis(index: Array) -> Array:
            left = flat.take(index)
            return left + fraction[-1] * (flat.take(index + 1) - left)

        if self.table.ndim == 1:
            return along_last_axis(cell[0])
        index = cell[0] * self.table.shape[1] + cell[1]
        near = along_last_axis(index)
        return near + fraction[0] * (along_last_axis(index + self.table.shape[1]) - near)

    @cached_property
    def _probability(self) -> Array:
        likelihood = (np.exp(self.table) if self.logarithmic else self.table).ravel()
        return likelihood / likelihood.sum()

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(self._probability)

    def moments(self) -> tuple[Array, Array]:
        nodes = np.indices(self.table.shape).reshape(self.table.ndim, -1)
        values = self.origin[:, None] + self.step[:, None] * nodes
        covariance = np.cov(values, aweights=self._probability, ddof=0)
        return values @ self._probability, np.atleast_2d(covariance)

    def simulated(self, truth: Array, rng: np.random.Generator | None, scale: float = 1) -> Self:
        """The table moved so that `truth` lies at a point drawn from it, or at its peak."""
        step = self.step * scale
        return replace(self, origin=truth - step * self._draw_position(rng), step=step)

    def _draw_position(self, rng: np.random.Generator | None) -> Array:
        shape = np.array(self.table.shape)
        if rng is None:
            return np.array(np.unravel_index(self.table.argmax(), self.table.shape))
        while True:
            node = self._cumulative.searchsorted(rng.random() * self._cumulative[-1])
            # A linear interpolant is a sum of tents, one on each node.
            offset = rng.triangular(-1, 0, 1, len(shape))
            position = np.array(np.unravel_index(node, self.table.shape)) + offset
            if ((position >= 0) & (position <= shape - 1)).all():
                return position


Term = Gaussian | Tabulated
