"""The share of the prior in which the likelihood is not zero.

PolyChord drops the rest from its prior, so its ln Z is too high by minus ln of that share.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from cobaya import mpi

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.posterior import no_room
from wzgrid.theory.background import inside_prior

LOG_ZERO = -1e30
_ROUND, _MOST_EMPTY = 64, 20_000
_BOX_BATCH, _MOST_BOX_BATCHES, _BOX_ERROR = 4096, 256, 0.003
_RIM, _MOST_ON_RIM = 0.9, 0.05
Heights = Callable[[Array], Array]
"""ln L at each row of points, or anything that is finite where that is."""


@dataclass(frozen=True)
class Box:
    """Where PolyChord draws its points, uniformly."""

    prior: Prior
    names: list[str]
    bounds: Array

    def points(self, rows: Array) -> Parameters:
        return self.prior.complete(dict(zip(self.names, rows.T, strict=True)), len(rows))

    def _kept(self, size: int, rng: np.random.Generator) -> Array:
        """Those of some draws that our prior's restrictions keep."""
        rows = rng.uniform(self.bounds[:, 0], self.bounds[:, 1], (size, len(self.names)))
        return rows[inside_prior(self.prior, self.points(rows))]

    def _draws(self, rng: np.random.Generator) -> Iterator[Array]:
        misses = 0
        while misses < 10 * _MOST_EMPTY:
            inside = self._kept(_BOX_BATCH, rng)
            misses = 0 if len(inside) else misses + _BOX_BATCH
            yield from inside
        raise no_room(self.prior)

    def require_support(self, heights: Heights, rng: np.random.Generator) -> None:
        """PolyChord would look for ever for a point at which the likelihood is not zero."""
        draws = islice(self._draws(rng), _MOST_EMPTY)
        if not any(heights(row[None])[0] > LOG_ZERO for row in draws):
            raise WzgridError(
                f"The likelihood is zero at {_MOST_EMPTY:,} draws from the prior. "
                "Check that the data sets agree with each other and with the priors."
            )

    def require_room(self, columns: Parameters, weights: Array) -> None:
        """Refuse a posterior that the box cuts, where it ends a normal prior that has no end."""
        for name, (low, high) in zip(self.names, self.bounds, strict=True):
            rim = np.abs(2 * columns[name] - low - high) > _RIM * (high - low)
            if not self.prior.parameter(name).edges and weights @ rim > _MOST_ON_RIM:
                raise WzgridError(
                    f"The posterior of {name} reaches five standard deviations from the mean of "
                    "its normal prior, where PolyChord's box ends. Widen that prior, or use the "
                    "importance sampler."
                )

    def restricted_share(self, rng: np.random.Generator) -> tuple[float, float]:
        """What the restrictions keep, and the error on its logarithm.

        With a normal prior that is not their share of the prior, since the box is uniform.
        """
        kept = drawn = 0
        while not kept or (
            drawn - kept > _BOX_ERROR**2 * drawn * kept and drawn < _MOST_BOX_BATCHES * _BOX_BATCH
        ):
            kept += len(self._kept(_BOX_BATCH, rng))
            drawn += _BOX_BATCH
        return kept / drawn, float(np.sqrt((drawn - kept) / (drawn * kept)))

    def supported_share(
        self, heights: Heights, wanted_error: float, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Of what the restrictions keep, with its error. Every rank calls it, with equal `rng`."""
        draws, size = self._draws(rng), max(_ROUND, mpi.size())
        kept = drawn = 0
        error = np.inf
        while error > wanted_error:
            mine = np.array(list(islice(draws, size)))[mpi.rank() :: mpi.size()]
            kept += sum(mpi.allgather(int(np.sum(heights(mine) > LOG_ZERO))))
            drawn += size
            # Having met no zero yet does not make the share exact.
            error = np.sqrt(max(drawn - kept, 1) / (drawn * kept)) if kept else np.inf
        return kept / drawn, float(error)
