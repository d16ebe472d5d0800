"""`CPL`: w = w0 + wa (1 - a) (Chevallier & Polarski 2001; Linder 2003)."""

from dataclasses import dataclass

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, Ranges
from wzgrid.cosmology.dark_energy.piecewise import Piecewise
from wzgrid.cosmology.parameters import Parameter, Role

W0 = Parameter("w0", "w_{0}", Role.DARK_ENERGY, in_lcdm=-1.0)
WA = Parameter("wa", "w_{a}", Role.DARK_ENERGY, in_lcdm=0.0)


@dataclass(frozen=True)
class CPL(DarkEnergyModel):
    def history(self, points: Parameters) -> Piecewise:
        return Piecewise.cpl(points["w0"].astype(float), points["wa"].astype(float))

    @property
    def restriction(self) -> str:
        return "w0 + wa < 0"

    def allows(self, points: Parameters) -> Array:
        return points["w0"] + points["wa"] < 0

    def w_limits(self, z_max: float) -> Range:
        (low, high), (down, up) = (parameter.bounds for parameter in self.parameters)
        reach = z_max / (1 + z_max)
        # The restriction keeps a rising w below zero.
        return low + min(down, 0) * reach, max(high, min(high + max(up, 0) * reach, 0))


def cpl(ranges: Ranges) -> CPL:
    return CPL((W0.uniform(ranges.w0), WA.uniform(ranges.wa)))
