"""The terms whose sum is a data set's ln L."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.observables import Observable


@dataclass(frozen=True)
class Term(ABC):
    """A likelihood of what one observable predicts."""

    observable: Observable

    @abstractmethod
    def log_likelihood(self, values: Array) -> Array: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """How many numbers it measures."""

    @property
    @abstractmethod
    def peak(self) -> float:
        """ln L for a perfect fit."""

    @property
    @abstractmethod
    def gaussian(self) -> "Gaussian":
        """A Gaussian term of about the same centre and width."""

    @property
    @abstractmethod
    def for_mocks(self) -> "Gaussian | Tabulated":
        """The term whose `simulated` data stand for new data of this one."""

    def subset(self, keep: Array) -> Self:
        """The term for the rows that `keep` marks, with the others marginalised."""
        rows = ", ".join(dict.fromkeys(map(str, self.observable.rows)))
        raise WzgridError(f"The table of {rows} can only be dropped whole.")


@dataclass(frozen=True)
class Gaussian(Term):
    """ln L = constant - |matrix . observable - data|^2 / 2, so the data have unit errors."""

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
        whole = cls(observable, columns[:, 2:], columns[:, 1])
        return whole.marginalised(columns[:, :1]).restricted(observable)

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def peak(self) -> float:
        return self.constant

    @property
    def gaussian(self) -> Self:
        return self

    @property
    def for_mocks(self) -> Self:
        return self

    def log_likelihood(self, values: Array) -> Array:
        residual = self.matrix @ values
        residual -= self.data[:, None]
        return self.constant - 0.5 * np.einsum("kn,kn->n", residual, residual)

    def moments(self) -> tuple[Array, Array]:
        """The measured values and their covariance."""
        inverse = np.linalg.pinv(self.matrix, rcond=1e-10)
        return inverse @ self.data, inverse @ inverse.T

    def marginalised(self, templates: Array) -> Self:
        """The term at the best amplitudes of these whitened columns, which are then free."""
        directions, _ = np.linalg.qr(templates)
        matrix, data = (x - directions @ (directions.T @ x) for x in (self.matrix, self.data))
        return replace(self, matrix=matrix, data=data)

    def subset(self, keep: Array) -> Self:
        # To leave a row out is to let it take any value.
        free = self.marginalised(self.matrix[:, ~keep])
        return replace(free, matrix=free.matrix[:, keep]).restricted(self.observable.subset(keep))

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
class Tabulated(Term):
    """A likelihood on a regular grid in one or two observables."""

    origin: Array
    step: Array
    table: Array
    """L, or ln L where that is what is interpolated. The peak likelihood is 1."""
    logarithmic: bool = False
    holds_ends: bool = False
    """Whether it keeps its last value off the grid. Otherwise it is zero there."""

    @property
    def size(self) -> int:
        return self.table.ndim

    @property
    def peak(self) -> float:
        return 0.0

    @property
    def gaussian(self) -> Gaussian:
        return Gaussian.from_covariance(self.observable, *self.moments())

    @property
    def for_mocks(self) -> Self:
        return self

    def log_likelihood(self, values: Array) -> Array:
        return self._at((values - self.origin[:, None]) / self.step[:, None])

    def _at(self, position: Array) -> Array:
        """ln L at fractional indices."""
        last = np.array(self.table.shape)[:, None] - 1
        if self.holds_ends:
            position = position.clip(0, last)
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
