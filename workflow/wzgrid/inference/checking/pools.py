"""The posteriors that a check must represent, each as a pool of equally weighted draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, concatenate, point_at, select
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.cell import Cell
from wzgrid.inference.weights import resampled

POOL = 256
EARLY_W = -0.2
"""Above this mean w at z > 10, dark energy reaches recombination, where few draws lie."""
_LEAST_TAIL, _HARMLESS_W = 0.02, -0.5
_TAIL_SEARCH = 4096
_PROBE_W, _PROBE_FROM, _PROBE_STEPS = -0.18, -0.35, 400


@dataclass(frozen=True)
class Pools:
    """One for each cell; then, if there is one, the early dark energy tail of one of them."""

    points: Parameters
    """`POOL` of each, one after another."""
    early_w: Array
    cells: Array
    """The cell that each pool belongs to."""
    edges: Array
    """The `early_w` above which each lies."""
    shares: Array
    """Of its cell's posterior."""

    @classmethod
    def of(cls, cells: list[Cell], rng: np.random.Generator) -> Self:
        prior = cells[0].prior
        kept = [*prior.names, "omegam", "H0"] if prior.dark_energy.uses_matter else prior.names

        def drawn(cell: Cell, size: int) -> Parameters:
            rows = rng.permutation(resampled(cell.weights, size, rng))
            return prior.complete({n: cell.samples[n][rows].astype(float) for n in kept}, size)

        pools = [drawn(cell, POOL) for cell in cells]
        owners, edges, shares = [*range(len(cells))], [-np.inf] * len(cells), [1.0] * len(cells)
        reach = [np.quantile(prior.history(pool).early_w, 1 - 5 * _LEAST_TAIL) for pool in pools]
        many = drawn(cells[earliest := int(np.argmax(reach))], _TAIL_SEARCH)
        early_w = prior.history(many).early_w
        edge = min(EARLY_W, np.quantile(early_w, 1 - _LEAST_TAIL))
        if (early_w > EARLY_W).mean() >= _LEAST_TAIL / 4:
            edge = EARLY_W
        if edge > _HARMLESS_W and 0 < len(tail := np.flatnonzero(early_w > edge)) < _TAIL_SEARCH:
            # The earlier half first, and then by turns.
            halves = np.array_split(tail[np.argsort(-early_w[tail])], min(len(tail), 2))
            rows = np.column_stack([rng.choice(half, POOL) for half in halves]).ravel()[:POOL]
            pools.append(select(many, rows))
            owners, edges = [*owners, earliest], [*edges, edge]
            shares.append(len(tail) / _TAIL_SEARCH)
        points = concatenate(pools)
        return cls(points, prior.history(points).early_w, *map(np.array, (owners, edges, shares)))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def tail(self) -> int | None:
        return len(self) - 1 if np.isfinite(self.edges[-1]) else None

    def rows(self, pool: int) -> slice:
        return slice(pool * POOL, (pool + 1) * POOL)

    def probe(self, prior: Prior) -> dict[str, float] | None:
        """The earliest draw, pushed into the tail by the least move in one parameter.

        An emulator that wrongly rules the tail out leaves no posterior draws there to test.
        """
        if self.tail is None or self.edges[-1] == EARLY_W or self.early_w.max() < _PROBE_FROM:
            return None
        start, moves = point_at(self.points, int(self.early_w.argmax())), []
        for parameter in (p for p in prior.dark_energy.parameters if p.sampled):
            values = np.linspace(*parameter.bounds, _PROBE_STEPS)
            line = {name: x.repeat(_PROBE_STEPS) for name, x in batch_of_one(start).items()}
            line = prior.complete(line | {parameter.name: values}, _PROBE_STEPS)
            fits = (prior.history(line).early_w > _PROBE_W) & prior.dark_energy.allows(line)
            distance = np.abs(values - start[parameter.name]) / np.ptp(values)
            if fits.any():
                row = np.flatnonzero(fits)[distance[fits].argmin()]
                moves.append((distance[row], point_at(line, row)))
        return min(moves, key=lambda move: move[0])[1] if moves else None
