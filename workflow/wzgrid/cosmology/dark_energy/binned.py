"""`bins`: a constant w between fixed redshifts, and after the last."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range, batch_size
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.hints import kernel_weights
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, span_of
from wzgrid.cosmology.dark_energy.nodal import amplitude
from wzgrid.cosmology.dark_energy.piecewise import Piecewise


@dataclass(frozen=True)
class Binned(DarkEnergyModel):
    edges: tuple[float, ...]

    @classmethod
    def of(cls, edges: list[float], w: Range) -> Self:
        if (np.diff([0, *edges]) <= 0).any():
            raise WzgridError(
                "bins lists the redshifts between bins, which must rise from above 0."
            )
        return cls(tuple(amplitude(i, w) for i in range(len(edges) + 1)), tuple(map(float, edges)))

    def history(self, points: Parameters) -> Piecewise:
        heights = np.array([points[p.name] for p in self.parameters], dtype=float)
        return Piecewise.from_bins(np.array(self.edges), heights)

    @property
    def amplitudes(self) -> list[str]:
        return [p.name for p in self.parameters if p.sampled]

    def responses(self, points: Parameters) -> Array:
        weights = kernel_weights(np.array(self.edges))
        return weights[:, [p.sampled for p in self.parameters]].repeat(batch_size(points), axis=2)

    def w_limits(self, z_max: float) -> Range:
        return span_of(self.parameters)
