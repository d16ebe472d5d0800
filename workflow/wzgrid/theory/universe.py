"""One cosmology as the exact theory takes it, and what CAMB makes of its perturbations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from wzgrid.core.arrays import Array, Parameters, batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.fingerprint import fingerprint
from wzgrid.core.records import read_record
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.theory.background import Background
from wzgrid.theory.grid import Grid
from wzgrid.theory.w_table import WTable

_GRID = Grid(8, 8)
"""Fine enough for whichever model made a universe."""


@dataclass(frozen=True)
class Universe:
    values: dict[str, float]
    """ombh2, omch2, H0, tau, ns, logA and any extension's parameter."""
    dark_energy: History
    """A `WTable`, unless CAMB cannot take the model. Then `omch2` is that at recombination."""

    @property
    def table(self) -> WTable:
        if not isinstance(self.dark_energy, WTable):
            raise WzgridError("CAMB cannot take a coupling, or a density that reaches zero.")
        return self.dark_energy

    @property
    def extensions(self) -> tuple[Extension, ...]:
        return tuple(extension for name, extension in EXTENSIONS.items() if name in self.values)

    @cached_property
    def key(self) -> str:
        table = self.table
        return fingerprint(self.values, table.log_y.tolist(), table.values.tolist(), table.is_field)

    def __reduce__(self) -> tuple:
        """Without the cached background, for the way to another process."""
        return Universe, (self.values, self.dark_energy)

    @cached_property
    def points(self) -> Parameters:
        return batch_of_one(self.values)

    @cached_property
    def background(self) -> Background:
        cold = self.points["ombh2"] + self.points["omch2"]
        return Background.from_hubble(
            self.dark_energy, self.extensions, self.points, cold, grid=_GRID
        )


@dataclass(frozen=True)
class Solution:
    """It holds its own universe, and so serves any model and data."""

    universe: Universe
    spectra: Array
    """`SPECTRA` as rows, from l = 0. It has no columns if only growth was asked for."""
    growth: Array
    """sigma8 and f sigma8 as rows, at `GROWTH_Z`."""

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Universe, WTable)
