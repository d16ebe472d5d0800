"""The check's two parts: distances, which CAMB gives cheaply, and perturbations."""

from functools import partial

import numpy as np

from wzgrid.core.arrays import Array, batch_of_one
from wzgrid.inference.checking.archive import Archive, Draw
from wzgrid.inference.checking.comparison import Comparison
from wzgrid.inference.checking.pools import Pools
from wzgrid.inference.checking.region import Region, coordinates
from wzgrid.inference.checking.tally import Tally
from wzgrid.theory.background import Background

_LEAST_OVERLAP = -12.0
"""ln of a posterior's density at an earlier draw, over its usual one, for that draw to count."""


class Distances(Tally):
    """Always fresh draws. A draw's place is each data set's ln L, which gives true densities."""

    def __init__(
        self, comparison: Comparison, whole: Comparison, pools: Pools, ln_z: Array
    ) -> None:
        def density(pool: int, logs: Array, early_w: Array) -> Array:
            cell = pools.cells[pool]
            found = whole.cell_logs(cell, logs) - ln_z[cell] - np.log(pools.shares[pool])
            return np.where(early_w > pools.edges[pool], found, -np.inf)

        densities = [partial(density, pool) for pool in range(len(pools))]
        super().__init__(comparison, pools, whole.fast_logs(pools.points), [*densities])

    def measure(self, points: list[dict[str, float]], sources: list[int | None]) -> list[Array]:
        compare = self.comparison
        return [compare.errors(point, compare.universe(point), None, own=True) for point in points]


class Perturbations(Tally):
    """The emulator sees only a universe, so a draw of any model, prior or data can serve."""

    blur = 0.05

    def __init__(self, comparison: Comparison, pools: Pools, archive: Archive) -> None:
        self._archive, self._prior = archive, comparison.prior
        self._primary = comparison.needs.primary
        at = coordinates(pools.points, Background.of(self._prior, pools.points), self._primary)
        self._regions = [Region.of(at[:, pools.rows(i)], e) for i, e in enumerate(pools.edges)]
        super().__init__(comparison, pools, at, [region.log_density for region in self._regions])
        earlier = [draw for draw in archive.earlier() if {*self._shared} <= draw.point.keys()]
        for own_model in (True, False):
            for draw in [] if self.served else earlier:
                if (draw.model == self._prior.model) == own_model:
                    self._inherit(draw)

    @property
    def _shared(self) -> list[str]:
        return [parameter.name for parameter in self._prior.others]

    def _inherit(self, draw: Draw) -> None:
        universe = draw.solution.universe
        at = coordinates(batch_of_one(draw.point), universe.background, self._primary)
        early_w = universe.dark_energy.early_w
        heights = (region.log_density(at, early_w)[0] - region.peak for region in self._regions)
        if max(heights) > _LEAST_OVERLAP and early_w[0] > draw.source.edge:
            self.enter(at[:, 0], early_w[0], draw.source.log_density)
            self.errors.append(self.comparison.errors(draw.point, universe, draw.solution, False))

    def measure(self, points: list[dict[str, float]], sources: list[int | None]) -> list[Array]:
        compare, universes = self.comparison, [*map(self.comparison.universe, points)]
        # A probe is a draw from no posterior, and so serves no other check.
        nowhere = Region(self._regions[0].mean, self._regions[0].covariance, np.inf)
        wanted = [
            (
                u,
                {name: point[name] for name in self._shared},
                nowhere if s is None else self._regions[s],
            )
            for u, point, s in zip(universes, points, sources, strict=True)
        ]
        solutions = self._archive.solutions(wanted, self._prior.model, compare.needs)
        return [
            compare.errors(point, universe, solution, own=True)
            for point, universe, solution in zip(points, universes, solutions, strict=True)
        ]
