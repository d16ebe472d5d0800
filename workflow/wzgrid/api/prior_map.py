"""From the unit cube to a prior that its dark energy model restricts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import BLOCK, Array
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior

MOST_AXES = 3
"""A restriction on more parameters than this would need too large a grid."""
_CELLS, _PROBES = 2**21, 8 * BLOCK


@dataclass(frozen=True)
class PriorMap:
    """Rosenblatt's transform onto the cells of a fine grid whose centres the model allows.

    Each axis goes through the inverse of its cumulative distribution, given the axes before it.
    So equal volumes of the cube hold equal shares of the restricted prior, and a nested sampler's
    evidence is under the renormalised prior.
    """

    prior: Prior

    def _values(self, unit: list[Array]) -> list[Array]:
        axes = zip(self.prior.sampled, unit, strict=True)
        return [parameter.distribution.quantile(u) for parameter, u in axes]

    def _allows(self, unit: list[Array]) -> Array:
        """The axes may broadcast against each other."""
        named = dict(zip(self.prior.names, self._values(unit), strict=True))
        with np.errstate(all="ignore"):
            allowed = self.prior.dark_energy.allows(self.prior.complete(named, 1))
        return np.broadcast_to(allowed, np.broadcast_shapes(*(u.shape for u in unit)))

    @cached_property
    def _axes(self) -> list[int]:
        """Those on which the restriction depends, if they are few enough."""
        unit, other = random_stream(0, "axes").random((2, len(self.prior.names), _PROBES))
        allowed = self._allows([*unit])
        redrawn = (self._allows([*unit[:i], other[i], *unit[i + 1 :]]) for i in range(len(unit)))
        axes = [axis for axis, found in enumerate(redrawn) if (found != allowed).any()]
        return axes if len(axes) <= MOST_AXES else []

    @property
    def _side(self) -> int:
        return round(_CELLS ** (1 / len(self._axes)))

    @cached_property
    def _cumulative(self) -> Array:
        """How many allowed cells come before each, in C order."""
        centres = (np.arange(self._side) + 0.5) / self._side
        grids = dict(zip(self._axes, np.ix_(*[centres] * len(self._axes)), strict=True))
        unit = [grids.get(axis, np.full(1, 0.5)) for axis in range(len(self.prior.names))]
        return np.append(0.0, self._allows(unit).cumsum())

    def _restricted(self, unit: Array) -> Array:
        before, side, moved, centres = self._cumulative, self._side, unit.copy(), unit.copy()
        start, stride = np.zeros(unit.shape[1], int), len(before) - 1
        for axis in self._axes:
            low, high = before[start], before[start + stride]
            rank = np.minimum(low + unit[axis] * (high - low), np.nextafter(high, 0))
            stride //= side
            index = (before.searchsorted(rank, "right") - 1 - start) // stride
            start = start + index * stride
            within = (rank - before[start]) / (before[start + stride] - before[start])
            moved[axis], centres[axis] = (index + within) / side, (index + 0.5) / side
        # A cell on the boundary has a corner that is not allowed.
        return np.where(self._allows([*moved]), moved, centres)

    def __call__(self, unit: Array) -> Array:
        """(parameters, N) to the same shape."""
        return np.array(self._values([*(self._restricted(unit) if self._axes else unit)]))
