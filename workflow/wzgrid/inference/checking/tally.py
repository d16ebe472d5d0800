"""Draws that several posteriors share. Each weighs them by its density over that of all sources.

This is the balance heuristic of multiple importance sampling (Veach & Guibas 1995).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, batch_of_one, point_at
from wzgrid.inference.checking.comparison import Comparison
from wzgrid.inference.checking.pools import POOL, Pools
from wzgrid.inference.checking.stopping import LEAST_EFFECTIVE, MAX_SCATTER, Agreement
from wzgrid.inference.weights import effective_size, from_logs

Density = Callable[[Array, Array], Array]
"""ln of a source's density, from the places and the early w of some draws."""

_FIRST_TAIL, _MOST_TAIL, _TAIL_WEIGHT = 2, 6, 0.05
_CLEAR_TAIL, _LOST_TAIL = 0.3 * MAX_SCATTER, 3 * MAX_SCATTER


@dataclass(frozen=True)
class Outcome:
    agreements: dict[int, Agreement]
    """For each cell that the terms concern."""
    tail_scatter: float
    draws: int

    @cached_property
    def typical_scatter(self) -> float:
        """No cell claims less than this, since its few draws can agree by luck."""
        return float(np.median([agreement.scatter for agreement in self.agreements.values()]))


class Tally(ABC):
    """A subclass says what the place of a draw is, and how to put draws through CAMB."""

    blur = 0.0
    """Places nearer than this are those of one draw."""

    def __init__(
        self, comparison: Comparison, pools: Pools, places: Array, densities: list[Density]
    ) -> None:
        self.comparison, self.pools = comparison, pools
        self._pool_places, self.densities = places, densities
        self._active = np.flatnonzero(comparison.concerns[pools.cells])
        self._own = np.concatenate(
            [
                d(places[:, pools.rows(i)], pools.early_w[pools.rows(i)])
                for i, d in enumerate(densities)
            ]
        )
        self._supply = np.full(len(self._own), -np.inf)
        """ln of the summed densities of all draws' sources, at the pools' points."""
        self._sources: list[Density] = []
        self._places, self._early_w = np.empty((len(places), 0)), np.empty(0)
        self._draw_supply, self._draw_densities = np.empty(0), np.empty((len(pools), 0))
        self.errors: list[Array] = []
        self._taken = np.zeros(len(pools), int)

    @abstractmethod
    def measure(self, points: list[dict[str, float]], sources: list[int | None]) -> list[Array]:
        """Each cell's error in ln L at each point. A probe has no source."""

    def is_new(self, row: int) -> bool:
        same = np.isclose(self._places, self._pool_places[:, row, None], rtol=0, atol=self.blur)
        return not same.all(axis=0).any()

    def enter(self, place: Array, early_w: float, source: Density) -> None:
        at = place[:, None], np.array([early_w])
        self._sources.append(source)
        self._supply = np.logaddexp(self._supply, source(self._pool_places, self.pools.early_w))
        before = np.logaddexp(self._draw_supply, source(self._places, self._early_w))
        self._draw_supply = np.append(before, np.logaddexp.reduce([s(*at) for s in self._sources]))
        self._draw_densities = np.hstack([self._draw_densities, [d(*at) for d in self.densities]])
        self._places, self._early_w = (
            np.hstack([self._places, at[0]]),
            np.append(self._early_w, early_w),
        )

    def _weights(self, pool: int) -> Array:
        logs = self._draw_densities[pool] - self._draw_supply
        return from_logs(logs) if np.isfinite(logs).any() else np.zeros(len(logs))

    def effective(self) -> Array:
        """For each pool, the lesser of the effective draws that it has, and that it would expect.

        The second sees a part of a posterior that no source reaches, which the draws cannot.
        """
        ratios = np.exp(np.minimum(self._own - self._supply, 50)).reshape(-1, POOL)
        weights = map(self._weights, range(len(self.pools)))
        had = [effective_size(row) if row.any() else 0.0 for row in weights]
        return np.minimum(had, 1 / np.maximum(ratios.mean(axis=1), 1e-9))

    def _first_wanted(self) -> Array:
        wanted = np.zeros(len(self.pools))
        wanted[self._active] = LEAST_EFFECTIVE
        if self.pools.tail in self._active:
            wanted[self.pools.tail] = _FIRST_TAIL - 0.5
        return wanted

    @property
    def served(self) -> bool:
        return bool((self.effective() >= self._first_wanted()).all())

    def _plan(self, wanted: Array, least_draws: int) -> list[int]:
        """Rows of the pools that bring each up to what it wants. CAMB is not needed for that."""
        rows: list[int] = []
        while True:
            # A pool is used up only by a posterior with next to no freedom.
            left = self._active[self._taken[self._active] < POOL]
            filled = self.effective()[left] / wanted[left]
            if not len(left) or (filled.min() > 1 - 1e-9 and len(self._sources) >= least_draws):
                return rows
            pool = left[filled.argmin()]
            row = pool * POOL + self._taken[pool]
            self._taken[pool] += 1
            if self.is_new(row):
                self.enter(self._pool_places[:, row], self.pools.early_w[row], self.densities[pool])
                rows.append(row)

    def run(self, wanted_error: float, least_draws: int) -> Outcome:
        """Look, and draw more where a cell is undecided or its shift is not yet precise."""
        wanted, probes = self._first_wanted(), self._probes()
        rows = self._plan(wanted, least_draws)
        while True:
            points = [point_at(self.pools.points, row) for row in rows]
            self.errors += self.measure(points, [row // POOL for row in rows])
            outcome = self._outcome(probes)
            if self.pools.tail in self._active and _CLEAR_TAIL < outcome.tail_scatter < _LOST_TAIL:
                wanted[self.pools.tail] = _MOST_TAIL - 0.5
            # A tail that fails takes every cell with it, so their own draws can wait.
            if outcome.tail_scatter < MAX_SCATTER:
                for pool, agreement in outcome.agreements.items():
                    wanted[pool] = agreement.wanted(wanted_error, outcome.typical_scatter)
            if not (rows := self._plan(wanted, least_draws)):
                return outcome

    def _probes(self) -> list[Array]:
        theory = self.comparison.fast.theory
        point = self.pools.probe(theory.prior) if self.pools.tail in self._active else None
        if not point:
            return []
        points = batch_of_one(point)
        usable = theory.predict(points).valid & theory.covers(points)
        return self.measure([point], [None]) if usable.all() else []

    def _outcome(self, probes: list[Array]) -> Outcome:
        pools, errors, effective = self.pools, np.array(self.errors).T, self.effective()
        agreements = {
            pool: Agreement.of(errors[pool], self._weights(pool), max(effective[pool], 2))
            for pool in self._active.tolist()
            if pool != pools.tail
        }
        tails = [0.0]
        if pools.tail is not None and (cell := pools.cells[pools.tail]) in agreements:
            # Unweighted, since its small weight would hide a tail that is badly wrong.
            groups = (
                errors[cell, self._weights(pools.tail) > _TAIL_WEIGHT],
                [p[cell] for p in probes],
            )
            offsets = (np.array(group) - agreements[cell].mean for group in groups if len(group))
            tails += [float(np.sqrt(np.mean(offset**2))) for offset in offsets]
        return Outcome(agreements, max(tails), errors.shape[1])
