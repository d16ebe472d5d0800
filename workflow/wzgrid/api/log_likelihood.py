"""A cell's likelihood and prior, for samplers such as emcee and nautilus."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wzgrid.api.fitting import THREADS
from wzgrid.api.prior_map import PriorMap
from wzgrid.api.request import Model, request
from wzgrid.core.arrays import BLOCK, Array, Parameters, blocks
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import MAX_OUTSIDE, current_emulator, data_of, sample
from wzgrid.study.spec import emulator_checksum
from wzgrid.theory.background import inside_prior

Points = ArrayLike | Mapping[str, ArrayLike]
"""One point or a batch: the last axis runs over `names`, or the keys do."""
_VOLUME_BLOCKS = 64


class _Source(NamedTuple):
    """Which likelihood a pickle is of, and where its emulator is."""

    identity: str
    emulator: str
    checksum: str


class LogLikelihood:
    """ln L from the fast theory. One point gives a number, and a batch an array."""

    def __init__(self, prior: Prior, datasets: list[DataSet], emulator: str, title: str) -> None:
        self._posterior = Posterior(prior, datasets, current_emulator(emulator))
        self._prior, self._title = prior, title
        self._source = _Source(
            uuid4().hex, str(Path(emulator).resolve()), emulator_checksum(emulator)
        )
        self._map = PriorMap(self._prior)
        self.names: list[str] = list(self._prior.names)
        self.labels = [parameter.latex for parameter in self._prior.sampled]
        self.bounds = np.array([parameter.bounds for parameter in self._prior.sampled])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the emulator and the prior's grid: a pool sends this with every task."""
        return _unpickled, (self._source, self._prior, self._posterior.datasets, self._title)

    def __repr__(self) -> str:
        return f"<ln L of {self._title}, in {', '.join(self.names)}>"

    def _table(self, points: Points) -> Array:
        wanted = f"Points need {len(self.names)} values: {', '.join(self.names)}."
        if isinstance(points, Mapping | pd.DataFrame | pd.Series) and any(
            isinstance(key, str)
            for key in points.keys()  # noqa: SIM118  A Series yields values.
        ):
            if missing := [name for name in self.names if name not in points]:
                raise WzgridError(f"{wanted} These have no {missing[0]}.")
            points = np.stack(np.broadcast_arrays(*(points[name] for name in self.names)), axis=-1)
        try:
            table = np.asarray(points, float)
        except (TypeError, ValueError) as error:
            raise WzgridError(f"{wanted} These are no array of numbers: {error}") from error
        if table.shape[-1:] != (len(self.names),):
            raise WzgridError(f"{wanted} These have the shape {table.shape}.")
        return table

    def _named(self, columns: Array) -> Parameters:
        return self._prior.complete(dict(zip(self.names, columns, strict=True)), columns.shape[1])

    def _within_bounds(
        self, function: Callable[[Parameters], Array], points: Points, outside: float | bool
    ) -> Any:
        table = self._table(points)
        flat = table.reshape(-1, len(self.names))
        low, high = self.bounds.T
        rows = np.flatnonzero(((flat >= low) & (flat <= high)).all(axis=1))
        found = np.full(len(flat), outside)
        with THREADS.limit(limits=1, user_api="blas"):
            for block in (rows[part] for part in blocks(len(rows))):
                found[block] = function(self._named(flat[block].T))
        return found.reshape(table.shape[:-1]) if table.ndim > 1 else found.item()

    def _log_like(self, points: Parameters) -> Array:
        return self._posterior.log_likelihood(self._posterior.theory.predict(points))

    def __call__(self, points: Points) -> Any:
        """The data's ln L, with no prior term; -inf outside the restricted prior."""
        return self._within_bounds(self._log_like, points, -np.inf)

    def log_posterior(self, points: Points) -> Any:
        """ln L plus ln of the prior density, Gaussian priors included: what MCMC needs."""

        def total(batch: Parameters) -> Array:
            terms = (p.distribution.log_density(batch[p.name]) for p in self._prior.sampled)
            return self._log_like(batch) + sum(terms)

        return self._within_bounds(total, points, -np.inf)

    def covers(self, points: Points) -> Any:
        """Whether the emulator was trained there. Elsewhere ln L is an extrapolation."""
        with np.errstate(all="ignore"):
            return self._within_bounds(self._posterior.theory.covers, points, False)

    def prior_transform(self, cube: ArrayLike) -> Array:
        """From the unit cube to the prior, inside the model's restriction such as w0 + wa < 0."""
        unit = self._table(cube)
        if not ((unit >= 0) & (unit <= 1)).all():
            raise WzgridError("prior_transform takes points of the unit cube, from 0 to 1.")
        return self._map(unit.reshape(-1, len(self.names)).T).T.reshape(unit.shape)

    @cached_property
    def ln_prior_volume(self) -> float:
        """ln of the cube's share whose universes exist: wzgrid's ln Z is a sampler's less this."""
        rng, kept = random_stream(0, "volume"), 0
        with THREADS.limit(limits=1):
            for _ in range(_VOLUME_BLOCKS):
                drawn = self._map(rng.random((len(self.names), BLOCK)))
                kept += inside_prior(self._prior, self._named(drawn)).sum()
        return float(np.log(kept / (_VOLUME_BLOCKS * BLOCK)))


_latest: dict[_Source, LogLikelihood] = {}
"""The last one that this process unpickled, so that a pool's worker sets it up once."""


def _unpickled(source: _Source, prior: Prior, datasets: list[DataSet], title: str) -> LogLikelihood:
    if (found := _latest.get(source)) is None:
        # Another installation has the shipped emulator elsewhere.
        paths = (source.emulator, str(SHIPPED_EMULATOR))
        same = [path for path in paths if emulator_checksum(path) == source.checksum]
        if not same:
            raise WzgridError(f"ln L of {title} needs {source.emulator} as it was when pickled.")
        found = LogLikelihood(prior, datasets, same[0], title)
        _latest.clear()
        _latest[source] = found
    return found


def likelihood(
    model: Model, data: str | Iterable[str], *, check_coverage: bool = True, **settings: Any
) -> LogLikelihood:
    """The likelihood that `fit` samples, from the same arguments.

    Samplers start all over the prior, where the emulator extrapolates. That is harmless only if
    the posterior lies where it was trained, so `check_coverage` first samples the posterior.
    """
    asked = request(model, data, **settings)
    spec, stored, emulator = asked.spec, asked.data(), asked.emulator
    if not spec.prior.names:
        raise WzgridError(f"{spec} has no free parameter.")
    with THREADS.limit(limits=1):
        if check_coverage and spec.prior.basis.has_recombination:
            outside = sample(spec, stored, emulator).diagnostics["outside"]
            if outside > MAX_OUTSIDE:
                raise WzgridError(
                    f"{spec}: {outside:.0%} of the posterior lies where the emulator was not "
                    "trained. Use `fit`, which refines the emulator there."
                )
        return LogLikelihood(spec.prior, data_of(spec, stored), spec.emulator, str(spec))
