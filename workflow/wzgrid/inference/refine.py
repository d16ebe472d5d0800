"""Teach the emulator the neighbourhood of some posteriors, with more of CAMB's solutions."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from wzgrid.core.arrays import Array, Parameters, concatenate, point_at
from wzgrid.core.workers import in_parallel
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.checking.archive import Archive
from wzgrid.inference.checking.region import Region, coordinates
from wzgrid.inference.importance.sampler import adapt, draw
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.weights import from_logs, resampled
from wzgrid.theory.background import Background
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.fitting import Example, fit_refinement
from wzgrid.theory.products import Needs
from wzgrid.theory.store import SolutionStore
from wzgrid.theory.universe import Universe
from wzgrid.theory.variables import ERAS, Variables, optional_names

FIRST_ROUND = 60
_TEMPERING = 0.4
"""Training on L to this power puts the posterior well inside the new solutions."""
_CANDIDATES, _RIM_SEARCH, _MOST_POSTERIORS = 16_384, 1500, 6
_LEAST_DIRECTION, _RIDGE = 0.003, 0.1


def _outermost(variables: Array, count: int) -> list[int]:
    """The columns that best pin down a cubic, by pivoted Cholesky on the cubic kernel."""
    varying = variables[variables.std(axis=1) > 1e-7]
    standard = (varying - varying.mean(axis=1, keepdims=True)) / varying.std(axis=1, keepdims=True)
    _, sizes, directions = np.linalg.svd(standard, full_matrices=False)
    white = directions[sizes > _LEAST_DIRECTION * sizes[0]] * np.sqrt(standard.shape[1])
    kernel = (1 + white.T @ white / len(white)) ** 3
    chosen = []
    for _ in range(min(count, len(kernel))):
        chosen.append(row := int(kernel.diagonal().argmax()))
        kernel -= np.outer(kernel[row], kernel[row]) / (kernel[row, row] + _RIDGE)
    return chosen


def _around(posterior: Posterior, size: int, rng: np.random.Generator) -> Parameters:
    """Half fill the posterior's neighbourhood. Half mark its rim, which random draws would miss."""
    candidates = draw(adapt(posterior, rng, _TEMPERING)[0], _CANDIDATES, rng)

    def rows(power: float, count: int) -> Array:
        weights = from_logs(candidates.log_weights(power))
        # Capped, so that few points are picked twice.
        return np.unique(resampled(np.minimum(weights, weights.sum() / (8 * size)), count, rng))

    pool = rows(1.0, _RIM_SEARCH)
    points = posterior.transform(candidates.x[:, pool])[0]
    background = Background.of(posterior.prior, points)
    extensions = posterior.prior.extensions
    at = Variables(points, background, extensions).rows([*optional_names(extensions), *ERAS.names])
    seen = [at, coordinates(points, background, True)]
    rim = pool[_outermost(np.vstack(seen), size // 2)]
    return posterior.transform(candidates.x[:, np.union1d(rim, rows(_TEMPERING, size // 2))])[0]


def _example(store: SolutionStore, needs: Needs, universe: Universe) -> Example:
    solution = store.solution(needs.solved_accuracy, universe) if needs.perturbations else None
    return Example.of(universe, solution, recombination=True)


@dataclass
class Refiner:
    """It keeps the solutions of all its rounds. None of them is ever a draw of a check."""

    prior: Prior
    emulator: Emulator
    archive: Archive
    rng: np.random.Generator
    new_modes: bool = True
    """Without new modes of the spectra, the data keep their compressed form."""
    universes: list[Universe] = field(default_factory=list)
    _examples: list[Example] = field(default_factory=list)

    def add(self, data: list[list[DataSet]], size: int) -> Emulator:
        """`data` holds that of each cell to serve."""
        needs, prior = needs_of([one for own in data for one in own]), self.prior
        picked = [
            data[i]
            for i in np.unique(np.linspace(0, len(data) - 1, _MOST_POSTERIORS).round().astype(int))
        ]
        posteriors = (Posterior(prior, own, self.emulator) for own in picked)
        points = concatenate([_around(p, size // len(picked), self.rng) for p in posteriors])
        exact, count = ExactTheory(prior, needs), len(points["ombh2"])
        fresh = [exact.universe(point_at(points, row)) for row in range(count)]
        self.universes += fresh
        solve = partial(_example, SolutionStore(self.archive.folder), needs)
        what = f"Refining the emulator for {prior.model}"
        self._examples += in_parallel(solve, fresh, self.archive.workers, what)
        at = np.hstack([coordinates(u.points, u.background, needs.primary) for u in self.universes])
        # Where the posteriors seemed to lie in an earlier round may be far from where they do.
        height = Region.of(at[:, -count:]).log_density(at, np.zeros(at.shape[1]))
        weights = 1 / np.hypot(1, np.maximum(np.median(height[-count:]) - height, 0) / len(at))
        found = fit_refinement(self.emulator, prior, needs, self._examples, weights, self.new_modes)
        self.emulator = self.emulator.refined(found)
        return self.emulator
