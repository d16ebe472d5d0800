"""`LCDM` and `wCDM`: a w that does not change."""

from dataclasses import dataclass

import numpy as np

from wzgrid.core.arrays import Parameters, Range, batch_size
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, Ranges, span_of
from wzgrid.cosmology.dark_energy.piecewise import Piecewise
from wzgrid.cosmology.parameters import Parameter, Role


@dataclass(frozen=True)
class CosmologicalConstant(DarkEnergyModel):
    parameters: tuple[Parameter, ...] = ()

    def history(self, points: Parameters) -> Piecewise:
        zero = np.zeros(batch_size(points))
        return Piecewise.cpl(zero - 1, zero)

    def w_limits(self, z_max: float) -> Range:
        return -1.0, -1.0


@dataclass(frozen=True)
class Constant(DarkEnergyModel):
    def history(self, points: Parameters) -> Piecewise:
        return Piecewise.cpl(points["w"].astype(float), np.zeros(batch_size(points)))

    def w_limits(self, z_max: float) -> Range:
        return span_of(self.parameters)


def constant(ranges: Ranges) -> Constant:
    return Constant((Parameter("w", "w", Role.DARK_ENERGY, in_lcdm=-1.0).uniform(ranges.w),))
