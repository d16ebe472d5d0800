"""`tCDM` and `<n>CDM`: straight lines between nodes (Hee et al., arXiv:1607.00270)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range, batch_size
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.hints import REACHES
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, hold_lcdm, span_of
from wzgrid.cosmology.dark_energy.piecewise import POWERS, Piecewise
from wzgrid.cosmology.parameters import Parameter, Role

MAX_NODES = 20
_CROWDING, _EXTREME_SHARE = (1.5, 3, 5), 0.3


def amplitude(index: int, limits: Range) -> Parameter:
    return Parameter(f"w{index}", f"w_{{{index}}}", Role.DARK_ENERGY, in_lcdm=-1.0).uniform(limits)


def _redshift(index: int, limits: Range) -> Parameter:
    return Parameter(f"z{index}", f"z_{{{index}}}", Role.DARK_ENERGY, support=limits)


@dataclass(frozen=True)
class Nodal(DarkEnergyModel):
    """The internal nodes are sorted-uniform: u1, u2, ... in [0, 1] map to z1, z2, ..."""

    internal: int
    z_range: Range
    """Of the internal nodes. The last node is at its top, and w is constant above it."""
    placement: str

    @classmethod
    def of(cls, internal: int, w: Range, z: Range, placement: str) -> Self:
        positions = (
            Parameter(f"u{i}", f"u_{{{i}}}", Role.DARK_ENERGY, shown=False).uniform((0, 1))
            for i in range(1, internal + 1)
        )
        parameters = (*(amplitude(i, w) for i in range(internal + 2)), *positions)
        return cls(parameters, internal, (float(z[0]) if internal else 0.0, float(z[1])), placement)

    @property
    def nodes(self) -> int:
        return self.internal

    @property
    def _heights(self) -> tuple[Parameter, ...]:
        return self.parameters[: self.internal + 2]

    @cached_property
    def _anchors(self) -> dict[int, float]:
        """The nodes whose redshifts are held, by index, with the ends of the range."""
        own = {parameter.name: parameter for parameter in self.parameters}
        held = {i: own[f"z{i}"].bounds[0] for i in range(1, self.internal + 1) if f"z{i}" in own}
        return {0: self.z_range[0]} | held | {self.internal + 1: self.z_range[1]}

    def _anchors_around(self, index: int) -> tuple[int, int]:
        below = max(i for i in self._anchors if i < index)
        return below, min(i for i in self._anchors if i > index)

    @cached_property
    def derived(self) -> tuple[Parameter, ...]:
        return tuple(
            _redshift(i, (self._anchors[below], self._anchors[above]))
            for i in range(1, self.internal + 1)
            if i not in self._anchors
            for below, above in [self._anchors_around(i)]
        )

    def holding(self, fixed: dict[str, float]) -> Self:
        """A node held by its redshift splits the range: the others are sorted on either side."""
        swaps = {f"u{i}": _redshift(i, self.z_range) for i in range(1, self.internal + 1)}
        swaps = {name: z for name, z in swaps.items() if z.name in fixed}
        parameters = tuple(swaps.get(p.name, p).holding(fixed) for p in self.parameters)
        model = replace(self, parameters=parameters)
        if (np.diff(list(model._anchors.values())) < 0).any():
            names = ", ".join(z.name for z in swaps.values())
            raise WzgridError(f"fixed: {names} must rise, and lie within {list(self.z_range)}.")
        return model

    def complete(self, points: Parameters) -> Parameters:
        power, points = POWERS[self.placement], dict(points)
        ends = {i: (1 + z) ** power for i, z in self._anchors.items()}
        x: Array | float = ends[0]
        for i in range(1, self.internal + 1):
            if i in ends:
                x = ends[i]
                continue
            # The smallest of the uniform draws that are left: a sorted prior with no rejection.
            above = self._anchors_around(i)[1]
            x = ends[above] + (x - ends[above]) * (1 - points[f"u{i}"]) ** (1 / (above - i))
            points[f"z{i}"] = x**power - 1
        return points

    def _redshifts(self, points: Parameters) -> Array:
        zero = np.zeros(batch_size(points))
        inner = (points[f"z{i}"] for i in range(1, self.internal + 1))
        return np.array([zero, *inner, zero + self.z_range[1]])

    def history(self, points: Parameters) -> Piecewise:
        heights = np.array([points[p.name] for p in self._heights], dtype=float)
        return Piecewise.from_nodes(self._redshifts(points), heights, self.placement)

    @property
    def nests_lcdm(self) -> bool:
        """Not if a node moves: at w = -1 its place means nothing."""
        moving = any(p.sampled for p in self.parameters[self.internal + 2 :])
        return hold_lcdm(self._heights) and not moving

    @property
    def amplitudes(self) -> list[str]:
        return [p.name for p in self._heights if p.sampled and self.internal]

    def responses(self, points: Parameters) -> Array:
        z = self._redshifts(points)
        along = z if self.placement == "z" else 2 * z / (1 + z)
        # These are the means of the kernel's integral over each segment.
        fading = REACHES / (REACHES + along)
        weights = -np.diff(fading[:, :-1] * fading[:, 1:], axis=1, prepend=1, append=0)
        return weights[:, [p.sampled for p in self._heights]]

    def sharpened(self, unit: Array, rng: np.random.Generator) -> Array:
        """Nodes close together make steps and spikes, which fit noise but have no volume."""
        heights = sum(parameter.sampled for parameter in self._heights)
        positions = rng.random(unit[heights:].shape) ** rng.choice(_CROWDING, unit[heights:].shape)
        extreme = rng.random(unit[:heights].shape) < _EXTREME_SHARE
        return np.vstack(
            [np.where(extreme, rng.integers(2, size=extreme.shape), unit[:heights]), positions]
        )

    def w_limits(self, z_max: float) -> Range:
        return span_of(self._heights)


def through(nodes: list[list[float]]) -> Nodal:
    """The one w(z) that joins these [z, w] pairs."""
    z, w = np.array(nodes, float).T
    if z[0] != 0 or (np.diff(z) <= 0).any():
        raise WzgridError("nodes must start at z = 0 and rise in z.")
    fixed = {f"w{i}": x for i, x in enumerate(w)} | {f"z{i}": x for i, x in enumerate(z)}
    return Nodal.of(len(z) - 2, (w.min(), w.max()), (0, z[-1]), "z").holding(fixed)
