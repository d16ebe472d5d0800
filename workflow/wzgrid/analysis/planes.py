"""The file of P(w|z) on a grid, which the reconstruction figures draw."""

from dataclasses import dataclass
from typing import Self

from wzgrid.core.arrays import Array
from wzgrid.core.files import StrPath
from wzgrid.core.records import read_record

AVERAGE = "average"
AVERAGE_WITHOUT_LCDM = "average_no_lcdm"


@dataclass(frozen=True)
class Reconstruction:
    point_mass: float
    """LCDM's probability, at exactly w = -1."""
    density: Array
    """(z, w bins): the rest of P(w|z), smoothed."""
    sigma: Array
    """(z, w bins): the credible level, by equal density or, for a prior, central."""


@dataclass(frozen=True)
class Planes:
    z: Array
    w_edges: Array
    posteriors: dict[str, dict[str, Reconstruction]]
    """By combination, then by model or average."""
    priors: dict[str, dict[str, Reconstruction]]
    """By set of base parameters, then by model or average."""
    bases: dict[str, str]
    """The set of base parameters of each combination."""

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Reconstruction)
