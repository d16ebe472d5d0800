"""The files of P(w|z) on a grid, which the reconstruction figures draw."""

from dataclasses import dataclass
from math import nan
from typing import Self

from wzgrid.core.arrays import Array
from wzgrid.core.files import StrPath
from wzgrid.core.records import read_record
from wzgrid.study.grid import Study

AVERAGE = "average"
AVERAGE_WITHOUT_LCDM = "average_no_lcdm"


def planes_path(study: Study, model: str | None = None) -> str:
    """A model's own file, which no other model changes, or that of all models and averages."""
    return study.layout.path(f"tables/planes/{model}.h5" if model else "tables/planes.h5")


def marginals_path(study: Study, model: str) -> str:
    return study.layout.path(f"marginals/{model}.h5")


@dataclass(frozen=True)
class Reconstruction:
    point_mass: float
    """The probability that w is exactly -1."""
    w_edges: Array
    """Evenly spaced."""
    density: Array
    """(z, w bins): the rest of P(w|z), smoothed."""
    sigma: Array
    """(z, w bins): the credible level, by equal density or, for a prior, central."""
    outside: Array
    """(z,): the probability beyond `w_edges`."""
    divergences: dict[str, float] | None = None
    """A cell's row of kl.csv."""
    by_z: dict[str, Array] | None = None
    """The same columns at each z."""

    @property
    def kl(self) -> float:
        return (self.divergences or {}).get("kl_prior", nan)


@dataclass(frozen=True)
class Planes:
    z: Array
    posteriors: dict[str, dict[str, Reconstruction]]
    """By combination, then by model or average."""
    priors: dict[str, dict[str, Reconstruction]]
    """By basis, then by model or average."""
    bases: dict[str, str]
    """The basis of each combination."""

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Reconstruction)
